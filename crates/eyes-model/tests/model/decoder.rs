//! The decoder, on every way that the network may split the bytes.

use eyes_model::{Completion, Decoder, Framing};
use serde_json::json;

fn decode_body(bytes: &[u8], framing: Framing) -> Completion {
    let in_pieces_of = |size| {
        let mut decoder = Decoder::new(framing);
        bytes.chunks(size).for_each(|piece| decoder.push_bytes(piece));
        decoder.finish()
    };
    let whole = in_pieces_of(bytes.len());
    for size in [1, 2, 7, 64] {
        assert_eq!(in_pieces_of(size), whole, "in pieces of {size}");
    }
    whole
}

fn decode_content(content: serde_json::Value) -> String {
    decode_body(
        format!("\n \n{:#}", json!({"choices": [{"message": {"content": content}}]})).as_bytes(),
        Framing::Events,
    )
    .text
}

#[test]
fn decodes_stream_with_comments_crlf_and_split_characters() {
    let stream = ": wait\r\n\r\nevent: message\r\ndata:{\"choices\":[{\"delta\":{\"content\":\"行 \"}}]}\r\n\r\n\
        data: {\"choices\":[{\"delta\":{\"content\":\"L2\"},\"finish_reason\":\"length\"}]}\n\n\
        data: {\"choices\":[{\"finish_reason\":\"stop\"}],\"usage\":{\"prompt_tokens\":9,\"completion_tokens\":2,\"cost\":0.5}}\n\n\
        data: [DONE]\n\nleftovers";
    let expected = Completion {
        text: "行 L2".into(),
        finish_reason: Some("length".into()),
        tokens_in: Some(9),
        tokens_out: Some(2),
        cost_usd: Some(0.5),
        ..Completion::default()
    };
    assert_eq!(decode_body(stream.as_bytes(), Framing::Events), expected);
}

#[test]
fn marks_completion_with_invalid_event_as_malformed() {
    let stream = b"data: {\"choices\":[{\"delta\":{\"content\":\"L1\xff\"}}]}\n\ndata: {\"choices\":[{\"finish_reason\":\"stop\"}]}";
    assert!(decode_body(stream, Framing::Events).is_malformed);
}

#[test]
fn joins_text_parts_of_content() {
    assert_eq!(decode_content(json!([{"type": "reasoning", "text": "L9"}, {"type": "text", "text": "L1"}])), "L1");
}

#[test]
fn adds_upstream_cost_for_byok_request() {
    let body = json!({"usage": {"cost": 0.25, "is_byok": true, "cost_details": {"upstream_inference_cost": 1.0}}});
    assert_eq!(decode_body(body.to_string().as_bytes(), Framing::Events).cost_usd, Some(1.25));
}

#[test]
fn decodes_error_within_ollama_stream() {
    let completion = decode_body(
        b"{\"message\":{\"content\":\"L1\"},\"done\":false}\n{\"error\":\"out of memory\"}",
        Framing::JsonLines,
    );
    assert_eq!((completion.error, completion.finish_reason), (Some(json!("out of memory")), None));
}

#[test]
fn stops_at_oversized_line() {
    let mut decoder = Decoder::new(Framing::Events);
    (0..9).for_each(|_| decoder.push_bytes(&vec![b'x'; 1 << 20]));
    assert!(decoder.is_done() && decoder.finish().is_oversized);
}
