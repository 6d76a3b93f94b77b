//! Each question about values in the shared reading suite has a selector that answers it exactly.

use serde_json::Value;

use crate::support::{Sandbox, extract_line_numbers, get_shared_path};

/// `GROUPS` in the selector stands for the labels of the groups whose text has `words`.
fn check_case(case: &str, words: &str, selector: &str) {
    let suite: Value =
        serde_json::from_slice(&std::fs::read(get_shared_path("corpus/reading/suite.json")).unwrap()).unwrap();
    let case = suite["cases"].as_array().unwrap().iter().find(|known| known["id"] == case).unwrap();
    let sandbox = Sandbox::new();
    let outline = sandbox.run_and_parse_json(&[
        "outline",
        &get_shared_path(&format!("corpus/reading/{}", case["files"][0].as_str().unwrap())),
    ]);
    let groups =
        outline["groups"].as_array().unwrap().iter().filter(|group| group["text"].as_str().unwrap().contains(words));
    let labels: Vec<&str> = groups.map(|group| group["label"].as_str().unwrap()).collect();
    let selector = selector.replace("GROUPS", &labels.join(" "));
    let result = sandbox.run_and_parse_json(&["result", outline["id"].as_str().unwrap(), "--select", &selector]);
    let found: Vec<String> = extract_line_numbers(&result).iter().map(|line| format!("L{line}")).collect();
    assert_eq!(Value::from(found), case["expect"]["lines"], "{selector}");
}

macro_rules! cases {
    ($($name:ident: $words:literal, $selector:literal;)*) => {$(
        #[test]
        #[ignore = "needs ../shared"]
        fn $name() {
            check_case(&stringify!($name).replace('_', "-"), $words, $selector);
        }
    )*};
}

cases! {
    access_404: "", "where status = 404";
    access_large: "", "where bytes > 1MB";
    access_host: "", "has \"208.115.111.72\"";
    openstack_404: "", "where status = 404";
    openstack_slow: "", "where time > 0.4";
    openstack_instance: "", "has \"96abccce-8d1f-4e07-b6d1-4b2ab87e23b4\"";
    ssh_host: "Failed password", "GROUPS has \"187.141.143.180\"";
    ssh_window: "Failed password", "GROUPS where has \"for root\" and time >= 07:00 and time < 08:00";
    mac_pm_slow: "PM response took", "GROUPS where took > 1s";
    hdfs_small: "Received block", "GROUPS where size < 64MiB";
    nginx_busy: "", "where connections.active > 5";
}
