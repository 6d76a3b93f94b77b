//! The HTTP request and response fields of an access log line.

use std::net::{IpAddr, SocketAddr};
use std::ops::Range;

use crate::lexer::lexicon::{Roles, is_http_status};
use crate::lexer::scan::find_value_at;
use crate::lexer::swar::find_byte;
use crate::lexer::token::find_closing_quote;
use crate::lexer::unit::find_unit_suffix;
use crate::record::format::LogFormat;
use crate::rules::RulesVersion;

/// In the order of the combined format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum HttpField {
    Client,
    Method,
    Path,
    Status,
    Bytes,
    Referer,
    Agent,
}

/// The W3C column that holds each field.
const W3C_COLUMNS: [(&str, HttpField); 7] = [
    ("c-ip", HttpField::Client),
    ("cs-method", HttpField::Method),
    ("cs-uri-stem", HttpField::Path),
    ("sc-status", HttpField::Status),
    ("sc-bytes", HttpField::Bytes),
    ("cs(Referer)", HttpField::Referer),
    ("cs(User-Agent)", HttpField::Agent),
];

/// The fields that follow the request in the combined format.
const RESPONSE_FIELDS: [HttpField; 4] = [HttpField::Status, HttpField::Bytes, HttpField::Referer, HttpField::Agent];

/// The byte ranges of the HTTP fields of one line.
#[derive(Debug, Clone, Default)]
pub(crate) struct HttpFields {
    ranges: [Option<Range<usize>>; 7],
    /// The status was recognised by its position or the words around it, so a `status=` key takes precedence.
    pub is_status_inferred: bool,
    /// The end of the text that may hold the client, until that text has been searched.
    client_search_end: Option<usize>,
    /// The index in `RESPONSE_FIELDS` and the offset of the first field that has not been parsed.
    next_response_field: Option<(usize, usize)>,
}

/// Returns the byte range of the HTTP status in `line`, for tokenising. Version 1 groups ignore the status of a custom
/// layout and of an invalid request.
pub(crate) fn find_status(line: &str, format: &LogFormat) -> Option<Range<usize>> {
    let fields = match format.rules() {
        RulesVersion::V1 => HttpFields::parse_standard_layouts(line, format),
        _ => return HttpFields::parse(line, format).get(HttpField::Status),
    };
    let is_invalid_request = fields.get(HttpField::Method).is_none() && fields.get(HttpField::Client).is_some();
    fields.get(HttpField::Status).filter(|_| !is_invalid_request || fields.is_status_inferred)
}

impl HttpFields {
    pub fn parse(line: &str, format: &LogFormat) -> Self {
        let mut fields = Self::parse_standard_layouts(line, format);
        if let Some(layout) = format.access_layout() {
            layout.extract_fields(line, &mut fields);
        }
        fields
    }

    /// Parses the layouts that need no sample of the file: W3C columns, the combined format, and framework lines.
    pub fn parse_standard_layouts(line: &str, format: &LogFormat) -> Self {
        let mut fields = Self::default();
        fields.parse_request(line);
        fields.find_range(line, HttpField::Client);
        fields.find_range(line, HttpField::Agent);
        format.visit_columns(line, &mut |column, cell| {
            if let Some(&(_, field)) = W3C_COLUMNS.iter().find(|(known, _)| known.eq_ignore_ascii_case(column)) {
                fields.set_range(field, Some(cell));
            }
        });
        fields.infer_missing_status(line);
        fields
    }

    /// As [`Self::parse`], but leaves what it can to [`Self::find_range`] and [`Self::infer_missing_status`].
    #[inline]
    pub fn parse_request_lazily(&mut self, line: &str, format: &LogFormat) {
        if format.columns().is_some() || format.access_layout().is_some() {
            *self = Self::parse(line, format);
        } else {
            self.parse_request(line);
        }
    }

    /// Returns the range of `field`, after parsing as much more of `line` as that needs.
    #[inline]
    pub fn find_range(&mut self, line: &str, field: HttpField) -> Option<Range<usize>> {
        if field == HttpField::Client
            && let Some(end) = self.client_search_end.take()
        {
            self.set_range(HttpField::Client, find_client(&line[..end]));
        }
        while let Some((index, offset)) = self.next_response_field
            && RESPONSE_FIELDS[index] <= field
        {
            let end = self.parse_response_field(line, RESPONSE_FIELDS[index], offset);
            self.next_response_field = end.filter(|_| index + 1 < RESPONSE_FIELDS.len()).map(|end| (index + 1, end));
        }
        self.get(field)
    }

    /// Looks for a status by the words around it, if none follows a quoted request.
    pub fn infer_missing_status(&mut self, line: &str) {
        if self.find_range(line, HttpField::Status).is_none() && !std::mem::replace(&mut self.is_status_inferred, true)
        {
            self.set_range(HttpField::Status, infer_status(line));
        }
    }

    pub fn get(&self, field: HttpField) -> Option<Range<usize>> {
        self.ranges[field as usize].clone()
    }

    pub fn set_range(&mut self, field: HttpField, range: Option<Range<usize>>) {
        self.ranges[field as usize] = range;
    }

    /// Parses the request in `client - - [time] "METHOD path HTTP/1.1" status bytes "referer" "agent"`.
    fn parse_request(&mut self, line: &str) -> Option<()> {
        let bytes = line.as_bytes();
        let path_end = memchr::memchr_iter(b'H', bytes)
            .filter_map(|offset| offset.checked_sub(1))
            .find(|&offset| bytes[offset..].starts_with(b" HTTP/"));
        let Some(path_end) = path_end else { return self.parse_invalid_request(line) };
        // A quote in the path is escaped. So is the one before the method if the line is inside a JSON string.
        let is_in_path =
            |quote: &usize| bytes[..*quote].ends_with(b"\\") && !is_method(get_first_word(&line[quote + 1..]));
        let method_start = memchr::memrchr_iter(b'"', &bytes[..path_end]).find(|quote| !is_in_path(quote))? + 1;
        let method_end = find_byte(&bytes[..path_end], method_start, *b" ")?;
        self.set_range(HttpField::Method, Some(method_start..method_end));
        self.set_range(HttpField::Path, Some(method_end + 1..path_end));
        self.client_search_end = Some(method_start);
        let request_end = match bytes[path_end + " HTTP/".len()..] {
            [b'0'..=b'9', b'.', b'0'..=b'9', b'"', ..] => path_end + " HTTP/1.1".len(),
            _ => find_closing_quote(bytes, path_end),
        };
        self.next_response_field = Some((0, request_end + 1));
        Some(())
    }

    /// Parses a combined-format line whose request is not HTTP, such as `"-" 408 0` or a TLS handshake.
    fn parse_invalid_request(&mut self, line: &str) -> Option<()> {
        let quote = memchr::memchr(b'"', line.as_bytes()).filter(|quote| line[..*quote].ends_with("] "))?;
        self.set_range(HttpField::Client, Some(find_client(&line[..quote])?));
        self.next_response_field = Some((0, find_closing_quote(line.as_bytes(), quote + 1) + 1));
        Some(())
    }

    /// Parses `field` at `offset` and returns its end, if the text there has the form of that field.
    #[inline]
    fn parse_response_field(&mut self, line: &str, field: HttpField, offset: usize) -> Option<usize> {
        let range = match line.as_bytes().get(offset..)? {
            [b' ', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b' ', ..] => offset + 1..offset + 4,
            _ => find_value_at(line, offset, false)?,
        };
        let is_quoted = line[..range.start].ends_with('"');
        if field == HttpField::Status && !is_http_status(line[range.clone()].as_bytes())
            // uvicorn writes the status's reason after it.
            || field == HttpField::Bytes && line[range.clone()].starts_with(char::is_alphabetic)
            || is_quoted != matches!(field, HttpField::Referer | HttpField::Agent)
        {
            return None;
        }
        let end = range.end + usize::from(is_quoted);
        self.set_range(field, Some(range));
        Some(end)
    }
}

/// Returns the range of the address or host name before the first ` - ` of `prefix`.
fn find_client(prefix: &str) -> Option<Range<usize>> {
    let bytes = prefix.as_bytes();
    let mut start = 0;
    let mut end = find_byte(bytes, start, *b" ")?;
    while !bytes[end..].starts_with(b" - ") {
        start = end + 1;
        end = find_byte(bytes, start, *b" ")?;
    }
    // In a list of forwarded addresses, the first is the client and the others are proxies.
    while let Some(earlier) = prefix[..start].strip_suffix(", ") {
        let earlier_start = earlier.rfind(' ').map_or(0, |space| space + 1);
        if earlier[earlier_start..].parse::<IpAddr>().is_err() {
            break;
        }
        start = earlier_start;
        end = earlier.len();
    }
    let client = &bytes[start..end];
    if find_byte(client, 0, *b":,").is_some()
        && let Some(address) = find_address(prefix, start..end)
    {
        return Some(address);
    }
    let is_address = find_byte(client, 0, *b".:").is_some() && find_byte(client, 0, *b"[").is_none();
    (is_address || client == b"localhost").then_some(start..end)
}

/// Returns the range of the IP address at `item` of `line`, without a port. Of a list, it is that of the first address.
pub(super) fn find_address(line: &str, item: Range<usize>) -> Option<Range<usize>> {
    let text = line[item.clone()].split(',').next()?;
    if text.parse::<IpAddr>().is_ok() {
        return Some(item.start..item.start + text.len());
    }
    let bracket_length = usize::from(text.parse::<SocketAddr>().ok()?.is_ipv6());
    Some(item.start + bracket_length..item.start + text.rfind(':')? - bracket_length)
}

pub(crate) fn is_method(word: &str) -> bool {
    word.ends_with(char::is_uppercase) && Roles::from_word(word.as_bytes()).intersects(Roles::METHOD)
}

fn get_first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or(text)
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| b"0123456789+-.".contains(&byte))
}

/// Finds a status that does not follow a quoted request, by the words around it.
fn infer_status(line: &str) -> Option<Range<usize>> {
    let mut starts = memchr::memchr_iter(b' ', line.as_bytes()).map(|space| space + 1);
    let start = starts.find(|&start| {
        let rest = &line.as_bytes()[start..];
        if !rest.get(..3).is_some_and(is_http_status) || rest.get(3).is_some_and(|byte| *byte != b' ') {
            return false;
        }
        let mut earlier = line[..start - 1].rsplit(' ');
        let mut later = line[start..].split(' ').skip(1);
        let before: [&str; 3] = std::array::from_fn(|_| earlier.next().unwrap_or(""));
        let after: [&str; 4] = std::array::from_fn(|_| later.next().unwrap_or(""));
        let three_numbers_follow = after[..3].iter().all(|word| is_number(word));
        // Rails: `Completed 500 Internal`, and not `Completed 500 jobs`.
        before[0] == "Completed" && after[0].starts_with(char::is_uppercase)
            // Serilog: `responded 500 in`
            || before[0] == "responded" && matches!(after[0], "in" | "")
            // HAProxy, after its five timers.
            || before[0].split('/').count() == 5 && before[0].split('/').all(is_number)
            // AWS load balancers: three times, the status, that of the target, two sizes and the request.
            || before.iter().all(|word| is_number(word)) && three_numbers_follow && after[3].starts_with('"')
            // IIS with its default columns and no header.
            || three_numbers_follow && after[3].is_empty() && line[..start].split(' ').take(6).any(is_method)
            // Gin: in a column of its own.
            || before[0] == "|" && after[0] == "|" && line[start..].split(' ').any(is_method)
            // `GET /a 200`, and not `GET /a 200 ms`.
            || before[0].starts_with('/') && is_method(before[1]) && find_unit_suffix(&line[start + 3..]).is_none()
    })?;
    Some(start..start + 3)
}
