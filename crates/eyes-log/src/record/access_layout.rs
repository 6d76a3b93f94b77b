//! Learns the field positions of an access log with a custom `log_format` from a sample of its lines.
//!
//! A position is assigned only if its values identify it: methods, paths, registered status codes, IP addresses and
//! user agents. A size cannot be distinguished from a duration, so `bytes` is assigned only where the line labels it,
//! or in the documented layouts of Envoy, Istio and Amazon S3.

use std::net::IpAddr;
use std::ops::Range;

use crate::lexer::token::find_closing_quote;
use crate::lexer::unit::find_unit_suffix;
use crate::record::format::LogFormat;
use crate::record::http::{HttpField, HttpFields, find_address, is_method};

const SAMPLE_LINE_COUNT: usize = 200;
const MAX_POSITIONS: usize = 48;

#[derive(Debug, Clone)]
pub(crate) struct AccessLayout {
    separator: u8,
    /// A line follows this layout if it has this field, its method or else its path, at this position.
    anchor: (HttpField, usize),
    /// The fields that the known layouts miss or misread, each with its position.
    positions: Vec<(HttpField, usize)>,
}

/// A line of the sample that has the layout's anchor.
struct SampleLine<'a> {
    text: &'a str,
    items: Vec<Range<usize>>,
    known: HttpFields,
}

impl AccessLayout {
    pub fn from_sample(sample: &str, format: &LogFormat) -> Option<Self> {
        let lines: Vec<&str> = sample.lines().take(SAMPLE_LINE_COUNT).filter(|line| !line.is_empty()).collect();
        if format.columns().is_some() || lines.iter().any(|line| line.starts_with('{')) {
            return None;
        }
        b"\t| ;,".iter().copied().find_map(|separator| Self::detect_layout_with_separator(&lines, separator, format))
    }

    fn detect_layout_with_separator(lines: &[&str], separator: u8, format: &LogFormat) -> Option<Self> {
        let mut requests: Vec<SampleLine<'_>> = lines
            .iter()
            .map(|&text| SampleLine {
                text,
                items: split_line_into_cells(text, separator),
                known: HttpFields::default(),
            })
            .filter(|line| line.items.len() >= 3)
            .collect();
        let find_common_position =
            |field| find_best_position(&requests, field).filter(|(_, count)| count * 2 >= lines.len());
        let anchor = match find_common_position(HttpField::Method) {
            Some((position, _)) => (HttpField::Method, position),
            // Any log may have paths, so a client's address is required too.
            None => (
                HttpField::Path,
                find_common_position(HttpField::Path).filter(|_| find_common_position(HttpField::Client).is_some())?.0,
            ),
        };
        requests.retain(|line| line.find_field(anchor.0, anchor.1).is_some());
        if let Some(positions) = requests.iter().find_map(|line| line.match_documented_layout(anchor.1)) {
            return Some(Self { separator, anchor, positions });
        }
        for line in &mut requests {
            line.known = HttpFields::parse_standard_layouts(line.text, format);
        }
        let mut positions = Vec::new();
        for field in [
            HttpField::Status,
            HttpField::Method,
            HttpField::Path,
            HttpField::Client,
            HttpField::Bytes,
            HttpField::Agent,
        ] {
            let known_count = requests.iter().filter(|line| line.has_parsed_field(field)).count();
            // Many clients are not browsers, so an agent is recognised by a minority of its values.
            let min_count =
                if field == HttpField::Agent { requests.len().div_ceil(4) } else { (requests.len() * 4).div_ceil(5) };
            let best = find_best_position(&requests, field)
                .filter(|(_, count)| *count >= min_count && *count * 9 > known_count * 10);
            positions.extend(best.map(|(position, _)| (field, position)));
        }
        let has_status = positions.iter().any(|(field, _)| *field == HttpField::Status)
            || requests.iter().any(|line| line.has_parsed_field(HttpField::Status));
        (has_status && !positions.is_empty()).then_some(Self { separator, anchor, positions })
    }

    /// Overrides the entries of `fields` that this layout has a position for.
    pub fn extract_fields(&self, line: &str, fields: &mut HttpFields) {
        let items = split_line_into_cells(line, self.separator);
        if items.get(self.anchor.1).and_then(|item| extract_value(self.anchor.0, line, item)).is_none() {
            return;
        }
        for &(field, position) in &self.positions {
            let range = items.get(position).and_then(|item| match field {
                HttpField::Agent | HttpField::Referer => Some(item.clone()),
                HttpField::Bytes => extract_value(field, line, item).or_else(|| Some(item.clone())),
                _ => extract_value(field, line, item),
            });
            if range.is_none() {
                continue;
            } else if field == HttpField::Status && fields.get(field) != range {
                // The combined format was assumed wrongly, so the number after its status is not the size.
                fields.set_range(HttpField::Bytes, None);
                fields.is_status_inferred = true;
            }
            fields.set_range(field, range);
        }
    }
}

impl SampleLine<'_> {
    /// Returns the positions of a layout that starts as the combined format does, but has no size after the status.
    /// The quoted request is at `request`.
    fn match_documented_layout(&self, request: usize) -> Option<Vec<(HttpField, usize)>> {
        use HttpField::{Agent, Bytes, Client, Referer};

        self.find_field(HttpField::Status, request + 1)?;
        let flags = self.get_cell_text(request + 2)?;
        let is_envoy = request == 1 && flags.bytes().all(|byte| byte.is_ascii_uppercase() || b"-,".contains(&byte));
        if is_envoy && self.has_numbers(4..7) {
            Some(vec![(Bytes, 5), (Client, 8), (Agent, 9)])
        } else if is_envoy && self.has_numbers(7..10) {
            // Istio adds three details of the response before the sizes, and the downstream address near the end.
            Some(vec![(Bytes, 8), (Agent, 12), (Client, 19)])
        } else {
            let is_s3 = request == 8 && self.get_cell_text(6)?.split('.').count() == 3;
            is_s3.then(|| vec![(Client, 3), (Bytes, 11), (Referer, 15), (Agent, 16)])
        }
    }

    fn get_cell_text(&self, position: usize) -> Option<&str> {
        Some(&self.text[self.items.get(position)?.clone()])
    }

    fn has_numbers(&self, mut positions: Range<usize>) -> bool {
        positions.all(|position| self.get_cell_text(position).is_some_and(|item| item.parse::<u64>().is_ok()))
    }

    /// Returns the value at `position` if it is strong evidence of `field`.
    fn find_field(&self, field: HttpField, position: usize) -> Option<Range<usize>> {
        let range = extract_value(field, self.text, self.items.get(position)?)?;
        (field != HttpField::Status || is_registered_status(&self.text[range.clone()])).then_some(range)
    }

    fn has_parsed_field(&self, field: HttpField) -> bool {
        self.known.get(field).is_some_and(|range| field != HttpField::Status || is_registered_status(&self.text[range]))
    }
}

/// Returns the position at which the most lines have a value of `field`, and the number of those lines.
fn find_best_position(lines: &[SampleLine<'_>], field: HttpField) -> Option<(usize, usize)> {
    let counts = (0..MAX_POSITIONS)
        .map(|position| (position, lines.iter().filter(|line| line.find_field(field, position).is_some()).count()));
    // Nginx Proxy Manager writes the upstream's status before its own.
    let prefers_last = field == HttpField::Status && lines.first()?.text.contains("] [Sent-to ");
    let best = if prefers_last {
        counts.max_by_key(|(_, count)| *count)
    } else {
        counts.rev().max_by_key(|(_, count)| *count)
    };
    best.filter(|(_, count)| *count > 0)
}

/// Returns the part of `item` that is a value of `field`, if it has that syntax.
fn extract_value(field: HttpField, line: &str, item: &Range<usize>) -> Option<Range<usize>> {
    let text = &line[item.clone()];
    let (first_word, rest) = text.split_once(' ').unwrap_or((text, ""));
    let second_start = item.end - rest.len();
    match field {
        HttpField::Method => is_method(first_word).then_some(item.start..item.start + first_word.len()),
        HttpField::Path if is_method(first_word) => {
            rest.split(' ').next().filter(|path| !path.is_empty()).map(|path| second_start..second_start + path.len())
        }
        HttpField::Path => {
            (text.starts_with('/') || text.starts_with("http") && text.contains("://")).then(|| item.clone())
        }
        HttpField::Status => {
            // Squid writes `TCP_MISS/200`.
            let code = text
                .rsplit_once('/')
                .filter(|(result, _)| result.starts_with(char::is_uppercase))
                .map_or(text, |(_, code)| code);
            let is_status = code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_digit());
            (is_status && find_unit_suffix(&line[item.end..]).is_none()).then(|| item.end - 3..item.end)
        }
        HttpField::Client if first_word == "Client" => rest.parse::<IpAddr>().is_ok().then_some(second_start..item.end),
        HttpField::Client => find_address(line, item.clone()),
        HttpField::Bytes => (first_word == "Length" && !rest.is_empty()).then_some(second_start..item.end),
        HttpField::Agent => (text.starts_with("Mozilla/") && line[..item.start].ends_with(['"', '\t', '|'])
            || text.starts_with("curl/"))
        .then(|| item.clone()),
        HttpField::Referer => None,
    }
}

/// Splits `line` at `separator`. A quoted or bracketed run is one item, without its delimiters.
fn split_line_into_cells(line: &str, separator: u8) -> Vec<Range<usize>> {
    let bytes = line.as_bytes();
    let mut items = Vec::with_capacity(16);
    let mut start = 0;
    while items.len() < MAX_POSITIONS {
        start += bytes.iter().skip(start).take_while(|byte| **byte == b' ').count();
        let closing = match bytes.get(start) {
            None => break,
            Some(b'"') => Some(find_closing_quote(bytes, start + 1)),
            Some(b'[') => memchr::memchr(b']', &bytes[start..]).map(|length| start + length),
            Some(_) => None,
        };
        let search_start = closing.unwrap_or(start);
        let end = memchr::memchr(separator, &bytes[search_start..]).map_or(bytes.len(), |length| search_start + length);
        items.push(
            closing.map_or(start..start + bytes[start..end].trim_ascii_end().len(), |closing| start + 1..closing),
        );
        start = end + 1;
    }
    items
}

/// Returns whether IANA, nginx or Cloudflare defines this status code.
fn is_registered_status(code: &str) -> bool {
    matches!(
        code.parse(),
        Ok(100..=103 | 200..=208 | 226 | 300..=308 | 400..=418 | 421..=431 | 444 | 451 | 494..=511 | 520..=526_u16)
    )
}
