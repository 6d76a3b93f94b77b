//! The budget ledger, shared by all processes.
//!
//! A call's worst case is booked before it is made and corrected afterwards, so a crash can only overstate the spend.

use std::path::Path;

use eyes_mask::Masked;
use rusqlite::params;

use crate::database::{Database, read_count};
use crate::error::{Result, StoreError};
use crate::time::format_utc_day;

const MIGRATIONS: &[&str] = &[include_str!("ledger-1.sql")];
/// Money is counted in whole billionths of a dollar, so that sums are exact.
const NANO_USD_PER_USD: f64 = 1e9;

/// The spend of all processes, by UTC day and model.
pub struct Ledger(Database);

/// The worst-case cost of one call, booked until it is settled.
pub struct Reservation {
    day: String,
    pub model: Masked,
    pub usd: f64,
}

/// The totals of one model.
#[derive(Debug, Clone, Default)]
pub struct ModelSpend {
    pub model: String,
    pub usd: f64,
    pub calls: u64,
    pub tokens_in: u64,
    pub tokens_out: u64,
}

fn convert_to_nano_usd(usd: f64) -> i64 {
    (usd * NANO_USD_PER_USD).round() as i64
}

impl Ledger {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Database::open(path, MIGRATIONS).map(Self)
    }

    /// Books `usd` for a call, unless that would exceed `budget_usd` for the day.
    pub fn reserve_cost(&self, model: Masked, usd: f64, budget_usd: Option<f64>) -> Result<Reservation> {
        let day = format_utc_day();
        let over_budget = self.0.run_transaction(|db| {
            let mut total = db.prepare_cached("SELECT coalesce(sum(nano_usd), 0) FROM spend WHERE day = ?")?;
            let spent: i64 = total.query_row([&day], |row| row.get(0))?;
            if let Some(budget) = budget_usd.filter(|&budget| {
                usd > 0.0 && spent.saturating_add(convert_to_nano_usd(usd)) > convert_to_nano_usd(budget)
            }) {
                return Ok(Some((spent as f64 / NANO_USD_PER_USD, budget)));
            }
            db.prepare_cached(
                "INSERT INTO spend (day, model, nano_usd) VALUES (?1, ?2, ?3)
                 ON CONFLICT DO UPDATE SET nano_usd = nano_usd + ?3, calls = calls + 1",
            )?
            .execute(params![day, model.as_str(), convert_to_nano_usd(usd)])
            .map(|_| None)
        })?;
        match over_budget {
            None => Ok(Reservation { day, model, usd }),
            Some((spent_usd, budget_usd)) => Err(StoreError::BudgetExhausted { budget_usd, spent_usd, call_usd: usd }),
        }
    }

    /// Replaces the reserved cost with the actual cost `usd`.
    pub fn settle_reservation(
        &self,
        reservation: &Reservation,
        usd: f64,
        tokens_in: u64,
        tokens_out: u64,
    ) -> Result<()> {
        let update = "UPDATE spend SET nano_usd = nano_usd + ?, tokens_in = tokens_in + ?, tokens_out = tokens_out + ?
                      WHERE day = ? AND model = ?";
        let Reservation { day, model, usd: reserved } = reservation;
        let values = params![
            convert_to_nano_usd(usd) - convert_to_nano_usd(*reserved),
            tokens_in as i64,
            tokens_out as i64,
            day,
            model.as_str()
        ];
        self.0.run(|db| db.prepare_cached(update)?.execute(values)).map(drop)
    }

    /// Returns the spend by model, for one UTC `day` or for all days.
    pub fn read_spend(&self, day: Option<&str>) -> Result<Vec<ModelSpend>> {
        let select = "SELECT model, sum(nano_usd), sum(calls), sum(tokens_in), sum(tokens_out) FROM spend
                      WHERE ?1 IS NULL OR day = ?1 GROUP BY model";
        self.0.run(|db| db.prepare(select)?.query_map([day], read_spend_row)?.collect())
    }
}

fn read_spend_row(row: &rusqlite::Row<'_>) -> rusqlite::Result<ModelSpend> {
    Ok(ModelSpend {
        model: row.get(0)?,
        usd: read_count(row, 1)? as f64 / NANO_USD_PER_USD,
        calls: read_count(row, 2)?,
        tokens_in: read_count(row, 3)?,
        tokens_out: read_count(row, 4)?,
    })
}
