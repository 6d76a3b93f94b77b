//! Names: URLs, mail addresses, hosts, paths and identifiers, which the source must hold as they are written.

use std::net::Ipv6Addr;

use super::{Cursor, Decimal, Fact, Match, Value};
use crate::normalize::{is_digit, is_letter, is_unspaced, is_word};

/// An address, path or identifier, as written.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Name {
    pub form: Form,
    pub text: String,
}

/// The kind of a name, which determines its boundaries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// A URL, a mail address or a host: nothing may be cut from its front.
    Address,
    Path,
    /// A file name or a name with dots in code.
    Dotted,
    Identifier,
    /// Words joined by a hyphen or a slash. `db-primary` is a name and `long-term` is not, and only the source can distinguish them.
    Compound,
}

const TOP_LEVEL_DOMAINS: [&str; 20] = [
    "com", "org", "net", "edu", "gov", "io", "dev", "app", "ru", "рф", "cn", "jp", "de", "uk", "fr", "eu", "local",
    "internal", "example", "test",
];

/// Squared or cubed, as in `km2`, these are units and not identifiers.
const LENGTHS: [&str; 9] = ["m", "km", "cm", "mm", "ft", "mi", "м", "км", "см"];

/// Longer runs are read in pieces, so that the scanner stays linear.
const MAX_NAME_LENGTH: usize = 400;

/// Returns an IPv6 or MAC address.
pub fn parse_network_address(at: Cursor<'_>) -> Match<'_> {
    let length =
        at.get_remaining_text().bytes().take(46).take_while(|c| c.is_ascii_hexdigit() || b":.".contains(c)).count();
    let run = at.get_remaining_text()[..length].trim_end_matches('.');
    let text = if run.ends_with("::") { run } else { run.trim_end_matches(':') };
    let end = at.skip_bytes(text.len());
    if !text.contains(':')
        || !text.contains(is_digit)
        || end.is_at(is_word)
        || at.get_preceding_text().ends_with(is_word)
    {
        return None;
    }
    let is_mac = text.len() == 17 && text.split(':').all(|pair| pair.len() == 2);
    let address = if is_mac { None } else { Some(text.parse::<Ipv6Addr>().ok()?) };
    let mut value = Value::new("address", [Fact::Literal(address.map_or(text.to_lowercase(), |a| a.to_string()))]);
    value.implied_facts.extend(address.and_then(|a| a.to_ipv4_mapped()).map(|inner| Fact::Literal(inner.to_string())));
    Some((value, end))
}

/// Parses the URL, path, flag, identifier or code span that starts at `at`.
pub fn parse_name(at: Cursor<'_>) -> Match<'_> {
    let (kind, form, text) = match_url(at)
        .or_else(|| match_path(at))
        .or_else(|| match_flag_or_errno(at))
        .or_else(|| match_identifier(at))
        .or_else(|| match_code_span(at))?;
    let is_unit = text.strip_suffix(['2', '3']).is_some_and(|unit| LENGTHS.contains(&unit));
    let name = (!is_unit).then(|| Fact::Name(Name { form, text: text.into() }));
    Some((Value::new(kind, name), at.skip_bytes(text.len())))
}

type NameMatch<'a> = Option<(&'static str, Form, &'a str)>;

/// Returns the text from `at` made of letters, digits and `marks`, less the marks that end it.
fn scan_token<'a>(at: Cursor<'a>, marks: &str) -> &'a str {
    let rest = at.get_remaining_text();
    let ends = |(length, c): &(usize, char)| !is_word(*c) && (*length > MAX_NAME_LENGTH || !marks.contains(*c));
    let length = rest.char_indices().find(ends).map_or(rest.len(), |(length, _)| length);
    rest[..length].trim_end_matches(|c| !is_word(c) && c != '_')
}

fn match_url(at: Cursor<'_>) -> NameMatch<'_> {
    let (scheme, next) = at.take_while(|c| c.is_ascii_alphabetic());
    (!scheme.is_empty() && next.get_remaining_text().starts_with("://"))
        .then(|| ("address", Form::Address, scan_token(at, "-._~:/?#@!$&+=%")))
}

fn match_path(at: Cursor<'_>) -> NameMatch<'_> {
    const MARKS: &str = "-._~/\\@+%";
    let has_drive =
        at.is_at(|c| c.is_ascii_alphabetic()) && at.skip_bytes(1).is_at_separator_and_char(":", |c| "/\\".contains(c));
    let starts = ["/", "\\", "./", "../", "~/", ".\\"].iter().any(|start| at.get_remaining_text().starts_with(start));
    // The slash of `5/day` and `</b>` starts no path, nor does the `\n` of an escaped message.
    let is_attached = at.get_preceding_text().ends_with(|c| is_word(c) || "<)]%.".contains(c));
    let rooted = has_drive || (starts && !is_attached);
    if !rooted && (!at.is_at(is_letter) || at.get_preceding_text().ends_with(is_word)) {
        return None;
    }
    let start = at.skip_bytes(if has_drive { 2 } else { 0 });
    let mut end = start.skip_bytes(scan_token(start, MARKS).len());
    // A directory or file with a Chinese or Japanese name: it follows a slash, and more of the path follows it.
    while let Some(inside) = end.match_char("/\\").filter(|next| rooted && next.is_at(is_unspaced)) {
        let after = inside.take_while(|c| is_unspaced(c) && c.is_alphabetic()).1;
        let more = scan_token(after, MARKS);
        if at.slice_to_cursor(after).len() > MAX_NAME_LENGTH || (more.is_empty() && after.match_char("/\\").is_none()) {
            break;
        }
        end = after.skip_bytes(more.len());
    }
    let text = at.slice_to_cursor(end);
    let (_, last) = text.rsplit_once(['/', '\\'])?;
    let slashes = text.matches(['/', '\\']).count();
    if rooted {
        let is_unit = slashes == 1 && at.get_preceding_text().ends_with(is_unspaced) && text.len() < 4;
        let is_escape = slashes == 1 && text.starts_with('\\');
        return (text.contains(is_letter) && !is_unit && !is_escape).then_some(("path", Form::Path, text));
    }
    if is_dotted(last) || end.match_char("/").is_some() {
        return Some(("path", Form::Path, text));
    }
    text.chars().all(|c| is_letter(c) || c == '/').then_some(("path", Form::Compound, text))
}

fn match_identifier(at: Cursor<'_>) -> NameMatch<'_> {
    let is_prefix = at
        .match_word(&["mid", "top", "pre", "post", "late", "early"])
        .is_some_and(|end| end.is_at_separator_and_char("-", is_digit));
    if !at.is_at(|c| is_word(c) || c == '_') || at.get_preceding_text().ends_with(is_word) || is_prefix {
        return None;
    }
    let mail = scan_token(at, "-._+@");
    if mail.split_once('@').is_some_and(|(_, host)| host.contains('.') && host.ends_with(is_letter)) {
        return Some(("address", Form::Address, mail));
    }
    let text = scan_token(at, "-._");
    if is_dotted(text) {
        let is_host = text.rsplit('.').next().is_some_and(|last| TOP_LEVEL_DOMAINS.contains(&last));
        return Some(if is_host { ("host", Form::Address, text) } else { ("name", Form::Dotted, text) });
    }
    if at.is_at(is_digit) {
        let text = scan_token(at, "_");
        return (!is_quantity(text)).then_some(("identifier", Form::Identifier, text));
    }
    // The dot of `p.3` and `No.5` ends the word; that of `go1.21` does not.
    let head = scan_token(at, "-_");
    let text = if head.ends_with(is_digit) { text } else { head };
    let is_camel_case =
        text.as_bytes().windows(3).any(|w| w[..2].iter().all(u8::is_ascii_lowercase) && w[2].is_ascii_uppercase());
    let is_amount = text.trim_end_matches(|c| is_digit(c) || c == '.').len() == 3
        && at.match_word(&["usd", "eur", "gbp", "rmb"]).is_some();
    if text.contains(is_digit) || text.trim_matches('_').contains('_') || is_camel_case {
        return (!is_amount).then_some(("identifier", Form::Identifier, text));
    }
    let starts_number = || super::numerals::parse_number_words(at).is_some();
    (text.contains('-') && text.chars().all(|c| c.is_ascii_lowercase() || c == '-') && !starts_number()).then_some((
        "name",
        Form::Compound,
        text,
    ))
}

/// Matches `app.log` and `os.path`, but not `e.g`, `т.е`, `U.S` or `г.Москва`.
fn is_dotted(text: &str) -> bool {
    let Some((stem, last)) = text.trim_end_matches(|c| !is_letter(c)).rsplit_once('.') else { return false };
    let is_long = stem.chars().count() > 1 && (last.len() > 1 || last.starts_with(char::is_lowercase));
    let is_plain = last.is_ascii() || TOP_LEVEL_DOMAINS.contains(&last);
    last.starts_with(is_letter) && is_plain && (is_long || last.len() > 2) && !text.contains("..")
}

/// Matches `30`, `30s`, `3rd` and `1e6`, but not `1h30m` or `4f2a`.
fn is_quantity(text: &str) -> bool {
    let unit = text.trim_start_matches(is_digit);
    let is_hash = text.len() >= 7 && unit.len() > 1 && unit.chars().all(|c| c.is_ascii_hexdigit());
    Decimal::parse(text).is_some() && text.len() < 7 || (unit.chars().all(is_letter) && !is_hash)
}

/// Matches `--force`, `ECONNRESET`, `SIGKILL`.
fn match_flag_or_errno(at: Cursor<'_>) -> NameMatch<'_> {
    const STARTS: [&str; 17] = [
        "EACCES", "EADDR", "EAGAIN", "EBUSY", "ECONN", "EEXIST", "EHOST", "EINVAL", "EMFILE", "ENET", "ENO", "EPERM",
        "EPIPE", "EROFS", "ETIME", "SIG", "EIO",
    ];
    let text = at.is_at(is_letter).then(|| scan_token(at, "-_"))?;
    let is_errno = text.bytes().all(|byte| byte.is_ascii_uppercase())
        && STARTS.iter().any(|start| text.starts_with(start))
        && !["SIGN", "SIGHT", "ENOUGH", "ENORM"].iter().any(|word| text.starts_with(word));
    (is_errno || follows_dashes(at)).then_some(("identifier", Form::Identifier, text))
}

/// Returns whether `at` follows a `--` that starts a word.
pub fn follows_dashes(at: Cursor<'_>) -> bool {
    at.get_preceding_text()
        .strip_suffix("--")
        .is_some_and(|before| before.chars().next_back().is_none_or(|c| " `(\"".contains(c)))
}

/// Matches a single word in backticks, which is meant literally.
fn match_code_span(at: Cursor<'_>) -> NameMatch<'_> {
    let (text, end) = at.get_preceding_text().ends_with('`').then(|| at.take_while(is_word))?;
    (text.starts_with(is_letter) && end.get_remaining_text().starts_with('`')).then_some((
        "identifier",
        Form::Identifier,
        text,
    ))
}
