//! The `set` command: parses arguments into a setting's value, and writes it if the whole file is then valid.

use clap::Args;
use eyes_engine::settings::{CallerKind, Config, Origin, Settings, collect_environment_secrets, get_config_path};
use eyes_source::environment::{expand_home, make_absolute_path};
use serde_json::{Value, json};

use super::edit::{self, SettingsFile};
use super::error::{CommandError, SettingError};
use super::program::convert_to_string;
use super::{CommandResult, print_final_line};

const EXAMPLES: &str = "Examples:
  cheap-eyes set read_roots ~/projects /var/log
  cheap-eyes set daily_budget_usd 2
  cheap-eyes set max_price_usd_per_mtok 0.5 2
  cheap-eyes set models.local qwen3:8b
  cheap-eyes set models.local.base_url http://127.0.0.1:11434/v1
  cheap-eyes set daily_budget_usd          back to the default";

const PATH_SETTINGS: [&str; 4] = ["read_roots", "write_roots", "export_dir", "state_dir"];
const ALIAS_FIELDS: [&str; 6] = ["ids", "base_url", "api_key_env", "context", "price", "params"];

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Set {
    /// A setting; `cheap-eyes check-config` lists them
    key: String,
    /// A list takes one argument per item; with no value, the default applies again
    #[arg(value_name = "VALUE", allow_hyphen_values = true)]
    values: Vec<String>,
}

impl Set {
    /// Sets or removes the setting, and prints the changes to the config file.
    pub fn run(self) -> CommandResult {
        let path = get_config_path();
        let key = split_key(&self.key);
        let change = |file: &mut SettingsFile| {
            let was_valid = validate_file(file).is_ok();
            if self.values.is_empty() {
                unset_value(file, &key)?;
                // A file with several errors can be corrected one field at a time.
                if was_valid {
                    validate_file(file)?;
                }
                return Ok(());
            }
            assign_value(file, &key, &self.values)?;
            reject_secrets(&key, &self.values, &validate_file(file)?.settings)
        };
        let changes = edit::apply_edit(&path, &change)?;
        self.print_warnings(&key);
        match changes.as_slice() {
            [] => print_final_line(format!("No change in {}", path.display())),
            _ => print_final_line(format!(
                "Changed {}\n{}\nA running server takes this after a restart; on stdio, restart the client.",
                path.display(),
                changes.join("\n")
            )),
        }
    }

    fn print_warnings(&self, key: &[&str]) {
        let mut warnings = Vec::new();
        match Config::load_config(CallerKind::CommandLine, &[]) {
            Ok(config) => warnings.extend(config.fields().into_iter().filter_map(|(field, _, origin)| match origin {
                Origin::Environment(variable) if field == self.key => {
                    Some(format!("{variable} is set, and wins over the file"))
                }
                _ => None,
            })),
            Err(_) if !get_config_path().exists() => {}
            Err(error) => warnings.push(format!("still to correct {error}")),
        }
        if matches!(key, ["read_roots" | "write_roots"]) {
            let missing = self.values.iter().filter(|root| !expand_home(root.as_ref()).exists());
            warnings.extend(missing.map(|root| format!("{root} does not exist")));
        }
        for warning in warnings {
            eprintln!("warning: {}", crate::mask_with_defaults(warning));
        }
    }
}

/// Returns the configuration that `file` would produce.
pub fn validate_file(file: &SettingsFile) -> Result<Config, SettingError> {
    let fields = serde_json::from_str(&file.text())
        .map_err(|cause| SettingError::InvalidJson { path: get_config_path(), cause })?;
    Config::from_file_value(fields, CallerKind::CommandLine, &[]).map_err(SettingError::InvalidConfig)
}

/// Splits `key` at dots, except those inside an alias such as `qwen3.5`.
fn split_key(key: &str) -> Vec<&str> {
    let Some(rest) = key.strip_prefix("models.") else { return key.split('.').collect() };
    let starts_field = |dot: &usize| rest[dot + 1..].split('.').next().is_some_and(|part| ALIAS_FIELDS.contains(&part));
    let (alias, field) =
        rest.split_at(rest.match_indices('.').map(|(dot, _)| dot).find(starts_field).unwrap_or(rest.len()));
    ["models", alias].into_iter().chain(field.split('.').skip(1)).collect()
}

fn unset_value(file: &mut SettingsFile, key: &[&str]) -> Result<(), SettingError> {
    if file.get(key).is_none() && !matches!(key[0], "models" | "defaults" | "max_price_usd_per_mtok") {
        get_default_value(key)?;
    }
    file.remove(key);
    if let ["models", alias, "base_url"] = key {
        // They describe that server, and are not valid without it.
        file.remove(&["models", alias, "price"]);
        file.remove(&["models", alias, "api_key_env"]);
    }
    file.remove_if_empty(&key[..key.len() - 1]);
    Ok(())
}

fn assign_value(file: &mut SettingsFile, key: &[&str], arguments: &[String]) -> Result<(), CommandError> {
    let input = SettingInput { key: key.join("."), arguments };
    let value = match key {
        ["models", alias] | ["models", alias, "ids"] if !alias.is_empty() => {
            if arguments[0].contains("://") {
                return Err(SettingError::ExpectedModelIds { key: input.key, other_fields: &ALIAS_FIELDS[1..] }.into());
            }
            let ids =
                arguments.iter().flat_map(|argument| argument.split(',')).map(str::trim).filter(|id| !id.is_empty());
            return Ok(file.set_value(&["models", alias, "ids"], ids.collect::<Value>())?);
        }
        ["models", alias, _, ..] if file.get(&key[..2]).is_none() => {
            return Err(SettingError::UnknownAlias { alias: alias.to_string() }.into());
        }
        // A server on another machine is only valid with its price, so both can be given at once.
        ["models", alias, "base_url"] if arguments.len() == 3 => {
            file.set_value(
                &["models", alias, "price"],
                SettingInput { arguments: &arguments[1..], ..input }.parse_price()?,
            )?;
            arguments[0].as_str().into()
        }
        ["models", _, "base_url" | "api_key_env"] | ["defaults", _] | ["url_contact"] => input.parse_string()?.into(),
        ["models", _, "params", ..] => {
            let argument = input.parse_string()?;
            serde_json::from_str(argument).unwrap_or_else(|_| argument.into())
        }
        ["max_price_usd_per_mtok"] | ["models", _, "price"] => input.parse_price()?,
        [price @ .., "in" | "out"] if matches!(price, ["max_price_usd_per_mtok"] | ["models", _, "price"]) => {
            if file.get(price).is_none_or(|price| price.is_null()) {
                return Err(SettingError::IncompletePrice { key: price.join(".") }.into());
            }
            input.parse_number(input.parse_string()?)?
        }
        ["daily_budget_usd"] if ["off", "null"].contains(&input.parse_string()?.to_lowercase().as_str()) => Value::Null,
        ["models", _, "context"] | ["max_context"] => input.parse_number(input.parse_string()?)?,
        [field] if PATH_SETTINGS.contains(field) && get_default_value(key)?.is_array() => {
            convert_path_list(&input.parse_list())?
        }
        [field] if PATH_SETTINGS.contains(field) => convert_path(input.parse_string()?)?,
        _ => match get_default_value(key)? {
            Value::Array(_) => input.parse_list().into(),
            Value::Number(_) => input.parse_number(input.parse_string()?)?,
            Value::Bool(_) => input.parse_bool()?,
            Value::Object(_) => {
                return Err(SettingError::Section { key: input.key }.into());
            }
            Value::String(_) | Value::Null => input.parse_string()?.into(),
        },
    };
    Ok(file.set_value(key, value)?)
}

fn get_default_value(key: &[&str]) -> Result<Value, SettingError> {
    let defaults = serde_json::to_value(Settings::default()).unwrap_or_default();
    let name = key.join(".");
    let is_secret =
        ["key", "token", "secret", "password"].iter().any(|argument| name.to_lowercase().contains(argument));
    match key.iter().try_fold(&defaults, |section, name| section.get(name)) {
        Some(default) => Ok(default.clone()),
        None if is_secret => Err(SettingError::Secret),
        None => Err(SettingError::UnknownKey { key: name }),
    }
}

/// Converts `arguments` to a JSON array of absolute paths.
pub fn convert_path_list(arguments: &[String]) -> Result<Value, CommandError> {
    arguments.iter().map(|argument| convert_path(argument)).collect()
}

/// In the file, a relative path would start from the file's directory and not from here.
fn convert_path(argument: &str) -> Result<Value, CommandError> {
    if argument.trim().is_empty() {
        return Err(SettingError::EmptyPath.into());
    }
    let path = make_absolute_path(&expand_home(argument.as_ref()));
    Ok(convert_to_string(&path)?.into())
}

fn reject_secrets(key: &[&str], arguments: &[String], settings: &Settings) -> Result<(), CommandError> {
    let masker = Settings::default()
        .build_masker(&[0; 32], &collect_environment_secrets(settings))
        .map_err(eyes_engine::Error::from)?;
    let is_secret = |argument: &String| {
        let masked = masker.mask(argument);
        // A pattern such as `pin=\d+` is meant to look like a password.
        masked.contains("[key]") || masked.contains("[token]") && key != ["mask", "extra_patterns"]
    };
    if arguments.iter().any(is_secret) { Err(SettingError::Secret.into()) } else { Ok(()) }
}

/// The arguments for a setting.
struct SettingInput<'a> {
    key: String,
    arguments: &'a [String],
}

impl<'a> SettingInput<'a> {
    fn parse_string(&self) -> Result<&'a str, SettingError> {
        match self.arguments {
            [argument] => Ok(argument.trim()),
            _ => Err(SettingError::ExpectedOneValue { key: self.key.clone() }),
        }
    }

    /// Accepts one argument per item, or a single JSON array.
    fn parse_list(&self) -> Vec<String> {
        let as_json = self.parse_string().ok().and_then(|argument| serde_json::from_str(argument).ok());
        as_json.unwrap_or_else(|| self.arguments.to_vec())
    }

    fn parse_bool(&self) -> Result<Value, SettingError> {
        match self.parse_string()?.to_lowercase().as_str() {
            "true" | "on" | "yes" => Ok(true.into()),
            "false" | "off" | "no" => Ok(false.into()),
            _ => Err(SettingError::ExpectedBool { key: self.key.clone() }),
        }
    }

    fn parse_price(&self) -> Result<Value, SettingError> {
        match self.arguments {
            [input, output] => Ok(json!({"in": self.parse_number(input)?, "out": self.parse_number(output)?})),
            _ => Err(SettingError::ExpectedPrices { key: self.key.clone() }),
        }
    }

    fn parse_number(&self, argument: &str) -> Result<Value, SettingError> {
        let argument = argument.to_uppercase();
        let is_size = self.key.ends_with("_bytes");
        let units = [("KB", 1u64 << 10), ("MB", 1 << 20), ("GB", 1 << 30)];
        let with_unit =
            units.iter().filter(|_| is_size).find_map(|(unit, size)| Some((argument.strip_suffix(unit)?, *size)));
        let (digits, unit) = with_unit.unwrap_or((&argument, 1));
        match digits.trim().parse::<f64>().map(|number| number * unit as f64) {
            Ok(number) if !(0.0..1e18).contains(&number) => Err(SettingError::OutOfRange { key: self.key.clone() }),
            Ok(number) if is_size || number.fract() == 0.0 => Ok((number as u64).into()),
            Ok(number) => Ok(number.into()),
            Err(_) => Err(SettingError::ExpectedNumber {
                key: self.key.clone(),
                examples: if is_size { "4096 or 30KB" } else { "2 or 0.5" },
            }),
        }
    }
}
