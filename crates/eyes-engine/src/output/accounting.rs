//! The account of a job: what was not read, what was checked, and what model calls used.

use std::collections::BTreeMap;

use eyes_mask::Masked;
use eyes_text::Selection;
use serde::Serialize;

/// Lines that no reader saw, or for which it gave no usable answer.
#[derive(Debug, Clone)]
pub struct UnreadLines {
    pub lines: Selection,
    pub reason: Masked,
}

/// The result of checking a model's answers against the source. It serialises as the JSON member `check`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Check {
    /// Such as `refs ok 4 / bad 1`.
    pub summary: Masked,
    pub items: Vec<CheckItem>,
}

#[derive(Debug, Clone, Serialize)]
pub struct CheckItem {
    /// What was checked: a ref, a line of the draft, a field.
    pub label: Masked,
    /// Such as `ok`, `bad` or `quote_mismatch`.
    pub status: Masked,
    pub detail: Masked,
    pub passed: bool,
}

impl Check {
    pub fn count_check_results(&self) -> (usize, usize) {
        let passed_count = self.items.iter().filter(|item| item.passed).count();
        (passed_count, self.items.len() - passed_count)
    }
}

/// What a job's model calls used.
#[derive(Debug, Clone, Default)]
pub struct Usage {
    pub tokens_in: u64,
    pub tokens_out: u64,
    pub cost_usd: f64,
    pub calls: u64,
    /// Calls whose cost the server did not report, and which are booked at their worst case.
    pub unpriced_calls: u64,
    pub cached_answers: u64,
    /// How many answers each model gave.
    pub models: BTreeMap<Masked, u64>,
}

impl Usage {
    /// Returns the model that gave the most answers, or `""` if there is none.
    pub fn find_main_model(&self) -> &str {
        self.models.iter().max_by_key(|(_, answer_count)| **answer_count).map_or("", |(model, _)| model)
    }
}
