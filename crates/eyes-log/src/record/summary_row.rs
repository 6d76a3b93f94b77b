//! Recognizes the rows that an export adds to a table's data: totals, rules, and a database client's footer.

/// Labels that name nothing but a row of totals, in lower case.
const TOTAL_LABELS: [&str; 28] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sub-total",
    "summe",
    "gesamt",
    "gesamtsumme",
    "gesamtergebnis",
    "zwischensumme",
    "insgesamt",
    "totale",
    "totale complessivo",
    "total général",
    "total general",
    "total geral",
    "sous-total",
    "totaal",
    "eindtotaal",
    "totalt",
    "итого",
    "всего",
    "общий итог",
    "合计",
    "总计",
    "合計",
    "総計",
    "합계",
];
/// Words that occur in the label of a row of totals, and also in names.
const TOTAL_WORDS: [&str; 14] = [
    "sum",
    "suma",
    "summa",
    "somme",
    "soma",
    "overall",
    "all",
    "ergebnis",
    "razem",
    "celkem",
    "toplam",
    "yhteensä",
    "összesen",
    "итог",
];
/// For the low five bits of a word's first byte, those of the second bytes with which a label or a word starts.
/// These bits are the same in both cases of each first letter.
const WORD_STARTS: [u32; 32] = add_word_starts(add_word_starts([0; 32], &TOTAL_LABELS), &TOTAL_WORDS);

/// The words for rows in the footers of psql, sqlcmd, mysql, SQL*Plus and Db2.
const ROW_WORDS: [&str; 14] = [
    "row",
    "rows",
    "row(s)",
    "record(s)",
    "zeile",
    "zeilen",
    "ligne",
    "lignes",
    "fila",
    "filas",
    "linha",
    "linhas",
    "riga",
    "righe",
];
/// The starts of the lines with which those clients report a statement's time.
const TIMING_PREFIXES: [&str; 3] = ["Completion time: ", "Time: ", "Elapsed: "];

/// How far the label of a row shows that the row holds totals.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TotalLabel {
    /// `Total` or `Total (3 items)`, in a row that has nothing else but numbers.
    Certain,
    /// `Sum` or `West Total`. Only the sums of the columns can confirm it.
    EndsWithWord,
    /// `Total 2026`, but also `Total Wine`.
    StartsWithWord,
    /// A row of numbers that has no label.
    Blank,
    /// A row that has only a number in its first column, which may also be an id.
    LoneNumber,
}

const fn add_word_starts(mut starts: [u32; 32], words: &[&str]) -> [u32; 32] {
    let mut index = 0;
    while index < words.len() {
        let bytes = words[index].as_bytes();
        starts[(bytes[0] & 31) as usize] |= 1 << (bytes[1] & 31);
        index += 1;
    }
    starts
}

/// Returns `false` only if `text` starts with no label and no word for a total. It runs on every row.
#[inline]
fn may_start_with_total(text: &str) -> bool {
    matches!(*text.as_bytes(), [first @ b'A'..=u8::MAX, second, ..] if WORD_STARTS[usize::from(first & 31)] >> (second & 31) & 1 == 1)
}

/// Classifies the first filled cell of a row, without regard to the other cells.
#[inline]
pub(super) fn classify_label(cell: &str) -> Option<TotalLabel> {
    let last_word_start = cell.bytes().rposition(|byte| byte == b' ').map_or(0, |index| index + 1);
    if !may_start_with_total(cell) && !may_start_with_total(&cell[last_word_start..]) {
        return None;
    }
    let lowercase = cell.to_lowercase();
    let (label, remark) = lowercase.split_once('(').unwrap_or((&lowercase, ""));
    let label = label.trim_end_matches([':', ' ', '\u{a0}']);
    // `Total (France)` may be a company.
    if TOTAL_LABELS.contains(&label) && (remark.is_empty() || remark.starts_with(|c: char| c.is_ascii_digit())) {
        Some(TotalLabel::Certain)
    } else if label.rsplit(' ').next().is_some_and(is_total_word) {
        Some(TotalLabel::EndsWithWord)
    } else {
        label.split([' ', ':']).next().filter(|word| is_total_word(word)).map(|_| TotalLabel::StartsWithWord)
    }
}

fn is_total_word(word: &str) -> bool {
    TOTAL_LABELS.contains(&word) || TOTAL_WORDS.contains(&word)
}

/// Returns whether `row` is a horizontal rule, such as `----,------` or `+----+----+`.
#[inline]
pub(super) fn is_rule(row: &str) -> bool {
    row.bytes().all(|byte| matches!(byte, b'-' | b'=' | b'+' | b':' | b'|' | b',' | b';' | b' ' | b'\t'))
        && (row.contains("---") || row.contains("==="))
}

/// Returns whether `cell`, the only one of its row, is `(2 rows)`, `2 rows in set (0.01 sec)` or the like.
pub(super) fn is_footer(cell: &str) -> bool {
    if let Some(time) = TIMING_PREFIXES.iter().find_map(|prefix| cell.strip_prefix(prefix)) {
        return time.starts_with(|c: char| c.is_ascii_digit());
    }
    let parenthesised = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let counted = parenthesised.unwrap_or(cell);
    let Some(words) = counted.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(' ') else { return false };
    let (noun, rest) = words.split_once(' ').unwrap_or((words, ""));
    ROW_WORDS.iter().any(|word| word.eq_ignore_ascii_case(noun))
        && (parenthesised.is_some() || rest.starts_with("in set") || rest.starts_with("selected"))
}
