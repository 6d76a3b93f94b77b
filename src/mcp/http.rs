//! MCP over Streamable HTTP, with limits that keep a slow client from blocking others.

use std::convert::Infallible;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::authenticator::Authenticator;
use super::connections::{ConnectionLimiter, ConnectionPermit};
use super::{ServeError, Server};

const MAX_BODY_BYTES: usize = 1 << 20;
const MAX_CONNECTIONS: u32 = 512;
/// For a request's head, for its body, and for an idle connection.
const READ_TIMEOUT: Duration = Duration::from_secs(15);
/// A connection is then asked to close, which also ends one whose client has stopped reading.
const MAX_CONNECTION_AGE: Duration = Duration::from_secs(600);
/// Longer than any call, as jobs are detached before that.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(60);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(3);
const ACCEPT_RETRY_INTERVAL: Duration = Duration::from_millis(2);

struct Endpoint {
    authenticator: Authenticator,
    mcp: StreamableHttpService<Server, NeverSessionManager>,
    shutdown: CancellationToken,
}

/// Serves on `address` until a shutdown signal arrives. Requests must carry `token`.
pub fn serve_http(server: Server, address: (&str, u16), token: String) -> Result<ExitCode, ServeError> {
    let runtime = tokio::runtime::Runtime::new()?;
    runtime.block_on(async {
        let shutdown_signal = super::wait_for_shutdown_signal();
        let listener = TcpListener::bind(address).await.map_err(|cause| ServeError::Listen {
            host: address.0.into(),
            port: address.1,
            cause,
        })?;
        eprintln!("cheap-eyes is listening on http://{}; `cheap-eyes token` prints the path", listener.local_addr()?);
        server
            .get_engine(Default::default())?
            .list_missing_setup()
            .iter()
            .for_each(|fix| eprintln!("setup: {}", crate::mask_with_defaults(fix)));

        // The token, not the host name, authenticates: a proxy passes the public name through.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .disable_allowed_hosts();
        let handler = server.clone();
        let mcp = StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
        let endpoint =
            Arc::new(Endpoint { authenticator: Authenticator::new(token), mcp, shutdown: CancellationToken::new() });
        let limiter = ConnectionLimiter::new(MAX_CONNECTIONS);
        tokio::select! {
            () = accept_connections(&listener, &endpoint, &limiter) => {}
            () = shutdown_signal => {}
        }

        drop(listener);
        endpoint.shutdown.cancel();
        tokio::task::block_in_place(|| server.shut_down(SHUTDOWN_TIMEOUT));
        timeout(SHUTDOWN_TIMEOUT, limiter.wait_until_idle()).await.ok();
        Ok::<_, ServeError>(())
    })?;
    runtime.shutdown_background();
    Ok(ExitCode::SUCCESS)
}

async fn accept_connections(listener: &TcpListener, endpoint: &Arc<Endpoint>, limiter: &ConnectionLimiter) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // The process is most likely out of file descriptors.
            limiter.evict_unauthenticated_connection();
            sleep(ACCEPT_RETRY_INTERVAL).await;
            continue;
        };
        let permit = limiter.acquire_permit().await;
        let endpoint = endpoint.clone();
        tokio::spawn(async move {
            tokio::select! {
                () = endpoint.serve_connection(stream, &permit) => {}
                () = permit.wait_for_eviction() => {}
            }
        });
    }
}

impl Endpoint {
    async fn serve_connection(&self, stream: TcpStream, permit: &ConnectionPermit) {
        stream.set_nodelay(true).ok();
        let service = hyper::service::service_fn(|request| async {
            Ok::<_, Infallible>(self.handle_request(request, permit).await.unwrap_or_else(build_error_response))
        });
        let mut http = hyper::server::conn::http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(READ_TIMEOUT);
        let mut connection = std::pin::pin!(http.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            _ = &mut connection => return,
            _ = timeout(MAX_CONNECTION_AGE, self.shutdown.cancelled()) => {}
        }
        connection.as_mut().graceful_shutdown();
        timeout(DRAIN_TIMEOUT, connection).await.ok();
    }

    async fn handle_request(
        &self,
        request: Request<Incoming>,
        permit: &ConnectionPermit,
    ) -> Result<Response<BoxBody<Bytes, Infallible>>, StatusCode> {
        let (head, mut body) = request.into_parts();
        self.authenticator.authenticate_request(&head)?;
        permit.mark_authenticated();
        let bytes = match timeout(READ_TIMEOUT, Limited::new(&mut body, MAX_BODY_BYTES).collect()).await {
            Ok(Ok(bytes)) => bytes.to_bytes(),
            Ok(Err(error)) if error.is::<LengthLimitError>() => {
                // If the connection closes while the client is sending, it sees a reset instead of the status.
                timeout(Duration::from_secs(1), async { while let Some(Ok(_)) = body.frame().await {} }).await.ok();
                return Err(StatusCode::PAYLOAD_TOO_LARGE);
            }
            Ok(Err(_)) => return Err(StatusCode::BAD_REQUEST),
            Err(_) => return Err(StatusCode::REQUEST_TIMEOUT),
        };
        Ok(self.mcp.handle(Request::from_parts(head, Full::new(bytes))).await)
    }
}

fn build_error_response(status: StatusCode) -> Response<BoxBody<Bytes, Infallible>> {
    let mut response = Response::new(BoxBody::default());
    *response.status_mut() = status;
    if status == StatusCode::UNAUTHORIZED {
        response
            .headers_mut()
            .insert(hyper::header::WWW_AUTHENTICATE, hyper::header::HeaderValue::from_static("Bearer"));
    }
    response
}
