//! A request that the mock received, and a correct answer to it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// One HTTP request.
#[derive(Debug, Clone, Default)]
pub struct Call {
    /// The path, including any query.
    pub path: String,
    /// The headers, with lowercase names.
    pub headers: BTreeMap<String, String>,
    /// The JSON body, or `Null` for a GET request.
    pub body: Value,
    /// The number of chat requests before this one.
    pub number: usize,
}

impl Call {
    /// Returns whether it is a chat request, and not a metadata request.
    pub fn is_chat(&self) -> bool {
        self.path.ends_with("/chat/completions") || self.path == "/api/chat"
    }

    /// Returns the value of the header with the lowercase `name`.
    pub fn get_header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// Returns the `model` field.
    pub fn model(&self) -> &str {
        self.body["model"].as_str().unwrap_or_default()
    }

    /// Returns the content of the `system` message.
    pub fn get_system_prompt(&self) -> &str {
        self.find_message("system")
    }

    /// Returns the content of the `user` message.
    pub fn get_user_prompt(&self) -> &str {
        self.find_message("user")
    }

    /// Returns the JSON Schema that the answer must follow, in either dialect.
    pub fn get_schema(&self) -> Option<&Value> {
        self.body.pointer("/response_format/json_schema/schema").or(self.body.get("format"))
    }

    /// Returns the output limit, in any dialect.
    pub fn get_output_limit(&self) -> Option<u64> {
        let pointers = ["/max_tokens", "/max_completion_tokens", "/options/num_predict"];
        pointers.into_iter().find_map(|pointer| self.body.pointer(pointer)?.as_u64())
    }

    fn find_message(&self, role: &str) -> &str {
        let message = self.body["messages"].as_array().into_iter().flatten().find(|message| message["role"] == role);
        message.and_then(|message| message["content"].as_str()).unwrap_or_default()
    }

    /// Iterates over the label (`L12`, `app.log:L12`, `G7`) and the text of each labelled line of the user message.
    pub fn iter_labelled_lines(&self) -> impl Iterator<Item = (&str, &str)> {
        self.get_user_prompt().lines().filter_map(parse_labelled_line)
    }

    /// Returns the answer to an `extract` request that selects the items whose text satisfies `predicate`.
    pub fn cite_matching_lines(&self, predicate: impl Fn(&str) -> bool) -> String {
        let labels: Vec<_> =
            self.iter_labelled_lines().filter(|(_, text)| predicate(text)).map(|(label, _)| label).collect();
        self.format_selection(&labels)
    }

    /// Returns the answer to an `extract` request that selects `labels`: JSON if the request has a schema, else text.
    pub fn format_selection(&self, labels: &[&str]) -> String {
        let Some(properties) = self.get_schema().and_then(|schema| schema["properties"].as_object()) else {
            return if labels.is_empty() { "NOT IN INPUT".to_owned() } else { labels.join(" ") };
        };
        let label_key = if properties.contains_key("groups") { "groups" } else { "lines" };
        let members = properties.iter().map(|(key, schema)| match schema["type"].as_str() {
            _ if key == label_key => (key.clone(), json!(labels)),
            Some("boolean") => (key.clone(), json!(key == "nothing" && labels.is_empty())),
            Some("array") => (key.clone(), json!([])),
            // The request asks which conditions are required.
            _ => (key.clone(), json!("none")),
        });
        Value::Object(members.collect()).to_string()
    }
}

fn parse_labelled_line(line: &str) -> Option<(&str, &str)> {
    if let Some((label, text)) = line.split_once([' ', '|']).filter(|(label, _)| is_label(label, 'G')) {
        return Some((label, text.trim_start()));
    }
    let (prefix, text) = line.split_once('|')?;
    // A location in parentheses can follow the label, and a file name can contain parentheses.
    let label_ends = prefix.match_indices(" (").map(|(offset, _)| offset).chain([prefix.len()]);
    let label = label_ends
        .map(|end| &prefix[..end])
        .find(|label| label.rsplit(':').next().is_some_and(|last| is_label(last, 'L')))?;
    Some((label, text.strip_prefix(' ').unwrap_or(text)))
}

fn is_label(word: &str, letter: char) -> bool {
    word.strip_prefix(letter).is_some_and(|digits| digits.parse::<u64>().is_ok())
}
