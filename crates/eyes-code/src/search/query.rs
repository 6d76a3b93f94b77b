//! Interpretation of a task as a query about code.

use eyes_rank::Query;

use crate::lexical::{is_identifier_char, is_listed};
use crate::symbol::SymbolPath;

/// Words that describe the request rather than its subject. They are rare in code, so IDF alone would favour them.
const GENERIC_WORDS: &str = "architecture behavior behaviour class code defined definition file function functionality \
    general happen handling implementation implemented internal internals logic mechanism method source support system \
    work";
const GENERIC_WORD_WEIGHT: f32 = 0.3;
/// Words that can accompany an identifier in a request for its definition.
const DEFINITION_REQUEST_WORDS: &str = "a body class code const constant declared def defined definition do does enum \
    find fn for full func function get give implementation implemented interface is macro me method of please print \
    show source struct the trait type what where whole";
/// Words that can accompany an identifier in a request for its uses.
const USE_REQUEST_WORDS: &str =
    "all and are call called callers calls references to usage usages use used uses which who";

/// A task that consists of one identifier, alone or in a phrase such as "show function `parse`".
#[derive(Debug)]
pub(super) struct IdentifierRequest {
    pub symbol: SymbolPath,
    /// Whether the identifier cannot be an ordinary word.
    pub is_code: bool,
    pub includes_uses: bool,
}

/// The terms of a task, and the identifiers that it names.
#[derive(Debug)]
pub struct CodeQuery {
    pub(super) terms: Query,
    pub(super) identifier: Option<IdentifierRequest>,
    /// The names that are written as code, such as `poll_next` or `Stream::poll`, and that of `identifier`.
    pub(super) symbols: Vec<SymbolPath>,
}

impl CodeQuery {
    /// Interprets `task` and `keywords`.
    pub fn new(task: &str, keywords: &[impl AsRef<str>]) -> Self {
        let mut terms = Query::new(task, keywords);
        terms.scale_word_weights(GENERIC_WORDS.split(' '), GENERIC_WORD_WEIGHT);
        let identifier = parse_identifier_request(task);
        let words =
            task.split_whitespace().chain(keywords.iter().flat_map(|keyword| keyword.as_ref().split_whitespace()));
        let named = words.filter(|word| is_written_as_code(word)).filter_map(extract_symbol);
        let mut symbols: Vec<SymbolPath> = identifier.iter().map(|request| request.symbol.clone()).collect();
        for symbol in named {
            if !symbols.contains(&symbol) {
                symbols.push(symbol);
            }
        }
        Self { terms, identifier, symbols }
    }
}

fn parse_identifier_request(task: &str) -> Option<IdentifierRequest> {
    let words: Vec<&str> = task.split_whitespace().collect();
    let mut subjects = words.iter().filter(|word| {
        words.len() == 1
            || !is_request_word(DEFINITION_REQUEST_WORDS, word) && !is_request_word(USE_REQUEST_WORDS, word)
    });
    let subject = subjects.next().filter(|_| subjects.next().is_none())?;
    Some(IdentifierRequest {
        symbol: extract_symbol(subject)?,
        is_code: is_written_as_code(subject),
        includes_uses: words.len() == 1 || words.iter().any(|word| is_request_word(USE_REQUEST_WORDS, word)),
    })
}

fn is_request_word(list: &str, word: &str) -> bool {
    is_listed(list, &word.trim_end_matches(['?', '.', ',', ':']).to_lowercase())
}

/// Returns the symbol in `word`, without surrounding quotes, punctuation and arguments.
fn extract_symbol(word: &str) -> Option<SymbolPath> {
    let word = word.trim_start_matches(|c| !is_identifier_char(c));
    let path = word.split(['(', '\'', '<']).next()?.trim_end_matches(|c| !is_identifier_char(c));
    let is_path = path.replace("->", ".").chars().all(|c| is_identifier_char(c) || ".:#\\".contains(c));
    (is_path && path.starts_with(|c: char| !c.is_numeric())).then(|| SymbolPath::new(path))
}

/// Returns whether `word` has a form that only code has: `poll_next`, `pollNext`, `poll()`, `a::b`, `A.b` or backticks.
fn is_written_as_code(word: &str) -> bool {
    let bytes = word.as_bytes();
    let is_camel_case = bytes.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        || bytes
            .windows(4)
            .any(|run| run[..2].iter().all(u8::is_ascii_uppercase) && run[2..].iter().all(u8::is_ascii_lowercase));
    let is_member =
        word.trim_end_matches('.').split_once('.').is_some_and(|(owner, member)| owner.len() > 1 && member.len() > 2);
    is_camel_case
        || is_member
        || word.starts_with('`')
        || word.contains('_')
        || word.contains("::")
        || word.contains("()")
}
