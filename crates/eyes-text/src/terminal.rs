//! Terminal escapes: their removal from text, and the lines that they coloured red.
//!
//! Escapes are removed before masking, so that one inside a secret or its name cannot hide it from the masker. The
//! colour survives only as line numbers.

use std::borrow::Cow;

use memchr::memmem;

use crate::LineSet;

/// How `gh run view --log`, `cat -v`, rsyslog and some web pages spell the start of a control sequence.
const SPELLED_INTRODUCERS: [&str; 3] = ["^[[", "#033[", "␛["];

/// Text without terminal controls.
#[derive(Debug, Default)]
pub struct PlainText<'a> {
    /// The text, with as many `\n` as the input had.
    pub text: Cow<'a, str>,
    /// The lines, from 1, that had visible text in red.
    pub red_lines: LineSet,
    /// The runs of NUL bytes that were removed.
    pub nul_runs: u64,
    /// The NUL bytes in those runs.
    pub nul_bytes: u64,
}

/// Removes escapes, NULs and carriage returns from `text`. A carriage return inside a line becomes a space.
pub fn strip_controls(text: &str) -> PlainText<'_> {
    if memchr::memchr3(b'\r', 0x1b, 0, text.as_bytes()).is_none() {
        return PlainText { text: text.into(), ..PlainText::default() };
    }
    let mut plain = PlainText::default();
    let mut output = String::with_capacity(text.len() + 1);
    let mut tracker = ColorTracker::default();
    let mut rest = text;
    while let Some(offset) = memchr::memchr3(b'\r', 0x1b, 0, rest.as_bytes()) {
        let (visible, control) = rest.split_at(offset);
        tracker.consume_text(visible);
        output.push_str(visible);
        rest = match control.as_bytes()[0] {
            0x1b => skip_escape(&control[1..], &mut tracker),
            0 => {
                let after = control.trim_start_matches('\0');
                plain.nul_runs += 1;
                plain.nul_bytes += (control.len() - after.len()) as u64;
                after
            }
            _ => {
                let after = control.trim_start_matches('\r');
                // A progress bar redraws itself within one line.
                output.push_str(if after.is_empty() || after.starts_with('\n') { "" } else { " " });
                after
            }
        };
    }
    tracker.consume_text(rest);
    PlainText { text: (output + rest).into(), red_lines: tracker.red_lines, ..plain }
}

/// Turns colour and erase sequences that are spelled out, such as `^[[91m`, back into escapes.
pub fn restore_literal_escapes(text: &str) -> Cow<'_, str> {
    // One pass over their first bytes rejects most texts.
    let bytes = text.as_bytes();
    let mut starts = memchr::memchr3_iter(b'^', b'#', "␛".as_bytes()[0], bytes);
    if !starts.any(|at| SPELLED_INTRODUCERS.iter().any(|introducer| bytes[at..].starts_with(introducer.as_bytes()))) {
        return text.into();
    }
    SPELLED_INTRODUCERS.iter().fold(text.into(), |text, introducer| {
        let mut restored = String::new();
        let mut copied = 0;
        for start in memmem::find_iter(text.as_bytes(), introducer) {
            let end = start + introducer.len();
            if text[end..].trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').starts_with(['m', 'K']) {
                restored.push_str(&text[copied..start]);
                restored.push_str("\x1b[");
                copied = end;
            }
        }
        if copied == 0 { text } else { (restored + &text[copied..]).into() }
    })
}

/// Skips the rest of an escape: `[1;31m`, `]8;;link` up to its bell, or `(B`.
fn skip_escape<'a>(text: &'a str, tracker: &mut ColorTracker) -> &'a str {
    if let Some(sequence) = text.strip_prefix('[') {
        let rest = sequence.trim_start_matches(|c| matches!(c, '0'..='?'));
        if rest.starts_with('m') {
            tracker.apply_parameters(&sequence[..sequence.len() - rest.len()]);
        }
        rest.strip_prefix(|c| matches!(c, '@'..='~')).unwrap_or(rest)
    } else if let Some(end) = text.starts_with(']').then(|| text.find(['\x07', '\x1b', '\n'])).flatten() {
        if text[end..].starts_with('\n') { text } else { text[end..].trim_start_matches('\x07') }
    } else {
        text.strip_prefix("(B").or_else(|| text.strip_prefix('\\')).unwrap_or(text)
    }
}

/// Follows the colour within each line. It ends with its line, so that no result depends on block boundaries.
#[derive(Default)]
struct ColorTracker {
    is_red: bool,
    newline_count: u64,
    red_lines: LineSet,
}

impl ColorTracker {
    fn consume_text(&mut self, visible: &str) {
        let newline_count = memchr::memchr_iter(b'\n', visible.as_bytes()).count() as u64;
        if self.is_red && visible.bytes().take_while(|byte| *byte != b'\n').any(|byte| !byte.is_ascii_whitespace()) {
            self.red_lines.add(self.newline_count + 1, self.newline_count + 1);
        }
        self.is_red &= newline_count == 0;
        self.newline_count += newline_count;
    }

    /// Applies the parameters of a Select Graphic Rendition sequence.
    fn apply_parameters(&mut self, parameters: &str) {
        let mut codes = parameters.split([';', ':']).map(|code| code.parse::<u8>().unwrap_or(0));
        while let Some(code) = codes.next() {
            match code {
                31 | 91 | 41 | 101 => self.is_red = true,
                0 | 30..=37 | 39 | 49 | 90..=97 => self.is_red = false,
                38 | 48 => self.is_red = is_extended_red(&mut codes),
                _ => {}
            }
        }
    }
}

/// Reads a palette index (`5;9`) or an RGB colour (`2;255;0;0`) from `codes`.
fn is_extended_red(codes: &mut impl Iterator<Item = u8>) -> bool {
    match codes.next() {
        Some(5) => matches!(codes.next(), Some(1 | 9 | 124 | 160 | 196 | 197 | 203)),
        Some(2) => {
            let [red, green, blue] = std::array::from_fn(|_| codes.next().unwrap_or(0));
            red >= 160 && green.max(blue) <= red / 2
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_red_lines(text: &str) -> Vec<u64> {
        strip_controls(text).red_lines.lines().collect()
    }

    #[test]
    fn reports_lines_with_visible_red_text() {
        assert_eq!(find_red_lines("a\n\x1b[1;31mb\x1b[0m\n\x1b[32mc\n\x1b[38;5;9md\n"), [2, 4]);
        assert_eq!(find_red_lines("\x1b[38;2;255;40;40ma\nb\n\x1b[38;5;31mc\n"), [1]);
        assert!(find_red_lines("\x1b[31m \x1b[0ma\x1b[31m\nb\n").is_empty());
    }

    #[test]
    fn restores_only_escaped_color_sequences() {
        let restored = restore_literal_escapes("^[[91mfail^[[0m #033[31mx ␛[Ky /^[[:alpha:]]/ ^[[1;5C\n");
        let plain = strip_controls(&restored);
        assert_eq!(plain.text, "fail x y /^[[:alpha:]]/ ^[[1;5C\n");
        assert!(plain.red_lines.contains(1));
    }
}
