//! Copies of results in the user's directories. Nothing but our own unmodified exports is ever replaced or deleted.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use eyes_mask::masked;

use eyes_source::environment::{expand_home, make_absolute_path, resolve_existing_prefix};
use eyes_source::{find_enclosing_root, find_file, is_inside, mask_path};

use crate::control::Status;
use crate::error::{ExportError, Result};
use crate::output::Output;
use crate::render::{Outcome, OutputFormat};
use crate::request::RunRequest;
use crate::services::Services;
use crate::settings::CallerKind;

/// Where a result is to go. It is checked before the job spends anything, and again when written.
pub struct Export {
    path: PathBuf,
    overwrite: bool,
}

impl Export {
    /// `export_to`, or else a file in `export_dir`.
    pub fn from_request(services: &Services, request: &RunRequest, id: &str) -> Result<Option<Self>> {
        let settings = &services.config.settings;
        let mut path = match (&request.export_to, settings.export_dir.as_ref(), settings.write_roots.first()) {
            (None, None, _) => return Ok(None),
            (None, Some(directory), _) => directory.join(format!("{id}.md")),
            (Some(_), _, None) => return Err(ExportError::Disabled.into()),
            (Some(name), directory, Some(root)) => {
                // A person at a shell means the working directory, where that is allowed.
                let name = expand_home(name.as_ref());
                let is_allowed = |path: &PathBuf| settings.write_roots.iter().any(|root| is_inside(path, root));
                let from_here = Some(make_absolute_path(&name))
                    .filter(is_allowed)
                    .filter(|_| services.config.caller == CallerKind::CommandLine);
                from_here.unwrap_or_else(|| make_absolute_path(&directory.unwrap_or(root).join(name)))
            }
        };
        if path.is_dir() || request.export_to.as_ref().is_some_and(|name| name.ends_with(std::path::is_separator)) {
            path.push(format!("{id}.md"));
        }
        let export = Self { path, overwrite: request.overwrite };
        export.authorize_path(services).map(|_| Some(export))
    }

    /// Writes the result, and notes in its header how that went.
    pub fn write(&self, services: &Services, outcome: &mut Outcome) {
        let written = self.authorize_path(services).and_then(|resolved| {
            let hash = self
                .write_file(&resolved, outcome)
                .map_err(|error| ExportError::Write { path: resolved.clone(), cause: error.to_string() })?;
            Ok(services.store.record_export(&mask_path(&resolved, &services.masker), &hash)?)
        });
        let record = &mut outcome.record;
        if written.is_err() && record.status == Status::Done {
            record.status = Status::Partial;
        }
        record.result.notes.push(match written {
            Ok(()) => masked!("export: {}", mask_path(&self.path, &services.masker)),
            Err(error) => masked!("export: [failed] {}", services.mask(error)),
        });
    }

    /// The path with links resolved, if it may be written.
    fn authorize_path(&self, services: &Services) -> Result<PathBuf> {
        let roots = &services.config.settings.write_roots;
        let path = self.path.clone();
        let resolved = resolve_existing_prefix(&path);
        let Some(root) = find_enclosing_root(&resolved, roots) else {
            let roots: Vec<_> = roots.iter().map(|root| root.to_string_lossy()).collect();
            return Err(ExportError::OutsideRoots { path, roots: roots.join(", ") }.into());
        };
        let has_plain_name = resolved.components().skip(root.components().count()).all(is_safe_path_component);
        if !has_plain_name || services.sources.access.is_denied(&resolved) {
            return Err(ExportError::ForbiddenName(path).into());
        }
        if path.is_symlink() {
            return Err(ExportError::Link(path).into());
        }
        if !resolved.exists() {
            return Ok(resolved);
        }
        let exported_hash = services.store.get_export_hash(&mask_path(&resolved, &services.masker))?;
        match exported_hash.is_some_and(|hash| is_unchanged(&resolved, &hash)) {
            true if self.overwrite => Ok(resolved),
            true => Err(ExportError::EarlierExport(path).into()),
            false => Err(ExportError::ForeignFile(path).into()),
        }
    }

    /// The name's ending picks the form. The file appears whole or not at all.
    fn write_file(&self, resolved: &Path, outcome: &Outcome) -> io::Result<String> {
        let directory = resolved.parent().unwrap_or(resolved);
        std::fs::create_dir_all(directory)?;
        #[cfg_attr(not(unix), allow(unused_mut))]
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut temporary = builder.tempfile_in(directory)?;
        match (
            resolved.extension().map(|ending| ending.to_string_lossy().to_lowercase()).as_deref(),
            &outcome.record.result.output,
        ) {
            (Some("json"), _) => outcome.print_result(OutputFormat::Json, &mut temporary)?,
            (Some("diff" | "patch"), Output::Edits { diff, .. }) => temporary.write_all(diff.as_bytes())?,
            _ => outcome.write_text(&mut temporary, false)?,
        }
        let hash = hash_file(temporary.path())?;
        if self.overwrite && resolved.exists() {
            temporary.persist(resolved)
        } else {
            temporary.persist_noclobber(resolved)
        }?;
        Ok(hash)
    }
}

/// Deletes our exports that are older than `export_retention_days`, if that is set and they are unmodified.
pub fn delete_expired_exports(services: &Services) {
    let settings = &services.config.settings;
    if settings.export_retention_days == 0.0 {
        return;
    }
    for (path, hash) in services.store.take_expired_exports(settings.export_retention_days).unwrap_or_default() {
        let path = find_file(&path, &services.masker);
        if find_enclosing_root(&path, &settings.write_roots).is_some() && is_unchanged(&path, &hash) {
            std::fs::remove_file(path).ok();
        }
    }
}

/// Hidden files are where programs keep what they run; a colon names a stream of another file on Windows.
fn is_safe_path_component(component: Component<'_>) -> bool {
    let Component::Normal(name) = component else { return false };
    let name = name.to_string_lossy();
    !name.starts_with('.') && !name.contains(':')
}

fn is_unchanged(path: &Path, hash: &str) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()) && hash_file(path).is_ok_and(|found| found == hash)
}

fn hash_file(path: &Path) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(std::fs::File::open(path)?)?.finalize().to_string())
}
