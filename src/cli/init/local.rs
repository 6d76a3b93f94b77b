//! Finds a model on a server on this machine, and accepts it only if it passes the probe.

use eyes_engine::{Engine, ProbeOutcome, list_served_models};

use super::prompter::Prompter;
use crate::cli::error::{CommandError, InstallError, MODEL_ALTERNATIVES};
use crate::cli::print_line;

/// The default ports of Ollama, LM Studio, llama.cpp and vLLM.
const DEFAULT_PORTS: [u16; 4] = [11434, 1234, 8080, 8000];
/// Parts of the ids of models that cannot generate text.
const NON_CHAT_MARKERS: [&str; 5] = ["embed", "rerank", "bge-", "minilm", "whisper"];

/// A model of a server on this machine.
pub struct LocalModel {
    pub base_url: String,
    pub id: String,
}

/// Returns the model to configure, or `None` if there is none, the user declines, or none passes the probe.
///
/// Only `server_url` is queried if it is given, and otherwise the default ports. `requested_id` restricts the choice to
/// one model, which is probed again and must pass.
pub fn choose_model(
    engine: &Engine,
    server_url: Option<&str>,
    requested_id: Option<&str>,
    prompter: Prompter,
) -> Result<Option<LocalModel>, CommandError> {
    let mut models = find_models(server_url, requested_id)?;
    while let Some(index) = prompt_for_model(&models, prompter)? {
        let model = models.remove(index);
        if probe_model(engine, &model, requested_id.is_none())? {
            return Ok(Some(model));
        }
        if requested_id.is_some() {
            return Err(InstallError::FailedProbe { id: model.id }.into());
        }
        if models.is_empty() {
            print_line(format!("No local model passed the probe. {MODEL_ALTERNATIVES}"))?;
        }
    }
    Ok(None)
}

fn find_models(server_url: Option<&str>, requested_id: Option<&str>) -> Result<Vec<LocalModel>, CommandError> {
    let base_urls: Vec<String> = match server_url {
        Some(url) => vec![url.into()],
        None => DEFAULT_PORTS.map(|port| format!("http://127.0.0.1:{port}/v1")).into(),
    };
    let mut models = Vec::new();
    for (base_url, listing) in base_urls.iter().zip(list_served_models(&base_urls)) {
        let mut ids = match listing {
            Err(error) if server_url.is_some() => return Err(InstallError::Server(error).into()),
            listing => listing.unwrap_or_default(),
        };
        ids.retain(|id| requested_id.map_or_else(|| is_local_chat_model(id), |requested| requested == id));
        models.extend(ids.into_iter().map(|id| LocalModel { base_url: base_url.clone(), id }));
    }
    match (requested_id, server_url) {
        (Some(id), _) if models.is_empty() => Err(InstallError::UnlistedModel { id: id.into() }.into()),
        (_, Some(_)) if models.is_empty() => Err(InstallError::NoChatModel.into()),
        _ => Ok(models),
    }
}

/// Returns the index of the model that the user chooses. The default is the first.
fn prompt_for_model(models: &[LocalModel], prompter: Prompter) -> Result<Option<usize>, CommandError> {
    if models.is_empty() {
        return Ok(None);
    }
    print_line("Models on this machine:")?;
    for (number, model) in (1..).zip(models) {
        print_line(format!("  {number}. {} at {}", model.id.escape_debug(), model.base_url))?;
    }
    loop {
        let answer = prompter.prompt_for_line("Which one should read? (0 for none) [1]")?;
        if let Ok(number) = if answer.is_empty() { Ok(1) } else { answer.parse::<usize>() }
            && number <= models.len()
        {
            return Ok(number.checked_sub(1));
        }
    }
}

/// Prints the result of the probe, and returns whether `model` passed.
fn probe_model(engine: &Engine, model: &LocalModel, uses_history: bool) -> Result<bool, CommandError> {
    let id = model.id.escape_debug();
    print_line(format!("Probing {id} with four small jobs..."))?;
    let problem = match engine
        .models()
        .probe_local_model(&model.base_url, &model.id, uses_history)
        .map(|result| result.outcome)
    {
        Ok(ProbeOutcome::Passed) => {
            print_line(format!("{id} passed the probe."))?;
            return Ok(true);
        }
        Ok(ProbeOutcome::Failed(reason)) => format!("failed the probe at {reason}"),
        Ok(ProbeOutcome::Inconclusive(reason)) => format!("gave no answer in the probe at {reason}"),
        Err(error) => format!("could not be probed: {error}"),
    };
    let mut commands = Vec::new();
    for [setting, value] in
        [["models.local", &model.id], ["models.local.base_url", &model.base_url], ["defaults.extract", "local"]]
    {
        commands.push(shlex::try_join(["cheap-eyes", "set", setting, value]).map_err(InstallError::from)?);
    }
    let override_hint = format!("It is not made the default. To use it anyway:\n  {}", commands.join("\n  "));
    print_line(engine.mask(format!("{id} {problem}.\n{override_hint}")))?;
    Ok(false)
}

/// Excludes models that only embed, rank or transcribe, and those that Ollama forwards to its cloud.
fn is_local_chat_model(id: &str) -> bool {
    let id = id.to_lowercase();
    !NON_CHAT_MARKERS.iter().any(|marker| id.contains(marker)) && !id.ends_with("cloud")
}
