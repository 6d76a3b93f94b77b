//! Tokens whose format identifies their issuer, which are masked in any context.

use std::ops::{Range, RangeInclusive};

use super::character_escapes::mask_around_escape;
use super::{LineContext, MAX_LOOKAROUND, Rule, Trigger};
use crate::bytes::{
    get_byte, get_previous_byte, is_base64, is_random, is_word_byte, is_word_start, scan_backward, scan_forward,
    slice_before, slice_from,
};
use crate::finding::SecretKind::{self, ApiKey, Password, PrivateKey, Token};

pub const RULES: &[(&[&str], Rule)] = &[
    (&["1\\/\\/0", "4\\/0A"], |line, prefix| mask_around_escape(line, prefix.start + 1)),
    (&[":AA"], mask_telegram_token),
    (&["%7C"], super::weak_prefixes::mask_facebook_token),
    (&["7Q~", "8Q~"], |line, marker| mask_token_with_infix(line, marker, 3..=3, 31)),
    (&[".atlasv1."], |line, marker| mask_token_with_infix(line, marker, 14..=14, 60)),
    (&["_mmk"], |line, marker| mask_token_with_infix(line, marker, 36..=36, 0)),
    (&["JQQJ99"], |line, marker| mask_token_with_infix(line, marker, 32..=80, 20)),
    (&["T3BlbkFJ"], |line, marker| mask_token_with_infix(line, marker, 20..=160, 20)),
    (&["+ASt", "+ACR", "AzCa", "+ABa", "+AEh", "+ASb", "ACDb", "AzSe", "AzFu"], mask_azure_key),
    (&["-us1", "-us2", "-us3", "-us4", "-us5", "-us6", "-us7", "-us8", "-us9"], mask_mailchimp_key),
];

/// Tokens that start with one of some prefixes.
pub struct TokenFormat {
    /// Separated by white space; case counts.
    prefixes: &'static str,
    /// The fewest bytes after the prefix.
    min_length: usize,
    /// What the rest may hold besides letters and digits.
    symbols: &'static str,
    validator: TokenValidator,
    kind: SecretKind,
}

/// The evidence that confirms a token after its prefix has matched.
#[derive(PartialEq)]
enum TokenValidator {
    Prefix,
    /// The prefix also starts ordinary names.
    Randomness,
    /// The prefix also starts ordinary base64.
    Dots,
}

const fn define_prefixed_format(
    kind: SecretKind,
    min_length: usize,
    symbols: &'static str,
    prefixes: &'static str,
) -> TokenFormat {
    TokenFormat { prefixes, min_length, symbols, validator: TokenValidator::Prefix, kind }
}

const fn define_random_format(
    kind: SecretKind,
    min_length: usize,
    symbols: &'static str,
    prefixes: &'static str,
) -> TokenFormat {
    TokenFormat { prefixes, min_length, symbols, validator: TokenValidator::Randomness, kind }
}

static TOKEN_FORMATS: &[TokenFormat] = &[
    // Code hosts, CI and package registries.
    define_prefixed_format(Token, 20, "_", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_"),
    define_prefixed_format(
        Token,
        18,
        "_-.",
        "glpat- gldt- glrt- glptt- glcbt- glft- glffct- glimt- glagent- gloas- glsoat- glwt- GR1348941",
    ),
    define_prefixed_format(
        Token,
        24,
        "_-=",
        "ATATT3 ATCTT3 ATBB BBDC- CCIPAT_ CCIPRJ_ bkua_ bkct_ dckr_pat_ dckr_oat_ CLOJARS_ pypi-AgE rubygems_",
    ),
    define_prefixed_format(Token, 32, "", "npm_ sqp_ squ_ sqa_ pul- jsrp_"),
    define_prefixed_format(Token, 40, "_", "sgp_"),
    define_random_format(Token, 30, "", "oy2 cio AKCp cmVmd"),
    // Model providers.
    define_prefixed_format(
        ApiKey,
        20,
        "_-",
        "sk-ant- sk-proj- sk-or-v1- sk-svcacct- sk-admin- sk-None- sk-lf- nvapi- pplx- lsv2_pt_ lsv2_sk_ tvly- pcsk_",
    ),
    define_random_format(ApiKey, 20, "_-", "sk- gsk_ xai- csk- fw_ jina_ tgp_v1_ esecret_ wandb_v1_"),
    define_prefixed_format(ApiKey, 32, "", "hf_ api_org_ r8_ rpa_"),
    define_random_format(ApiKey, 30, "", "fc- pa-"),
    define_prefixed_format(ApiKey, 40, "+/=", "ABSKQmVkcm9ja bedrock-api-key-"),
    define_random_format(ApiKey, 100, "+/=", "ABSK"),
    // Clouds and hosting.
    define_prefixed_format(ApiKey, 16, "", "AKIA ASIA ABIA ACCA"),
    define_random_format(ApiKey, 12, "", "LTAI AKID AKLT A3T"),
    define_prefixed_format(ApiKey, 30, "_-", "AIza"),
    define_prefixed_format(Token, 20, "_-.", "ya29. GOCSPX- 1//0 4/0A"),
    define_prefixed_format(Token, 80, "+/=%", "IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz"),
    define_prefixed_format(
        Token,
        30,
        "_-",
        "dop_v1_ doo_v1_ dor_v1_ HRKU- sbp_ sb_secret_ nfp_ fo1_ tskey- cfut_ cfat_ cfk_ sha256~",
    ),
    define_prefixed_format(Password, 16, "_-", "AVNS_ pscale_pw_ pscale_tkn_ pscale_oauth_"),
    define_prefixed_format(Token, 60, "_-+/=,", "fm1a_ fm1r_ fm2_"),
    define_random_format(Token, 24, "_-", "dapi dose vcp_ vck_ rnd_ napi_ v1.0- tk-us- ico- dnkey- ddp_ ddo_ AQVN y0_"),
    define_random_format(ApiKey, 37, "_-", "YCM YCN YCO YCP"),
    define_random_format(ApiKey, 38, "", "4b1d"),
    define_random_format(Token, 60, "_-.=", "t1. pat. sat."),
    define_random_format(Token, 120, "_-.=", "sl."),
    define_random_format(ApiKey, 60, "_-.+/=", "sc_ ext_ scauth_ authress_"),
    define_random_format(ApiKey, 26, "", "API-"),
    define_random_format(Password, 12, "", "npg_"),
    // Secret stores.
    define_random_format(Token, 24, "_-", "hvs. hvb. hvr."),
    define_prefixed_format(Token, 30, "_-.", "dp.pt. dp.st. dp.sa. dp.ct. dp.scim. dp.audit."),
    define_prefixed_format(Token, 30, "_-+/=", "ops_eyJ"),
    define_random_format(ApiKey, 36, "-", "A3-"),
    define_prefixed_format(PrivateKey, 50, "", "AGE-SECRET-KEY-1 xprv yprv zprv tprv nsec1"),
    // Chat, mail and social networks.
    define_prefixed_format(Token, 16, "-.", "xoxb- xoxp- xoxs- xoxo- xoxe- xoxe. xoxc- xapp-1-"),
    define_prefixed_format(Token, 8, "-.", "xoxa- xoxr-"),
    define_prefixed_format(Token, 30, "%+/=", "xoxd-"),
    define_random_format(ApiKey, 40, "_-.", "SG. mlsn."),
    define_prefixed_format(ApiKey, 40, "-", "xkeysib- xsmtpsib-"),
    define_random_format(
        ApiKey,
        30,
        "_",
        "key- pubkey- re_ syt_ EAAA EAAB EAAC EAAD EAAE EAAF EAAG EAAH EAAI EAAJ EAAM IGQV",
    ),
    define_prefixed_format(Token, 100, "_-", "APA91b"),
    // Payments and shops.
    define_prefixed_format(ApiKey, 10, "", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ rzp_live_ rzp_test_"),
    define_prefixed_format(
        Token,
        20,
        "_-+/=",
        "whsec_ sq0atp- sq0csp- sq0idp- FLWSECK- FLWPUBK_TEST- APP_USR- duffel_test_ duffel_live_",
    ),
    define_prefixed_format(Token, 12, "-", "FLWSECK_TEST-"),
    define_prefixed_format(Token, 30, "", "shpat_ shpca_ shppa_ shpss_ shippo_live_ shippo_test_ EZAK EZTK"),
    define_prefixed_format(
        Token,
        30,
        "$-",
        "access_token$production$ access-sandbox- access-development- access-production-",
    ),
    define_random_format(ApiKey, 28, "", "sk_ live_ cs_ ck_"),
    // Monitoring and other services.
    define_prefixed_format(
        Token,
        24,
        "_-+/=",
        "glsa_ glc_ eyJrIjoi sntrys_ sntryu_ NRAK- NRII- NRAA- NRIQ- PMAK- PMAT- figd_ CFPAT- lin_api_ lin_oauth_",
    ),
    define_prefixed_format(
        Token,
        40,
        "_-.",
        "dt0c01. dt0s16. sl.B sl.u. sk.eyJ pat-na1- pat-eu1- s-s4t2ud- s-s4t2af- tfp_ rdme_ fio-u-",
    ),
    define_random_format(
        Token,
        30,
        "_-",
        "ntn_ secret_ phx_ pnu_ pnb_ xau_ xaat- apify_api_ endr+ ory_pat_ ory_at_ ory_rt_",
    ),
    define_prefixed_format(Token, 16, "_-", "NRJS- p8e- sm_aat_ sm_pat_ sm_sat_"),
    // Signed tokens and password hashes. JSON web tokens start with `{"` in base64.
    TokenFormat { prefixes: "eyJ ewog", min_length: 20, symbols: "_-.", validator: TokenValidator::Dots, kind: Token },
    // A web token encoded once more.
    define_prefixed_format(Token, 60, "_-+/=", "ZXlK"),
    define_prefixed_format(Token, 30, "_-.=", "v2.local. v4.local. v2.public. v4.public. gAAAAA"),
    define_prefixed_format(
        Password,
        20,
        "./$=,+",
        "$2a$ $2b$ $2y$ $argon2 $apr1$ $scrypt$ $pbkdf2 pbkdf2_sha256$ $P$ $H$ {SSHA} {SHA} {bcrypt}",
    ),
    define_random_format(Password, 20, "./$=", "$1$ $5$ $6$ $y$ $9$"),
    define_prefixed_format(Password, 40, "+/=$:", "SCRAM-SHA-256$"),
];

pub(super) fn list_triggers() -> impl Iterator<Item = (&'static str, Trigger)> {
    TOKEN_FORMATS.iter().flat_map(|format| {
        format.prefixes.split_whitespace().map(move |prefix| (prefix, Trigger::Provider(format, prefix)))
    })
}

impl TokenFormat {
    pub(super) fn find_token(&self, line: &mut LineContext<'_>, prefix: &str, start: usize) {
        let text = line.text;

        let body = start + prefix.len();
        let is_body = |byte: u8| byte.is_ascii_alphanumeric() || self.symbols.as_bytes().contains(&byte);
        // A web token's first part may hold a certificate.
        let reach = if self.validator == TokenValidator::Dots { 8 * MAX_LOOKAROUND } else { MAX_LOOKAROUND / 2 };
        let head = slice_from(text, body, reach);
        let head = &head[..scan_forward(head, 0, is_body)];
        // PHP's JSON encoder escapes slashes.
        if text[body + head.len()..].starts_with(b"\\/") && is_body(b'/') {
            mask_around_escape(line, body + head.len());
        }
        // A short prefix occurs by chance in any long base64 string.
        let is_inside_data = b"+/_-".contains(&get_previous_byte(text, start))
            && slice_before(text, start, 24).iter().all(|&byte| is_base64(byte) || is_word_byte(byte))
            && is_random(slice_before(text, start, 24));
        let is_data = prefix.len() <= 4
            && (is_inside_data
                || b"+/".contains(&get_byte(text, body + head.len())) && self.validator == TokenValidator::Randomness);
        let is_valid = || match self.validator {
            TokenValidator::Prefix => true,
            TokenValidator::Randomness => is_random(head),
            TokenValidator::Dots => head[..head.len() - 1].contains(&b'.') || head.len() == reach,
        };
        if head.len() < self.min_length || is_data || !is_valid() {
            return;
        }
        let end = scan_forward(text, body, is_body);
        line.mask(start..end - usize::from(b".,".contains(&text[end - 1])), self.kind);
    }
}

/// Masks a token that has `marker` in the middle.
fn mask_token_with_infix(
    line: &mut LineContext<'_>,
    marker: Range<usize>,
    before: RangeInclusive<usize>,
    after: usize,
) {
    let is_body = |byte| is_word_byte(byte) || b"~.".contains(&byte);
    let start = scan_backward(line.text, marker.start, *before.end(), is_body);
    let tail = slice_from(line.text, marker.end, after);
    if before.contains(&(marker.start - start)) && tail.len() == after && tail.iter().all(|&byte| is_body(byte)) {
        line.mask(start..scan_forward(line.text, marker.end, is_body), ApiKey);
    }
}

/// Masks an Azure key, which has a service's `marker` just before its checksum.
fn mask_azure_key(line: &mut LineContext<'_>, marker: Range<usize>) {
    let text = line.text;
    let start = scan_backward(text, marker.start, 80, |byte| is_base64(byte) && byte != b'=' || is_word_byte(byte));
    let end =
        marker.end + scan_forward(slice_from(text, marker.end, 12), 0, |byte| is_base64(byte) || is_word_byte(byte));
    if matches!((marker.start - start, end - marker.end), (76, 8) | (33, 7) | (42, 6) | (44, 8))
        && text[marker.start..marker.end].contains(&b'A')
    {
        line.mask(start..end, ApiKey);
    }
}

/// Masks the secret in `123456789:AA...`, also after the `bot` of a URL.
fn mask_telegram_token(line: &mut LineContext<'_>, marker: Range<usize>) {
    let start = scan_backward(line.text, marker.start, 16, |byte| byte.is_ascii_digit());
    let end = scan_forward(line.text, marker.end, is_word_byte);
    if marker.start - start >= 5 && end - marker.end >= 30 {
        line.mask(start..end, Token);
    }
}

/// Masks 32 hex digits and the data centre that follows them.
fn mask_mailchimp_key(line: &mut LineContext<'_>, marker: Range<usize>) {
    let start = scan_backward(line.text, marker.start, 32, |byte| byte.is_ascii_hexdigit());
    if marker.start - start == 32 && is_word_start(line.text, start) {
        line.mask(start..scan_forward(line.text, marker.end, |byte| byte.is_ascii_digit()), ApiKey);
    }
}
