//! The SQL functions and collations that the bundled SQLite lacks.

mod statistics;
mod text;
mod time_bucket;

use std::borrow::Cow;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Error, Result};

use crate::collation::Collation;

/// The added functions that an error lists. The others are aliases and the usual mathematical ones.
pub const SIGNATURES: &str = "median(x), percentile(x, 95), stddev(x), time_bucket('5m', time), now(), \
    split_part(x, ',', 2), regexp_extract(x, 'p(1)'), regexp_replace(x, 'p', 'new', 'g'), x REGEXP 'p'";

const FLAGS: FunctionFlags =
    FunctionFlags::SQLITE_UTF8.union(FunctionFlags::SQLITE_DETERMINISTIC).union(FunctionFlags::SQLITE_INNOCUOUS);

type MathFunction = fn(f64) -> f64;

const MATH_FUNCTIONS: [(&str, MathFunction); 6] = [
    ("sqrt", f64::sqrt),
    ("exp", f64::exp),
    ("ln", f64::ln),
    ("log", f64::log10),
    ("log10", f64::log10),
    ("log2", f64::log2),
];
const ROUNDING_FUNCTIONS: [(&str, MathFunction); 3] =
    [("floor", f64::floor), ("ceil", f64::ceil), ("ceiling", f64::ceil)];

/// Registers the custom collations and SQL functions on `connection`. `zone` applies to times.
pub fn register_functions(connection: &Connection, zone: &TimeZone) -> Result<()> {
    for collation in Collation::CUSTOM {
        let zone = zone.clone();
        connection
            .create_collation(collation.name(), move |left, right| collation.compare_texts(left, right, &zone))?;
    }
    for (name, function) in MATH_FUNCTIONS {
        connection
            .create_scalar_function(name, 1, FLAGS, move |context| Ok(get_number(context, 0, name)?.map(function)))?;
    }
    for (name, function) in ROUNDING_FUNCTIONS {
        connection.create_scalar_function(name, 1, FLAGS, move |context| {
            Ok(get_number(context, 0, name)?.map(|number| function(number) as i64))
        })?;
    }
    for name in ["pow", "power"] {
        connection.create_scalar_function(name, 2, FLAGS, move |context| {
            Ok(get_number(context, 0, name)?
                .zip(get_number(context, 1, name)?)
                .map(|(base, exponent)| base.powf(exponent)))
        })?;
    }
    // SQLite's own give UTC, which the column `time` is not in.
    let now = zone.to_datetime(Timestamp::now());
    for (name, format) in [("now", "%FT%T"), ("current_timestamp", "%FT%T"), ("current_date", "%F")] {
        let text = now.strftime(format).to_string();
        connection.create_scalar_function(name, 0, FLAGS, move |_| Ok(text.clone()))?;
    }
    statistics::register_statistics(connection)?;
    text::register_text_functions(connection)?;
    time_bucket::register_time_bucket(connection, zone)
}

fn to_text(value: ValueRef<'_>) -> Option<Cow<'_, str>> {
    match value {
        ValueRef::Null => None,
        ValueRef::Integer(integer) => Some(integer.to_string().into()),
        ValueRef::Real(real) => Some(real.to_string().into()),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            Some(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed))
        }
    }
}

/// Returns the argument at `index` of `function` as a number, or `None` for `NULL`. Other text is an error.
fn get_number(context: &Context<'_>, index: usize, function: &str) -> Result<Option<f64>> {
    match context.get_raw(index) {
        ValueRef::Integer(integer) => Ok(Some(integer as f64)),
        ValueRef::Real(real) => Ok(Some(real)),
        value => to_text(value)
            .map(|text| {
                text.trim()
                    .parse()
                    .map_err(|_| create_error(format!("{function} needs numbers, and was given '{text:.40}'")))
            })
            .transpose(),
    }
}

fn create_error(message: String) -> Error {
    Error::UserFunctionError(message.into())
}
