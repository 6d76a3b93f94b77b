//! Decides whether a file is a log, as opposed to prose or source code.

use foldhash::HashSet;

use crate::lexer::level::is_level_key;
use crate::record::format::LogFormat;
use crate::record::level::parse_leading_level;
use crate::record::multiline::MultilineLayout;
use crate::rules::RulesVersion;
use crate::timestamp::split_member;

const LOG_EXTENSIONS: [&str; 3] = ["log", "jsonl", "ndjson"];
/// Extensions of code, markup and settings, whose lines may repeat but are not records.
const NON_LOG_EXTENSIONS: &str = "md markdown rst adoc tex html htm xml svg css scss c h cc cpp cxx hpp rs go py pyi rb js mjs \
    cjs jsx ts tsx vue java kt scala swift cs php pl lua r sh bash zsh ps1 bat sql yaml yml toml ini cfg conf lock \
    proto tf diff patch po srt vtt";
/// Extensions under which program output and tables are saved. Any other extension may be a programming language.
const OUTPUT_EXTENSIONS: &str = "txt text out output err stdout stderr log logs trace strace console csv tsv tab psv json dat \
    old bak prev tmp raw tap";
/// Words with which the first statement of a source file starts.
const DECLARATION_KEYWORDS: &str = "module import package using namespace library require include #include defmodule -module \
    (ns (defn (defun (define (require (defpackage (in-package {-# program unit pragma";
const STATEMENT_KEYWORDS: &str = "module import where let in def defp defn end if then else elif elsif do case of match when \
    function fun fn func proc type data newtype class instance deriving begin return val var const use open procedure \
    subroutine call for while with pub public private struct enum";
const OPERATORS: [&str; 8] = [" = ", " :: ", " := ", " <- ", " -> ", " => ", " |> ", " :- "];

impl LogFormat {
    /// Whether a file of this name is a log, if the name determines that.
    pub fn is_log_by_name(file_name: &str) -> Option<bool> {
        let extension = get_extension(file_name);
        let is_log = LOG_EXTENSIONS.contains(&extension.as_str());
        (is_log || contains_word(NON_LOG_EXTENSIONS, &extension)).then_some(is_log)
    }

    /// Whether the file `file_name`, which starts with `sample`, is a log.
    pub fn is_log_file(&self, file_name: &str, sample: &str) -> bool {
        let extension = get_extension(file_name);
        let base_name = file_name.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
        let may_be_source = self.rules() != RulesVersion::V1
            && base_name.ends_with(&format!(".{extension}"))
            && extension.bytes().filter(u8::is_ascii_digit).count() < 3
            && !base_name.contains(".log.")
            && !contains_word(OUTPUT_EXTENSIONS, &extension);
        Self::is_log_by_name(file_name).unwrap_or_else(|| self.is_log_content(sample, !may_be_source))
    }

    /// Whether a file whose name determines nothing, and which starts with `sample`, is a log.
    pub fn is_log(&self, sample: &str) -> bool {
        self.is_log_content(sample, true)
    }

    /// With `accepts_repetition`, lines that repeat are sufficient evidence. Otherwise timestamps or levels are required.
    fn is_log_content(&self, sample: &str, accepts_repetition: bool) -> bool {
        let lines: Vec<&str> = sample.lines().filter(|line| !line.trim().is_empty()).collect();
        if lines.is_empty() {
            return false;
        }
        if compute_percentage(&lines, |line| line.starts_with("{\"") && line.ends_with('}')) >= 80 {
            return true;
        }
        let has_code_punctuation = compute_percentage(&lines, |line| line.ends_with([';', '{', '}', ',', ':'])) >= 30;
        let timestamp_percentage = compute_percentage(&lines, |line| self.parse_header(line).millis.is_some());
        if self.rules() == RulesVersion::V1 {
            return timestamp_percentage >= 50
                || !has_code_punctuation && (timestamp_percentage >= 10 || self.is_repetitive(&lines));
        }
        if matches!(self.get_multiline_layout(), Some(MultilineLayout::PrettyJson(_))) && self.has_timestamps() {
            // Any list of objects may have dates, but only a log has levels.
            return lines
                .iter()
                .filter_map(|line| split_member(line))
                .any(|(key, _)| key.len() > 1 && is_level_key(key));
        }
        if self.is_source_code(&lines) {
            return false;
        }
        let level_percentage = compute_percentage(&lines, |line| match self.parse_header(line).millis {
            Some(_) => self.parse_level(line).is_some(),
            None => parse_leading_level(line).is_some(),
        });
        // A transcript has times of day too, but no levels.
        let timestamp_percentage = if self.has_date() || level_percentage >= 10 { timestamp_percentage } else { 0 };
        let may_repeat = accepts_repetition || level_percentage >= 30;
        timestamp_percentage >= 50
            || !has_code_punctuation && (timestamp_percentage >= 10 || may_repeat && self.is_repetitive(&lines))
    }

    /// Whether `lines` have the keywords and operators of a programming language.
    fn is_source_code(&self, lines: &[&str]) -> bool {
        let mut keywords = HashSet::default();
        let mut code_line_count = 0;
        for line in
            lines.iter().filter(|line| line.starts_with([' ', '\t']) || self.parse_header(line).millis.is_none())
        {
            let first_word = get_first_word(line);
            let is_statement = contains_word(STATEMENT_KEYWORDS, first_word);
            keywords.extend(is_statement.then_some(first_word));
            let is_list = line.trim_start().starts_with('(') && line.ends_with(')');
            code_line_count +=
                usize::from(is_statement || is_list || OPERATORS.iter().any(|operator| line.contains(operator)));
        }
        let is_comment = |line: &&&str| {
            line.trim_start().starts_with(['-', ';', '%', '/', '*', '!', '#'])
                && !contains_word(DECLARATION_KEYWORDS, get_first_word(line))
        };
        let has_declaration = lines[0].starts_with("#!/")
            || lines
                .iter()
                .find(|line| !is_comment(line))
                .is_some_and(|line| contains_word(DECLARATION_KEYWORDS, get_first_word(line)));
        let percentage = code_line_count * 100 / lines.len();
        has_declaration && (percentage >= 10 || keywords.len() >= 2) || keywords.len() >= 3 && percentage >= 30
    }

    /// Whether most of the text is in lines that start as an earlier one does and hold a value, which prose is not.
    fn is_repetitive(&self, lines: &[&str]) -> bool {
        let mut seen = HashSet::default();
        let mut tokens = Vec::new();
        let mut repeated_bytes = 0;
        for line in lines {
            tokens.clear();
            self.parse_line(line, &mut tokens);
            let words: Vec<&str> =
                tokens.iter().filter(|token| token.is_word).map(|token| token.get_text(line)).collect();
            let is_terse = words.len() < tokens.len() && words.len() <= 4 * (tokens.len() - words.len());
            let key =
                if is_terse { (words.first().copied(), words.len().min(8), None) } else { (None, 0, Some(words)) };
            repeated_bytes += if seen.insert(key) { 0 } else { line.len() };
        }
        repeated_bytes * 2 > lines.iter().map(|line| line.len()).sum()
    }
}

/// Returns the extension in lower case, ignoring the suffixes of rotation and compression.
fn get_extension(file_name: &str) -> String {
    let name = file_name.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    let is_suffix =
        |part: &str| ["gz", "zst", "bz2", "xz"].contains(&part) || part.bytes().all(|byte| byte.is_ascii_digit());
    name.split(['.', '-']).skip(1).filter(|part| !is_suffix(part)).last().unwrap_or("").to_owned()
}

fn get_first_word(line: &str) -> &str {
    let word = line.split_whitespace().next().unwrap_or("");
    // Erlang: `-module(name).`
    if word.starts_with("-module(") { "-module" } else { word }
}

/// Whether `word` is in `words`, a list that spaces separate.
fn contains_word(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

fn compute_percentage(lines: &[&str], matches: impl Fn(&str) -> bool) -> usize {
    lines.iter().filter(|line| matches(line)).count() * 100 / lines.len()
}
