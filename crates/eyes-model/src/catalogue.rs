//! OpenRouter's zero-retention models, with the limits and prices of every endpoint that can serve them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::capabilities::ModelCapabilities;
use crate::error::{MIN_CONTEXT, SkipReason};
use crate::json::{contains_string, iter_elements, iter_rows, parse_count, parse_usd};
use crate::price::Price;
use crate::reasoning::ReasoningSupport;

/// The size of the request by whose cost models are ranked.
const TYPICAL_TOKENS_IN: u64 = 8000;
const TYPICAL_TOKENS_OUT: u64 = 200;
const TYPICAL_REASONING_TOKENS: u64 = 1000;

/// The last segment of the tag of an endpoint outside the standard service tier. `fast` is a synonym of `priority`.
const SERVICE_TIERS: [&str; 4] = ["flex", "priority", "fast", "ultrafast"];

/// The part of OpenRouter's model lists that jobs need. It is cached in serialized form.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    models: BTreeMap<String, Listing>,
    /// The ids that the account's settings allow, or `None` if that list could not be fetched.
    allowed: Option<BTreeSet<String>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Listing {
    endpoints: Vec<Endpoint>,
    /// The lowest accepted reasoning effort, or `None` for a model that does not reason.
    #[serde(rename = "least_effort")]
    min_effort: Option<String>,
    #[serde(rename = "writes_text_only")]
    is_text_only: bool,
    #[serde(rename = "expires")]
    expiration_date: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Endpoint {
    tag: String,
    context: usize,
    max_output: Option<usize>,
    /// The highest price at any hour, by minimum prompt size. The first size is 0. Empty if the price is unknown.
    #[serde(rename = "tiers")]
    price_tiers: Vec<(usize, Price)>,
    request_fee: f64,
    #[serde(rename = "structured_output")]
    has_structured_output: bool,
    #[serde(rename = "degraded")]
    is_degraded: bool,
}

impl Catalogue {
    /// Parses the bodies of `/endpoints/zdr`, `/models` and `/models/user`. Malformed rows are skipped.
    pub fn from_lists(endpoints: &Value, models: &Value, account_models: Option<&Value>) -> Self {
        let mut listings = BTreeMap::<String, Listing>::new();
        for row in iter_rows(endpoints) {
            if let (Some(id), Some(endpoint)) = (row["model_id"].as_str(), Endpoint::from_row(row)) {
                listings.entry(id.to_owned()).or_default().endpoints.push(endpoint);
            }
        }
        for row in iter_rows(models) {
            if let Some(listing) = row["id"].as_str().and_then(|id| listings.get_mut(id)) {
                listing.min_effort = parse_min_effort(row);
                listing.is_text_only = row["architecture"]["output_modalities"] == json!(["text"]);
                listing.expiration_date = row["expiration_date"].as_str().map(str::to_owned);
            }
        }
        let allowed = account_models
            .filter(|list| list["data"].is_array())
            .map(|list| iter_rows(list).filter_map(|row| row["id"].as_str().map(str::to_owned)).collect());
        Self { models: listings, allowed }
    }

    /// Returns whether the list of models that the account allows was fetched.
    pub fn has_account_models(&self) -> bool {
        self.allowed.is_some()
    }

    /// Returns the smallest limits and highest prices among the endpoints of the model `id` that are within `cap`.
    pub fn get_capabilities(&self, id: &str, cap: Option<Price>) -> Result<ModelCapabilities, SkipReason> {
        let listing = self.models.get(id).ok_or(SkipReason::NoZeroRetention)?;
        if self.allowed.as_ref().is_some_and(|allowed| !allowed.contains(id)) {
            return Err(SkipReason::BlockedByAccount);
        }
        if !listing.endpoints.iter().any(Endpoint::is_standard_tier) {
            return Err(SkipReason::NoStandardTier);
        }
        let (usable, excluded): (Vec<_>, Vec<_>) =
            listing.endpoints.iter().partition(|endpoint| endpoint.is_usable(cap));
        let Some(context) = usable.iter().map(|endpoint| endpoint.compute_max_context(cap)).min() else {
            let standard = excluded.into_iter().filter(|endpoint| endpoint.is_standard_tier());
            let lowest_price = standard.filter_map(Endpoint::get_base_price).min_by(compare_prices);
            return Err(lowest_price.map_or(SkipReason::UnknownPrice, SkipReason::OverPriceCap));
        };
        Ok(ModelCapabilities {
            id: id.to_owned(),
            context,
            max_output: usable.iter().filter_map(|endpoint| endpoint.max_output).min(),
            price: usable.iter().filter_map(|endpoint| endpoint.get_base_price()).fold(Price::default(), Price::max),
            expiration_date: listing.expiration_date.clone(),
            is_context_assumed: false,
            price_tiers: usable.iter().flat_map(|endpoint| endpoint.price_tiers[1..].iter().copied()).collect(),
            request_fee: usable.iter().map(|endpoint| endpoint.request_fee).fold(0.0, f64::max),
            has_structured_output: usable.iter().any(|endpoint| endpoint.has_structured_output),
            reasoning: match listing.min_effort.as_deref() {
                None => ReasoningSupport::Unsupported,
                Some("none") => ReasoningSupport::Optional { levels: Vec::new() },
                Some(level) => ReasoningSupport::Mandatory { levels: vec![level.to_owned()] },
            },
            // A bare provider name matches all of that provider's endpoints, so it must not exclude a usable one.
            excluded_endpoints: (excluded.iter().map(|endpoint| endpoint.tag.clone()))
                .filter(|tag| !usable.iter().any(|endpoint| endpoint.tag.starts_with(tag)))
                .collect(),
        })
    }

    /// Returns the text models with at least `min_context` tokens of context within `cap`, cheapest first.
    ///
    /// Free models are omitted, because their rate limits fail real jobs. So are models with an expiration date.
    pub fn list_candidates(&self, min_context: usize, cap: Option<Price>) -> Vec<ModelCapabilities> {
        let mut candidates: Vec<_> = (self.models.iter())
            .filter(|(id, listing)| listing.is_text_only && listing.expiration_date.is_none() && !id.contains(':'))
            .filter(|(_, listing)| {
                listing.endpoints.iter().any(|endpoint| endpoint.is_usable(cap) && !endpoint.is_degraded)
            })
            .filter_map(|(id, _)| self.get_capabilities(id, cap).ok())
            .filter(|model| model.context >= min_context && model.price != Price::default())
            .collect();
        candidates.sort_by(|a, b| compute_typical_cost(a).total_cmp(&compute_typical_cost(b)));
        candidates
    }
}

fn compute_typical_cost(model: &ModelCapabilities) -> f64 {
    let reasoning_tokens = if model.is_reasoning_mandatory() { TYPICAL_REASONING_TOKENS } else { 0 };
    model.compute_cost(TYPICAL_TOKENS_IN, TYPICAL_TOKENS_OUT + reasoning_tokens)
}

fn compare_prices(a: &Price, b: &Price) -> std::cmp::Ordering {
    let [cost_a, cost_b] = [a, b].map(|price| price.compute_cost(TYPICAL_TOKENS_IN, TYPICAL_TOKENS_OUT));
    cost_a.total_cmp(&cost_b)
}

impl Endpoint {
    fn from_row(row: &Value) -> Option<Self> {
        let context = parse_count(&row["context_length"])?;
        Some(Self {
            tag: row["tag"].as_str().unwrap_or_default().to_owned(),
            context: parse_count(&row["max_prompt_tokens"]).map_or(context, |max_prompt| max_prompt.min(context)),
            max_output: parse_count(&row["max_completion_tokens"]),
            price_tiers: parse_price_tiers(&row["pricing"]).unwrap_or_default(),
            request_fee: parse_usd(&row["pricing"]["request"]).unwrap_or(0.0),
            has_structured_output: contains_string(&row["supported_parameters"], "structured_outputs"),
            is_degraded: row["status"].as_i64().is_some_and(|status| status < 0),
        })
    }

    fn get_base_price(&self) -> Option<Price> {
        self.price_tiers.first().map(|(_, price)| *price)
    }

    /// Requests never select another service tier, so such an endpoint must not determine a model's price or limits.
    fn is_standard_tier(&self) -> bool {
        self.tag.rsplit_once('/').is_none_or(|(_, last_segment)| !SERVICE_TIERS.contains(&last_segment))
    }

    fn is_usable(&self, cap: Option<Price>) -> bool {
        self.is_standard_tier()
            && self.get_base_price().is_some_and(|price| price.is_within(cap))
            && self.compute_max_context(cap) >= MIN_CONTEXT
    }

    /// Returns the context size, reduced to the prompt size from which the price exceeds `cap`.
    fn compute_max_context(&self, cap: Option<Price>) -> usize {
        let tiers_over_cap = self.price_tiers.iter().filter(|(_, price)| !price.is_within(cap));
        tiers_over_cap.map(|(min_tokens, _)| *min_tokens).fold(self.context, usize::min)
    }
}

/// An override for a time window applies at all hours, because a request can start just before the window.
fn parse_price_tiers(pricing: &Value) -> Option<Vec<(usize, Price)>> {
    let base =
        Price { input: parse_token_price(&pricing["prompt"])?, output: parse_token_price(&pricing["completion"])? };
    let mut tiers = vec![(0, base)];
    for price_override in iter_elements(&pricing["overrides"]) {
        let price = Price {
            input: parse_token_price(&price_override["prompt"]).unwrap_or(base.input),
            output: parse_token_price(&price_override["completion"]).unwrap_or(base.output),
        };
        match parse_count(&price_override["min_prompt_tokens"]) {
            Some(min_tokens) => tiers.push((min_tokens, price)),
            None => tiers[0].1 = tiers[0].1.max(price),
        }
    }
    Some(tiers)
}

/// Converts USD per token to USD per million tokens.
fn parse_token_price(value: &Value) -> Option<f64> {
    parse_usd(value).map(|usd| (usd * 1e12).round() / 1e6)
}

fn parse_min_effort(model: &Value) -> Option<String> {
    let reasoning = &model["reasoning"];
    if reasoning["mandatory"] == true {
        let mut ascending = iter_elements(&reasoning["supported_efforts"]).rev().filter_map(Value::as_str);
        return Some(ascending.find(|effort| *effort != "none").unwrap_or("low").into());
    }
    (reasoning.is_object() || contains_string(&model["supported_parameters"], "reasoning")).then(|| "none".into())
}
