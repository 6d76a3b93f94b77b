//! Markdown, in which a key names a section between two marker comments. All other text is preserved.

use std::fmt;
use std::ops::Range;

use serde_json::Value;

use super::Syntax;

struct Document(String);

/// Wraps `text`, since any text is valid Markdown.
pub fn parse(text: &str) -> Box<dyn Syntax> {
    Box::new(Document(text.into()))
}

impl Document {
    /// Returns the byte range between the markers of `key`.
    fn find_section(&self, key: &[&str]) -> Option<Range<usize>> {
        let (start_marker, end_marker) = format_markers(key);
        let end = self.0.rfind(&end_marker)?;
        Some(self.0[..end].rfind(&start_marker)? + start_marker.len()..end)
    }
}

impl Syntax for Document {
    fn get(&self, key: &[&str]) -> Option<Value> {
        Some(self.0[self.find_section(key)?].trim().replace("\r\n", "\n").into())
    }

    fn set_value(&mut self, key: &[&str], value: &Value) -> Option<()> {
        let content = format!("\n{}\n", value.as_str()?);
        if let Some(section) = self.find_section(key) {
            self.0.replace_range(section, &content);
            return Some(());
        }
        let separator = match self.0.as_str() {
            "" => "",
            text if text.ends_with('\n') => "\n",
            _ => "\n\n",
        };
        let (start_marker, end_marker) = format_markers(key);
        self.0.push_str(&format!("{separator}{start_marker}{content}{end_marker}\n"));
        Some(())
    }

    fn remove(&mut self, key: &[&str]) {
        let (start_marker, end_marker) = format_markers(key);
        if let Some(section) = self.find_section(key) {
            self.0.replace_range(section.start - start_marker.len()..section.end + end_marker.len(), "");
        }
    }
}

impl fmt::Display for Document {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

fn format_markers(key: &[&str]) -> (String, String) {
    let name = key.join(".");
    (format!("<!-- {name}:start -->"), format!("<!-- {name}:end -->"))
}
