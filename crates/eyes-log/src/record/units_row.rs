//! Recognizes the row of units that instruments and spreadsheets put under a table's header: `,°C,kg`.

use crate::lexer::unit::Unit;

const MAX_UNIT_CHARACTERS: usize = 24;

/// Units other than those of size and duration, common currencies, and names of types, in lower case.
const UNIT_NAMES: &str = "kg mg t lb lbs oz mm cm km nm um µm ft in mi l ml gal v mv kv a ma w kw mw wh kwh mwh j kj \
    kcal n kn pa hpa kpa mpa bar mbar psi hz khz mhz ghz db dbm rpm ppm ppb mph kph deg degc degf degrees rad c f ohm ω \
    lux mol pcs count units items percent pct bpm mmhg bps kbps mbps gbps y yr years months weeks \
    usd eur gbp jpy cny chf cad aud inr rub brl sek nok dkk pln czk \
    text string number numeric int integer float double decimal bool boolean date time datetime utc ts rn smp avg";
/// Cells that say that a column has no unit.
const NO_UNIT_MARKERS: [&str; 6] = ["", "-", "--", "—", "#", "[]"];

/// Returns whether `cells` are units. `is_numeric_column` tells whether the rows below have numbers in a column.
///
/// A row of data with missing values, such as `Bob,n/a,unknown`, must not pass, because it would not be counted.
pub(super) fn is_units_row(cells: &[&str], is_numeric_column: impl Fn(usize) -> bool) -> bool {
    let is_label = |column: usize, cell: &str| {
        column == 0
            && ["unit", "units", "einheit"].iter().any(|label| label.eq_ignore_ascii_case(cell.trim_end_matches(':')))
    };
    let mut filled = cells.iter().enumerate().filter(|(_, cell)| !NO_UNIT_MARKERS.contains(cell));
    filled.clone().all(|(column, cell)| is_unit(cell) || is_label(column, cell))
        && filled.any(|(column, cell)| is_unit(cell) && is_numeric_column(column))
}

/// Returns the unit of size or duration that a cell of a units row names. There `m` is a metre and `g` a gram.
pub(super) fn parse_unit(cell: &str) -> Option<Unit> {
    Unit::from_field_name(&format!("({})", strip_brackets(cell).unwrap_or(cell)))
}

fn strip_brackets(cell: &str) -> Option<&str> {
    cell.strip_prefix(['(', '['])?.strip_suffix([')', ']'])
}

fn is_unit(cell: &str) -> bool {
    let bracketed = strip_brackets(cell);
    let name = bracketed.unwrap_or(cell);
    let name = name.strip_prefix("in ").unwrap_or(name);
    let lowercase = name.to_lowercase();
    let is_missing_value = matches!(lowercase.as_str(), "n/a" | "#n/a" | "n/d" | "null" | "none" | "blank" | "empty");
    if is_missing_value || name.starts_with(char::is_numeric) || name.chars().count() > MAX_UNIT_CHARACTERS {
        return false;
    }
    let is_date_format = ["yy", "hh:mm", "jjjj"].iter().any(|pattern| lowercase.contains(pattern));
    let has_unit_symbol = name.contains(['%', '°', '‰', '²', '³', '℃', '$', '€', '£', '¥', '₹', '₽'])
        && !name.contains(|c: char| c.is_ascii_digit());
    is_date_format
        || has_unit_symbol
        || bracketed.is_some() && name.starts_with(char::is_alphabetic)
        || name.split('/').any(|part| is_simple_unit(part.trim()))
}

fn is_simple_unit(name: &str) -> bool {
    let base = name.trim_end_matches(['2', '3', '^']);
    Unit::from_name(base).is_some() || UNIT_NAMES.split(' ').any(|known| known == base.to_lowercase())
}
