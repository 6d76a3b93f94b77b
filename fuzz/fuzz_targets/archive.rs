//! Any bytes are listed as an archive or refused, and each member yields whole lines, an early end or an error.
#![no_main]

// `eyes-source` exports no function that reads bytes from memory, so its `stream` module is compiled into this target.
#[expect(dead_code)]
#[path = "../../crates/eyes-source/src/error.rs"]
mod error;
#[expect(dead_code, unused_imports)]
#[path = "../../crates/eyes-source/src/stream/mod.rs"]
mod stream;

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::Arc;

use stream::ByteStream;
use stream::archive::{ArchiveKind, Container, EntryContent, visit_entries};

const MAX_BLOCKS: usize = 16;
const BLOCK_BYTES: usize = 4096;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let container = Container::Memory(Arc::new(bytes.to_vec()));
    let Some(kind) = ArchiveKind::from_head(bytes) else { return read_lines(container.open_range(0, u64::MAX)) };
    let listed = visit_entries(kind, &container, &mut |entry| {
        assert!(!entry.name.starts_with('/') && entry.name.split('/').all(|part| part != ".."), "{}", entry.name);
        if let EntryContent::Readable(extent) = entry.content {
            read_lines(container.open_member(extent));
        }
        ControlFlow::Continue(())
    });
    listed.ok();
});

fn read_lines(reader: impl Read + Send + 'static) {
    let Ok(stream) = ByteStream::from_reader(reader) else { return };
    let mut lines = stream.into_lines(encoding_rs::UTF_8);
    for _ in 0..MAX_BLOCKS {
        let Ok(block) = lines.read_next_block(BLOCK_BYTES) else { return };
        if lines.is_at_end {
            return;
        }
        assert!(block.ends_with(b"\n"));
    }
}
