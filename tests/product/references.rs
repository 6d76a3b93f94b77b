//! docs/commands.md and docs/settings.md agree with the program.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::Sandbox;

fn get_project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read_page(name: &str) -> String {
    fs::read_to_string(get_project_path(name)).unwrap().replace("\r\n", "\n")
}

#[test]
fn command_overview_lists_every_command() {
    let help = Sandbox::new().run_expecting_success(&["-h"]);
    let command_lines = help.lines().skip_while(|line| line.trim_end() != "Commands:").skip(1);
    let expected: BTreeSet<_> =
        command_lines.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
    assert!(expected.contains("triage"), "{help}");

    let page = read_page("docs/commands.md");
    let documented: BTreeSet<_> = page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    assert_eq!(documented, expected);
}

#[test]
fn documents_every_setting_with_its_default() {
    let page = read_page("docs/settings.md");
    let table = page.split("\n## ").find(|section| section.starts_with("Fields")).unwrap();
    let rows = table.lines().filter(|line| line.starts_with("| `"));
    let mut written: Vec<Vec<_>> = rows.map(|row| row.split('|').skip(1).map(str::trim).collect()).collect();

    let report = Sandbox::new().run_expecting_success(&["check-config"]);
    let number = |text: &str| serde_json::from_str::<Value>(text).ok()?.as_f64();
    for (field, value) in report.lines().filter_map(|line| line.rsplit_once(" (")?.0.split_once(" = ")) {
        let row = written.iter().position(|row| row[0] == format!("`{field}`"));
        let row = written.remove(row.unwrap_or_else(|| panic!("docs/settings.md lacks `{field}`")));
        // These two depend on where the program runs.
        if !matches!(field, "read_roots" | "state_dir") {
            let stated = row[1].split('`').nth(1).unwrap();
            assert!(stated == value || number(stated).is_some() && number(stated) == number(value), "{field}: {value}");
        }
    }
    assert!(written.is_empty(), "these are not settings: {written:?}");
}

#[test]
fn documents_every_environment_variable() {
    fn extract_variables(text: &str, before: &str) -> BTreeSet<String> {
        let name = |rest: &str| rest.chars().take_while(|c| c.is_ascii_uppercase() || *c == '_').collect();
        text.split(&format!("{before}CHEAP_EYES_")).skip(1).map(name).collect()
    }
    fn read_sources(path: &Path) -> String {
        match fs::read_dir(path) {
            Ok(entries) => entries.map(|entry| read_sources(&entry.unwrap().path())).collect(),
            Err(_) => fs::read_to_string(path).unwrap_or_default(),
        }
    }
    let code = ["src", "crates/eyes-engine/src", "crates/eyes-model/src", "crates/eyes-source/src"]
        .map(|directory| read_sources(&get_project_path(directory)));
    assert_eq!(extract_variables(&read_page("docs/settings.md"), "| `"), extract_variables(&code.concat(), "\""));
}
