//! The transports of `screen serve`: standard streams and a loopback port.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use super::error::RequestError;
use super::events::ACTIVE_POLL_INTERVAL;
use super::{ListenerAuth, Server, build_error_reply};

const MAX_REQUEST_BYTES: usize = 16 * 1024;
const MAX_CLIENTS: usize = 64;
const CLIENT_TIMEOUT: Duration = Duration::from_secs(2);

impl Server<'_> {
    /// Handles one request per line until `stop` or the end of `input`, so the server exits with its parent.
    pub fn serve_streams(&self, mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
        self.run_with_polling(|_| {
            while self.serve_request(&mut input, &mut output, None)? {
                if self.stopping.load(Ordering::SeqCst) {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Handles one request per connection until `stop`. All operations but `ping` and `info` require `token`.
    pub fn serve_tcp(&self, listener: &TcpListener, token: &str) -> io::Result<()> {
        let address = listener.local_addr()?;
        let auth = ListenerAuth { port: address.port(), token };
        let clients = &AtomicUsize::new(0);
        self.run_with_polling(|scope| {
            for stream in listener.incoming().take_while(|_| !self.stopping.load(Ordering::SeqCst)).flatten() {
                if clients.load(Ordering::SeqCst) >= MAX_CLIENTS {
                    writeln!(&stream, "{}", build_error_reply(RequestError::TooManyClients)).ok();
                    continue;
                }
                clients.fetch_add(1, Ordering::SeqCst);
                scope.spawn(move || {
                    let mut input =
                        BufReader::new(DeadlineReader { stream: &stream, deadline: Instant::now() + CLIENT_TIMEOUT });
                    stream.set_write_timeout(Some(CLIENT_TIMEOUT)).ok();
                    // A disconnect or timeout affects only this client.
                    self.serve_request(&mut input, &mut &stream, Some(auth)).ok();
                    clients.fetch_sub(1, Ordering::SeqCst);
                    if self.stopping.load(Ordering::SeqCst) {
                        // Unblocks the accept loop.
                        TcpStream::connect(address).ok();
                    }
                });
            }
        });
        Ok(())
    }

    /// Reads one request and writes its reply. Returns false at the end of `input`.
    fn serve_request(
        &self,
        input: &mut impl BufRead,
        output: &mut impl Write,
        auth: Option<ListenerAuth<'_>>,
    ) -> io::Result<bool> {
        let mut line = Vec::new();
        if input.take(MAX_REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(false);
        }
        let reply = if line.len() > MAX_REQUEST_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            build_error_reply(RequestError::TooLong { max_bytes: MAX_REQUEST_BYTES })
        } else if line.trim_ascii().is_empty() {
            return Ok(true);
        } else {
            self.handle_request(&line, auth)
        };
        output.write_all(format!("{reply}\n").as_bytes())?;
        output.flush().map(|()| true)
    }

    /// Polls the active window on a second thread while `serve` runs.
    fn run_with_polling<'env, T>(&'env self, serve: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T) -> T {
        thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                self.sample_active_window();
                let mut sampled = Instant::now();
                // Wake at the shorter interval, so that a query also shortens the current wait.
                while ended.recv_timeout(ACTIVE_POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    if sampled.elapsed() >= self.events.get_poll_interval() {
                        sampled = Instant::now();
                        self.sample_active_window();
                    }
                }
            });
            serve(scope)
        })
    }
}

/// A reader with one deadline for the whole request, so that a slow client cannot hold a connection.
struct DeadlineReader<'a> {
    stream: &'a TcpStream,
    deadline: Instant,
}

impl Read for DeadlineReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // After the deadline the timeout is zero, which `set_read_timeout` rejects.
        self.stream.set_read_timeout(Some(self.deadline.saturating_duration_since(Instant::now())))?;
        self.stream.read(buffer)
    }
}
