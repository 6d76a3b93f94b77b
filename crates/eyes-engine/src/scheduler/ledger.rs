//! The reservations and the usage of one job.

use eyes_mask::Masked;
use eyes_model::{Ledger, LedgerError, Spend};
use eyes_store::Reservation;
use parking_lot::Mutex;

use crate::control::SpendLimit;
use crate::output::Usage;
use crate::services::Services;

/// Books a job's requests in the shared ledger and against an optional spend limit.
pub struct JobLedger<'a> {
    services: &'a Services,
    spend_limit: Option<&'a SpendLimit>,
    /// A reservation's id is its index.
    reservations: Mutex<Vec<Reservation>>,
    usage: Mutex<Usage>,
}

impl<'a> JobLedger<'a> {
    /// Creates a ledger with no reservations. `spend_limit` applies besides the daily budget.
    pub fn new(services: &'a Services, spend_limit: Option<&'a SpendLimit>) -> Self {
        Self { services, spend_limit, reservations: Mutex::default(), usage: Mutex::default() }
    }

    /// Returns the usage of the job so far.
    pub fn get_usage(&self) -> Usage {
        self.usage.lock().clone()
    }

    /// Counts an answer of `model`.
    pub fn record_answer(&self, model: &Masked, is_cached: bool) {
        let mut usage = self.usage.lock();
        *usage.models.entry(model.clone()).or_default() += 1;
        usage.cached_answers += u64::from(is_cached);
    }
}

impl Ledger for JobLedger<'_> {
    fn reserve_cost(&self, model: &str, max_cost_usd: f64) -> Result<i64, LedgerError> {
        let model = self.services.mask(model);
        let budget = self.services.config.settings.daily_budget_usd;
        self.spend_limit.map_or(Ok(()), |spend_limit| spend_limit.reserve_cost(max_cost_usd))?;
        let reservation =
            self.services.store.ledger().and_then(|ledger| ledger.reserve_cost(model, max_cost_usd, budget));
        if let (Err(_), Some(spend_limit)) = (&reservation, self.spend_limit) {
            spend_limit.settle_reservation(max_cost_usd, 0.0);
        }
        let mut reservations = self.reservations.lock();
        reservations.push(reservation?);
        Ok(reservations.len() as i64 - 1)
    }

    fn settle_reservation(&self, reservation_id: i64, spend: Spend) {
        let reservation = &self.reservations.lock()[reservation_id as usize];
        let cost_usd = spend.cost_usd.unwrap_or(reservation.usd);
        if let Some(spend_limit) = self.spend_limit {
            spend_limit.settle_reservation(reservation.usd, cost_usd);
        }
        // If this fails, the reserved maximum stays booked.
        let ledger = self.services.store.ledger();
        ledger
            .and_then(|ledger| ledger.settle_reservation(reservation, cost_usd, spend.tokens_in, spend.tokens_out))
            .ok();
        let mut usage = self.usage.lock();
        usage.calls += 1;
        usage.unpriced_calls += u64::from(spend.cost_usd.is_none());
        usage.tokens_in += spend.tokens_in;
        usage.tokens_out += spend.tokens_out;
        usage.cost_usd += cost_usd;
        usage.models.entry(reservation.model.clone()).or_default();
    }
}
