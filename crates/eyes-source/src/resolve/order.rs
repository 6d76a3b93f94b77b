//! The order in which the files of a directory are read.

/// Puts a rotated set in time order: `app.log.2.gz` or `app.log-20270101`, then `app.log.1`, then `app.log`.
pub fn compute_sort_key(name: &str) -> (Vec<u8>, i64) {
    let decompressed =
        [".gz", ".zst", ".bz2", ".xz"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
    let numbered =
        decompressed.rsplit_once(['.', '-']).filter(|(base, _)| !base.ends_with(|c: char| c.is_ascii_digit()));
    match numbered.and_then(|(base, number)| Some((base, number.len(), i64::from(number.parse::<u32>().ok()?)))) {
        Some((base, 8.., date)) => (compute_natural_key(base), i64::MIN + date),
        Some((base, _, age)) if decompressed[base.len()..].starts_with('.') => (compute_natural_key(base), -age - 1),
        _ => (compute_natural_key(decompressed), 0),
    }
}

/// Sorts `part2` before `part10`.
fn compute_natural_key(name: &str) -> Vec<u8> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padded = runs.flat_map(|run| {
        let zero_count = if run[0].is_ascii_digit() { 20usize.saturating_sub(run.len()) } else { 0 };
        std::iter::repeat_n(b'0', zero_count).chain(run.iter().copied())
    });
    padded.collect()
}
