//! Units of size and duration, as they follow a number or end a field name.

/// The dimension that a unit measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dimension {
    Bytes,
    Seconds,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Unit {
    pub dimension: Dimension,
    /// The number of bytes or seconds in one of this unit.
    pub factor: f64,
}

/// Fields of nginx and MySQL whose unit is documented but is not part of the name.
const DOCUMENTED_UNITS: [(&str, Unit); 8] = [
    ("Query_time", Unit::SECOND),
    ("Lock_time", Unit::SECOND),
    ("request_time", Unit::SECOND),
    ("upstream_response_time", Unit::SECOND),
    ("upstream_connect_time", Unit::SECOND),
    ("upstream_header_time", Unit::SECOND),
    ("request_length", Unit::BYTE),
    ("content_length", Unit::BYTE),
];

impl Unit {
    pub const SECOND: Self = Self { dimension: Dimension::Seconds, factor: 1.0 };
    pub const HOUR: Self = Self { dimension: Dimension::Seconds, factor: 3600.0 };
    pub const DAY: Self = Self { dimension: Dimension::Seconds, factor: 86_400.0 };
    pub const BYTE: Self = Self { dimension: Dimension::Bytes, factor: 1.0 };

    pub fn is_size(self) -> bool {
        self.dimension == Dimension::Bytes
    }

    /// Parses a unit symbol or name. Case matters only in `M` (megabytes), `T` (terabytes) and `Mi` (not miles).
    pub fn from_name(name: &str) -> Option<Self> {
        let mut buffer = [0; 12];
        let lowercase = buffer.get_mut(..name.len())?;
        lowercase.copy_from_slice(name.as_bytes());
        lowercase.make_ascii_lowercase();
        let (dimension, factor) = match str::from_utf8(lowercase).ok()? {
            "m" if name == "M" => (Dimension::Bytes, 1e6),
            "ns" | "nanos" | "nanoseconds" => (Dimension::Seconds, 1e-9),
            "us" | "µs" | "μs" | "usec" | "usecs" | "micros" | "microseconds" => (Dimension::Seconds, 1e-6),
            "ms" | "msec" | "msecs" | "millis" | "millisecond" | "milliseconds" => (Dimension::Seconds, 1e-3),
            "s" | "sec" | "secs" | "second" | "seconds" => (Dimension::Seconds, 1.0),
            "m" | "min" | "mins" | "minute" | "minutes" => (Dimension::Seconds, 60.0),
            "h" | "hr" | "hrs" | "hour" | "hours" => (Dimension::Seconds, 3600.0),
            "d" | "day" | "days" => (Dimension::Seconds, 86_400.0),
            "b" | "byte" | "bytes" => (Dimension::Bytes, 1.0),
            "k" | "kb" | "kilobytes" => (Dimension::Bytes, 1e3),
            "mb" | "megabytes" => (Dimension::Bytes, 1e6),
            "g" | "gb" | "gigabytes" => (Dimension::Bytes, 1e9),
            "tb" | "terabytes" => (Dimension::Bytes, 1e12),
            "t" if name == "T" => (Dimension::Bytes, 1e12),
            "pb" => (Dimension::Bytes, 1e15),
            "ki" | "kib" => (Dimension::Bytes, (1u64 << 10) as f64),
            "mi" | "mib" if name != "mi" => (Dimension::Bytes, (1u64 << 20) as f64),
            "gi" | "gib" => (Dimension::Bytes, (1u64 << 30) as f64),
            "ti" | "tib" => (Dimension::Bytes, (1u64 << 40) as f64),
            "pib" => (Dimension::Bytes, (1u64 << 50) as f64),
            _ => return None,
        };
        Some(Self { dimension, factor })
    }

    /// Returns the unit that a field name states: `took_ms`, `elapsedMs`, `Duration (s)`, `bytes_sent`.
    pub fn from_field_name(name: &str) -> Option<Self> {
        if let Some((_, bracketed)) = name.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '['])) {
            // `Length (m)` is not in minutes.
            return Self::from_name(bracketed).filter(|_| bracketed.len() > 1 || matches!(bracketed, "s" | "h" | "B"));
        }
        let last_separator = name.rfind(['_', '.', '-', ' ']);
        let last_case_change =
            name.as_bytes().windows(2).rposition(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        let suffix = &name[last_separator.max(last_case_change).map_or(0, |index| index + 1)..];
        // `latency_min` is a minimum.
        let is_unit_suffix = suffix.len() > 1 && !suffix.eq_ignore_ascii_case("min") || name.ends_with("_s");
        let last_step = name.rsplit('.').next().unwrap_or(name);
        let documented = DOCUMENTED_UNITS.iter().find(|(known, _)| known.eq_ignore_ascii_case(last_step));
        let names_bytes = last_step.starts_with("bytes") || last_step.contains("_bytes_");
        Self::from_name(suffix)
            .filter(|_| is_unit_suffix && !name.ends_with("_per_second"))
            .or(documented.map(|(_, unit)| *unit))
            .or(names_bytes.then_some(Self::BYTE))
    }
}

/// Returns the unit name that `following` starts with, after one space. A key (`s=1`) is not a unit.
pub(crate) fn find_unit_suffix(following: &str) -> Option<&str> {
    let rest = following.strip_prefix(' ').filter(|rest| rest.starts_with(char::is_alphabetic))?;
    let (word, after) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len()));
    (!after.starts_with(['=', '_', '/']) && Unit::from_name(word).is_some()).then_some(word)
}
