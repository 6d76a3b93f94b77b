//! Templates compared between two logs.

use eyes_log::{Comparison, TemplateSet};

use crate::{Log, generate_lines, generate_name};

/// Returns the compact texts of the added and the removed groups, and each changed group with its rounded factor.
fn compare_logs(current: &str, baseline: &str) -> [Vec<String>; 3] {
    let current = Log::new(current);
    let baseline = Log::new(baseline);
    let Comparison { added, removed, changed } = Comparison::new(&current.folding, &baseline.folding);
    let changed = changed
        .iter()
        .map(|change| format!("{} {:.1}", current.view().get_compact_text(change.groups[0]), change.factor));
    [
        added.iter().map(|group| current.view().get_compact_text(*group).to_string()).collect(),
        removed.iter().map(|group| baseline.view().get_compact_text(*group).to_string()).collect(),
        changed.collect(),
    ]
}

fn repeat_messages(counts: &[(&str, usize)]) -> String {
    counts.iter().map(|(message, count)| generate_lines(*count, |n| format!("{message} {}", 1000 + n))).collect()
}

#[test]
fn reports_new_removed_and_more_frequent_templates_at_any_log_size() {
    let baseline = repeat_messages(&[
        ("served", 400),
        ("cache hit", 200),
        ("queue depth", 100),
        ("retry", 20),
        ("backup done", 4),
    ]);
    let current = repeat_messages(&[
        ("served", 2100),
        ("cache hit", 1000),
        ("queue depth", 480),
        ("retry", 5000),
        ("disk full", 1),
    ]);
    let [added, removed, changed] = compare_logs(&current, &baseline);
    assert_eq!((added, removed), (vec!["disk full 1000".to_owned()], vec!["backup done *".to_owned()]));
    assert_eq!(changed, ["retry * 47.6"]);
}

#[test]
fn ignores_rate_change_between_small_counts() {
    let baseline = repeat_messages(&[("served", 400), ("cache hit", 200), ("queue depth", 100), ("retry", 1)]);
    let current = repeat_messages(&[("served", 400), ("cache hit", 200), ("queue depth", 100), ("retry", 5)]);
    assert_eq!(compare_logs(&current, &baseline), [const { Vec::<String>::new() }; 3]);
}

#[test]
fn matches_name_slot_with_name_but_not_outcome() {
    let many = generate_lines(40, |n| format!("mirror {} responded in {n} ms", generate_name(n)));
    let one = "mirror tokyo responded in 5 ms\n";
    assert!(compare_logs(one, &many)[..2].iter().all(Vec::is_empty));
    assert!(compare_logs(&many, one)[..2].iter().all(Vec::is_empty));
    assert_eq!(compare_logs("mirror unreachable responded in 5 ms\n", &many)[0].len(), 1);
}

#[test]
fn restores_and_extends_stored_template_set() {
    let earlier = Log::new(&generate_lines(40, |n| format!("mirror {} responded in {n} ms", generate_name(n))));
    let later = Log::new("mirror tokyo responded in 5 ms\ndisk 3 is failing\n");
    let set = TemplateSet::from_folding(&earlier.folding);
    let [known, new] = later.folding.groups() else { panic!("expected two groups") };
    assert!(set.contains(known) && !set.contains(new));
    let set = TemplateSet::from_bytes(&set.to_bytes_with_folding(&later.folding)).unwrap();
    assert!(set.contains(known) && set.contains(new));
}
