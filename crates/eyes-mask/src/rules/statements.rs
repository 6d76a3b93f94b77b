//! SQL statements: which placeholders and literals belong to a secret column.
//!
//! The scanner is incremental, so a statement may span lines. `binds` masks the values that are logged after it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::binds::{self, to_parameter_index};
use super::blocks::OpenConstruct;
use super::classification::is_secret;
use super::lookahead::{EARLY_BIND_LABELS, MAX_LINE_DISTANCE, has_binds_before_statement};
use super::names::{Confidence, NameClass, classify_label, contains_secret_keyword};
use super::sql::TableSchema;
use super::tables::SecretColumns;
use super::values::{StringLiteral, parse_string};
use super::{LineContext, MAX_LOOKAROUND, Rule};
use crate::bytes::{
    WordSet, get_byte, get_previous_byte, hash_word, is_blank, is_identifier_byte, is_word_start, match_any_literal,
    scan_forward, skip_trivia, slice_from,
};

pub const VERBS: &[&str] = &["select", "insert", "update", "delete from", "replace into", "merge into", "create table"];

pub const RULES: &[(&[&str], Rule)] = &[(EARLY_BIND_LABELS, mask_binds_before_statement)];

/// The number of bytes of a statement that are scanned on one line.
const MAX_SCAN_BYTES: usize = 16 * 1024;
const MAX_STATEMENT_LINES: u16 = 300;
/// The number of lines without bound values after which none are expected any more.
const MAX_IDLE_LINES: u8 = 8;

/// Keywords that end the comparison or assignment before them.
static CLAUSE_KEYWORDS: WordSet = WordSet::new(
    "where and or set from limit offset returning order group having on join left inner values into output when",
);

/// The part of a statement that the scanner is in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Clause {
    #[default]
    Other,
    /// After `INSERT`, before the column list.
    InsertTarget,
    ColumnList,
    /// After the column list: `VALUES (...), (...)`.
    Rows,
    /// After `CREATE TABLE`, before the column definitions.
    CreateTarget,
    Definitions,
    /// After the column definitions.
    Defined,
}

/// The scanner's state after a line of a statement, and then the state of the search for its bound values.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statement {
    clause: Clause,
    depth: u8,
    table_hash: u64,
    columns: SecretColumns,
    column_index: usize,
    /// The next identifier is the name of a column.
    expects_column: bool,
    /// The number of `?` and `%s` so far.
    positional_count: usize,
    parameters: SecretColumns,
    line_count: u16,
    /// `depth` counts a row that has no parentheses.
    is_in_select_list: bool,
    is_finished: bool,
    has_seen_binds: bool,
    idle_lines: u8,
}

/// The scanner's state within one line.
#[derive(Default)]
struct LineScan {
    last_identifier: Range<usize>,
    /// The identifier before the last operator: the `password` of `password = crypt($1)`.
    operand: Option<Range<usize>>,
    last_placeholder_end: usize,
    /// The statement has a `WHERE` clause or a complete row, so it needs no further line.
    may_be_complete: bool,
    secret_literals: Vec<Range<usize>>,
    /// The end of the previous literal of a row, if that is the name of a secret setting, and the name's class.
    setting_name: Option<(usize, NameClass)>,
}

impl LineScan {
    /// Returns the class of `string` if it is the value in `(3, 'smtp_password', 'abc')`, and records it if it is the name.
    fn take_setting_class(&mut self, text: &[u8], string: &StringLiteral) -> Option<NameClass> {
        let content = &text[string.inner.clone()];
        let is_name =
            content.len() <= 64 && content.iter().any(|byte| b"_.".contains(byte)) && !content.contains(&b' ');
        let class =
            is_name.then(|| classify_label(content)).flatten().filter(|class| class.confidence == Confidence::Certain);
        let (name_end, class) = std::mem::replace(&mut self.setting_name, class.map(|class| (string.end, class)))?;
        matches!(&text[name_end..string.inner.start], b",'" | b", '").then_some(class)
    }

    fn classify_operand(&self, text: &[u8]) -> Option<NameClass> {
        let operand = &text[self.operand.clone().unwrap_or(self.last_identifier.clone())];
        if operand.eq_ignore_ascii_case(b"identified") { Some(NameClass::PASSWORD) } else { classify_label(operand) }
    }
}

/// Scans the statement that starts with `verb`, unless the scan of an earlier verb has covered it.
pub(super) fn start_statement(line: &mut LineContext<'_>, verb: Range<usize>) {
    let text = line.text;
    if verb.start < line.progress.statement_end {
        return;
    }
    let mut statement = Statement::default();
    let scan = statement.scan_line(line, verb.start);
    let starts_line = verb.start <= MAX_LOOKAROUND && text[..verb.start].trim_ascii().is_empty();
    let is_next_indented = is_blank(get_byte(line.block.as_bytes(), line.range.end + 1));
    let is_open_ended = !scan.may_be_complete && text[verb.end - 1].is_ascii_uppercase() || statement.depth > 0;
    statement.is_finished |= !(starts_line || is_blank(text[0]) || is_next_indented || is_open_ended);
    statement.mask_inline_binds(line, verb.start, &scan);
    if let Some(construct) = statement.into_construct() {
        line.push_open_construct(construct);
    }
}

/// Masks bound values that precede their statement, which is on the same line or on the next lines.
fn mask_binds_before_statement(line: &mut LineContext<'_>, label: Range<usize>) {
    // Triggers ignore case, whereas `find_block_end` keeps the next lines in the block only for the exact labels.
    let is_exact = EARLY_BIND_LABELS.iter().any(|known| known.as_bytes() == &line.text[label.clone()]);
    if !is_exact || label.start < line.progress.statement_end {
        return;
    }
    let mut statement = Statement::default();
    let mut start = line.range.start + find_verb(line.text, label.end).unwrap_or(line.text.len());
    for index in 0..=MAX_LINE_DISTANCE {
        let mut next_line = line.create_context_at(start);
        if index > 0 && has_binds_before_statement(next_line.text) {
            break;
        }
        let from = (start - next_line.range.start).min(next_line.text.len());
        // Only placeholders are needed here. Each statement's own trigger masks its literals.
        let finding_count = next_line.findings.len();
        statement.scan_line(&mut next_line, from);
        next_line.findings.truncate(finding_count);
        start = next_line.range.end + 1;
        if start >= line.block.len() {
            break;
        }
    }
    binds::mask_keyed_binds(line, label.end, statement.parameters);
    line.progress.statement_end = line.text.len().min(label.end + MAX_SCAN_BYTES);
    if line.progress.statement_end < line.text.len() {
        return;
    }
    line.progress.statement_end = find_verb(line.text, label.end).unwrap_or(line.progress.statement_end);
}

/// Returns the offset of the first SQL verb at or shortly after `from`.
fn find_verb(text: &[u8], from: usize) -> Option<usize> {
    (from..text.len().min(from + 4 * MAX_LOOKAROUND)).find(|&at| {
        match_any_literal(text, at, VERBS).is_some_and(|end| get_byte(text, end) <= b' ') && is_word_start(text, at)
    })
}

impl Statement {
    /// Masks a line that follows the statement's first, and returns what remains open.
    pub(super) fn mask_line(mut self, line: &mut LineContext<'_>) -> Option<OpenConstruct> {
        let text = line.text;
        let first_word = &text[..scan_forward(slice_from(text, 0, 16), 0, is_identifier_byte)];
        let is_continuation =
            self.depth > 0 || b" \t(),".contains(&get_byte(text, 0)) || CLAUSE_KEYWORDS.contains(first_word);
        self.is_finished |= !is_continuation || self.line_count >= MAX_STATEMENT_LINES;
        if !self.is_finished {
            self.line_count += 1;
            let scan = self.scan_line(line, 0);
            self.mask_inline_binds(line, 0, &scan);
        } else if self.parameters.is_empty() || self.has_seen_binds && find_verb(text, 0).is_some() {
            self.parameters = SecretColumns::default();
        } else if binds::mask_binds(line, 0, None, self.parameters) {
            self.has_seen_binds = true;
            self.idle_lines = 0;
        } else {
            self.idle_lines += 1;
        }
        self.into_construct()
    }

    fn into_construct(self) -> Option<OpenConstruct> {
        if self.clause == Clause::Defined {
            return TableSchema::new(self.table_hash, self.columns).map(OpenConstruct::Schema);
        }
        let expects_binds = !self.parameters.is_empty() && self.idle_lines < MAX_IDLE_LINES;
        (!self.is_finished || expects_binds).then_some(OpenConstruct::Statement(self))
    }

    /// Masks the bound values on a line of the statement itself.
    fn mask_inline_binds(&mut self, line: &mut LineContext<'_>, from: usize, scan: &LineScan) {
        if !self.parameters.is_empty() {
            let statement_end = Some(scan.last_placeholder_end).filter(|&end| end > 0);
            self.has_seen_binds |= binds::mask_binds(line, from, statement_end, self.parameters);
        }
        binds::mask_repeated_literals(line, &scan.secret_literals);
    }

    fn scan_line(&mut self, line: &mut LineContext<'_>, mut at: usize) -> LineScan {
        let text = &line.text[..line.text.len().min(at + MAX_SCAN_BYTES)];
        let mut scan = LineScan::default();
        line.progress.statement_end = text.len();
        while let Some(&byte) = text.get(at) {
            let is_operand_start = at == 0 || b" \t(,=<>".contains(&text[at - 1]);
            at = match byte {
                b' ' => at + 1,
                b'\''
                    if is_operand_start || at >= 2 && matches!(text[at - 2..at], [b' ' | b'(' | b',' | b'=', b'N']) =>
                {
                    self.scan_literal(line, at, &mut scan)
                }
                b'?' | b'$' | b':' | b'@' | b'%' if is_operand_start => self.scan_placeholder(text, at, &mut scan),
                b';' if self.depth == 0 && (self.parameters.is_empty() || self.clause == Clause::Defined) => {
                    self.is_finished = skip_trivia(text, at + 1) == text.len() || self.clause == Clause::Defined;
                    if self.is_finished {
                        line.progress.statement_end = at;
                        break;
                    }
                    self.clause = Clause::Other;
                    at + 1
                }
                _ if is_identifier_byte(byte) => {
                    let end = scan_forward(text, at, is_identifier_byte);
                    self.scan_word(text, at..end, &mut scan);
                    end
                }
                _ => {
                    self.scan_punctuation(byte, &mut scan);
                    at + 1
                }
            };
            // The rows of a dump are long, and most have no secret column.
            if self.clause == Clause::Rows && self.columns.is_empty() && self.depth > 0 && line.text.len() > 1024 {
                self.is_finished = true;
                line.progress.statement_end = at;
                break;
            }
        }
        self.close_select_list();
        scan
    }

    fn close_select_list(&mut self) {
        if std::mem::take(&mut self.is_in_select_list) {
            self.depth = 0;
            self.clause = Clause::Other;
        }
    }

    fn scan_word(&mut self, text: &[u8], range: Range<usize>, scan: &mut LineScan) {
        let word = &text[range.clone()];
        let is_keyword = |keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
        if is_keyword("from") || is_keyword("where") {
            self.close_select_list();
        }
        match self.clause {
            Clause::ColumnList | Clause::Definitions => {
                if std::mem::take(&mut self.expects_column) {
                    self.columns.push_header(word);
                }
            }
            Clause::InsertTarget if is_keyword("values") => self.clause = Clause::Rows,
            Clause::InsertTarget if is_keyword("set") || is_keyword("select") => self.clause = Clause::Other,
            Clause::InsertTarget | Clause::CreateTarget => self.table_hash = hash_word(word),
            Clause::Defined => {}
            Clause::Rows if self.depth > 0 || is_keyword("values") => {}
            // `INSERT INTO t (a, b) SELECT 'x', 'y'` is a row without parentheses.
            Clause::Rows if is_keyword("select") && get_byte(text, skip_trivia(text, range.end)) == b'\'' => {
                self.scan_punctuation(b'(', scan);
                self.is_in_select_list = true;
            }
            _ if is_keyword("insert") || is_keyword("replace") && get_byte(text, range.end) == b' ' => {
                self.clause = Clause::InsertTarget;
                self.columns = SecretColumns::default();
                self.depth = 0;
            }
            _ if is_keyword("create") => self.clause = Clause::CreateTarget,
            // The clause that SQL Server puts between the column list and the rows.
            Clause::Rows if !is_keyword("on") && !is_keyword("select") && !is_keyword("update") => {}
            _ if ["like", "ilike", "in", "by"].into_iter().any(is_keyword) => self.scan_punctuation(b'=', scan),
            _ => {
                self.clause = Clause::Other;
                if (2..=9).contains(&word.len()) && CLAUSE_KEYWORDS.contains(word) {
                    scan.operand = None;
                    scan.may_be_complete |= is_keyword("where");
                }
                scan.last_identifier = range;
            }
        }
    }

    fn scan_punctuation(&mut self, byte: u8, scan: &mut LineScan) {
        match (byte, self.clause, self.depth) {
            (b'(', Clause::InsertTarget | Clause::CreateTarget, _) => {
                self.clause =
                    if self.clause == Clause::InsertTarget { Clause::ColumnList } else { Clause::Definitions };
                self.expects_column = true;
                self.depth = 1;
            }
            (b'(', _, depth) => {
                self.column_index = if depth == 0 { 0 } else { self.column_index };
                self.depth = depth.saturating_add(1);
            }
            (b')', clause, depth) => {
                self.depth = depth.saturating_sub(1);
                match (clause, depth) {
                    (Clause::ColumnList, 1) => self.clause = Clause::Rows,
                    (Clause::Definitions, 1) => self.clause = Clause::Defined,
                    (Clause::Rows, 1) => scan.may_be_complete = true,
                    _ => {}
                }
            }
            (b',', Clause::ColumnList | Clause::Definitions, 1) => self.expects_column = true,
            (b',', Clause::Rows, 1) => self.column_index += 1,
            (b',', _, 0) => scan.operand = None,
            (b'=' | b'<' | b'>', ..) => scan.operand = Some(scan.last_identifier.clone()),
            _ => {}
        }
    }

    /// Masks the string at `at` if it is in a secret column, and returns its end.
    fn scan_literal(&self, line: &mut LineContext<'_>, at: usize, scan: &mut LineScan) -> usize {
        let Some(string) = parse_string(line.text, at) else { return at + 1 };
        let class = match self.clause {
            Clause::Rows if self.depth > 0 => {
                let setting_class = scan.take_setting_class(line.text, &string);
                self.columns.get_class(self.column_index).or(setting_class)
            }
            // The rule for assignments masks this literal. It is recorded here to find its repetitions.
            _ => scan.operand.take().and_then(|operand| classify_label(&line.text[operand])),
        };
        if let Some(class) = class.filter(|&class| is_secret(&line.text[string.inner.clone()], class)) {
            if self.clause == Clause::Rows {
                line.mask(string.inner.clone(), class.kind);
            }
            scan.secret_literals.push(string.inner);
        }
        string.end
    }

    /// Records the placeholder at `at` if it is in a secret column, and returns its end.
    fn scan_placeholder(&mut self, text: &[u8], at: usize, scan: &mut LineScan) -> usize {
        let name_start = match_any_literal(text, at, &["%("]).unwrap_or(at + 1);
        let end = scan_forward(text, name_start, is_identifier_byte);
        let name = &text[name_start..end];
        let index = match (text[at], name) {
            // `$1 = 'abc'` is a bound value.
            _ if get_byte(text, skip_trivia(text, end)) == b'=' => return end,
            (b'?', []) | (b'%', b"s" | b"d") => {
                self.positional_count += 1;
                binds::to_positional_index(self.positional_count)
            }
            (_, []) => return end,
            (b'%', _) if get_previous_byte(text, name_start) != b'(' => return end,
            _ => to_parameter_index(name),
        };
        scan.last_placeholder_end = end;
        let class = match self.clause {
            Clause::Rows if self.depth > 0 => self.columns.get_class(self.column_index),
            _ => scan.classify_operand(text),
        };
        // The value of `:password` is masked by that name.
        if let Some(class) = class.filter(|_| name.len() < 3 || !contains_secret_keyword(name)) {
            self.parameters.insert(index, class);
        }
        end
    }
}
