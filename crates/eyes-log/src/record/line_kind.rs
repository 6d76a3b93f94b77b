//! Classifies a line without its context: a stack frame, an exception, indented text, or plain text.

use crate::lexer::lexicon::{Severity, is_exception_name};
use crate::lexer::outcome::compute_severity;
use crate::lexer::token::Token;
use crate::record::format::Header;

/// The kind of a line, which `RecordJoiner` interprets in context.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineKind {
    Plain,
    Blank,
    Indented,
    /// Indented, with a word of failure or warning.
    IndentedProblem,
    /// `at a.B.c(B.java:1)`, `File "a.py", line 1`, `--> src/a.rs:1:2`
    Frame,
    /// `12 | let x = 1;`, from a compiler.
    Excerpt,
    PythonStart,
    /// `During handling of the above exception`
    PythonLink,
    /// `java.io.IOException: closed`
    Exception,
    CausedBy,
    /// `Caused by:` alone, above a list.
    Causes,
    /// ` ---> System.IO.IOException: closed`
    InnerException,
    /// `fail: Shop.Orders[0]`, under which .NET indents the message.
    Heading,
    GoPanic,
    Goroutine,
    /// `main.run(0x1)`
    Call,
    RustPanic,
    /// What a runtime prints around its frames.
    Trailer,
    /// `DETAIL:  ` or `HINT:  `, on the entry above.
    Addendum,
    /// `SEVERE: message`, under the line with the timestamp.
    SecondLine,
    /// The opening brace of a pretty-printed JSON record.
    JsonStart,
    /// `"key": value` inside such a record.
    JsonMember,
    JsonEnd,
    /// `# Query_time: 2.5`
    Comment,
    /// A table's row that ends inside a quoted cell.
    OpensCell,
    /// Any other line of a table with an odd number of quotes, such as the end of that cell.
    OddQuotes,
}

impl LineKind {
    /// `is_relayed` says that syslog or the journal put `header` before each line that a program printed.
    pub fn from_line(line: &str, header: &Header, tokens: &[Token], is_relayed: bool) -> Self {
        let body = strip_header(line, header);
        let text = body.trim_ascii_start();
        let is_indented = text.len() < body.len();
        let starts_with_any = |openings: &[&str]| openings.iter().any(|opening| text.starts_with(opening));
        let lacks_timestamp = header.millis.is_none();
        match text.as_bytes().first() {
            None => Self::Blank,
            Some(b'0'..=b'9' | b'|') if lacks_timestamp && is_excerpt(text, is_indented) => Self::Excerpt,
            _ if tokens.is_empty() => Self::Blank,
            _ if is_indented && starts_with_any(&["at ", "File \"", "... ", "--> "]) => Self::Frame,
            Some(b'-' | b'S' | b'[' | b'P') if is_frame_marker(text) => Self::Frame,
            Some(b'-') if text.strip_prefix("---> ").is_some_and(starts_with_exception) => Self::InnerException,
            _ if text.ends_with('\'') && is_ruby_frame(text) => Self::Frame,
            _ if is_indented && lacks_timestamp && compute_severity(line, tokens) > Severity::Normal => {
                Self::IndentedProblem
            }
            _ if is_indented => Self::Indented,
            Some(b'T') if starts_with_any(&["Traceback (most recent call last)"]) => Self::PythonStart,
            Some(b'D' | b'T') if starts_with_any(&["During handling of the above", "The above exception was"]) => {
                Self::PythonLink
            }
            Some(b'C') if text.trim_ascii_end() == "Caused by:" => Self::Causes,
            Some(b'C') if starts_with_any(&["Caused by:"]) => Self::CausedBy,
            Some(b'N') if text.strip_prefix("Next ").is_some_and(starts_with_exception) => Self::CausedBy,
            Some(b'[') if starts_with_any(&["[previous exception] "]) => Self::CausedBy,
            Some(b'#') if is_php_frame(text) => Self::Trailer,
            _ if text.ends_with(']') && is_dotnet_heading(text) => Self::Heading,
            Some(b'p' | b'f') if starts_with_any(&["panic: ", "fatal error: "]) => Self::GoPanic,
            Some(b'g') if starts_with_any(&["goroutine "]) && text.ends_with("]:") => Self::Goroutine,
            Some(b't') if starts_with_any(&["thread '"]) && text.contains(" panicked at ") => Self::RustPanic,
            Some(b's' | b'n' | b'c' | b'e' | b'[') if starts_with_any(&TRAILERS) => Self::Trailer,
            _ if lacks_timestamp && (is_exception_name(tokens[0].get_text(line)) || is_exception_message(text)) => {
                Self::Exception
            }
            _ if is_relayed && starts_with_qualified_exception(text) => Self::Exception,
            _ if text.ends_with(')') && text.split_once('(').is_some_and(|(name, _)| !name.contains(' ')) => Self::Call,
            _ => Self::Plain,
        }
    }
}

const TRAILERS: [&str; 6] =
    ["stack backtrace:", "note: run with `RUST", "note: Some details", "created by ", "exit status ", "[signal "];

/// What .NET prints between its frames, and PHP above them or, with Xdebug, as one.
fn is_frame_marker(text: &str) -> bool {
    matches!(text, "Stack trace:" | "[stacktrace]" | "PHP Stack trace:")
        || text.starts_with("--- End of ") && text.contains("stack trace")
        || text.strip_prefix("PHP  ").is_some_and(|rest| rest.trim_start().starts_with(char::is_numeric))
}

/// `#0 /srv/a.php(7): run()`, and not a step of a Docker build.
fn is_php_frame(text: &str) -> bool {
    let call = text[1..].trim_start_matches(char::is_numeric);
    call.len() + 1 < text.len()
        && (call == " {main}" || call.contains("): ") || call.starts_with(" [internal function]"))
}

/// `app/a.rb:5:in 'show'`, after at most `from`, a request's tag, or a gem and its version.
fn is_ruby_frame(text: &str) -> bool {
    let Some((location, _)) = text.split_once(":in ") else { return false };
    let prefix = location.rsplit_once(' ').map_or("", |(prefix, _)| prefix.trim_end());
    location.ends_with(char::is_numeric)
        && (matches!(prefix, "" | "from") || prefix.ends_with([']', ')']) && prefix.split(' ').count() <= 3)
}

fn is_dotnet_heading(text: &str) -> bool {
    text.split_at_checked(6).is_some_and(|(level, category)| {
        matches!(level, "trce: " | "dbug: " | "info: " | "warn: " | "fail: " | "crit: ") && !category.contains(' ')
    })
}

fn starts_with_exception(text: &str) -> bool {
    text.split([':', ' ']).next().is_some_and(is_exception_name)
}

/// `java.io.IOException: closed`
fn starts_with_qualified_exception(text: &str) -> bool {
    let length = memchr::memchr2(b' ', b':', text.as_bytes()).unwrap_or(text.len());
    length > 12 && is_exception_name(&text[..length]) && text[..length].contains('.')
}

/// The first line of an exception whose first word is not its name.
fn is_exception_message(text: &str) -> bool {
    match text.as_bytes() {
        [b'E' | b'U', ..] if text.starts_with("Exception in ") || text.starts_with("Unhandled exception. ") => true,
        // Rails: `ActiveRecord::RecordNotFound (no such order):`
        [.., b')', b':'] => text.split_once(" (").is_some_and(|(name, _)| {
            let name = name.rsplit("] ").next().unwrap_or(name);
            !name.contains(' ') && (name.contains("::") || is_exception_name(name))
        }),
        // Ruby: `a.rb:3:in 'run': boom (RuntimeError)`
        [.., b'r', b')'] => text.split(' ').next().is_some_and(|location| location.ends_with(":in")),
        _ => false,
    }
}

/// What the program printed, without the timestamp, host and tag that a collector put before every line of it.
fn strip_header<'a>(line: &'a str, header: &Header) -> &'a str {
    if header.millis.is_none() || header.skip.start > 1 {
        return line;
    }
    let mut rest = &line[header.skip.end..];
    if !header.host.is_empty() {
        rest = memchr::memchr(b':', rest.as_bytes()).map_or(rest, |colon| &rest[colon + 1..]);
    }
    rest = rest.strip_prefix(']').unwrap_or(rest);
    rest.strip_prefix(' ').unwrap_or(rest)
}

fn is_excerpt(text: &str, is_indented: bool) -> bool {
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = after_number.len() < text.len();
    let bar =
        if is_numbered { after_number.strip_prefix(" |") } else { text.strip_prefix('|').filter(|_| is_indented) };
    // A row of a table has more bars.
    bar.is_some_and(|code| !code.contains(" | ") || !is_numbered)
}
