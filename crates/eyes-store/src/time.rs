//! The store's units of time: milliseconds since the Unix epoch, and UTC days.

pub(crate) fn convert_days_to_ms(days: f64) -> i64 {
    (days * 86_400_000.0) as i64
}

pub(crate) fn read_clock_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Returns the current UTC date, by which budgets and statistics are counted.
pub fn format_utc_day() -> String {
    jiff::Timestamp::now().strftime("%F").to_string()
}
