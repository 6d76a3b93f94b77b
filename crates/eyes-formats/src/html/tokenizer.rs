//! A callback interface to the `html5ever` tokenizer.

use std::cell::RefCell;

use encoding_rs::Encoding;
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer, TokenizerOpts};
use html5ever::{LocalName, TokenizerResult};

use crate::common::binary::ByteReader;
use crate::common::encoding;

/// Browsers honour a `meta` element beyond the standard's first 1,024 bytes.
const MAX_PRESCAN_BYTES: usize = 1 << 16;

/// A token that affects the extracted text.
#[derive(Clone)]
pub enum Event {
    Start(Tag),
    End(LocalName),
    Text(StrTendril),
    Comment(StrTendril),
}

/// Calls `visit` with each event of the document `text`.
pub fn tokenize_html(text: &str, mut visit: impl FnMut(Event)) {
    tokenize_until(text, |event| {
        visit(event);
        false
    });
}

/// Returns the encoding that the first effective `meta` element declares. Comments and scripts are skipped.
pub fn find_meta_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let mut declared = None;
    tokenize_until(&bytes.get_slice(0, MAX_PRESCAN_BYTES).decode_latin1(), |event| {
        if let Event::Start(tag) = event
            && &*tag.name == "meta"
        {
            declared = parse_meta_encoding(&tag);
        }
        declared.is_some()
    });
    declared.map(Encoding::output_encoding)
}

fn parse_meta_encoding(meta: &Tag) -> Option<&'static Encoding> {
    if let Some(label) = get_attribute(meta, "charset") {
        return Encoding::for_label_no_replacement(label.as_bytes());
    }
    get_attribute(meta, "http-equiv").filter(|name| name.eq_ignore_ascii_case("content-type"))?;
    encoding::parse_encoding_parameter("charset", get_attribute(meta, "content")?)
}

/// Returns the value of the attribute `name`.
pub fn get_attribute<'a>(tag: &'a Tag, name: &str) -> Option<&'a str> {
    tag.attrs.iter().find(|attribute| &*attribute.name.local == name).map(|attribute| &*attribute.value)
}

/// Whether `tag` has any of `classes`.
pub fn has_any_class(tag: &Tag, classes: &[&str]) -> bool {
    get_attribute(tag, "class").is_some_and(|list| list.split_ascii_whitespace().any(|class| classes.contains(&class)))
}

/// Whether `tag` has the `hidden` attribute or an inline `display: none`.
pub fn has_hidden_attribute(tag: &Tag) -> bool {
    get_attribute(tag, "hidden").is_some()
        || get_attribute(tag, "style").is_some_and(|style| style.replace(' ', "").contains("display:none"))
}

/// Calls `visit` with each event of `text`, and stops after a start tag for which it returns true.
fn tokenize_until(text: &str, visit: impl FnMut(Event) -> bool) {
    let tokenizer = Tokenizer::new(Sink(RefCell::new(visit)), TokenizerOpts::default());
    let queue = BufferQueue::default();
    queue.push_back(text.into());
    if matches!(tokenizer.feed(&queue), TokenizerResult::Done) {
        tokenizer.end();
    }
}

/// Returns how the content of the element must be tokenized, if it is not markup.
fn get_raw_kind(tag: &Tag) -> Option<RawKind> {
    match &*tag.name {
        // XHTML can close these elements in the start tag.
        _ if tag.self_closing => None,
        "script" => Some(RawKind::ScriptData),
        "style" | "iframe" | "noembed" | "xmp" => Some(RawKind::Rawtext),
        "title" | "textarea" => Some(RawKind::Rcdata),
        _ => None,
    }
}

struct Sink<F>(RefCell<F>);

impl<F: FnMut(Event) -> bool> TokenSink for Sink<F> {
    type Handle = ();

    fn process_token(&self, token: Token, _line: u64) -> TokenSinkResult<()> {
        let mut visit = self.0.borrow_mut();
        let event = match token {
            Token::CharacterTokens(text) => Event::Text(text),
            Token::CommentToken(text) => Event::Comment(text),
            Token::TagToken(tag) if tag.kind == TagKind::EndTag => Event::End(tag.name),
            Token::TagToken(tag) => {
                let next_state = get_raw_kind(&tag).map_or(TokenSinkResult::Continue, TokenSinkResult::RawData);
                // `Script` suspends the tokenizer.
                return if visit(Event::Start(tag)) { TokenSinkResult::Script(()) } else { next_state };
            }
            _ => return TokenSinkResult::Continue,
        };
        visit(event);
        TokenSinkResult::Continue
    }
}
