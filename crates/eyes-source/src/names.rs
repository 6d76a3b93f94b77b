//! Masked names for sources, and the way back from a masked path to its file.

use std::collections::HashMap;
use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf};

use eyes_mask::{Masked, Masker, masked};

use crate::target::{Origin, Target};

/// Returns the masked path or URL of `origin`, or `-` for standard input.
pub fn format_full_name(origin: &Origin, masker: &Masker) -> Masked {
    match origin {
        Origin::StandardInput => "-".into(),
        Origin::Url(url) => mask_name(url, masker),
        Origin::File(path) => mask_path(path, masker),
    }
}

/// Masks one part at a time, so that [`find_file`] can undo it.
pub fn mask_path(path: &Path, masker: &Masker) -> Masked {
    Masked::join(
        path.to_string_lossy().split(MAIN_SEPARATOR_STR).map(|part| mask_name(part, masker)),
        MAIN_SEPARATOR_STR,
    )
}

/// A name stays on one line, so that it cannot pass for a line of the reply.
pub fn mask_name(name: &str, masker: &Masker) -> Masked {
    masker.mask(&name.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), "?"))
}

/// The file whose path masks to `masked`. Only masked paths are stored, so a masked part is looked up in its directory.
pub fn find_file(masked: &str, masker: &Masker) -> PathBuf {
    let mut path = PathBuf::new();
    for part in Path::new(masked).components() {
        let altered =
            matches!(part, Component::Normal(name) if name.to_string_lossy().contains(['[', '?', '\u{fffd}']));
        let entries = altered.then(|| std::fs::read_dir(&path)).into_iter().flatten().flatten().flatten();
        let found = entries
            .map(|entry| entry.file_name())
            .find(|name| *part.as_os_str() == *mask_name(&name.to_string_lossy(), masker));
        path.push(found.as_deref().unwrap_or(part.as_os_str()));
    }
    path
}

/// The names used in refs: each as short as its target asks, then lengthened until it is distinct.
pub fn assign_short_names(targets: &[Target], full_names: &[Masked]) -> Vec<Masked> {
    let parts: Vec<_> = targets.iter().zip(full_names).map(|(target, full)| split_name(&target.origin, full)).collect();
    let mut lengths: Vec<_> = targets.iter().map(|target| target.name_parts).collect();
    loop {
        let tail =
            |(parts, length): (&Vec<Masked>, &usize)| Masked::join(&parts[parts.len().saturating_sub(*length)..], "/");
        let mut names: Vec<_> = parts.iter().zip(&lengths).map(tail).collect();
        let mut users: HashMap<Masked, Vec<usize>> = HashMap::new();
        for (index, name) in names.iter().enumerate() {
            users.entry(name.clone()).or_default().push(index);
        }
        users.retain(|_, files| files.len() > 1);
        let longer: Vec<_> = users.values().flatten().filter(|&&file| lengths[file] < parts[file].len()).collect();
        if longer.is_empty() {
            for (number, &file) in users.values().flat_map(|files| (1..).zip(files).skip(1)) {
                names[file] = masked!("{}~{}", names[file], number);
            }
            return names;
        }
        longer.into_iter().for_each(|&file| lengths[file] += 1);
    }
}

fn split_name(origin: &Origin, full: &Masked) -> Vec<Masked> {
    let range = match origin {
        Origin::StandardInput => return vec!["stdin".into()],
        Origin::Url(_) => full.find("//").map_or(0, |at| at + 2)..full.find(['?', '#']).unwrap_or(full.len()),
        Origin::File(_) => 0..full.len(),
    };
    let path = full.as_masked_str().slice(range);
    let mut start = 0;
    let parts = path.as_str().split(std::path::is_separator).map(|part| {
        start += part.len() + 1;
        path.slice(start - part.len() - 1..start - 1).to_masked()
    });
    parts.filter(|part| !part.is_empty()).collect()
}
