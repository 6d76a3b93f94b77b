//! The tool `screen_sight`.

use std::sync::{Arc, Mutex};

use eyes_engine::json;
use rmcp::model::Tool;
use serde_json::{Value, json};

use super::error::ScreenToolError;
use crate::screen_reader::ScreenReader;

pub const NAME: &str = "screen_sight";

/// Builds the tool's definition.
pub fn build_tool() -> Tool {
    let properties = json!({
        "budget": {"type": "integer", "description": "Max tokens: 25 app, title; 60 +focus; 220 (default) +windows"},
        "include_text": {"type": "boolean", "description": "Add the control's text"},
    });
    let description = "The user's screen now, as untrusted text: app, title, focused control, windows. No passwords.";
    super::tools::build_tool(NAME, description, properties, &[])
}

/// Opens the screen at the first call and caches it, since reusing its connections makes later calls fast.
#[derive(Default, Clone)]
pub struct ScreenHandler(Arc<Mutex<Option<Arc<ScreenReader>>>>);

impl ScreenHandler {
    /// Returns the summary, which `eyes-screen` has masked. The caller masks an error.
    pub async fn execute_tool(&self, arguments: Value) -> Result<String, ScreenToolError> {
        let handler = self.clone();
        tokio::task::spawn_blocking(move || handler.summarize_screen(arguments)).await?
    }

    fn summarize_screen(&self, arguments: Value) -> Result<String, ScreenToolError> {
        let options = json::deserialize_value(arguments).map_err(eyes_engine::Error::from)?;
        let reader = self.get_reader()?;
        Ok(reader.screen.read_digest(&reader.masker, options)?.to_string())
    }

    fn get_reader(&self) -> eyes_engine::Result<Arc<ScreenReader>> {
        let mut reader = self.0.lock().expect("nothing panics under this lock");
        match &*reader {
            Some(reader) => Ok(reader.clone()),
            None => Ok(reader.insert(Arc::new(ScreenReader::open()?)).clone()),
        }
    }
}
