//! Token prices.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The price of a model, in USD per million tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// The price of prompt tokens.
    #[serde(rename = "in")]
    pub input: f64,
    /// The price of completion tokens, including reasoning.
    #[serde(rename = "out")]
    pub output: f64,
}

impl Price {
    /// Returns the cost in USD of a request with `tokens_in` prompt tokens and `tokens_out` completion tokens.
    pub fn compute_cost(self, tokens_in: u64, tokens_out: u64) -> f64 {
        (tokens_in as f64 * self.input + tokens_out as f64 * self.output) / 1e6
    }

    /// Returns whether neither price exceeds `cap`. A `cap` of `None` is unlimited.
    pub fn is_within(self, cap: Option<Price>) -> bool {
        cap.is_none_or(|cap| self.input <= cap.input && self.output <= cap.output)
    }

    /// Returns whether both prices are finite and not negative.
    pub fn is_valid(self) -> bool {
        [self.input, self.output].iter().all(|usd| usd.is_finite() && *usd >= 0.0)
    }

    /// Returns the component-wise maximum.
    pub(crate) fn max(self, other: Price) -> Price {
        Price { input: self.input.max(other.input), output: self.output.max(other.output) }
    }
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${} in / ${} out per million tokens", self.input, self.output)
    }
}
