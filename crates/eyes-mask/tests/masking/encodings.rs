//! Secrets in escaped and encoded text, and passwords that contain delimiters.

use fastrand::Rng;
use regex::{Captures, Regex};

use crate::generated::{BASE64, LETTERS_AND_DIGITS, generate_string};
use crate::mask_text;

/// Writes each character that `is_escaped` selects as a JSON escape.
fn escape_characters(text: &str, mut is_escaped: impl FnMut(char) -> bool) -> String {
    let escape = |character: char| match is_escaped(character) {
        true => format!("\\u{:04X}", u32::from(character)),
        false => character.to_string(),
    };
    text.chars().map(escape).collect()
}

fn unescape_characters(text: &str, escape_pattern: &Regex) -> String {
    let parse_code = |found: &Captures<'_>| u32::from_str_radix(&found[1], 16).unwrap();
    escape_pattern
        .replace_all(text, |found: &Captures<'_>| char::from_u32(parse_code(found)).unwrap().to_string())
        .into()
}

fn encode_base64(bytes: &[u8]) -> String {
    let mut encoded = String::new();
    for group in bytes.chunks(3) {
        let bits =
            group.iter().enumerate().fold(0, |bits, (index, &byte)| bits | usize::from(byte) << (16 - 8 * index));
        encoded.extend((0..=group.len()).map(|index| char::from(BASE64.as_bytes()[bits >> (18 - 6 * index) & 63])));
        encoded += &"=".repeat(3 - group.len());
    }
    encoded
}

#[test]
fn masks_json_string_whichever_characters_are_escaped() {
    let escape_pattern = Regex::new(r"\\u([0-9A-F]{4})").unwrap();
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let secret = format!("{}7Qx", generate_string(&mut rng, LETTERS_AND_DIGITS, 33));
        for (template, prefix) in [
            ("saw § twice", "ghp_"),
            ("saw § twice", "sk-ant-"),
            ("login user=bob password=§ ip=10.0.0.1", ""),
            ("{\"user\":\"bob\",\"api_key\":\"§\"}", ""),
            ("{\"passwords\":{\"alice\":\"§\"}}", ""),
            ("<password>§</password>", ""),
            ("redis://bob:§@cache/0", ""),
            ("пароль: §", ""),
        ] {
            let message = template.replace('§', &format!("{prefix}{secret}"));
            let escape_rate = rng.f32();
            let escaped = escape_characters(&message, |character| character == '"' || rng.f32() < escape_rate);
            let masked = mask_text(&format!("{{\"message\":\"{escaped}\"}}"));
            let visible = unescape_characters(&masked, &escape_pattern);
            assert!((0..=secret.len() - 4).all(|start| !visible.contains(&secret[start..start + 4])), "{masked}");
            assert!(visible.starts_with("{\"message\":\"") && visible.ends_with("\"}"), "{masked}");
        }
    }
}

#[test]
fn masks_whole_value_with_escaped_quote_under_escaped_name() {
    assert_eq!(mask_text(r#"{"p\u0061ssword":"sun\u0022shine\u005c","a":1}"#), r#"{"p\u0061ssword":"[token]","a":1}"#);
}

#[test]
fn ends_string_after_escaped_quote() {
    assert_eq!(
        mask_text(r#"{"secrets":{"a":"sunshine\"","b":"marzipan"}}"#),
        r#"{"secrets":{"a":"[token]","b":"[token]"}}"#
    );
}

#[test]
fn masks_whole_token_with_escaped_slash_or_plus() {
    let mut rng = Rng::with_seed(1);
    let [head, tail] = [12, 40].map(|length| generate_string(&mut rng, LETTERS_AND_DIGITS, length));
    for token in
        [format!("$2y$10${head}\\/{tail}"), format!("whsec_{head}\\u002B{tail}"), format!("1\\/\\/0{head}{tail}")]
    {
        assert_eq!(mask_text(&format!("[\"{token}\"]")), "[\"[token]\"]");
    }
    assert_eq!(mask_text(&format!("{{\"key\":\"{head}\\/{tail}\"}}")), "{\"key\":\"[key]\"}");
}

#[test]
fn masks_escaped_names_throughout_a_line_of_several_windows() {
    let line = r#"{"city":"Z\u00fcrich","p\u0061ssword":"§"},"#.repeat(14_000);
    assert!(mask_text(&line.replace('§', "sunshine")) == line.replace('§', "[token]"));
}

#[test]
fn masks_base64_only_if_its_text_has_a_secret() {
    for text in [
        "{\"user\":\"bob\",\"password\":\"§\"}",
        "#!/bin/sh\nexport DB_PASSWORD=§\n",
        "a > redis://bob:§@cache/0 is up now",
    ] {
        let secret_text = text.replace('§', "sunshine");
        let utf16: Vec<u8> = secret_text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [secret_text.as_bytes(), &utf16] {
            assert_eq!(mask_text(&format!("payload: {} sent", encode_base64(bytes))), "payload: [token] sent");
        }
        let harmless = format!("payload: {} sent", encode_base64(text.replace('§', "${PASSWORD}").as_bytes()));
        assert_eq!(mask_text(&harmless), harmless);
    }
}

#[test]
fn masks_password_tail_after_punctuation_that_is_not_the_field_delimiter() {
    for template in [
        "08:14:09 login user=bob password=§ ip=10.0.0.1",
        "08:14:09 login user=bob password=§",
        "User(name=bob, password=§, age=3)",
        "tool --password=§ --verbose",
        "tool --password § --verbose",
        "mysql -uroot -p§ app",
        "DB_PASSWORD=§",
        "password: §",
    ] {
        for password in ["Xk29,name=tail", "ab,cd=ef7", "Xk29;shine=7", "Xk29&q7W=z", "Xk29|tail:7"] {
            assert_eq!(mask_text(&template.replace('§', password)), template.replace('§', "[token]"), "{password}");
        }
    }
    for (template, password) in [
        ("08:14:09 login password=§ ip=10.0.0.1", "Xk29,name=tail"),
        ("08:14:09 login password=§", "Xk29,q7W=z"),
        ("Server=db;Password=§;Encrypt=true", "Xk29,name=tail"),
        ("GET /login?password=§&next=home", "Xk29;name=tail"),
        ("mount -o user=bob,password=§,uid=1000", "Xk29,q7W=z&name=tail"),
    ] {
        assert_eq!(mask_text(&template.replace('§', password)), template.replace('§', "[token]"), "{password}");
    }
}

#[test]
fn preserves_field_after_password() {
    for template in [
        "mount -o user=bob,password=§,vers=3.0",
        "mount -o password=§,username=bob",
        "08:14:09 body password=§&remember=1 status=200",
        "Password=§;Database=orders",
        "08:14:09|user=bob|password=§|rc=0",
        "cn=bob,userPassword=§,ou=staff",
    ] {
        assert_eq!(mask_text(&template.replace('§', "Xk29fjQ7")), template.replace('§', "[token]"));
    }
}
