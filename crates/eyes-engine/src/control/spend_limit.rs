//! A cap on what several jobs of one process may spend together, besides the daily budget.

use parking_lot::Mutex;

/// A reservation would exceed the limit.
#[derive(Debug, thiserror::Error)]
#[error("the next call could take the spend past --max-usd {limit_usd}")]
pub struct SpendLimitError {
    limit_usd: f64,
}

#[derive(Debug)]
pub struct SpendLimit {
    limit_usd: f64,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// Spent, or reserved for calls under way.
    usd: f64,
    has_refused: bool,
}

impl SpendLimit {
    /// Creates a limit of `limit_usd` with nothing spent.
    pub fn new(limit_usd: f64) -> Self {
        Self { limit_usd, state: Mutex::default() }
    }

    /// Reserves `worst_case_usd`, unless the total would then exceed the limit.
    pub fn reserve_cost(&self, worst_case_usd: f64) -> Result<(), SpendLimitError> {
        let mut state = self.state.lock();
        if state.usd + worst_case_usd > self.limit_usd {
            state.has_refused = true;
            return Err(SpendLimitError { limit_usd: self.limit_usd });
        }
        state.usd += worst_case_usd;
        Ok(())
    }

    /// Replaces a reservation of `reserved_usd` with the actual cost `usd`.
    pub fn settle_reservation(&self, reserved_usd: f64, usd: f64) {
        self.state.lock().usd += usd - reserved_usd;
    }

    /// Whether a call has been refused.
    pub fn has_refused_call(&self) -> bool {
        self.state.lock().has_refused
    }

    /// Returns the amount that is spent or reserved.
    pub fn get_committed_cost_usd(&self) -> f64 {
        self.state.lock().usd.max(0.0)
    }
}
