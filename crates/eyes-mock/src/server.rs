//! The server: its configuration, its threads and its request log.

use std::collections::HashMap;
use std::io::BufReader;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::call::Call;
use crate::flavor::{Flavor, Model};
use crate::http::{read_request, write_reply};
use crate::reply::Reply;

/// The id of the model that a mock lists by default.
pub const MODEL: &str = "mock/reader";

/// A builder for a [`Mock`].
pub struct Setup {
    flavor: Flavor,
    models: Vec<Model>,
    routes: HashMap<String, Reply>,
    count_tokens: fn(&str) -> usize,
    port: u16,
    is_recording: bool,
}

impl Setup {
    /// Returns the default configuration of a server of type `flavor`, which lists [`MODEL`].
    pub fn new(flavor: Flavor) -> Self {
        let models = vec![Model::new(MODEL)];
        Self { flavor, models, routes: HashMap::new(), count_tokens: estimate_tokens, port: 0, is_recording: true }
    }

    /// Replaces the listed models.
    pub fn with_models(self, models: impl IntoIterator<Item = Model>) -> Self {
        Self { models: models.into_iter().collect(), ..self }
    }

    /// Overrides the response of a metadata route, such as `/api/v1/key`.
    pub fn with_route(mut self, path: &str, reply: Reply) -> Self {
        self.routes.insert(path.to_owned(), reply);
        self
    }

    /// Replaces the token estimate that usage is reported with.
    pub fn with_token_counter(self, count_tokens: fn(&str) -> usize) -> Self {
        Self { count_tokens, ..self }
    }

    /// Listens on `port` instead of a free port.
    pub fn with_port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// Disables the request log, for long runs.
    pub fn without_recording(self) -> Self {
        Self { is_recording: false, ..self }
    }

    /// Starts the server. `handler` is called for each chat request, on the thread of its connection.
    pub fn start(self, handler: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Mock {
        let listener = TcpListener::bind(("127.0.0.1", self.port)).expect("the loopback port is free");
        let address = listener.local_addr().expect("the listener is bound");
        let server = Arc::new(Server {
            setup: self,
            handler: Box::new(handler),
            requests: Mutex::default(),
            chat_count: AtomicUsize::new(0),
            is_stopped: AtomicBool::new(false),
        });
        let listening_server = Arc::clone(&server);
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !listening_server.is_stopped.load(SeqCst)) {
                let server = Arc::clone(&listening_server);
                thread::spawn(move || server.serve_connection(&stream));
            }
        });
        Mock { address, server }
    }
}

/// Approximates a token count without loading a vocabulary.
fn estimate_tokens(text: &str) -> usize {
    let punctuation_count = text.bytes().filter(u8::is_ascii_punctuation).count();
    punctuation_count + (text.len() - punctuation_count).div_ceil(3)
}

struct Server {
    setup: Setup,
    handler: Box<dyn Fn(&Call) -> Reply + Send + Sync>,
    requests: Mutex<Vec<Call>>,
    chat_count: AtomicUsize,
    is_stopped: AtomicBool,
}

impl Server {
    fn serve_connection(&self, stream: &TcpStream) -> std::io::Result<()> {
        stream.set_nodelay(true)?;
        let mut reader = BufReader::new(stream);
        while let Some(mut call) = read_request(&mut reader)?.filter(|_| !self.is_stopped.load(SeqCst)) {
            if call.is_chat() {
                call.number = self.chat_count.fetch_add(1, SeqCst);
            }
            if self.setup.is_recording {
                self.requests.lock().unwrap().push(call.clone());
            }
            if !write_reply(stream, &self.build_reply(&call))? {
                break;
            }
        }
        Ok(())
    }

    fn build_reply(&self, call: &Call) -> Reply {
        let Setup { flavor, models, routes, count_tokens, .. } = &self.setup;
        let reply = match routes.get(&call.path) {
            Some(reply) => reply.clone(),
            None if call.is_chat() => (self.handler)(call),
            None => match flavor.build_metadata(call, models) {
                Some(body) => Reply::json(200, &body),
                None => Reply::error(404, "not found"),
            },
        };
        let billed_model = models.iter().find(|model| *flavor == Flavor::OpenRouter && model.id == call.model());
        reply.render_body(call, *count_tokens, billed_model)
    }
}

/// A running server. It stops when it is dropped.
pub struct Mock {
    address: SocketAddr,
    server: Arc<Server>,
}

impl Mock {
    /// Starts an imitation of OpenRouter with the default configuration.
    pub fn start_openrouter(handler: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        Setup::new(Flavor::OpenRouter).start(handler)
    }

    /// Starts a generic OpenAI-compatible server, for an alias's `base_url`.
    pub fn start_openai(handler: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        Setup::new(Flavor::OpenAi).start(handler)
    }

    /// Returns the value for `CHEAP_EYES_OPENROUTER_URL` or `base_url`.
    pub fn url(&self) -> String {
        format!("http://{}{}", self.address, self.server.setup.flavor.get_base_path())
    }

    /// Returns all requests received so far, in order of arrival.
    pub fn requests(&self) -> Vec<Call> {
        self.server.requests.lock().unwrap().clone()
    }

    /// Returns the chat requests received so far, in order of arrival.
    pub fn calls(&self) -> Vec<Call> {
        self.requests().into_iter().filter(Call::is_chat).collect()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.is_stopped.store(true, SeqCst);
        // This connection unblocks the listener, which then reads the flag.
        let _ = TcpStream::connect(self.address);
    }
}
