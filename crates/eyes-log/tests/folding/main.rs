//! Folding and selecting, each case at several block sizes.

mod comparison;
mod fields;
mod file_kinds;
mod groups;
mod index;
mod interleaving;
mod levels;
mod multiline;
mod outcomes;
mod properties;
mod records;
mod selectors;
mod views;

use std::sync::LazyLock;

use eyes_log::{Folding, GroupId, LogFormat, RulesVersion, Selector, View};
use eyes_mask::Masker;
use eyes_text::{FileId, FileNames, MemoryInput, Selection};
use jiff::Timestamp;
use jiff::tz::TimeZone;

static UTC: TimeZone = TimeZone::UTC;
static MASKER: LazyLock<Masker> = LazyLock::new(|| Masker::new(&[1; 32], &[], &[]).unwrap());
const BLOCK_SIZES: [usize; 4] = [1, 2, 7, 100_000];

struct Log {
    input: MemoryInput,
    folding: Folding,
    names: FileNames,
}

fn detect_format(text: &str) -> LogFormat {
    let sample = &text[..text.floor_char_boundary(64 << 10)];
    LogFormat::from_sample(sample, &UTC, "2026-12-31T00:00:00Z".parse::<Timestamp>().unwrap(), RulesVersion::Current)
}

impl Log {
    fn new(text: &str) -> Self {
        Self::from_files(&[text], 1000)
    }

    fn from_files(texts: &[&str], block_lines: usize) -> Self {
        let input = MemoryInput::new(texts, block_lines);
        let formats = texts.iter().map(|text| detect_format(text)).collect();
        let Ok(folding) = Folding::new(&input, &Selection::from_files(FileId::iter_file_range(texts.len())), formats);
        Self { input, folding, names: FileNames::new((0..texts.len()).map(|file| format!("{file}.log"))) }
    }

    fn view(&self) -> View<'_> {
        View::new(&self.folding, &self.names, &UTC, &MASKER)
    }

    fn format_compact_lines(&self) -> Vec<String> {
        let view = self.view();
        self.folding.iter_group_ids().map(|group| view.format_compact_line(group).into_string()).collect()
    }

    fn try_select(&self, selector: &str) -> Result<Selection, String> {
        let selector = Selector::parse(selector, &self.names).map_err(|error| error.to_string())?;
        let selected = self.folding.apply_selector(&self.input, &self.folding.lines(), &selector, &UTC);
        Ok(selected.map_err(|error| error.to_string())?.lines)
    }

    /// The numbers of the selected lines of the first file.
    fn select_lines(&self, selector: &str) -> Vec<u64> {
        self.try_select(selector)
            .unwrap_or_else(|error| panic!("{selector}: {error}"))
            .get_line_set(FileId::FIRST)
            .lines()
            .collect()
    }

    fn open(&self, group: usize) -> String {
        let Ok(opened) = self.view().open_groups(&self.input, &[GroupId::from_index(group - 1)], &[""; 0], 2000);
        opened[0].to_string()
    }
}

/// Checks what each selector gives, at every block size.
fn check_selectors(text: &str, cases: &[(&str, &[u64])]) {
    for block_lines in BLOCK_SIZES {
        let log = Log::from_files(&[text], block_lines);
        for (selector, expected) in cases {
            assert_eq!(log.select_lines(selector), *expected, "{selector} in\n{text}");
        }
    }
}

/// A line as Docker's json-file driver stores it.
fn wrap_in_docker_json(line: &str) -> String {
    let escaped = line.replace('\\', r"\\").replace('"', r#"\""#).replace('\t', r"\t").replace('<', r"\u003c");
    format!(r#"{{"log":"{escaped}\n","stream":"stderr","time":"2026-12-05T10:00:00.123456789Z"}}"#)
}

fn generate_lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

/// A different pronounceable word for each number.
fn generate_name(mut n: usize) -> String {
    let mut word = String::from("z");
    loop {
        word.extend([b"bkmprtvz"[n % 8] as char, b"aiou"[n / 8 % 4] as char]);
        n /= 32;
        if n == 0 {
            return word;
        }
    }
}
