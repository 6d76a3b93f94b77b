//! Whatever a model server sends, the decoder does not panic, and it does not matter where the network splits it.

#![no_main]

use eyes_model::{Completion, Decoder, Framing};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for framing in [Framing::Events, Framing::JsonLines] {
        let whole = decode_in_chunks(bytes, framing, bytes.len() + 1);
        assert_eq!(whole, decode_in_chunks(bytes, framing, bytes.len() % 13 + 1));
        assert!(whole.text.len() <= bytes.len());
        assert!(whole.cost_usd.is_none_or(|usd| usd.is_finite() && usd >= 0.0));
    }
});

fn decode_in_chunks(bytes: &[u8], framing: Framing, chunk_size: usize) -> Completion {
    let mut decoder = Decoder::new(framing);
    bytes.chunks(chunk_size).for_each(|chunk| decoder.push_bytes(chunk));
    decoder.finish()
}
