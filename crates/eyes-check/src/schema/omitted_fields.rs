//! The fields that an answer does not mention. The model was asked for every key, so silence is no "not in the input".

use serde_json::Value;

use super::filled::get_member;
use super::{Path, Shape};

/// Returns the paths of the fields and lists that none of the objects in `given` has a key for.
pub(super) fn find_omitted_fields(shape: &Shape, given: &[&Value], path: &Path) -> Vec<String> {
    let Shape::Object(fields) = shape else {
        return if given.is_empty() { vec![path.text.clone()] } else { Vec::new() };
    };
    // A null object marks all its fields as absent.
    if given.iter().any(|one| fields.iter().all(|(key, _)| get_member(one, key).is_none())) {
        return Vec::new();
    }
    let within = |(key, inner): &(String, Shape)| {
        let members: Vec<_> = given.iter().filter_map(|one| get_member(one, key)).collect();
        find_omitted_fields(inner, &members, &path.join_key(key))
    };
    fields.iter().flat_map(within).collect()
}
