//! The `check-config` command.

use std::path::Path;
use std::process::ExitCode;

use clap::Args;
use eyes_engine::settings::{Origin, get_config_path};

use super::{CommandResult, open_engine, print_line, print_report};

#[derive(Args)]
pub struct CheckConfig {
    /// Also ask the model servers about the key and each alias; no model is run
    #[arg(long)]
    live: bool,
}

impl CheckConfig {
    /// Prints each setting with its origin, and with `--live` the state of the models.
    pub fn run(self) -> CommandResult {
        let engine = open_engine()?;
        let path = get_config_path();
        let mut lines =
            vec![format!("config file: {}{}", path.display(), if path.exists() { "" } else { " (none; not needed)" })];
        let local = Path::new("cheap-eyes.json");
        if local.exists() && local.canonicalize().ok() != path.canonicalize().ok() {
            lines.push(
                "note: ./cheap-eyes.json is not loaded, because a cloned repository must not choose what is read or where \
                 it goes; to use it, point CHEAP_EYES_CONFIG at it"
                    .into(),
            );
        }
        for (field, value, origin) in engine.config().fields() {
            let origin = match origin {
                Origin::Arguments => "arguments".into(),
                Origin::Environment(variable) => format!("environment, {variable}"),
                Origin::File => "file".into(),
                Origin::Default => "default".to_owned(),
            };
            lines.push(format!("{field} = {value} ({origin})"));
        }
        let key = if engine.config().openrouter_key.is_some() { "set" } else { "not set" };
        lines.push(format!("CHEAP_EYES_OPENROUTER_KEY is {key}"));
        lines.extend(engine.list_missing_setup().into_iter().map(|fix| format!("setup: {fix}")));
        print_line(engine.mask(lines.join("\n")))?;
        if self.live { print_report(&engine.models().report_models(true, None)) } else { Ok(ExitCode::SUCCESS) }
    }
}
