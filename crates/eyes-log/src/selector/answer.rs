//! Finds the selectors in a text from a model or an agent, ignoring code fences, bullets, commas and remarks.
//!
//! A condition that does not parse is always an error, since the selector without it would silently select too much.

use eyes_text::{DECLINES, FileNames};

use super::lex::{Kind, Lexeme, tokenize_selector};
use super::parse::{Expected, Parser};
use super::{Clause, Selector, SelectorError};
use crate::template::values::truncate;

const MAX_BYTES: usize = 400_000;
/// Each condition is tried on every record, so their number bounds the work.
const MAX_CONDITIONS: usize = 200;

impl Selector {
    /// Parses a text in which labels may occur inside sentences.
    pub fn parse(text: &str, names: &FileNames) -> Result<Self, SelectorError> {
        Self::parse_selector_text(text, names, false)
    }

    /// Parses a caller's argument, in which an unknown word after a label is an error.
    pub fn parse_strict_syntax(text: &str, names: &FileNames) -> Result<Self, SelectorError> {
        Self::parse_selector_text(text, names, true)
    }

    fn parse_selector_text(text: &str, names: &FileNames, is_strict: bool) -> Result<Self, SelectorError> {
        if text.len() > MAX_BYTES {
            return Err(SelectorError(format!("a selector may be at most {MAX_BYTES} bytes long")));
        }
        // A slot belongs to its group, so a condition on one goes on from the line above.
        let text = &*text.replace("\nwhere $", " where $");
        let fenced: Vec<&str> = text.split("```").skip(1).step_by(2).collect();
        let mut selector = Self::default();
        let mut mentioned = Clause::default();
        let mut says_none = false;
        for line in if fenced.is_empty() { vec![text] } else { fenced }.into_iter().flat_map(str::lines) {
            let line = strip_markup(line);
            let lexemes = tokenize_selector(&line, names);
            let lower = line.to_ascii_lowercase();
            says_none |= lower.contains("not in input") || lower.trim_end_matches('.') == "none";
            // `G4: not relevant` names a group in order to reject it.
            let declines = !line.contains('"') && DECLINES.iter().any(|phrase| lower.contains(phrase));
            let names_one = lexemes.iter().filter(|lexeme| matches!(lexeme.kind, Kind::Groups(_))).count() == 1;
            if declines && names_one {
                continue;
            }
            if !parse_line(&line, &lexemes, &mut selector, is_strict)? {
                collect_labels(&lexemes, &mut mentioned);
            }
        }
        if selector.clauses.iter().filter(|clause| clause.condition.is_some()).count() > MAX_CONDITIONS {
            return Err(SelectorError(format!("at most {MAX_CONDITIONS} selectors may have conditions")));
        }
        // Labels inside sentences count only when there is nothing plainer.
        if selector.is_empty() && !says_none {
            if is_strict || mentioned == Clause::default() {
                let start = truncate(text.trim().lines().next().unwrap_or(""), 80);
                return Err(SelectorError(format!(
                    "no selector in `{start}`: expected G3, L3-L6, has \"text\" or where"
                )));
            }
            selector.clauses.push(Clause { text: truncate(text.trim(), 80), ..mentioned });
        }
        Ok(selector)
    }
}

/// Returns `line` without its bullet or list number, and without the asterisks and backticks outside quotes.
fn strip_markup(line: &str) -> String {
    let line = line.trim();
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let bullets: &[&str] = if unnumbered.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "• ", "> "] };
    let line = bullets.iter().find_map(|bullet| unnumbered.strip_prefix(bullet)).unwrap_or(line);
    // A JSON list of labels.
    if line.starts_with("[\"") && !line.contains('\\') {
        return line.replace('"', "");
    }
    let strip = |(index, part): (usize, &str)| {
        if index % 2 == 0 {
            part.replace("**", "").replace('`', "").replace(": where ", " where ")
        } else {
            part.into()
        }
    };
    line.split('"').enumerate().map(strip).collect::<Vec<_>>().join("\"")
}

/// Adds the selectors of `line` to `selector`. Returns `false` if the line is prose.
fn parse_line(line: &str, lexemes: &[Lexeme], selector: &mut Selector, is_strict: bool) -> Result<bool, SelectorError> {
    let ends_in_colon = |lexeme: &Lexeme| lexeme.kind == Kind::Word && line[..lexeme.span.end].ends_with(':');
    let after_lead_in = lexemes.iter().position(ends_in_colon).map(|colon| &lexemes[colon + 1..]);
    for rest in [Some(lexemes), after_lead_in].into_iter().flatten() {
        let mut parser = Parser { line, rest };
        while parser.accept_words(&["select", "[", "*"]) {}
        if !starts_selector(&parser) {
            continue;
        }
        let mut found = Selector::default();
        match parse_selectors(&mut parser, &mut found) {
            Ok(()) => {
                selector.clauses.append(&mut found.clauses);
                selector.open.append(&mut found.open);
                selector.opened_fields.append(&mut found.opened_fields);
                return Ok(true);
            }
            Err(expected) if is_strict || is_malformed_selector(line, rest) => {
                let stop = &line[parser.get_offset()..];
                let stop = if stop.is_empty() { "the end".into() } else { format!("`{}`", truncate(stop, 40)) };
                return Err(SelectorError(format!("in `{}`: expected {expected}, at {stop}", truncate(line, 160))));
            }
            Err(_) => {}
        }
    }
    let has_condition = |(index, pair): (usize, &[Lexeme])| {
        let word = &line[pair[0].span.clone()];
        word == "has" && matches!(pair[1].kind, Kind::Quoted(_))
            || word == "where" && matches!(lexemes.get(index + 2), Some(Lexeme { kind: Kind::Operator(_), .. }))
    };
    let Some(condition) = lexemes.windows(2).enumerate().position(has_condition) else { return Ok(false) };
    // A sentence that runs into a selector: `I would use G4 where status = 404`.
    let belongs = |lexeme: &&Lexeme| {
        matches!(lexeme.kind, Kind::Groups(_) | Kind::Punctuation(','))
            || ["not", "where"].contains(&&line[lexeme.span.clone()])
    };
    let start = condition - lexemes[..condition].iter().rev().take_while(belongs).count();
    let start = start + lexemes[start..].iter().take_while(|lexeme| lexeme.kind == Kind::Punctuation(',')).count();
    if start == 0 { Ok(false) } else { parse_line(line, &lexemes[start..], selector, is_strict) }
}

fn starts_selector(parser: &Parser<'_>) -> bool {
    matches!(parser.peek_kind(0), Some(Kind::Groups(_) | Kind::Lines(_)))
        || parser.is_word_at(0, &["open", "where", "has"])
        || parser.is_word_at(0, &["not", "("])
            && (parser.is_word_at(1, &["has", "("]) || matches!(parser.peek_kind(1), Some(Kind::Groups(_))))
        || parser.peek_kind(0) == Some(&Kind::Word) && matches!(parser.peek_kind(1), Some(Kind::Operator(_)))
}

fn parse_selectors(parser: &mut Parser<'_>, found: &mut Selector) -> Result<(), Expected> {
    loop {
        parser.parse_selector(found)?;
        while parser.accept_words(&[";", ",", ".", "]", "*"]) {}
        if parser.is_word_at(0, &["("]) {
            // `G3 (failed logins), G7 (lockouts)`
            let inside = (1..parser.rest.len()).take_while(|&ahead| !parser.is_word_at(ahead, &[")"])).count();
            if !(1..=inside).any(|ahead| matches!(parser.peek_kind(ahead), Some(Kind::Operator(_)))) {
                parser.skip_lexemes(inside + 2);
                while parser.accept_words(&[";", ",", ".", "and"]) {}
            }
        }
        let Some(next) = parser.peek_text(0) else { return Ok(()) };
        let is_count =
            next.strip_prefix(['x', '×']).is_some_and(|count| count.starts_with(|c: char| c.is_ascii_digit()));
        let is_remark =
            is_count || next.starts_with([':', '-', '–', '—', '#', '|', '/']) || parser.is_word_at(0, &["because"]);
        let conditions = (0..parser.rest.len()).any(|index| {
            parser.is_word_at(index, &["where"]) && matches!(parser.peek_kind(index + 2), Some(Kind::Operator(_)))
        });
        if is_remark && !conditions {
            return Ok(());
        }
        if !starts_selector(parser)
            || parser.is_word_at(0, &["where"]) && !parser.line[..parser.get_offset()].trim_end().ends_with(';')
        {
            return Err("and, or, where, first, last, before, after or ;");
        }
    }
}

/// Returns whether a line that did not parse is a malformed selector rather than a sentence that happens to start like one.
fn is_malformed_selector(line: &str, lexemes: &[Lexeme]) -> bool {
    let is_keyword =
        |lexeme: &Lexeme| ["where", "has", "open", "before", "after"].contains(&&line[lexeme.span.clone()]);
    let after_labels =
        lexemes.iter().find(|lexeme| !matches!(lexeme.kind, Kind::Groups(_) | Kind::Lines(_) | Kind::Punctuation(',')));
    after_labels.is_none_or(is_keyword)
        || lexemes.iter().any(|lexeme| matches!(lexeme.kind, Kind::Operator(_)))
        || lexemes.iter().filter(|lexeme| lexeme.kind == Kind::Word).count() <= 1
}

fn collect_labels(lexemes: &[Lexeme], clause: &mut Clause) {
    for lexeme in lexemes {
        match &lexeme.kind {
            Kind::Groups(numbers) => clause.groups.push(numbers.clone()),
            Kind::Lines(found) => clause.lines.extend(found.to_ref()),
            _ => {}
        }
    }
}
