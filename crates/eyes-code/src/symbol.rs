//! Lookup of definitions by a possibly qualified name.

use crate::definition::{Kind, ParsedFile};
use crate::lexical::find_word;

/// A name such as `parse`, `Parser.parse` or `Parser::parse`, or the title of a section.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SymbolPath {
    text: String,
    qualifiers: Vec<String>,
    name: String,
}

/// How closely a definition matches a path. Only the closest matches of a file are returned.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MatchQuality {
    /// A Rust `impl` block of the named type.
    ImplBlock,
    Prototype,
    /// A section whose title has the same slug, or a definition with qualifiers that the path omits.
    Partial,
    Exact,
}

impl SymbolPath {
    /// Splits `text` at `.`, `::`, `#`, `->` and `\`. A trailing `()` is ignored.
    pub fn new(text: &str) -> Self {
        let trimmed = text.trim();
        let path = trimmed.strip_suffix("()").filter(|path| !path.ends_with("operator")).unwrap_or(trimmed);
        let (scope, operator) = path.split_at(find_operator(path).unwrap_or(path.len()));
        let scope = scope.replace("->", ".");
        let components = scope.split(['.', ':', '#', '\\']).chain([operator]);
        let mut components: Vec<String> =
            components.filter(|component| !matches!(*component, "" | "prototype")).map(String::from).collect();
        let name = components.pop().unwrap_or_else(|| path.into());
        Self { text: trimmed.into(), qualifiers: components, name }
    }

    /// Returns the last component.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the components before the last.
    pub fn qualifiers(&self) -> &[String] {
        &self.qualifiers
    }

    /// Returns whether source `text` contains the name, and so can define it.
    pub fn occurs_in_text(&self, text: &str) -> bool {
        find_word(text, &self.name).next().is_some()
    }

    /// Returns the indices of the definitions of `file` that this path names: several for overloads.
    ///
    /// A fully qualified match hides the others, so `open` is a module's function even if a class has such a method.
    pub fn find_best_definitions(&self, file: ParsedFile<'_>) -> Vec<usize> {
        let matches = self.match_symbol_to_definitions(file);
        let closest = matches.iter().map(|(_, closeness)| *closeness).max();
        matches.into_iter().filter(|(_, closeness)| Some(*closeness) == closest).map(|(index, _)| index).collect()
    }

    /// Returns the indices of all definitions of `file` that match this path, except `impl` blocks.
    pub fn find_all_definitions(&self, file: ParsedFile<'_>) -> Vec<usize> {
        let matches = self.match_symbol_to_definitions(file).into_iter();
        matches.filter(|(_, closeness)| *closeness != MatchQuality::ImplBlock).map(|(index, _)| index).collect()
    }

    /// Returns the indices of the definitions of `file` whose name resembles this one, the most similar first.
    pub fn find_similar_definitions(&self, file: ParsedFile<'_>) -> Vec<usize> {
        let requested = fold_name(&self.name);
        let distances = file.definitions.iter().enumerate().filter_map(|(index, definition)| {
            let name = fold_name(&definition.name);
            let distance = strsim::damerau_levenshtein(&name, &requested);
            let is_similar = distance <= requested.len() / 4 || requested.len() > 2 && name.contains(&requested);
            (is_similar && definition.kind != Kind::Impl).then_some((distance, index))
        });
        let mut distances: Vec<_> = distances.collect();
        distances.sort_unstable();
        distances.into_iter().map(|(_, index)| index).collect()
    }

    /// Returns this path without the leading qualifiers that are components of `file_path`, such as a module name.
    pub fn strip_module_qualifiers(&self, file_path: &str) -> Self {
        let is_module = |qualifier: &&String| {
            matches!(qualifier.as_str(), "crate" | "self" | "this")
                || file_path.split(['/', '\\', '.']).any(|component| component == *qualifier)
        };
        Self { qualifiers: self.qualifiers.iter().skip_while(is_module).cloned().collect(), ..self.clone() }
    }

    fn match_symbol_to_definitions(&self, file: ParsedFile<'_>) -> Vec<(usize, MatchQuality)> {
        (0..file.definitions.len())
            .filter_map(|index| Some((index, self.match_symbol_to_definition(file, index)?)))
            .collect()
    }

    fn match_symbol_to_definition(&self, file: ParsedFile<'_>, index: usize) -> Option<MatchQuality> {
        let definition = &file.definitions[index];
        if definition.kind == Kind::Section {
            return self.match_symbol_to_section(file, index);
        }
        // A name can contain separators: `#close` in JavaScript, `log::info` in shell.
        if definition.name == self.text && definition.name != self.name {
            return Some(MatchQuality::Exact);
        }
        if definition.name.trim_start_matches('#') != self.name {
            return None;
        }
        let qualifiers = file.get_qualifiers(index);
        let mut components = qualifiers.iter().flat_map(|qualifier| qualifier.split(['.', ':', '\\']));
        if !self.qualifiers.iter().all(|requested| components.any(|component| component == requested)) {
            return None;
        }
        Some(match definition.kind {
            Kind::Impl => MatchQuality::ImplBlock,
            _ if definition.is_prototype => MatchQuality::Prototype,
            _ if qualifiers == self.qualifiers => MatchQuality::Exact,
            _ => MatchQuality::Partial,
        })
    }

    /// A section matches by its title, by its URL slug, or by `Parent#Title` or `Parent.Title`.
    fn match_symbol_to_section(&self, file: ParsedFile<'_>, index: usize) -> Option<MatchQuality> {
        let title = &file.definitions[index].name;
        if *title == self.text {
            return Some(MatchQuality::Exact);
        }
        let folded_title = fold_name(title);
        let mut ancestors: Vec<String> = file.get_qualifiers(index).into_iter().map(fold_name).collect();
        let is_qualified_match = folded_title == fold_name(&self.name)
            && self.qualifiers.iter().all(|requested| {
                let position = ancestors.iter().position(|ancestor| *ancestor == fold_name(requested));
                position.map(|position| ancestors.drain(..=position)).is_some()
            });
        let is_match = !folded_title.is_empty() && (folded_title == fold_name(&self.text) || is_qualified_match);
        is_match.then_some(MatchQuality::Partial)
    }
}

/// Returns the offset of a C++ operator name in `path`. Such a name can contain separators, as `operator->` does.
fn find_operator(path: &str) -> Option<usize> {
    find_word(path, "operator").last().filter(|start| !path[start + "operator".len()..].starts_with(['.', ':']))
}

/// Returns the letters and digits of `name` in lowercase, so that `load_plan` equals `loadPlan`.
pub fn fold_name(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
