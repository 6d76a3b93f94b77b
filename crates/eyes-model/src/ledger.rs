//! Budget accounting. The maximum cost is reserved before each request and settled after it, however it ends.

/// Why a [`Ledger`] refused a reservation. The message names the fix.
pub type LedgerError = Box<dyn std::error::Error + Send + Sync>;

/// The shared budget.
pub trait Ledger: Send + Sync {
    /// Reserves `max_cost_usd` for one request to `model`. Returns the reservation's id.
    fn reserve_cost(&self, model: &str, max_cost_usd: f64) -> Result<i64, LedgerError>;

    /// Replaces a reservation with the actual `spend`. It is called exactly once for each reservation.
    fn settle_reservation(&self, reservation_id: i64, spend: Spend);
}

/// The usage of one request. The default value means that the usage is unknown.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Spend {
    /// The prompt tokens that the server reported.
    pub tokens_in: u64,
    /// The completion tokens that the server reported.
    pub tokens_out: u64,
    /// `None` if the request may have been billed and the server reported no usage. The whole reservation then counts.
    pub cost_usd: Option<f64>,
}

impl Spend {
    /// The usage of a request that was not billed.
    pub const FREE: Spend = Spend { tokens_in: 0, tokens_out: 0, cost_usd: Some(0.0) };
}

/// A reservation that is settled on drop, so that a cancelled request is also recorded.
pub(crate) struct Reservation<'a> {
    ledger: &'a dyn Ledger,
    id: i64,
    pub spend: Spend,
}

impl<'a> Reservation<'a> {
    /// Reserves `max_cost_usd` in `ledger` for one request to `model`.
    pub fn new(ledger: &'a dyn Ledger, model: &str, max_cost_usd: f64) -> Result<Self, LedgerError> {
        let id = ledger.reserve_cost(model, max_cost_usd)?;
        Ok(Self { ledger, id, spend: if max_cost_usd == 0.0 { Spend::FREE } else { Spend::default() } })
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.ledger.settle_reservation(self.id, self.spend);
    }
}
