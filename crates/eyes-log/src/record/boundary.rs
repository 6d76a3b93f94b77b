//! Determines record boundaries: a record is a line with its traceback and its continuation lines.
//!
//! Each line is parsed on its own, in parallel. A [`RecordJoiner`] then receives those of one source in order, so block
//! boundaries have no effect.

use std::cell::LazyCell;

use serde::{Deserialize, Serialize};

use crate::lexer::token::{MAX_LINE_BYTES, Token};
use crate::record::continuation::Continuation;
use crate::record::format::{LogFormat, ParsedLine};
use crate::record::line_kind::LineKind;
use crate::record::multiline::MultilineState;
use crate::rules::RulesVersion;

/// The limit for lines that only their position attributes to a record, such as those of an unclosed quoted cell.
const MAX_LINES: u64 = 400;
/// The limit for a traceback or a JSON object. The trace of a Java stack overflow has 1,024 frames for each cause.
const MAX_STRUCTURED_LINES: u64 = 20_000;
const MAX_SIGNATURE_LINES: u8 = 6;
const MAX_JSON_SIGNATURE_LINES: u8 = 40;

/// The role of a line in its record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineRole {
    First,
    /// A later line that identifies the kind of record, such as an exception. It is a part of the record's signature.
    Signature,
    Detail,
}

/// The position of the open record in a traceback.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum TraceState {
    #[default]
    None,
    Frames,
    Excerpt,
    /// The next line that is not indented names the exception.
    Python,
    PythonLink,
    Go,
    /// The next line is the panic's message.
    RustPanic,
    /// The next indented lines are the message.
    Heading,
}

/// The state of the open record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RecordJoiner {
    line_count: u64,
    signature_line_count: u8,
    /// The first line starts with a timestamp or, in a file with none, with a level.
    has_header: bool,
    is_first_line_plain: bool,
    introduces_block: bool,
    /// A line has been joined by [`Continuation`].
    has_continuation: bool,
    trace: TraceState,
    /// The lines of the traceback have headers of their own. If not, a line with one ends it.
    trace_has_headers: bool,
    multiline: MultilineState,
    /// The previous line is a fragment of a split line, which is or is not in the signature.
    is_fragment_in_signature: Option<bool>,
}

impl RecordJoiner {
    /// Returns the state after `line`, the first of its source.
    pub fn from_first_line(line: &ParsedLine) -> Self {
        let mut joiner = Self::default();
        joiner.assign_role(line, || false);
        joiner
    }

    /// Returns the role of the next line. `reports_problem` says whether the signature of the open record does.
    #[inline]
    pub fn assign_role(&mut self, line: &ParsedLine, reports_problem: impl FnOnce() -> bool) -> LineRole {
        // Most lines are plain and follow a record that nothing can extend.
        let is_closed = self.trace == TraceState::None
            && self.multiline == MultilineState::None
            && self.is_fragment_in_signature.is_none();
        if is_closed && line.is_plain() {
            self.trace_has_headers = line.has_header;
            self.start_record(line);
            return LineRole::First;
        }
        self.assign_role_in_context(line, reports_problem)
    }

    fn assign_role_in_context(&mut self, line: &ParsedLine, reports_problem: impl FnOnce() -> bool) -> LineRole {
        if let Some(is_in_signature) = self.is_fragment_in_signature.filter(|_| self.line_count < MAX_STRUCTURED_LINES)
        {
            self.line_count += 1;
            self.is_fragment_in_signature = line.is_partial.then_some(is_in_signature);
            // The last fragment holds the last keys of a JSON record, which may be its level and its message.
            return self.apply_signature_line_limit(if is_in_signature && !line.is_partial {
                LineRole::Signature
            } else {
                LineRole::Detail
            });
        }
        let was_in_comments = self.multiline == MultilineState::Comments;
        let was_in_json = self.multiline == MultilineState::Json;
        let (role, trace) = match self.multiline.advance_line(line.kind, line.has_header) {
            Some(role) => (role, TraceState::None),
            None => self.apply_rules(line, reports_problem),
        };
        if was_in_comments && self.multiline == MultilineState::Statement {
            // The statement is a part of the signature, however many comments precede it.
            self.signature_line_count = 0;
        }
        self.trace = trace;
        self.trace_has_headers = line.has_header;
        let is_structured = line.rules != RulesVersion::V1 && (was_in_json || trace != TraceState::None);
        let max_lines = if is_structured { MAX_STRUCTURED_LINES } else { MAX_LINES };
        let role = if role == LineRole::First || self.line_count == 0 || self.is_full(line, max_lines) {
            self.start_record(line);
            LineRole::First
        } else {
            self.line_count += 1;
            self.apply_signature_line_limit(role)
        };
        self.is_fragment_in_signature = line.is_partial.then_some(role != LineRole::Detail);
        role
    }

    /// A blank line or an exception between the parts of a long traceback does not end it.
    fn is_full(&self, line: &ParsedLine, max_lines: u64) -> bool {
        self.line_count == max_lines
            || self.line_count > max_lines && (line.kind == LineKind::Plain || self.line_count > MAX_STRUCTURED_LINES)
    }

    #[inline]
    fn start_record(&mut self, line: &ParsedLine) {
        self.line_count = 1;
        self.signature_line_count = 0;
        self.has_header = line.has_header;
        self.is_first_line_plain = matches!(line.kind, LineKind::Plain | LineKind::Call);
        self.introduces_block = line.introduces_block;
        self.has_continuation = false;
        self.multiline = MultilineState::from_first_line(line.kind);
    }

    /// Returns `role`, or `Detail` if the signature is full.
    fn apply_signature_line_limit(&mut self, role: LineRole) -> LineRole {
        let limit = if self.multiline == MultilineState::Json { MAX_JSON_SIGNATURE_LINES } else { MAX_SIGNATURE_LINES };
        if role == LineRole::Signature && self.signature_line_count < limit {
            self.signature_line_count += 1;
            return LineRole::Signature;
        }
        LineRole::Detail
    }

    /// Applies the traceback rules, and then the continuation rule to a line that they do not join.
    fn apply_rules(&mut self, line: &ParsedLine, reports_problem: impl FnOnce() -> bool) -> (LineRole, TraceState) {
        let reports_problem = LazyCell::new(reports_problem);
        let (role, trace) = self.apply_traceback_rules(line, || *reports_problem);
        let is_continuation = role == LineRole::First
            && self.has_header
            && match line.continuation {
                Continuation::Never => false,
                Continuation::AfterProblem => {
                    self.introduces_block
                        || self.has_continuation && line.kind != LineKind::Exception
                        || *reports_problem
                }
                Continuation::Always => true,
            };
        if !is_continuation {
            return (role, trace);
        }
        let is_first_continuation = !std::mem::replace(&mut self.has_continuation, true);
        (if is_first_continuation || line.is_problem { LineRole::Signature } else { LineRole::Detail }, trace)
    }

    fn apply_traceback_rules(&self, line: &ParsedLine, reports_problem: impl Fn() -> bool) -> (LineRole, TraceState) {
        use LineKind as Kind;
        use LineRole::{Detail, First, Signature};
        use TraceState as Trace;

        let trace = if line.has_header == self.trace_has_headers { self.trace } else { Trace::None };
        let is_under_header = self.has_header && !line.has_header;
        let is_in_trace = !matches!(trace, Trace::None | Trace::Excerpt);
        // A traceback directly after a logged error belongs to it. After any other line it is a crash.
        let follows_entry = is_under_header
            || self.is_first_line_plain && (!line.has_header || line.is_relayed) && self.signature_line_count == 0;
        let follows_error = || follows_entry && trace == Trace::None && reports_problem();
        match (line.kind, trace) {
            (Kind::Addendum, _) => (Signature, Trace::None),
            (Kind::SecondLine, _) => {
                (choose_line_role(is_under_header && self.line_count == 1, Signature), Trace::None)
            }
            (Kind::JsonStart | Kind::JsonEnd, _) => (First, Trace::None),
            (Kind::Blank, Trace::Go | Trace::PythonLink | Trace::Python) => (Detail, trace),
            (Kind::Blank, _) => (choose_line_role(!line.has_header || is_in_trace, Detail), Trace::None),
            (Kind::PythonStart, _) => {
                (choose_line_role(trace == Trace::PythonLink || follows_error(), Detail), Trace::Python)
            }
            (Kind::PythonLink, _) => (Detail, Trace::PythonLink),
            (Kind::Frame | Kind::Indented | Kind::IndentedProblem, Trace::Python | Trace::Go) => (Detail, trace),
            (_, Trace::Python | Trace::RustPanic) => (Signature, Trace::Frames),
            (Kind::Frame, _) => (Detail, Trace::Frames),
            (Kind::InnerException, _) => (Signature, Trace::Frames),
            (Kind::Causes, _) => (Detail, Trace::Heading),
            (Kind::Heading, _) => (First, Trace::Heading),
            (Kind::Indented | Kind::IndentedProblem, Trace::Heading) => (Signature, trace),
            (Kind::Excerpt, Trace::None) => (choose_line_role(is_under_header, Detail), Trace::Excerpt),
            (Kind::Excerpt, _) => (Detail, trace),
            (Kind::Indented | Kind::IndentedProblem, _) if is_in_trace => (Detail, trace),
            (Kind::Indented | Kind::JsonMember, _) => (choose_line_role(is_under_header, Detail), Trace::None),
            (Kind::IndentedProblem, _) => (choose_line_role(is_under_header, Signature), Trace::None),
            (Kind::Exception, _) => (choose_line_role(follows_error(), Signature), Trace::None),
            (Kind::CausedBy, _) => (choose_line_role(is_in_trace || is_under_header, Signature), Trace::Frames),
            (Kind::GoPanic, _) => (First, Trace::Go),
            (Kind::Goroutine, _) => (choose_line_role(trace == Trace::Go || follows_error(), Detail), Trace::Go),
            (Kind::RustPanic, _) => (First, Trace::RustPanic),
            (Kind::Call, Trace::Go) | (Kind::Trailer, Trace::Go | Trace::Frames) => (Detail, trace),
            (Kind::Plain | Kind::Call | Kind::Trailer | Kind::Comment | Kind::OpensCell | Kind::OddQuotes, _) => {
                (First, Trace::None)
            }
        }
    }
}

fn choose_line_role(is_joined: bool, role: LineRole) -> LineRole {
    if is_joined { role } else { LineRole::First }
}

/// The concatenated lines of a record that form its signature, with their tokens.
#[derive(Debug, Default)]
pub(crate) struct SignatureText {
    pub text: String,
    pub tokens: Vec<Token>,
}

impl SignatureText {
    pub fn clear(&mut self) {
        self.text.clear();
        self.tokens.clear();
    }

    /// Appends a line that is already tokenized.
    pub fn push(&mut self, line: &str, tokens: &[Token]) {
        let first_token = self.tokens.len();
        self.tokens.extend(tokens);
        self.append_text(line, first_token);
    }

    /// Tokenizes `line` and appends it.
    pub fn parse_line(&mut self, line: &str, format: &LogFormat) {
        let first_token = self.tokens.len();
        format.parse_line(line, &mut self.tokens);
        self.append_text(line, first_token);
    }

    /// Appends `line`, and shifts the tokens from index `first_token` on by its offset.
    fn append_text(&mut self, line: &str, first_token: usize) {
        let offset = self.text.len() as u32;
        self.text.extend([&line[..line.floor_char_boundary(MAX_LINE_BYTES)], "\n"]);
        for token in &mut self.tokens[first_token..] {
            token.start += offset;
            token.end += offset;
        }
    }
}
