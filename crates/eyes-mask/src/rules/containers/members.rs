//! Classifies a container by its name, and each of its members by theirs.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::bytes::{
    WordSet, get_byte, get_previous_byte, is_blank, is_quote, match_any_literal, scan_forward, skip_trivia, slice_from,
};
use crate::finding::SecretKind;
use crate::rules::LineContext;
use crate::rules::assignments::mask_assignment;
use crate::rules::classification::{is_complex_password, is_file_or_host};
use crate::rules::names::{
    Confidence, Name, NameClass, classify_label, contains_secret_keyword, get_previous_word, is_reference_member,
};
use crate::rules::values::parse_string;

const MAX_MEMBER_NAME_LENGTH: usize = 128;

/// Members that hold the secret itself.
static VALUE_MEMBERS: WordSet =
    WordSet::new("value values val v s default current new old previous plaintext plain raw stringValue");

/// The last words of members that describe a secret, its owner or its schema.
static METADATA_MEMBERS: WordSet = WordSet::new(
    "user username login owner author name names id ids uid arn ref kind type types format pattern regex enum
     description desc summary title label labels placeholder hint help prompt message messages msg error errors reason
     status state comment note quote tags annotations metadata scope scopes roles permissions audience issuer namespace
     length len size count min max minlength maxlength minimum maximum policy rules validate validation strength
     enabled disabled required optional nullable sensitive external mode method algorithm alg encoding cipher hasher
     iterations rounds cost version at date time timestamp created updated modified changed used expires expiry
     expiration expire ttl timeout age days seconds host hostname port url uri endpoint region domain realm scheme
     protocol file filename path dir directory source target provider driver helper class table column field
     header prefix env environment var variable in location profile resolved integrity checksum fingerprint license
     dependencies engines funding features",
);

/// The metadata members that are no accounts, even directly in a map of passwords.
static MAP_METADATA_MEMBERS: WordSet = WordSet::new(
    "user username name id type format pattern description title label comment note message error reason status
     policy mode algorithm encoding hasher provider driver source file path table version",
);

/// Members that describe one credential, but in a map of secrets say which system each is for.
static CONTEXT_MEMBERS: WordSet = WordSet::new(
    "database db schema server service email mail account project tenant client app application bucket role group
     store manager backend cluster",
);

/// The first words of names of actions, whose members are mostly the texts of a form.
static ACTION_WORDS: WordSet = WordSet::new("reset forgot forgotten change update edit recover show hide check");

/// What the name of a container says about its members.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ContainerClass {
    /// The class of a member such as `value`, which holds the secret itself.
    value_class: NameClass,
    /// The confidence for a member with any other name.
    member_confidence: Confidence,
    /// It holds several secrets under arbitrary names, as `passwords` does.
    pub is_map: bool,
}

impl ContainerClass {
    pub const SECRET_DATA: Self =
        Self { value_class: NameClass::PASSWORD, member_confidence: Confidence::Certain, is_map: true };

    pub fn from_name(text: &[u8], name: &Name) -> Self {
        let stem_end = find_collection_suffix(text, name.range.clone()).unwrap_or(name.range.end);
        let word = &text[name.range.start..stem_end];
        let is_collection = name.is_plural || stem_end < name.range.end;
        let singular = word.strip_suffix(b"s").or(word.strip_suffix(b"S")).unwrap_or(word);
        let class = if is_collection { classify_label(singular).unwrap_or(name.class) } else { name.class };
        let is_credential = match_any_literal(get_previous_word(text, stem_end), 0, &["credential", "creds"]).is_some()
            && class.confidence == Confidence::Possible;
        let class = if is_credential { NameClass { confidence: Confidence::Certain, ..class } } else { class };
        let first_word = &word[..scan_forward(word, word.len().min(1), |byte| byte.is_ascii_lowercase())];
        // A route or a package: `/users/password`, `node_modules/generate-password`.
        let is_path = get_previous_byte(text, name.range.start) == b'/';
        let member_confidence = match class.confidence {
            Confidence::Certain if !is_path && !ACTION_WORDS.contains(first_word) => Confidence::Certain,
            Confidence::Possible if class.kind != SecretKind::Password => Confidence::Weak,
            confidence => confidence.min(Confidence::Possible),
        };
        let is_certain = class.confidence == Confidence::Certain;
        Self {
            value_class: if is_certain { class } else { name.class },
            member_confidence,
            is_map: member_confidence == Confidence::Certain && is_collection && !is_credential,
        }
    }

    /// Returns the class of a container that is the value of a secret of this `class`.
    pub fn from_value_class(class: NameClass) -> Self {
        Self { value_class: class, member_confidence: class.confidence, is_map: false }
    }

    /// Returns whether any plain value of a member is a secret.
    pub fn is_certain(self) -> bool {
        self.member_confidence == Confidence::Certain
    }

    /// Returns the class of a member that has no telling name. `is_direct` is false in a nested container.
    pub fn get_default_class(self, is_direct: bool) -> NameClass {
        // A lexer's `tokens` holds lists of its own.
        let is_token_table = !is_direct && !self.is_certain() && self.value_class.kind != SecretKind::Password;
        self.value_class.cap_confidence(if is_token_table { Confidence::Weak } else { self.member_confidence })
    }

    /// Returns the class of the scalar member `name`, or `None` if it is no secret. `value` is without its quotes.
    pub fn classify_member(self, name: &[u8], value: &[u8], is_direct: bool) -> Option<NameClass> {
        let class = self.get_default_class(is_direct);
        let last_word = get_previous_word(name, name.len());
        if VALUE_MEMBERS.contains(name) {
            Some(self.value_class)
        } else if is_metadata_member(name) {
            // In a map, the name may be that of an account, as `max` and `test_user` are.
            let is_account = is_direct && class.kind == SecretKind::Password && !MAP_METADATA_MEMBERS.contains(name);
            let is_secret = self.is_map && (is_direct || is_complex_password(value));
            is_secret.then(|| if is_account { class } else { class.cap_confidence(Confidence::Possible) })
        } else if is_date_or_address(value) {
            None
        } else if name.eq_ignore_ascii_case(b"key") || !self.is_map && CONTEXT_MEMBERS.contains(last_word) {
            Some(class.cap_confidence(Confidence::Possible))
        } else {
            Some(class)
        }
    }

    /// Returns the class of the list item `value`, which is without its quotes.
    pub fn classify_item(self, value: &[u8], is_direct: bool) -> NameClass {
        // Compose and Kubernetes list secrets by name.
        let is_name = self.value_class.kind != SecretKind::Password
            && value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(byte))
            && (value.iter().any(|byte| b"_-./".contains(byte)) || contains_secret_keyword(slice_from(value, 0, 64)));
        match is_direct {
            _ if is_name => self.value_class.cap_confidence(Confidence::Possible),
            true => self.value_class,
            false => self.get_default_class(false),
        }
    }
}

/// Returns the end of the stem of a name such as `password_history` or `passwordsByUser`, which names a collection.
fn find_collection_suffix(text: &[u8], name: Range<usize>) -> Option<usize> {
    static SUFFIXES: WordSet = WordSet::new("history map list dict");
    let strip_last_word = |end: usize| {
        let start = end - get_previous_word(text, end).len();
        start - usize::from(b"_-".contains(&get_previous_byte(text, start)))
    };
    let stem_end = strip_last_word(name.end);
    let suffix_start = match get_previous_word(text, stem_end) {
        b"by" | b"By" | b"BY" => strip_last_word(stem_end),
        _ if SUFFIXES.contains(get_previous_word(text, name.end)) => stem_end,
        _ => return None,
    };
    (suffix_start > name.start).then_some(suffix_start)
}

/// Returns whether the member `name` describes a secret, so that what is nested in it does too.
pub fn is_metadata_member(name: &[u8]) -> bool {
    name.starts_with(b"$")
        || is_reference_member(name)
        || METADATA_MEMBERS.contains(get_previous_word(name, name.len()))
}

/// Matches `2027-01-02T08:14:09Z`, `db.example.com` and `bob@example.com`.
fn is_date_or_address(value: &[u8]) -> bool {
    let is_date = matches!(value, [b'1' | b'2', _, _, _, b'-', b'0' | b'1', _, b'-', b'0'..=b'3', b'0'..=b'9', ..]);
    let is_address_byte = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b'_' | b'@');
    is_date || is_file_or_host(value) && value.iter().all(is_address_byte)
}

/// A member that starts a line: `name: value` or `name = value`.
pub struct Member {
    /// Without its quotes.
    pub name: Range<usize>,
    pub separator: usize,
    /// The end of the line if the member has no value there.
    pub value: usize,
}

/// Parses the member at `at`. An unquoted name has at most three words.
pub fn parse_member(text: &[u8], at: usize) -> Option<Member> {
    let near = &text[..text.len().min(at + MAX_MEMBER_NAME_LENGTH)];
    let (name, separator) = if is_quote(get_byte(near, at)) {
        let string = parse_string(near, at)?;
        (string.inner, skip_trivia(near, string.end))
    } else if get_byte(near, at) == b'[' {
        // PHP prints `[name] => value`.
        let end = scan_forward(near, at + 1, |byte| byte != b']');
        let value = match_any_literal(text, end, &["] => "])?;
        return Some(Member { name: at + 1..end, separator: end + 2, value });
    } else {
        let find_name_end = |from| scan_forward(near, from, |byte| !b":=\"'(){}[]<>".contains(&byte));
        let mut separator = find_name_end(at);
        // A name may contain colons: `db:5432`.
        while matches!(near[separator..], [b':', next, ..] if next.is_ascii_alphanumeric()) {
            separator = find_name_end(separator + 1);
        }
        let name = near[at..separator].trim_ascii_end();
        let is_name = !name.is_empty() && name.iter().filter(|&&byte| is_blank(byte)).count() <= 2;
        (is_name.then_some(at..at + name.len())?, separator)
    };
    let is_member = match text[separator..] {
        [b':'] | [b':', b' ' | b'\t', ..] => true,
        [b':', ..] => name.start > at,
        // The padding of base64 is no separator.
        [b'=', next, ..] => next != b'=',
        _ => false,
    };
    is_member.then(|| Member { name, separator, value: skip_trivia(text, separator + 1) })
}

impl Member {
    /// Returns the class of this member of `container`, or `None` if it has no scalar secret on its line.
    pub fn classify_member_name(&self, text: &[u8], container: ContainerClass, is_direct: bool) -> Option<NameClass> {
        let rest = &text[self.value..];
        let has_value = !matches!(rest, [] | [b'#', b' ', ..] | b"Array");
        container
            .classify_member(&text[self.name.clone()], get_scalar(text, self.value), is_direct)
            .filter(|_| has_value)
    }

    /// Masks the value as that of a secret-like name of this `class`.
    pub fn mask_value(&self, line: &mut LineContext<'_>, class: NameClass) {
        mask_assignment(line, &Name { range: self.name.clone(), class, is_plural: false }, self.separator);
    }
}

/// Returns the content of the string at `at`, or else the word there.
pub fn get_scalar(text: &[u8], at: usize) -> &[u8] {
    let rest = slice_from(text, at, MAX_MEMBER_NAME_LENGTH);
    &rest[parse_string(rest, 0).map_or_else(|| 0..scan_forward(rest, 0, |byte| !is_blank(byte)), |string| string.inner)]
}
