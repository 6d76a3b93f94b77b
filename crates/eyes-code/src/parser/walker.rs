//! Iterative traversal of a syntax tree, and computation of each definition's lines and signature.

use std::ops::Range;

use eyes_rank::is_test_name;
use tree_sitter::{Node, Tree};

use super::rules::{Candidate, Context, Rules, Trivia};
use super::{ParseError, TimedParser};
use crate::definition::{Definition, Kind};

/// The nesting limit for macro bodies that are parsed as items.
const MAX_MACRO_DEPTH: usize = 4;
/// The nesting limit for definitions, which bounds the cost of walking a chain of ancestors.
const MAX_DEFINITION_DEPTH: usize = 64;

/// The comments and attributes that directly precede a node.
#[derive(Debug, Clone, Copy)]
struct Prefix {
    start_byte: usize,
    first_row: usize,
    /// The last row on which the next node may start and still own this prefix.
    max_next_row: usize,
}

/// The innermost definition around a node.
#[derive(Debug, Clone, Copy, Default)]
struct Scope {
    definition: Option<usize>,
    depth: usize,
    is_in_function: bool,
}

struct Walker<'a> {
    /// The text that was parsed.
    source: &'a str,
    /// The text before preprocessing, from which names are copied.
    text: &'a str,
    rules: &'a Rules,
    parser: &'a mut TimedParser,
    definitions: Vec<Definition>,
}

/// Returns the definitions in `tree`, which was parsed from `source`, the preprocessed form of `text`.
pub(super) fn collect_definitions(
    tree: &Tree,
    source: &str,
    text: &str,
    rules: &Rules,
    parser: &mut TimedParser,
) -> Result<Vec<Definition>, ParseError> {
    let mut walker = Walker { source, text, rules, parser, definitions: Vec::new() };
    walker.walk_tree(tree, Scope::default(), 0)?;
    Ok(walker.definitions)
}

impl Walker<'_> {
    fn walk_tree(&mut self, tree: &Tree, root_scope: Scope, macro_depth: usize) -> Result<(), ParseError> {
        let mut cursor = tree.walk();
        // These stacks have one entry per node on the path from the root to the cursor.
        let mut path = vec![cursor.node()];
        let mut prefixes = vec![None];
        let mut scopes = vec![root_scope];
        loop {
            let depth = path.len() - 1;
            let node = path[depth];
            let mut inner_scope = scopes[depth];
            let mut is_leaf = !node.is_named();
            if !is_leaf {
                inner_scope = self.visit_node(&path, &prefixes, scopes[depth]);
                is_leaf = self.rules.opaque_kinds.contains(&node.kind());
            }
            if is_leaf
                && macro_depth < MAX_MACRO_DEPTH
                && !inner_scope.is_in_function
                && let Some(range) = (self.rules.find_embedded_items)(&path)
            {
                let embedded = self.parser.parse_range(self.source, Some(range))?;
                self.walk_tree(&embedded, inner_scope, macro_depth + 1)?;
            }
            if !is_leaf && cursor.goto_first_child() {
                // A grammar may place the comment of a block's first statement before the block.
                let inherited = prefixes[depth].filter(|_| self.rules.block_kinds.contains(&node.kind()));
                path.push(cursor.node());
                prefixes.push(inherited);
                scopes.push(inner_scope);
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return Ok(());
                }
                path.pop();
                prefixes.pop();
                scopes.pop();
            }
            let depth = path.len() - 1;
            prefixes[depth] = self.extend_prefix(prefixes[depth], path[depth]);
            path[depth] = cursor.node();
        }
    }

    /// Returns the prefix of the sibling after `node`, given the `prefix` of `node`.
    fn extend_prefix(&self, prefix: Option<Prefix>, node: Node<'_>) -> Option<Prefix> {
        if !node.is_named() {
            return None;
        }
        let first_row = node.start_position().row;
        let prefix = prefix.filter(|prefix| first_row <= prefix.max_next_row);
        let max_next_row = match (self.rules.classify_trivia)(node, &self.source[node.byte_range()])? {
            Trivia::Transparent => return prefix,
            Trivia::Attribute => usize::MAX,
            // A comment after code on the same line refers to that code.
            _ if prefix.is_none() && !self.is_first_on_line(node) => return None,
            Trivia::Comment => get_last_row(node) + 1,
            Trivia::DocBlock => get_last_row(node) + if first_row == 0 { 1 } else { 2 },
        };
        Some(match prefix {
            Some(prefix) if prefix.max_next_row == usize::MAX => prefix,
            // A doc block tolerates a blank line before its definition, but not before another comment.
            Some(prefix) if !self.follows_blank_line(node) => Prefix { max_next_row, ..prefix },
            _ => Prefix { start_byte: node.start_byte(), first_row, max_next_row },
        })
    }

    fn is_first_on_line(&self, node: Node<'_>) -> bool {
        let before = self.source[..node.start_byte()].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    }

    fn follows_blank_line(&self, node: Node<'_>) -> bool {
        let before = &self.source[..node.start_byte()];
        before[before.trim_end().len()..].matches('\n').count() > 1
    }

    /// Records the last node of `path` if it is a definition. Returns the scope of its children.
    fn visit_node(&mut self, path: &[Node<'_>], prefixes: &[Option<Prefix>], scope: Scope) -> Scope {
        let node = path[path.len() - 1];
        let enclosing = scope.definition.map(|index| &self.definitions[index]);
        let context = Context {
            path,
            text: self.text,
            is_in_function: scope.is_in_function,
            is_in_type: enclosing.is_some_and(|parent| matches!(parent.kind, Kind::Type | Kind::Impl)),
        };
        let candidate = (self.rules.match_definition)(node, &context)
            .filter(|candidate| !candidate.name.is_empty() && scope.depth < MAX_DEFINITION_DEPTH);
        let Some(candidate) = candidate else {
            let is_in_function = scope.is_in_function || self.rules.closure_kinds.contains(&node.kind());
            return Scope { is_in_function, ..scope };
        };
        let outer_depth = path.len() - 1 - self.count_wrappers(path);
        let outer = path[outer_depth];
        let prefix = prefixes[outer_depth].filter(|prefix| outer.start_position().row <= prefix.max_next_row);
        let (signature, signature_row) = self.find_signature(node, &candidate);
        let attributes = &self.text[prefix.map_or(outer.start_byte(), |prefix| prefix.start_byte)..signature.start];
        let name = &self.text[candidate.name.clone()];
        let is_member = context.is_in_type || candidate.owner.is_some();
        let first_line = prefix.map_or(outer.start_position().row, |prefix| prefix.first_row) as u64 + 1;
        let definition = Definition {
            kind: if candidate.kind == Kind::Function && is_member { Kind::Method } else { candidate.kind },
            name: name.into(),
            owner: candidate.owner.map(|owner| self.text[owner].into()),
            parent: scope.definition,
            // Lookups by line need the first lines in ascending order.
            first_line: first_line.max(self.definitions.last().map_or(1, |previous| previous.first_line)),
            signature_line: signature_row as u64 + 1,
            last_line: find_last_code_row(outer).max(signature_row) as u64 + 1,
            name_range: candidate.name,
            signature,
            is_prototype: candidate.is_prototype,
            is_test: enclosing.is_some_and(|parent| parent.is_test)
                || has_test_attribute(attributes)
                || candidate.kind == Kind::Module && is_test_name(name),
        };
        let is_in_function = definition.kind.is_callable();
        self.definitions.push(definition);
        Scope { definition: Some(self.definitions.len() - 1), depth: scope.depth + 1, is_in_function }
    }

    /// Counts the ancestors that belong to the definition at the end of `path`, such as an `export` statement.
    fn count_wrappers(&self, path: &[Node<'_>]) -> usize {
        path.windows(2).rev().take_while(|pair| (self.rules.is_wrapper)(pair[0], pair[1])).count()
    }

    /// Returns the byte range of the signature of `node`, and the row on which it starts.
    fn find_signature(&self, node: Node<'_>, candidate: &Candidate<'_>) -> (Range<usize>, usize) {
        let first = find_first_signature_node(node).filter(|first| first.start_byte() <= candidate.name.start);
        let first = first.unwrap_or(node);
        let start = first.start_byte();
        let end = match candidate.body {
            Some(body) => find_header_end(node, body),
            None if candidate.kind.is_callable() => node.end_byte(),
            None => {
                let line_end = self.text[candidate.name.end..].find('\n').map(|length| candidate.name.end + length);
                line_end.unwrap_or(usize::MAX).min(node.end_byte())
            }
        };
        let signature =
            self.text[start..end.max(candidate.name.end)].trim_end_matches([' ', '\t', '\n', '{', ':', ';', '=', '\\']);
        (start..start + signature.len(), first.start_position().row)
    }
}

fn is_comment(node: Node<'_>) -> bool {
    node.kind().ends_with("comment")
}

/// Returns the first child of `node`, or of its modifier list, that is not an attribute or a comment.
fn find_first_signature_node(node: Node<'_>) -> Option<Node<'_>> {
    node.children(&mut node.walk()).find_map(|child| match child.kind() {
        "modifiers" => find_first_signature_node(child),
        "annotation" | "marker_annotation" | "attribute_list" | "attribute_declaration" | "decorator" => None,
        _ => (!is_comment(child)).then_some(child),
    })
}

/// Returns the byte offset at which the code of `node` before `body` ends.
fn find_header_end(node: Node<'_>, body: Node<'_>) -> usize {
    let mut cursor = node.walk();
    let preceding = node.children(&mut cursor).take_while(|child| child.start_byte() < body.start_byte());
    let last = preceding.filter(|child| !is_comment(*child)).last();
    last.map_or(body.start_byte(), |last| last.end_byte().min(body.start_byte()))
}

/// Returns the last row that has text of `node`. Some nodes include their line ending.
fn get_last_row(node: Node<'_>) -> usize {
    let end = node.end_position();
    end.row - usize::from(end.column == 0 && end.row > node.start_position().row)
}

/// Returns the row of the last token of `node` that is not a comment. A Python block includes trailing comments.
fn find_last_code_row(mut node: Node<'_>) -> usize {
    let mut cursor = node.walk();
    while let Some(last) =
        node.children(&mut cursor).filter(|child| !is_comment(*child) && !child.byte_range().is_empty()).last()
    {
        // Text after the last child belongs to a hidden token, such as the rest of a string.
        if last.end_byte() < node.end_byte() && last.next_sibling().is_none() && node.kind() != "block" {
            break;
        }
        node = last;
    }
    get_last_row(node)
}

fn has_test_attribute(attributes: &str) -> bool {
    attributes.lines().map(str::trim).any(|line| {
        let is_rust_test = line.starts_with("#[") && (line.ends_with("test]") || line.contains("::test("));
        is_rust_test
            || ["#[cfg(test)]", "#[cfg(all(test", "@Test", "[Test", "[Fact", "[Theory"]
                .iter()
                .any(|mark| line.starts_with(mark))
    })
}
