//! MCP on standard input and output.

use std::pin::Pin;
use std::process::ExitCode;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use rmcp::ServiceExt;
use tokio::io::{AsyncRead, ReadBuf};
use tokio_util::sync::CancellationToken;

use super::{ServeError, Server};

/// After the client closes its end, pending calls have this long to reply, for scripts that pipe their requests.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(600);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(900);

/// Serves until standard input ends or a shutdown signal arrives.
pub fn serve_stdio(server: Server) -> Result<ExitCode, ServeError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let (input, output) = rmcp::transport::io::stdio_pipes();
        let closed = CancellationToken::new();
        let session = async {
            let input = EofNotifier { input, closed: closed.clone() };
            // A client may disconnect before its first request, which is no error.
            if let Ok(session) = server.clone().serve((input, output)).await {
                session.waiting().await.ok();
            }
        };
        tokio::select! {
            () = session => {}
            () = async { closed.cancelled().await; tokio::time::sleep(DRAIN_TIMEOUT).await } => {}
            () = super::wait_for_shutdown_signal() => {}
        }
        server.shut_down(SHUTDOWN_TIMEOUT);
    });
    // A read of standard input cannot be cancelled, so the runtime is not waited for.
    runtime.shutdown_background();
    Ok(ExitCode::SUCCESS)
}

/// Cancels `closed` at the end of `input`. `rmcp` reports that only after several seconds.
struct EofNotifier<R> {
    input: R,
    closed: CancellationToken,
}

impl<R: AsyncRead + Unpin> AsyncRead for EofNotifier<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<std::io::Result<()>> {
        let capacity = buffer.remaining();
        let read = ready!(Pin::new(&mut self.input).poll_read(context, buffer));
        if capacity > 0 && buffer.remaining() == capacity {
            self.closed.cancel();
        }
        Poll::Ready(read)
    }
}
