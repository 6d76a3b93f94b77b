//! Grouping that keeps the input's order.

use std::collections::HashMap;
use std::hash::Hash;

/// Groups the values of `pairs` by key, with the keys in order of first appearance.
pub fn group_by_key<K: Eq + Hash + Clone, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups = Vec::<(K, Vec<V>)>::new();
    let mut indexes = HashMap::new();
    for (key, value) in pairs {
        let index = *indexes.entry(key.clone()).or_insert_with(|| {
            groups.push((key, Vec::new()));
            groups.len() - 1
        });
        groups[index].1.push(value);
    }
    groups
}
