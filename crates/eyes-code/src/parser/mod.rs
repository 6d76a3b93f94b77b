//! Extraction of definitions from a syntax tree.
//!
//! `walker` traverses the tree and asks a language's `rules` about each node. No tree-sitter query is compiled, so a
//! grammar costs nothing until a file needs it.

mod preprocess;
mod recovery;
mod rules;
mod walker;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::definition::Definition;
use crate::language::Language;
use crate::markdown::parse_sections;

/// The size limit of a parsed file. A syntax tree takes about 30 times the memory of its text.
pub const MAX_PARSED_BYTES: usize = 12 << 20;
/// The version of the extraction rules and grammars. Cached definitions are keyed by it, so increment it on any change.
pub const PARSER_VERSION: u32 = 1;
/// Error recovery takes quadratic time on some malformed input.
const PARSE_TIMEOUT: Duration = Duration::from_secs(20);

/// The reason that a file has no syntax tree. Syntax errors are not such a reason.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// The text exceeds [`MAX_PARSED_BYTES`].
    #[error("the file exceeds the parser's limit of {} MB", MAX_PARSED_BYTES >> 20)]
    TooLarge,
    /// The parser was cancelled.
    #[error("parsing exceeded the timeout of {} seconds", PARSE_TIMEOUT.as_secs())]
    Timeout,
}

/// Returns the definitions of the masked `text` in pre-order. Text with syntax errors yields those that parse.
pub fn parse_definitions(language: Language, text: &str) -> Result<Vec<Definition>, ParseError> {
    if text.len() > MAX_PARSED_BYTES {
        return Err(ParseError::TooLarge);
    }
    let Some(rules) = rules::get_rules(language) else { return Ok(parse_sections(text)) };
    let mut parser = TimedParser::new(&rules.grammar);
    let mut source = preprocess::blank_macros(language, text);
    let mut tree = parser.parse_range(&source, None)?;
    if tree.root_node().has_error()
        && let Some(substituted) = preprocess::substitute_masks(&source)
    {
        let other_tree = parser.parse_range(&substituted, None)?;
        if count_errors(other_tree.root_node()) < count_errors(tree.root_node()) {
            tracing::debug!(language = language.name(), "masks cause syntax errors; parsing them as identifiers");
            tree = other_tree;
            source = substituted.into();
        }
    }
    let definitions = walker::collect_definitions(&tree, &source, text, &rules, &mut parser)?;
    if tree.root_node().has_error()
        && let Some(repaired) = recovery::blank_unbalanced_blocks(&source, &definitions)
    {
        let tree = parser.parse_range(&repaired, None)?;
        let recovered = walker::collect_definitions(&tree, &repaired, text, &rules, &mut parser)?;
        if !tree.root_node().has_error() || recovered.len() > definitions.len() {
            tracing::debug!(language = language.name(), "skipping blocks with unclosed brackets");
            return Ok(recovered);
        }
    }
    Ok(definitions)
}

/// A parser with one deadline for all of its calls.
struct TimedParser {
    parser: Parser,
    deadline: Instant,
}

impl TimedParser {
    fn new(grammar: &tree_sitter::Language) -> Self {
        let mut parser = Parser::new();
        parser.set_language(grammar).expect("each grammar's ABI version is covered by the parser tests");
        Self { parser, deadline: Instant::now() + PARSE_TIMEOUT }
    }

    /// Parses `range` of `source`, or all of it. Node positions are relative to the whole of `source`.
    fn parse_range(&mut self, source: &str, range: Option<tree_sitter::Range>) -> Result<Tree, ParseError> {
        self.parser.set_included_ranges(range.as_slice()).expect("a single range is always ordered");
        let deadline = self.deadline;
        let mut check_deadline =
            |_: &ParseState| if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        let options = ParseOptions::new().progress_callback(&mut check_deadline);
        self.parser
            .parse_with_options(
                &mut |offset, _| source.as_bytes().get(offset..).unwrap_or_default(),
                None,
                Some(options),
            )
            .ok_or(ParseError::Timeout)
    }
}

/// Returns the number of missing tokens plus the number of bytes in error nodes.
fn count_errors(root: Node<'_>) -> usize {
    let mut error_count = 0;
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        error_count += if node.is_error() { node.byte_range().len() } else { usize::from(node.is_missing()) };
        pending.extend(node.children(&mut node.walk()).filter(Node::has_error));
    }
    error_count
}
