//! Errors of `FILE#NAME` arguments.

use eyes_code::ParseError;

/// Why a `#NAME` suffix selects no lines.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum CodeError {
    #[error(
        "{path}#{name}: no definition or heading is named `{name}`; {}mode outline lists the definitions",
        format_suggestions(suggestions)
    )]
    SymbolNotFound { path: String, name: String, suggestions: Vec<String> },
    #[error(
        "{argument}: `#NAME` needs a file with headings, or code in Python, JavaScript, TypeScript, Rust, Go, Java, C, \
         C++, C#, Ruby, PHP or shell; give the name as `task` instead, or a range such as #L10-L90"
    )]
    UnsupportedFile { argument: String },
    #[error("{argument}: {cause}; use mode grep, then a range such as #L10-L90")]
    NotParsed { argument: String, cause: ParseError },
}

fn format_suggestions(suggestions: &[String]) -> String {
    if suggestions.is_empty() { String::new() } else { format!("similar: {}; ", suggestions.join(", ")) }
}
