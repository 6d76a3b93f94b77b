//! The entry points in packaging/, run outside any container.

#![cfg(unix)]

use std::process::Command;

use crate::support::BINARY;

fn run_check_script(rig: &str) {
    let rig = format!("{}/tests/rigs/{rig}", env!("CARGO_MANIFEST_DIR"));
    let output = Command::new("python3").args(["-B", &rig, BINARY]).output().expect("this test needs python3");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs Python 3.11 and npm"]
fn starts_server_from_npm_packages_bundle_and_image() {
    run_check_script("check_packages.py");
}

#[test]
#[ignore = "needs Python 3.11, jq and curl"]
fn maps_home_assistant_options_and_persists_token() {
    run_check_script("check_home_assistant.py");
}
