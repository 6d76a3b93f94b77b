//! Language-independent classification of single lines.
//!
//! These heuristics decide which files are worth parsing, and structure the languages that have no grammar here.

use std::ops::Range;

use eyes_text::{measure_indentation, split_lines};

const DEFINITION_KEYWORDS: &str = "class data def define defmacro defmodule defn defp defprotocol enum extension fn fun \
    func function interface macro_rules! module namespace newtype object proc protocol record struct sub trait type \
    typealias union #define";
const VARIABLE_KEYWORDS: &str = "const let val var";
const MODIFIERS: &str = "abstract async case const declare default export extern final inline internal local open \
    override partial private protected pub public readonly sealed static suspend typedef unsafe";
const STATEMENT_KEYWORDS: &str = "and assert await catch defer elif else for foreach go if in new not or raise return \
    switch throw using while with yield";

/// The role of a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LineKind {
    Code,
    /// An import, an include or a re-export.
    Import,
    Comment,
    Blank,
}

/// Classifies `line` by its first characters.
pub fn classify_line(line: &str) -> LineKind {
    const COMMENT_PREFIXES: [&str; 9] = ["//", "/*", "* ", "*/", "# ", "#:", "## ", "-- ", ";;"];
    const IMPORT_PREFIXES: [&str; 11] = [
        "import ",
        "use ",
        "pub use ",
        "pub(crate) use ",
        "using ",
        "#include",
        "require ",
        "require_relative ",
        "autoload ",
        "export *",
        "export {",
    ];
    let text = line.trim_ascii();
    if text.is_empty() {
        LineKind::Blank
    } else if matches!(text, "*" | "#" | "--") || COMMENT_PREFIXES.iter().any(|prefix| text.starts_with(prefix)) {
        LineKind::Comment
    } else if IMPORT_PREFIXES.iter().any(|prefix| text.starts_with(prefix))
        || text.starts_with("from ") && text.contains(" import ")
        || text.contains("= require(")
    {
        LineKind::Import
    } else {
        LineKind::Code
    }
}

/// Classifies each line of `text`. Unlike [`classify_line`], it recognises the inside of docstrings and block comments.
pub fn classify_lines(text: &str) -> Vec<LineKind> {
    const BLOCK_DELIMITERS: [(&str, &str); 5] =
        [("\"\"\"", "\"\"\""), ("r\"\"\"", "\"\"\""), ("'''", "'''"), ("/*", "*/"), ("{-", "-}")];
    let mut closing_delimiter: Option<&str> = None;
    let mut is_in_string = false;
    let mut kinds = Vec::new();
    for line in split_lines(text) {
        let trimmed = line.trim_ascii_start();
        let opened = BLOCK_DELIMITERS.iter().find_map(|(open, close)| Some((trimmed.strip_prefix(open)?, *close)));
        if let Some((rest, delimiter)) =
            closing_delimiter.map(|close| (line, close)).or(opened.filter(|_| !is_in_string))
        {
            closing_delimiter = (!rest.contains(delimiter)).then_some(delimiter);
            kinds.push(if trimmed.is_empty() { LineKind::Blank } else { LineKind::Comment });
        } else {
            // The closing quotes of a string literal that opened after code do not start a docstring.
            is_in_string ^= (line.matches("\"\"\"").count() + line.matches("'''").count()) % 2 == 1;
            kinds.push(classify_line(line));
        }
    }
    kinds
}

/// Returns whether `c` can occur in an identifier.
pub fn is_identifier_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

/// Iterates over the byte offsets at which `word` occurs in `text` as a whole identifier.
pub fn find_word<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    memchr::memmem::find_iter(text.as_bytes(), word.as_bytes()).filter(move |&start| {
        !text[..start].ends_with(|c: char| c.is_alphanumeric() || c == '_')
            && !text[start + word.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '_')
    })
}

/// Returns the byte range of the name that `line` appears to declare.
pub fn find_declared_name(line: &str) -> Option<Range<usize>> {
    let is_indented = measure_indentation(line) > 0;
    let mut rest = line.trim_ascii_start().trim_start_matches('(');
    let mut has_modifier = false;
    while let Some((word, after)) = rest.split_once(' ') {
        if is_listed(DEFINITION_KEYWORDS, word) || !is_indented && is_listed(VARIABLE_KEYWORDS, word) {
            if matches!(word, "struct" | "enum" | "union")
                && after.split('(').next().is_some_and(|head| head.contains(" *"))
            {
                // In C, this is the return type of a function.
                break;
            }
            if !after.split(' ').next().is_some_and(|next| is_listed(DEFINITION_KEYWORDS, next)) {
                return find_name_after_keyword(line, after);
            }
        } else if !is_listed(MODIFIERS, word) && !word.starts_with("pub(") {
            break;
        }
        has_modifier = true;
        rest = after;
    }
    find_name_without_keyword(line, rest, has_modifier || !is_indented)
}

/// Finds the name in `rest`, a suffix of `line`, skipping a receiver, type parameters and qualifiers.
fn find_name_after_keyword(line: &str, rest: &str) -> Option<Range<usize>> {
    let rest = if rest.starts_with(['(', '<']) { rest.split_once([')', '>'])?.1 } else { rest }.trim_ascii_start();
    let length = rest.find(|c| !is_identifier_char(c) && !matches!(c, '.' | ':')).unwrap_or(rest.len());
    locate_last_identifier(line, rest.len(), rest[..length].trim_end_matches([':', '.']))
}

/// Finds the name in a C-like signature, a function-valued assignment or a Haskell type signature.
fn find_name_without_keyword(line: &str, rest: &str, is_prominent: bool) -> Option<Range<usize>> {
    if let Some((name, _)) = rest.split_once(" :: ").filter(|(name, _)| name.chars().all(is_identifier_char)) {
        return locate_last_identifier(line, rest.len(), name);
    }
    let delimiter = rest.find(|c| !is_identifier_char(c) && !" *&:<>,[]?~.".contains(c))?;
    let head = rest[..delimiter].trim_ascii_end();
    let tail = rest[delimiter..].trim_ascii_end();
    let is_declaration = if tail.starts_with('=') {
        tail.starts_with("= function") || tail.ends_with("=> {") || is_prominent && !head.contains(['.', '['])
    } else {
        let has_type = head.contains(' ') && !head.contains([',', '.']) && !head.contains(": ");
        let opens_block = tail.ends_with(") {") && !head.contains(['.', ' ']) && !tail.contains("function");
        tail.starts_with('(') && (opens_block || has_type && (is_prominent || !tail.ends_with(';')))
    };
    let is_statement = head.split(' ').next().is_some_and(|word| is_listed(STATEMENT_KEYWORDS, word));
    let head = head.split(": ").next().unwrap_or(head);
    (is_declaration && !is_statement && !head.starts_with('*'))
        .then(|| locate_last_identifier(line, rest.len(), head))?
}

/// Returns the range in `line` of the identifier that ends `part`, which starts `distance` bytes before the line's end.
fn locate_last_identifier(line: &str, distance: usize, part: &str) -> Option<Range<usize>> {
    let start = line.len() - distance;
    Some(start + part.trim_end_matches(is_identifier_char).len()..start + part.len()).filter(|range| !range.is_empty())
}

/// Returns whether the space-separated `list` contains `word`.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|listed| listed == word.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_declared_names_in_common_languages() {
        let cases = [
            ("    pub(crate) const fn close<T>(file: T) {", Some("close")),
            ("pub const MAX_OPEN: usize = 3;", Some("MAX_OPEN")),
            ("    Some(file) => {", None),
            ("    async def close(self):", Some("close")),
            ("MAX_OPEN = 3", Some("MAX_OPEN")),
            ("    type = close(file)", None),
            ("func (p *Pool) Close() error {", Some("Close")),
            ("  def self.close", Some("close")),
            ("    override fun close(): Int {", Some("close")),
            ("static struct file *close(int file,", Some("close")),
            ("    } else if (close(file)) {", None),
            ("    close(file,", None),
            ("void Pool::close() const {", Some("close")),
            ("  public List<File> close(int file) throws IOException {", Some("close")),
            ("    public async Task Close(int file)", Some("Close")),
            ("const close = async (file) => {", Some("close")),
            ("Pool.prototype.close = function (file) {", Some("close")),
            ("close('file', function () {", None),
            ("close() {", Some("close")),
            ("closePool :: Pool -> IO ()", Some("closePool")),
            ("(defn close [pool]", Some("close")),
            ("local function close(pool)", Some("close")),
            ("    return close(file)", None),
        ];
        for (line, expected) in cases {
            assert_eq!(find_declared_name(line).map(|range| &line[range]), expected, "{line}");
        }
    }
}
