//! `median`, the percentiles and `stddev`, defined as in SQLite's percentile extension and in PostgreSQL.

use rusqlite::functions::{Aggregate, Context};
use rusqlite::{Connection, Result};

use super::{FLAGS, create_error, get_number};
use crate::limits::MAX_PERCENTILE_VALUES;

#[derive(Clone, Copy)]
struct Percentile {
    name: &'static str,
    /// The second argument's value for the maximum. `None` for `median`, which has no such argument.
    scale: Option<f64>,
    is_interpolated: bool,
}

const PERCENTILES: [Percentile; 4] = [
    Percentile { name: "median", scale: None, is_interpolated: true },
    Percentile { name: "percentile", scale: Some(100.0), is_interpolated: true },
    Percentile { name: "percentile_cont", scale: Some(1.0), is_interpolated: true },
    Percentile { name: "percentile_disc", scale: Some(1.0), is_interpolated: false },
];

struct Sample {
    fraction: f64,
    values: Vec<f64>,
}

/// The sample standard deviation, by Welford's algorithm.
struct StandardDeviation;

#[derive(Default)]
struct Moments {
    count: f64,
    mean: f64,
    squared_deviations: f64,
}

pub(super) fn register_statistics(connection: &Connection) -> Result<()> {
    for function in PERCENTILES {
        connection.create_aggregate_function(
            function.name,
            1 + i32::from(function.scale.is_some()),
            FLAGS,
            function,
        )?;
    }
    connection.create_aggregate_function("stddev", 1, FLAGS, StandardDeviation)
}

impl Aggregate<Sample, Option<f64>> for Percentile {
    fn init(&self, context: &mut Context<'_>) -> Result<Sample> {
        let Some(scale) = self.scale else { return Ok(Sample { fraction: 0.5, values: Vec::new() }) };
        let rank = get_number(context, 1, self.name)?.unwrap_or(f64::NAN);
        // `percentile(x, 0.95)` is far more often a mistake than a request for the 0.95th percentile.
        if !(0.0..=scale).contains(&rank) || scale > 1.0 && rank.fract() == rank && rank > 0.0 {
            let name = self.name;
            return Err(create_error(format!(
                "{name} takes a rank from 0 to {scale}, as in {name}(x, {}), and was given {rank}",
                0.95 * scale
            )));
        }
        Ok(Sample { fraction: rank / scale, values: Vec::new() })
    }

    fn step(&self, context: &mut Context<'_>, sample: &mut Sample) -> Result<()> {
        if sample.values.len() == MAX_PERCENTILE_VALUES {
            return Err(create_error(format!("{} takes at most {MAX_PERCENTILE_VALUES} values", self.name)));
        }
        sample.values.extend(get_number(context, 0, self.name)?);
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, sample: Option<Sample>) -> Result<Option<f64>> {
        let Some(Sample { fraction, mut values }) = sample.filter(|sample| !sample.values.is_empty()) else {
            return Ok(None);
        };
        let count = values.len() as f64;
        let rank =
            if self.is_interpolated { fraction * (count - 1.0) } else { ((fraction * count).ceil() - 1.0).max(0.0) };
        let (_, &mut lower, larger) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
        let upper = larger.iter().copied().reduce(f64::min).unwrap_or(lower);
        Ok(Some(lower + (upper - lower) * rank.fract()))
    }
}

impl Aggregate<Moments, Option<f64>> for StandardDeviation {
    fn init(&self, _: &mut Context<'_>) -> Result<Moments> {
        Ok(Moments::default())
    }

    fn step(&self, context: &mut Context<'_>, moments: &mut Moments) -> Result<()> {
        if let Some(value) = get_number(context, 0, "stddev")? {
            let deviation = value - moments.mean;
            moments.count += 1.0;
            moments.mean += deviation / moments.count;
            moments.squared_deviations += deviation * (value - moments.mean);
        }
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, moments: Option<Moments>) -> Result<Option<f64>> {
        let moments = moments.filter(|moments| moments.count > 1.0);
        Ok(moments.map(|moments| (moments.squared_deviations / (moments.count - 1.0)).sqrt()))
    }
}
