//! HTML, as a web page and within mail, e-books and notebooks.

mod css;
mod forms;
mod markup;
mod math;
mod page;
mod rendered_math;
mod separation;
mod styles;
mod tokenizer;

use encoding_rs::Encoding;
use eyes_text::Segment;

use crate::common::encoding;
use crate::common::flow::TextFlow;
use crate::format::{Format, Input};
use crate::sniff::Kind;
use crate::writer::Writer;
use crate::{DecodeError, ErrorKind};
pub use css::ClassRules;
pub use markup::elide_data_uris;
use page::Page;
use rendered_math::FormulaFilter;

/// The HTML and XHTML formats.
pub struct Html;

/// The content extracted from an HTML document.
#[derive(Default)]
pub struct HtmlContent {
    /// The text of the `title` element.
    pub title: String,
    /// The visible text.
    pub body: TextFlow,
    /// What `body` omits, as lines: scripts, style sheets, comments, hidden text and tags with attributes.
    pub markup: String,
    /// Whether there is a `script` element.
    pub has_scripts: bool,
    /// Whether there is a visible image.
    pub has_images: bool,
}

impl HtmlContent {
    /// Adds the markup to the supplement of `writer`, and returns the visible text.
    pub fn write_markup(self, writer: &mut Writer) -> TextFlow {
        writer.write_supplement(Segment::Markup, self.markup.lines());
        self.body
    }
}

impl Format for Html {
    fn name(&self) -> &'static str {
        "html"
    }

    fn matches(&self, input: &Input) -> bool {
        input.kind() == Some(Kind::Html)
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let transport_encoding = encoding::parse_encoding_parameter("charset", input.name_hint);
        let mut content = parse_html(&decode_html(input.bytes, transport_encoding, input.encoding)?);
        if content.body.is_empty() && content.has_scripts {
            let reason = "the page has no text until its scripts run";
            return Err(DecodeError::new(ErrorKind::NoText, reason, "save it from a browser"));
        }
        if content.body.finish_lines().first().is_none_or(|first| first.text.trim() != content.title) {
            writer.write_line(&content.title);
        }
        content.write_markup(writer).write_lines(writer);
        Ok(())
    }
}

/// Decodes `bytes` in the HTML standard's order of precedence: the byte-order mark, `transport_encoding`, the
/// document's own declaration, and then the caller's `label`.
pub fn decode_html<'a>(
    bytes: &'a [u8],
    transport_encoding: Option<&'static Encoding>,
    label: Option<&str>,
) -> Result<std::borrow::Cow<'a, str>, DecodeError> {
    let declared = transport_encoding
        .or_else(|| encoding::parse_xml_declaration(bytes))
        .or_else(|| tokenizer::find_meta_encoding(bytes));
    encoding::decode_text(bytes, declared, label)
}

/// Extracts the content of the HTML document `text`.
pub fn parse_html(text: &str) -> HtmlContent {
    parse_styled_html(text, ClassRules::default())
}

/// Like [`parse_html`], with the `rules` of the style sheets that the document links to.
pub fn parse_styled_html(text: &str, rules: ClassRules) -> HtmlContent {
    let mut page = Page::with_rules(rules);
    let mut filter = FormulaFilter::default();
    tokenizer::tokenize_html(text, |event| filter.forward_event(event, &mut |event| page.handle_event(event)));
    filter.flush_events(&mut |event| page.handle_event(event));
    page.finish()
}
