//! The `init` command: finds a model, sets the read roots, and registers the server with MCP clients.

mod clients;
mod instructions;
mod local;
mod prompter;

use std::path::Path;

use clap::Args;
use clients::{Client, Entry};
use eyes_engine::Engine;
use eyes_engine::settings::{CallerKind, Config, get_config_path};
use eyes_source::environment::{expand_home, make_absolute_path, read_variable};
use local::LocalModel;
use prompter::Prompter;
use serde_json::json;

use super::edit::{self, Edit, SettingsFile};
use super::error::{CommandError, InstallError};
use super::program::Program;
use super::{CommandResult, print_final_line, print_line, set};

const EXAMPLES: &str = "Examples:
  cheap-eyes init
  cheap-eyes init --client claude-desktop --roots ~/notes /var/log --yes
  cheap-eyes init --server http://127.0.0.1:11434/v1 --model qwen3:8b";

const KEY_VARIABLE: &str = "CHEAP_EYES_OPENROUTER_KEY";
const PROXY_VARIABLE: &str = "CHEAP_EYES_HTTPS_PROXY";
const LOCAL_ALIAS: &str = "local";

/// A client does not pass the shell's environment on, and the server must find the same settings and ledger as we do.
const PATH_VARIABLES: [&str; 2] = ["CHEAP_EYES_CONFIG", "CHEAP_EYES_STATE_DIR"];
const OVERRIDE_VARIABLES: [&str; 2] = ["CHEAP_EYES_OPENROUTER_URL", "CHEAP_EYES_DAILY_BUDGET_USD"];

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Init {
    /// The clients to register with [default: those that are installed]
    #[arg(long, value_delimiter = ',')]
    client: Vec<Client>,
    /// The directories that may be read [default: each session's project directory]
    #[arg(long, value_name = "DIR", num_args = 1..)]
    roots: Vec<String>,
    /// Use the model server at this loopback address, and look at no other
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Use this model of the local server
    #[arg(long, value_name = "ID")]
    model: Option<String>,
    /// Do not look for a model server on this machine
    #[arg(long, conflicts_with_all = ["server", "model"])]
    no_search: bool,
    /// Write no key into a client's settings
    #[arg(long)]
    no_key: bool,
    /// Do not add the agent instructions to the clients' rules files
    #[arg(long)]
    no_instructions: bool,
    /// Reach OpenRouter through this proxy
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,
    /// Make the changes without asking
    #[arg(long, short)]
    yes: bool,
}

impl Init {
    /// Chooses the read roots and a model, and offers each change to the settings and to the clients.
    pub fn run(self) -> CommandResult {
        let prompter = Prompter::new(self.yes);
        let mut config = load_config()?;
        if self.collect_secrets(&config, prompter)? {
            config = load_config()?;
        }
        let clients = if self.client.is_empty() { Client::list_installed_clients() } else { self.client.clone() };
        let clients = if clients.is_empty() { vec![Client::Other] } else { clients };
        let roots = self.choose_roots(&config, &clients, prompter)?;
        let local = self.choose_local_model(&config, prompter)?;

        let mut setup = Setup { prompter, is_complete: true, needs_confirmation: false };
        let own_settings = |file: &mut SettingsFile| write_settings(file, &roots, local.as_ref());
        setup.confirm_and_apply_edit("Settings", &get_config_path(), &own_settings)?;
        setup.check_reader(local.is_some())?;

        let entry = self.build_entry(&load_config()?, roots.is_empty())?;
        for client in clients {
            // An invalid file of one client does not stop the others.
            if let Err(error) = setup.set_up_client(client, &entry, !self.no_instructions) {
                eprintln!("cheap-eyes: {}", crate::mask_with_defaults(error));
                setup.is_complete = false;
            }
        }
        setup.finish()
    }

    /// Puts a typed key and `--proxy` where the engine looks for them, and returns whether there was either.
    fn collect_secrets(&self, config: &Config, prompter: Prompter) -> std::io::Result<bool> {
        let needs_key = !(self.no_key || self.specifies_local_model() || config.has_model());
        let question = "Paste an OpenRouter key (it is not shown), or press Enter to go without:";
        let key = if needs_key { prompter.prompt_for_secret(question)? } else { String::new() };
        let mut given = vec![(KEY_VARIABLE, key), (PROXY_VARIABLE, self.proxy.clone().unwrap_or_default())];
        given.retain(|(_, value)| !value.is_empty() && !value.contains('\0'));
        for (name, value) in &given {
            // SAFETY: no other thread has been started yet.
            unsafe { std::env::set_var(name, value) };
        }
        Ok(!given.is_empty())
    }

    fn specifies_local_model(&self) -> bool {
        self.server.is_some() || self.model.is_some()
    }

    fn choose_local_model(&self, config: &Config, prompter: Prompter) -> Result<Option<LocalModel>, CommandError> {
        if !self.specifies_local_model() && (self.no_search || config.has_model()) {
            return Ok(None);
        }
        let engine = Engine::new(load_config()?)?;
        local::choose_model(&engine, self.server.as_deref(), self.model.as_deref(), prompter)
    }

    /// Returns the new read roots. An empty list leaves the setting unchanged.
    fn choose_roots(
        &self,
        config: &Config,
        clients: &[Client],
        prompter: Prompter,
    ) -> Result<Vec<String>, CommandError> {
        let exists = |root: &str| expand_home(root.as_ref()).exists();
        if let Some(missing) = self.roots.iter().find(|root| !exists(root)) {
            return Err(InstallError::MissingRoot { root: missing.clone() }.into());
        }
        let mut roots = self.roots.clone();
        if roots.is_empty() && config.settings.read_roots.is_empty() {
            print_line("Directories: none are set, so each session reads its own project directory.")?;
            if clients.contains(&Client::ClaudeDesktop) {
                print_line("Claude Desktop has no project directory, and reads no file until `read_roots` is set.")?;
            }
            loop {
                // A directory dragged into a terminal arrives in quotes.
                match prompter
                    .prompt_for_line("A directory for all sessions to read instead, or Enter to go on:")?
                    .trim_matches(['"', '\''])
                {
                    "" => break,
                    root if exists(root) => roots.push(root.into()),
                    root => print_line(format!("{root} does not exist."))?,
                }
            }
        }
        Ok(roots)
    }

    fn build_entry(&self, config: &Config, keeps_root_arguments: bool) -> Result<Entry, CommandError> {
        let with_value = |name: &str| Some((name.to_owned(), read_variable(name)?));
        let to_absolute = |(name, path): (String, String)| {
            (name, make_absolute_path(&expand_home(path.as_ref())).to_string_lossy().into())
        };
        // A file that `CHEAP_EYES_CONFIG` names must exist, and `load_config` lets this one command create it.
        let is_usable = |name: &&str| *name != PATH_VARIABLES[0] || get_config_path().exists();
        let paths = PATH_VARIABLES.into_iter().filter(is_usable).filter_map(with_value).map(to_absolute);
        let alias_keys = config.settings.models.values().filter_map(|alias| alias.api_key_env.as_deref());
        let keys = alias_keys.chain([KEY_VARIABLE]).filter(|_| !self.no_key);
        Ok(Entry {
            program: Program::from_current_process()?,
            variables: paths.chain(OVERRIDE_VARIABLES.into_iter().filter_map(with_value)).collect(),
            secrets: keys.chain([PROXY_VARIABLE]).filter_map(with_value).collect(),
            keeps_root_arguments,
        })
    }
}

/// Loads the config as for HTTP, where the working directory is not a default read root.
fn load_config() -> eyes_engine::Result<Config> {
    match get_config_path().exists() {
        true => Config::load_config(CallerKind::Http, &[]),
        false => Config::from_file_value(json!({}), CallerKind::Http, &[]),
    }
}

fn write_settings(file: &mut SettingsFile, roots: &[String], local: Option<&LocalModel>) -> Result<(), CommandError> {
    if !roots.is_empty() {
        file.set_value(&["read_roots"], set::convert_path_list(roots)?)?;
    }
    if let Some(LocalModel { base_url, id }) = local {
        // The key and the price of an earlier server are not this one's.
        if file.get(&["models", LOCAL_ALIAS, "base_url"]).is_none_or(|earlier| earlier != *base_url) {
            file.remove(&["models", LOCAL_ALIAS]);
        }
        file.set_value(&["models", LOCAL_ALIAS, "ids"], json!([id]))?;
        file.set_value(&["models", LOCAL_ALIAS, "base_url"], base_url.as_str())?;
        file.set_value(&["defaults", "extract"], LOCAL_ALIAS)?;
    }
    set::validate_file(file)?;
    Ok(())
}

/// The state of one `init` run.
struct Setup {
    prompter: Prompter,
    is_complete: bool,
    /// Whether a change was previewed with no terminal to confirm it.
    needs_confirmation: bool,
}

impl Setup {
    fn set_up_client(&mut self, client: Client, entry: &Entry, adds_instructions: bool) -> Result<(), CommandError> {
        let Some(path) = client.find_config_path() else {
            print_line(format!("\nAdd this to your client's MCP servers:\n{:#}", entry.to_generic_json()))?;
            return Ok(());
        };
        let is_registered =
            self.confirm_and_apply_edit(client.get_title(), &path, &|file| client.register_server(entry, file))?;
        if let Some(path) = client.find_rules_path().filter(|_| adds_instructions && is_registered)
            && !edit::preview_edit(&path, &instructions::write_section)?.is_empty()
        {
            self.confirm_and_apply_edit(
                &format!("Instructions for {}", client.get_title()),
                &path,
                &instructions::write_section,
            )?;
        }
        Ok(())
    }

    /// Previews `edit`, and applies it if the user confirms. Returns `false` if the user declined.
    fn confirm_and_apply_edit(&mut self, title: &str, path: &Path, edit: &dyn Edit) -> Result<bool, CommandError> {
        let heading = format!("\n{title}, {}:", path.display());
        let changes = edit::preview_edit(path, edit)?;
        if changes.is_empty() {
            print_line(format!("{heading} nothing to change"))?;
            return Ok(true);
        }
        print_line(format!("{heading}\n{}", changes.join("\n")))?;
        self.needs_confirmation |= self.prompter == Prompter::NonInteractive;
        if !self.prompter.prompt_for_confirmation("Write this?")? {
            print_line("Not written.")?;
            return Ok(self.prompter == Prompter::NonInteractive);
        }
        edit::apply_edit(path, edit)?;
        print_line("Written.")?;
        Ok(true)
    }

    /// Verifies the key and the models with requests that cost nothing.
    fn check_reader(&mut self, is_chosen: bool) -> Result<(), CommandError> {
        let config = load_config()?;
        match config.has_model() {
            true => {
                let report = Engine::new(config)?.models().report_models(true, None);
                self.is_complete &= !report.has_errors;
                print_line(format!("\n{}", report.text))?;
            }
            false if is_chosen => {}
            false => print_line(format!(
                "\nNo key and no local model: the built-in reader, triage, query, grep and outline work as they are. For the other \
                 modes, set {KEY_VARIABLE} or start a model server, and run this again."
            ))?,
        }
        Ok(())
    }

    fn finish(self) -> CommandResult {
        if self.needs_confirmation {
            return Err(InstallError::Unconfirmed.into());
        }
        if !self.is_complete {
            return Err(InstallError::Incomplete.into());
        }
        print_final_line("\nRestart the client, and ask it: \"Use eyes_run to triage my biggest log.\"")
    }
}
