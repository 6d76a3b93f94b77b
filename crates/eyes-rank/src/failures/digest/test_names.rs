//! Whether a test's status line names the same test as a block with details.
//!
//! Runners qualify a name differently in the two places: `cart › adds tax` and `adds tax`, or `test_tax` and
//! `tests/cart.py::test_tax`. So two names match if the words of one include all the words of the other.

use foldhash::{HashMap, HashSet};

use super::message::split_words;

/// The words that runners put around a test's name.
const STATUS_WORDS: [&str; 8] = ["fail", "failed", "failure", "error", "not", "ok", "stdout", "stderr"];
const TIME_UNITS: [&str; 4] = ["ms", "s", "sec", "%"];

/// The names of the tests that have details.
pub struct TestNames<'a> {
    names: Vec<HashSet<&'a str>>,
    /// For each word, the indexes of the names that have it.
    by_word: HashMap<&'a str, Vec<usize>>,
    /// As `by_word`, but each name is listed only under the word that the fewest names have.
    by_rarest_word: HashMap<&'a str, Vec<usize>>,
}

impl<'a> TestNames<'a> {
    /// Indexes the names in `headings`, which are the lines that identify the tests.
    pub fn from_headings(headings: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<_> = headings.map(collect_name_words).collect();
        let mut by_word = HashMap::<_, Vec<_>>::default();
        let mut by_rarest_word = HashMap::<_, Vec<_>>::default();
        for (index, name) in names.iter().enumerate() {
            name.iter().for_each(|word| by_word.entry(*word).or_default().push(index));
        }
        for (index, name) in names.iter().enumerate() {
            if let Some(word) = name.iter().min_by_key(|word| by_word[*word].len()) {
                by_rarest_word.entry(*word).or_default().push(index);
            }
        }
        Self { names, by_word, by_rarest_word }
    }

    /// Returns whether the line `status` names one of the tests.
    pub fn contains(&self, status: &str) -> bool {
        let words = collect_name_words(status);
        if words.is_empty() {
            // The test's own output has separated the status from the name.
            return !self.names.is_empty();
        }
        let postings = words.iter().map(|word| self.by_word.get(word).map_or(&[][..], Vec::as_slice));
        let longer_names = postings.min_by_key(|indexes| indexes.len()).unwrap_or_default();
        let mut shorter_names = words.iter().filter_map(|word| self.by_rarest_word.get(word)).flatten();
        longer_names.iter().any(|index| self.names[*index].is_superset(&words))
            || shorter_names.any(|index| self.names[*index].is_subset(&words))
    }
}

/// Returns the words of `line` without its status, duration and progress percentage.
fn collect_name_words(line: &str) -> HashSet<&str> {
    let tokens: Vec<_> = line.split_ascii_whitespace().map(|token| token.trim_matches(['(', ')', '[', ']'])).collect();
    let name_tokens = (0..tokens.len()).filter(|index| !is_measurement(tokens[*index], tokens.get(index + 1)));
    let words = name_tokens.flat_map(|index| split_words(tokens[index]));
    words.filter(|word| !STATUS_WORDS.iter().any(|status| status.eq_ignore_ascii_case(word))).collect()
}

/// Matches `0.02s` and `50%`, and either token of `12 ms`.
fn is_measurement(token: &str, next_token: Option<&&str>) -> bool {
    TIME_UNITS.contains(&token.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.'))
        || is_number(token) && next_token.is_some_and(|unit| TIME_UNITS.contains(unit))
}

fn is_number(token: &str) -> bool {
    token.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_status_to_heading_of_same_test_only() {
        for (heading, same_test, other_test) in [
            (
                "___ TestCart.test_tax[1] ___",
                "FAILED a.py::TestCart::test_tax[1] - KeyError",
                "FAILED a.py::TestCart::test_tax[2]",
            ),
            ("___ test_tax ___", "a.py::test_tax FAILED [ 50%]", "a.py::test_tax_rate FAILED [100%]"),
            ("---- checkout::tax stdout ----", "test checkout::tax ... FAILED", "test checkout::fee ... FAILED"),
            (
                "FAIL: test_a (test_checkout.Cart)",
                "test_a (test_checkout.Cart) ... FAIL",
                "test_b (test_checkout.Cart) ... FAIL",
            ),
            ("Adds the tax.", "Adds the tax. ... FAIL", "Adds the fee. ... FAIL"),
            ("FAIL: test_a (cart.Cart)", "FAIL", "FAIL: test_b (cart.Cart)"),
            ("● shopping cart › adds tax", "✕ adds tax (3 ms)", "✕ adds fee (3 ms)"),
            ("adds tax:", "1) adds tax", "2) adds fee"),
            ("1) CartTest::testTax", "1) CartTest::testTax", "1) OrderTest::testTax"),
            ("--- FAIL: TestTax (0.01s)", "FAIL: TestTax (0.00s)", "--- FAIL: TestFee (0.01s)"),
            ("not ok 1 encodes the path", "not ok 1 encodes the path", "not ok 2 encodes the path"),
        ] {
            let names = TestNames::from_headings([heading, "___ test_unrelated ___"].into_iter());
            assert!(names.contains(same_test), "{same_test}");
            assert!(!names.contains(other_test), "{other_test}");
        }
    }
}
