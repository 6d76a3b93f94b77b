//! The limits and prices of one model.

use crate::price::Price;
use crate::reasoning::ReasoningSupport;

/// The limits and prices that hold for a model, whichever of its endpoints serves a request.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ModelCapabilities {
    /// The model id.
    pub id: String,
    /// The tokens that the prompt and the answer share.
    pub context: usize,
    /// The output limit in tokens, if the server reports one.
    pub max_output: Option<usize>,
    /// The highest price for a small prompt.
    pub price: Price,
    /// The date on which the model is withdrawn.
    pub expiration_date: Option<String>,
    /// Whether `context` is a default, because neither the server nor the alias gives a size.
    pub(crate) is_context_assumed: bool,
    /// Higher prices, each with the prompt size in tokens from which it applies.
    pub(crate) price_tiers: Vec<(usize, Price)>,
    pub(crate) request_fee: f64,
    pub(crate) has_structured_output: bool,
    pub(crate) reasoning: ReasoningSupport,
    /// The tags of the OpenRouter endpoints that must not serve requests, because `price` does not cover them.
    pub(crate) excluded_endpoints: Vec<String>,
}

impl ModelCapabilities {
    /// Returns the highest cost in USD of a request with `tokens_in` prompt tokens and `tokens_out` completion tokens.
    pub fn compute_cost(&self, tokens_in: u64, tokens_out: u64) -> f64 {
        let tiers = self.price_tiers.iter().filter(|(min_tokens, _)| tokens_in >= *min_tokens as u64);
        let price = tiers.fold(self.price, |price, (_, tier_price)| price.max(*tier_price));
        price.compute_cost(tokens_in, tokens_out) + self.request_fee
    }

    /// Returns whether the model reasons even if the request disables reasoning.
    pub fn is_reasoning_mandatory(&self) -> bool {
        matches!(self.reasoning, ReasoningSupport::Mandatory { .. })
    }
}
