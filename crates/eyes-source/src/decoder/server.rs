//! The decoder process: serves requests on its standard streams, under resource limits.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use eyes_text::Document;
#[cfg(unix)]
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::protocol::{
    OUT_OF_MEMORY_CODE, POLL_INTERVAL, Request, Response, compute_memory_limit, receive_message, send_message,
};
use super::tesseract::Tesseract;

/// The stack size of the decoding thread. The main thread's is too small on Windows for deeply nested documents.
const STACK_BYTES: usize = 16 << 20;

/// The memory limit for the current document, in bytes.
static MEMORY_LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

/// Runs the decoder. It exits when its standard input closes, even during a document, so it never outlives its parent.
pub fn serve_decoder() -> ! {
    thread::spawn(monitor_memory_usage);
    let (sender, receiver) = mpsc::channel::<(Request, Vec<u8>)>();
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| {
        // A panic must end the process, or the parent would wait until its timeout.
        catch_unwind(AssertUnwindSafe(|| {
            receiver.into_iter().try_for_each(|(request, bytes)| serve_request(&request, &bytes))
        }))
        .ok();
        process::exit(1)
    });
    while worker.is_ok() && receive_message(io::stdin().lock()).is_ok_and(|request| sender.send(request).is_ok()) {}
    process::exit(0)
}

fn serve_request(request: &Request, bytes: &[u8]) -> io::Result<()> {
    limit_resources(compute_memory_limit(bytes));
    let engine = Tesseract::new(&request.ocr, Instant::now() + request.ocr_timeout);
    let (layout, text) = match eyes_formats::decode_with_ocr(bytes, &request.options, &engine) {
        Ok(Document { text, layout }) => (Ok(layout), text),
        Err(error) => (Err(error), String::new()),
    };
    send_message(io::stdout().lock(), &Response { layout, ocr_outcome: engine.into_outcome() }, text.as_bytes())
}

/// Polls the memory use, because macOS does not enforce memory limits and Windows has no simple one.
fn monitor_memory_usage() {
    loop {
        thread::sleep(POLL_INTERVAL);
        if memory_stats::memory_stats().is_some_and(|used| used.physical_mem > MEMORY_LIMIT.load(Ordering::Relaxed)) {
            process::exit(OUT_OF_MEMORY_CODE);
        }
    }
}

fn limit_resources(memory_bytes: usize) {
    MEMORY_LIMIT.store(memory_bytes, Ordering::Relaxed);
    // The data limit allows for memory that is reserved but not used, and also applies to the OCR program. A core file
    // would hold unmasked text.
    #[cfg(unix)]
    for (resource, limit) in [(Resource::Core, 0), (Resource::Data, 4 * memory_bytes as u64)] {
        // This fails only where the hard limit is lower, or the resource is not supported.
        setrlimit(resource, Rlimit { current: Some(limit), ..getrlimit(resource) }).ok();
    }
}
