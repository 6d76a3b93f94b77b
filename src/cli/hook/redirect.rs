//! Denies Claude Code's first attempt to read a big text file whole, and points it to `eyes_run`.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use eyes_engine::settings::{CallerKind, ClientScope, Config};
use eyes_source::Access;
use eyes_source::environment::expand_home;
use serde_json::{Value, json};

use super::event::Event;
use crate::claude_code;

const SAMPLE_BYTES: u64 = 8192;
/// These are text, but the agent's own tool renders them as an image, pages or cells.
const RENDERED_EXTENSIONS: [&str; 3] = ["svg", "pdf", "ipynb"];
const MARKER_RETENTION: Duration = Duration::from_secs(24 * 3600);
/// Claude Code reduces longer shell output to a 2 KB preview, so such a `cat` costs little context.
const MAX_SHELL_OUTPUT_BYTES: u64 = 30_000;
/// Claude Code's `Read` rejects a bigger file unless the call has a range or `allow_large`.
const MAX_READ_BYTES: u64 = 256 << 10;

/// Returns the response that denies the call, or `None` to let it proceed.
pub fn redirect_read(event: &Event) -> Option<Value> {
    let paths = list_whole_file_reads(event).filter(|_| event.agent_id.is_none())?;
    let files: Vec<_> = paths.iter().filter_map(|path| Some((path, fs::metadata(path).ok()?.len()))).collect();
    if event.tool_name == "Bash" && files.iter().map(|(_, size)| size).sum::<u64>() > MAX_SHELL_OUTPUT_BYTES {
        return None;
    }
    let config = Config::load_config(CallerKind::Stdio, &[]).ok()?;
    let size_range = config.settings.hook.max_bytes.saturating_add(1)..=config.settings.max_file_bytes;
    let mut big_files: Vec<_> = files.into_iter().filter(|(_, size)| size_range.contains(size)).collect();
    if big_files.is_empty() {
        return None;
    }

    let marker_directory = config.settings.state_dir.join("hook");
    let scope = ClientScope { deny_globs: claude_code::load_deny_globs(), ..ClientScope::default() };
    let access = config.with_client_scope(scope).build_access().ok()?;
    // A file that `eyes_run` would reject is left to the client.
    big_files.retain(|(path, _)| {
        access.authorize_path(path).is_ok_and(|canonical| {
            is_text_file(&canonical, &access) == Some(true)
                && record_first_attempt(&marker_directory, &event.session_id, &canonical)
        })
    });
    if big_files.is_empty() {
        return None;
    }
    delete_expired_markers(&marker_directory);
    Some(json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": format_reason(&big_files),
    }}))
}

fn format_reason(files: &[(&PathBuf, u64)]) -> String {
    let names: Vec<_> =
        files.iter().map(|(path, size)| format!("{} ({} KB)", path.display(), size.div_ceil(1024))).collect();
    let fallback = match files.iter().any(|(_, size)| *size > MAX_READ_BYTES) {
        true => "read it in ranges with `offset` and `limit`: Read rejects a whole file over 256 KB",
        false => "repeat this same call: this hook denies it only once",
    };
    format!(
        "cheap-eyes: a whole read of {} would use much of your context. Call eyes_run with `files` and mode triage, \
         `sql` or a `task` (FILE#NAME gives one definition), search the file, or read a range. If you need all of it \
         (to edit it, say) or have no eyes_run, {fallback}.",
        names.join(" and ")
    )
}

fn list_whole_file_reads(event: &Event) -> Option<Vec<PathBuf>> {
    let input = &event.tool_input;
    let has_explicit_extent = ["offset", "limit", "pages", "allow_large"]
        .iter()
        .any(|name| !matches!(input[name], Value::Null | Value::Bool(false)));
    let names = match event.tool_name.as_str() {
        "Read" if !has_explicit_extent => vec![input["file_path"].as_str()?.to_owned()],
        "Bash" => parse_cat_command(input["command"].as_str()?)?,
        _ => return None,
    };
    Some(names.iter().map(|name| event.cwd.join(expand_home(name.as_ref()))).collect())
}

/// Returns the files of a `cat` that has no pipe, redirection, expansion or second command.
fn parse_cat_command(command: &str) -> Option<Vec<String>> {
    if command.trim().contains(['|', '&', ';', '<', '>', '$', '`', '\n']) {
        return None;
    }
    let mut arguments = shlex::split(command)?.into_iter();
    matches!(arguments.next()?.as_str(), "cat" | "/bin/cat" | "/usr/bin/cat")
        .then(|| arguments.filter(|argument| !argument.starts_with('-')).collect())
}

fn is_text_file(path: &Path, access: &Access) -> Option<bool> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let mut sample = Vec::new();
    access.open_file(path).ok()?.take(SAMPLE_BYTES).read_to_end(&mut sample).ok()?;
    // The sample may end in the middle of a character.
    let is_utf8 = str::from_utf8(&sample).err().is_none_or(|error| error.error_len().is_none());
    Some(is_utf8 && !sample.contains(&0) && !RENDERED_EXTENSIONS.iter().any(|rendered| extension == *rendered))
}

/// Creates an empty marker file, and returns whether it is new. If it cannot be created, every attempt would be
/// denied, so the result is `false`.
fn record_first_attempt(marker_directory: &Path, session_id: &str, path: &Path) -> bool {
    let mut hasher = DefaultHasher::new();
    (session_id, path).hash(&mut hasher);
    eyes_store::create_private_directory(marker_directory).is_ok()
        && fs::File::create_new(marker_directory.join(format!("{:016x}", hasher.finish()))).is_ok()
}

fn delete_expired_markers(marker_directory: &Path) {
    for entry in fs::read_dir(marker_directory).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|modified| modified.elapsed().is_ok_and(|age| age > MARKER_RETENTION)) {
            fs::remove_file(entry.path()).ok();
        }
    }
}
