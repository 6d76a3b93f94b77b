//! The MCP server: three tools on the engine and one on the screen, the same over stdio and HTTP.

mod authenticator;
mod calls;
mod connections;
mod error;
pub mod http;
mod roots;
mod screen;
pub mod stdio;
mod tools;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use calls::ToolCall;
pub use error::ServeError;
use eyes_engine::Engine;
use eyes_engine::settings::{CallerKind, ClientScope, Config};
use eyes_mask::Masked;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    InputRequiredResult, JsonObject, ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use roots::ClientRoots;
use serde_json::Value;

use crate::claude_code;

const LIST_TTL_MS: u64 = 3_600_000;

type Cursor = Option<PaginatedRequestParams>;
type Context = RequestContext<RoleServer>;

/// The protocol handler. Clones share one engine.
#[derive(Clone)]
pub struct Server(Arc<ServerState>);

struct ServerState {
    caller: CallerKind,
    root_arguments: Vec<PathBuf>,
    tools: Vec<Tool>,
    screen: screen::ScreenHandler,
    client_roots: ClientRoots,
    /// Created by the first call, so that startup is fast and a config corrected meanwhile needs no restart. The last
    /// is current. Earlier ones belong to a client scope that has since changed, and are kept while they have jobs.
    engines: Mutex<Vec<(ClientScope, Arc<Engine>)>>,
}

impl Server {
    /// Creates a server with all configured tools. `root_arguments` are the directories on the command line.
    pub fn new(caller: CallerKind, root_arguments: Vec<PathBuf>) -> Self {
        let settings = Config::load_config(caller, &root_arguments).map(|config| config.settings).unwrap_or_default();
        let mut tools = tools::build_engine_tools(&settings);
        tools.extend(settings.screen.enabled.then(screen::build_tool));
        Self::with_tools(caller, root_arguments, tools)
    }

    /// Creates a server whose only tool is `screen_sight`.
    pub fn for_screen() -> Self {
        Self::with_tools(CallerKind::Stdio, Vec::new(), vec![screen::build_tool()])
    }

    fn with_tools(caller: CallerKind, root_arguments: Vec<PathBuf>, tools: Vec<Tool>) -> Self {
        crate::allocator::limit_arena_count();
        Self(Arc::new(ServerState {
            caller,
            root_arguments,
            tools,
            screen: screen::ScreenHandler::default(),
            client_roots: ClientRoots::default(),
            engines: Mutex::default(),
        }))
    }

    /// Creates a server and its engine from a config that is already loaded.
    pub fn with_config(config: Config) -> eyes_engine::Result<Self> {
        let server = Self::new(config.caller, config.settings.read_roots.clone());
        server.lock_engines().push((ClientScope::default(), Engine::new(config)?));
        Ok(server)
    }

    fn lock_engines(&self) -> MutexGuard<'_, Vec<(ClientScope, Arc<Engine>)>> {
        self.0.engines.lock().expect("nothing panics under this lock")
    }

    /// Returns the engine for `scope`, which is created if the scope differs from that of the previous call.
    fn get_engine(&self, scope: ClientScope) -> eyes_engine::Result<Arc<Engine>> {
        let mut engines = self.lock_engines();
        if let Some((_, engine)) = engines.last().filter(|(current_scope, _)| *current_scope == scope) {
            return Ok(engine.clone());
        }
        tracing::debug!(root_count = scope.roots.len(), deny_glob_count = scope.deny_globs.len(), "new client scope");
        let config = Config::load_config(self.0.caller, &self.0.root_arguments)?;
        let engine = Engine::new(config.with_client_scope(scope.clone()))?;
        for (_, idle) in engines.extract_if(.., |(_, engine)| Arc::strong_count(engine) == 1) {
            idle.shut_down(Duration::ZERO);
        }
        engines.push((scope, engine.clone()));
        Ok(engine)
    }

    /// Determines what the client shares and forbids, or returns the request for its roots that must be sent first.
    async fn resolve_scope(
        &self,
        request: &CallToolRequestParams,
        context: &Context,
    ) -> Result<ClientScope, Box<InputRequiredResult>> {
        let mut scope = ClientScope::default();
        // A remote client's paths are not those of this machine, and must not widen access.
        if self.0.caller != CallerKind::Stdio {
            return Ok(scope);
        }
        scope.roots = self.0.client_roots.fetch_roots(request, context).await?;
        let client_name = context.client_info().map(|client| client.name);
        if claude_code::is_ancestor_process() || client_name.as_deref() == Some(claude_code::CLIENT_NAME) {
            scope.deny_globs = claude_code::load_deny_globs();
            scope.output_directories = claude_code::list_output_directories();
        }
        Ok(scope)
    }

    /// Stops the jobs, and waits up to `timeout` for them to record their spend and store their results.
    fn shut_down(&self, timeout: Duration) {
        let engines = self.lock_engines().clone();
        engines.iter().for_each(|(_, engine)| engine.shut_down(timeout));
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let info = ServerConfig::new(ServerCapabilities::builder().enable_prompts().enable_tools().build())
            .with_server_info(Implementation::new("cheap-eyes", env!("CARGO_PKG_VERSION")));
        if self.get_tool("eyes_run").is_some() { info.with_instructions(tools::INSTRUCTIONS) } else { info }
    }

    async fn list_tools(&self, _: Cursor, _: Context) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.tools.clone())
            .with_ttl_ms(LIST_TTL_MS)
            .with_cache_scope(CacheScope::Private))
    }

    // The conformance suite and some clients request these lists regardless of the declared capabilities.
    async fn list_prompts(&self, _: Cursor, _: Context) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::default().with_ttl_ms(LIST_TTL_MS).with_cache_scope(CacheScope::Private))
    }

    async fn list_resources(&self, _: Cursor, _: Context) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::default().with_ttl_ms(LIST_TTL_MS).with_cache_scope(CacheScope::Private))
    }

    async fn list_resource_templates(&self, _: Cursor, _: Context) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::default().with_ttl_ms(LIST_TTL_MS).with_cache_scope(CacheScope::Private))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.0.tools.iter().find(|tool| tool.name == name).cloned()
    }

    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        if self.get_tool(&request.name).is_none() {
            return Err(ErrorData::invalid_params(
                format!("no tool is called {}", crate::mask_with_defaults(&request.name)),
                None,
            ));
        }
        let arguments = normalize_arguments(request.arguments.take().unwrap_or_default());
        let reply = if request.name == screen::NAME {
            self.0.screen.execute_tool(arguments.into()).await.map_err(crate::mask_with_defaults)
        } else {
            let scope = match self.resolve_scope(&request, &context).await {
                Ok(scope) => scope,
                Err(roots_request) => return Ok((*roots_request).into()),
            };
            let reply = match self.get_engine(scope) {
                Ok(engine) => ToolCall { engine, context }.execute_tool(&request.name, arguments.into()).await,
                Err(error) => Err(crate::mask_with_defaults(format_args!("{error}; correct that, then call again"))),
            };
            reply.map(Masked::into_string)
        };
        Ok(CallToolResponse::Complete(match reply {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text.into_string())]),
        }))
    }
}

/// Removes what clients add to a call. Some send every argument, with null or "" for those that are not set.
fn normalize_arguments(mut arguments: JsonObject) -> JsonObject {
    // Gemini CLI adds this scheduling flag of its own to every tool.
    arguments.shift_remove("wait_for_previous");
    arguments.retain(|name, value| match value {
        Value::Object(filter) if name == "grep" || name == "time" => {
            filter.retain(|_, member| !member.is_null());
            !filter.is_empty()
        }
        _ => !value.is_null() && *value != "",
    });
    arguments
}

/// Completes on Ctrl-C or `SIGTERM`. The `SIGTERM` handler is installed by this call, not by the first poll.
fn wait_for_shutdown_signal() -> impl Future<Output = ()> {
    #[cfg(unix)]
    let terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate());
    async {
        #[cfg(unix)]
        if let Ok(mut terminate) = terminate {
            tokio::select! {
                _ = terminate.recv() => return,
                Ok(()) = tokio::signal::ctrl_c() => return,
            }
        }
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}
