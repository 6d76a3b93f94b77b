//! Detects the type of an OpenAI-compatible server and the context size in effect.
//!
//! Each server type reports the size differently. Most also report the larger trained size, which is ignored.

use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use crate::alias::Alias;
use crate::base_url::{is_loopback, join_path, parse_base_url};
use crate::capabilities::ModelCapabilities;
use crate::error::{SetupError, SkipReason};
use crate::http::{Connection, Http, JsonResponse};
use crate::json::{iter_elements, iter_rows, parse_count};
use crate::reasoning::ReasoningSupport;
use crate::request::Dialect;
use crate::server_error::ServerError;

/// The smallest default among local servers, some of which truncate a longer prompt silently.
const DEFAULT_CONTEXT: usize = 4096;
/// Ollama allocates the context that a request specifies, so a model's trained size could exhaust memory.
const OLLAMA_CONTEXT: usize = 16_384;
/// Ollama runs one request at a time by default, so more queued requests would reach their timeout.
const OLLAMA_SLOT_COUNT: usize = 2;
/// The default number of slots of a llama.cpp server.
const LLAMA_CPP_SLOT_COUNT: usize = 4;
/// An unrelated program can listen on a model server's default port and never respond.
const LISTING_TIMEOUT: Duration = Duration::from_secs(5);

/// What a server reports about itself.
pub(crate) struct ServerInfo {
    pub dialect: Dialect,
    pub chat_url: Url,
    /// The number of requests that it processes concurrently.
    pub slot_count: Option<usize>,
    /// One entry for each id of the alias.
    pub models: Vec<Result<ModelCapabilities, SkipReason>>,
    /// Whether it rejected the key on a metadata route.
    pub is_key_rejected: bool,
}

/// Queries the metadata routes of the server at `base_url`. It runs no model.
pub(crate) async fn discover_server(
    connection: &Connection,
    base_url: &Url,
    alias: &Alias,
) -> Result<ServerInfo, SetupError> {
    let base_url = add_default_version(base_url);
    let mut root_url = base_url.clone();
    root_url.set_path(base_url.path().trim_end_matches("/v1"));
    let (listing, ollama_version, llama_cpp_props, lm_studio_listing) = tokio::join!(
        connection.fetch_json(join_path(&base_url, "models"), None),
        fetch_optional_route(connection, &root_url, "api/version"),
        fetch_optional_route(connection, &root_url, "props"),
        fetch_optional_route(connection, &root_url, "api/v1/models")
    );
    let listing = listing?;
    if ollama_version.body["version"].is_string() {
        return discover_ollama(connection, &root_url, alias).await;
    }

    let props = &llama_cpp_props.body;
    let is_llama_cpp = props["default_generation_settings"].is_object()
        || iter_rows(&listing.body).any(|row| row["owned_by"] == "llamacpp");
    let is_vllm = iter_rows(&listing.body).any(|row| row["max_model_len"].is_number());
    let mut models = Vec::new();
    for id in &alias.ids {
        let reported_context = parse_count(&props["default_generation_settings"]["n_ctx"])
            .or_else(|| find_listed_context(&listing.body, id))
            .or_else(|| find_lm_studio_context(&lm_studio_listing.body, id));
        let context = reported_context.into_iter().chain(alias.context).min();
        let model = create_capabilities(id, alias, context.unwrap_or(DEFAULT_CONTEXT));
        models.push(Ok(ModelCapabilities { is_context_assumed: context.is_none(), ..model }));
    }
    let dialect = if is_llama_cpp || is_vllm { Dialect::ChatTemplate } else { Dialect::OpenAi };
    tracing::debug!(?dialect, is_llama_cpp, "detected the model server");
    Ok(ServerInfo {
        dialect,
        chat_url: join_path(&base_url, "chat/completions"),
        slot_count: parse_count(&props["total_slots"]).or_else(|| find_router_slot_count(&listing.body, alias)),
        models,
        // llama.cpp serves `/v1/models` without a key, but not `/props`.
        is_key_rejected: is_key_rejected(&listing) || is_llama_cpp && is_key_rejected(&llama_cpp_props),
    })
}

/// Returns the model ids that the server at the loopback address `base_url` lists.
pub async fn list_served_models(http: &Http, base_url: &str) -> Result<Vec<String>, SetupError> {
    let base_url = parse_base_url(base_url).map_err(SetupError::InvalidServerUrl)?;
    if !is_loopback(&base_url) {
        return Err(SetupError::NotLoopback);
    }
    let connection = http.create_connection(&base_url, None)?;
    let request = connection.fetch_json(join_path(&add_default_version(&base_url), "models"), None);
    let listing = tokio::time::timeout(LISTING_TIMEOUT, request).await;
    let listing = listing.map_err(|_| SetupError::Timeout { url: base_url.into() })??;
    Ok(iter_rows(&listing.body).filter_map(|row| row["id"].as_str().map(String::from)).collect())
}

/// Appends `/v1` to a URL that has no path.
fn add_default_version(base_url: &Url) -> Url {
    if base_url.path() == "/" { join_path(base_url, "v1") } else { base_url.clone() }
}

/// Fetches a route that only one server type has.
async fn fetch_optional_route(connection: &Connection, root_url: &Url, path: &str) -> JsonResponse {
    connection.fetch_json(join_path(root_url, path), None).await.unwrap_or_default()
}

fn is_key_rejected(response: &JsonResponse) -> bool {
    ServerError::new(response.status, &response.body["error"], None).is_authentication_error()
}

fn create_capabilities(id: &str, alias: &Alias, context: usize) -> ModelCapabilities {
    let price = alias.price.unwrap_or_default();
    ModelCapabilities { id: id.to_owned(), context, price, has_structured_output: true, ..Default::default() }
}

fn find_listed_context(listing: &Value, id: &str) -> Option<usize> {
    let row = find_row(listing, id)?;
    let pointers = ["/meta/n_ctx", "/max_model_len", "/context_length", "/context_window"];
    pointers.iter().find_map(|pointer| parse_count(row.pointer(pointer)?)).or_else(|| find_router_context(row))
}

fn find_row<'a>(listing: &'a Value, id: &str) -> Option<&'a Value> {
    iter_rows(listing).find(|row| row["id"] == id || iter_elements(&row["aliases"]).any(|name| name == id))
}

/// In router mode, llama.cpp reports `n_ctx: 0` for itself, and only a command line for a model that is not loaded.
fn find_router_context(row: &Value) -> Option<usize> {
    let context = find_router_option(row, "--ctx-size")?;
    // An explicit slot count divides the context. The default slots share it.
    Some(context / find_router_option(row, "--parallel").unwrap_or(1))
}

fn find_router_slot_count(listing: &Value, alias: &Alias) -> Option<usize> {
    let rows = alias.ids.iter().filter_map(|id| find_row(listing, id)).filter(|row| row["status"]["args"].is_array());
    rows.map(|row| find_router_option(row, "--parallel").unwrap_or(LLAMA_CPP_SLOT_COUNT)).min()
}

/// Returns the positive value of `option` in the command line with which the router starts a model.
fn find_router_option(row: &Value, option: &str) -> Option<usize> {
    let value = iter_elements(&row["status"]["args"]).skip_while(|argument| *argument != option).nth(1)?;
    value.as_str()?.parse().ok().filter(|value| *value > 0)
}

fn find_lm_studio_context(listing: &Value, id: &str) -> Option<usize> {
    let instances = iter_elements(&listing["models"]).flat_map(|model| {
        iter_elements(&model["loaded_instances"]).filter(move |instance| model["key"] == id || instance["id"] == id)
    });
    instances.filter_map(|instance| parse_count(&instance["config"]["context_length"])).min()
}

async fn discover_ollama(connection: &Connection, root_url: &Url, alias: &Alias) -> Result<ServerInfo, SetupError> {
    let mut server = ServerInfo {
        dialect: Dialect::Ollama,
        chat_url: join_path(root_url, "api/chat"),
        slot_count: Some(OLLAMA_SLOT_COUNT),
        models: Vec::new(),
        is_key_rejected: false,
    };
    for id in &alias.ids {
        let response = connection.fetch_json(join_path(root_url, "api/show"), Some(&json!({ "model": id }))).await?;
        server.is_key_rejected |= is_key_rejected(&response);
        server.models.push(parse_ollama_model(&response, id, alias));
    }
    Ok(server)
}

fn parse_ollama_model(response: &JsonResponse, id: &str, alias: &Alias) -> Result<ModelCapabilities, SkipReason> {
    let details = &response.body;
    if response.status == 404 {
        return Err(SkipReason::NotPulled(id.to_owned()));
    }
    if details["remote_host"].as_str().is_some_and(|host| !host.is_empty()) && alias.price.is_none() {
        return Err(SkipReason::OllamaCloud);
    }
    let metadata = details["model_info"].as_object().into_iter().flatten();
    let trained_sizes = metadata.filter(|(name, _)| name.ends_with(".context_length"));
    let trained_context = trained_sizes.filter_map(|(_, size)| parse_count(size)).max();
    let context = alias.context.unwrap_or(OLLAMA_CONTEXT).min(trained_context.unwrap_or(usize::MAX));
    let reasoning = ReasoningSupport::from_ollama_show_response(details);
    Ok(ModelCapabilities { reasoning, ..create_capabilities(id, alias, context) })
}
