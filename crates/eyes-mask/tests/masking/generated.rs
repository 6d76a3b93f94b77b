//! Seeded properties: generated secrets are planted, and none may come through.

use eyes_mask::{MaskCounts, MaskState};
use fastrand::Rng;

use crate::{create_masker, mask_in_small_blocks, mask_text, parse_cases};

pub const LETTERS_AND_DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
pub const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
pub const HEX: &str = "0123456789abcdef";

/// More rounds search further: `MASK_ROUNDS=5000 cargo test --release -p eyes-mask`.
fn get_round_count() -> u64 {
    std::env::var("MASK_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap())
}

pub fn generate_string(rng: &mut Rng, alphabet: &str, length: usize) -> String {
    (0..length).map(|_| char::from(rng.choice(alphabet.bytes()).unwrap())).collect()
}

fn generate_secret(rng: &mut Rng, marker: char) -> Option<String> {
    let word = rng.choice(["sunshine", "dragonfly", "marzipan", "swordfish", "tangerine"]).unwrap();
    let length = rng.usize(8..16);
    Some(match marker {
        '§' if rng.bool() => format!("{word}{}", rng.u32(1..3000)),
        '§' => format!("{}{}", generate_string(rng, LETTERS_AND_DIGITS, length), rng.u8(0..10)),
        '¶' => {
            let middle = generate_string(rng, "abcdXYZ0189!@#$%^*_+-", length);
            format!("{}{}{middle}{}", rng.alphabetic(), rng.u8(0..10), generate_string(rng, "aZ5!#", 1))
        }
        '¤' => word.to_owned(),
        '∆' => generate_string(rng, LETTERS_AND_DIGITS, 3 * length),
        _ => return None,
    })
}

/// Returns the template filled with generated secrets, and those secrets.
fn fill_template(rng: &mut Rng, template: &str) -> (String, Vec<String>) {
    let (mut text, mut secrets) = (String::new(), Vec::new());
    for marker in template.chars() {
        match generate_secret(rng, marker) {
            Some(secret) => {
                text += &secret;
                secrets.push(secret);
            }
            None => text.push(marker),
        }
    }
    (text, secrets)
}

#[test]
fn masks_only_inserted_secrets() {
    let mut failures = Vec::new();
    for template in parse_cases(include_str!("templates.txt")) {
        let expected = template.replace("¤ ¤ ¤ ¤", "¤").replace(['§', '¶', '¤', '∆'], "[token]");
        let results = (0..get_round_count())
            .map(|seed| fill_template(&mut Rng::with_seed(seed), &template).0)
            .map(|text| mask_in_small_blocks(&text).0);
        let mismatches: Vec<_> = results.filter(|masked| masked.replace("[key]", "[token]") != expected).collect();
        failures.extend(mismatches.first().map(|masked| format!("{} times: {masked}", mismatches.len())));
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn masks_provider_tokens_at_any_position() {
    let capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
    let shapes = [
        ("ghp_", LETTERS_AND_DIGITS, 36, ""),
        ("glpat-", LETTERS_AND_DIGITS, 20, ""),
        ("npm_", LETTERS_AND_DIGITS, 36, ""),
        ("sk-", LETTERS_AND_DIGITS, 48, ""),
        ("sk-", HEX, 32, ""),
        ("sk-or-v1-", HEX, 64, ""),
        ("hf_", &LETTERS_AND_DIGITS[..52], 34, ""),
        ("AKIA", capitals, 16, ""),
        ("ASIA", capitals, 16, ""),
        ("AIza", LETTERS_AND_DIGITS, 35, ""),
        ("xoxb-1234567890-", LETTERS_AND_DIGITS, 24, ""),
        ("sk_live_", LETTERS_AND_DIGITS, 24, ""),
        ("SK", HEX, 32, ""),
        ("123456789:AA", LETTERS_AND_DIGITS, 33, ""),
        ("abc8Q~", LETTERS_AND_DIGITS, 34, ""),
        ("eyJhbGciOiJIUzI1NiJ9.e30.", LETTERS_AND_DIGITS, 43, ""),
        ("$2b$12$", LETTERS_AND_DIGITS, 53, ""),
        ("", HEX, 32, "-us14"),
        ("p8e-", LETTERS_AND_DIGITS, 32, ""),
        ("patAb3dEf6hIj9lMn.", HEX, 64, ""),
        ("sc_ab3de6.x7yz.acc-0123456789.", LETTERS_AND_DIGITS, 60, "+/x="),
        ("ops_eyJ", BASE64, 250, ""),
        ("sat.", LETTERS_AND_DIGITS, 22, ".0123456789abcdef01234567.Ab3dEf6hIj9lMn2pQr5t"),
        ("ZXlK", BASE64, 100, ""),
        ("Ab3dEf_", LETTERS_AND_DIGITS, 29, "_mmk"),
        ("sm_pat_", LETTERS_AND_DIGITS, 16, ""),
        ("NRJS-", HEX, 19, ""),
        ("sgp_0123456789abcdef_", HEX, 40, ""),
        ("xoxa-2-", LETTERS_AND_DIGITS, 10, ""),
        ("s.", LETTERS_AND_DIGITS, 24, ""),
        ("NzkyNzE1NDU0MTk2MDg4ODQy.X-hvzA.", LETTERS_AND_DIGITS, 27, ""),
        ("MTA5ODc2NTQzMjEwOTg3NjU0Mw.G1b_3d.", LETTERS_AND_DIGITS, 38, ""),
        ("123456789012345|", LETTERS_AND_DIGITS, 27, ""),
        ("1234567890123456%7C", LETTERS_AND_DIGITS, 27, ""),
        ("1234567890123456789-", LETTERS_AND_DIGITS, 30, ""),
        ("AAAAAAAAAAAAAAAAAAAAAMx7kQEAAAAA%2B", LETTERS_AND_DIGITS, 70, ""),
    ];
    let mut failures = Vec::new();
    for (prefix, alphabet, length, suffix) in shapes {
        for seed in 0..get_round_count() {
            let token = format!("{prefix}{}{suffix}", generate_string(&mut Rng::with_seed(seed), alphabet, length));
            for template in ["§", "saw § twice", "[\"§\"]", "a\\n§\\n", "x%3D§&y", "\x1b[1m§\x1b[0m", "用§吧"]
            {
                let masked = mask_text(&template.replace('§', &token));
                if masked.replace("[key]", "[token]") != template.replace('§', "[token]") {
                    failures.push(masked);
                }
            }
        }
    }
    assert!(failures.is_empty(), "{} faults: {:#?}", failures.len(), &failures[..failures.len().min(20)]);
}

#[test]
fn masks_mixed_file_at_any_block_boundary() {
    let templates: Vec<_> =
        parse_cases(include_str!("templates.txt")).chain(parse_cases(include_str!("ordinary.txt"))).collect();
    for seed in 0..get_round_count() {
        let mut rng = Rng::with_seed(seed);
        let template: String = (0..60).map(|_| format!("{}\n\n", rng.choice(&templates).unwrap())).collect();
        let (text, secrets) = fill_template(&mut rng, &template);
        let text = if rng.bool() { text.replace('\n', "\r\n") } else { text };
        let mut counts = MaskCounts::default();
        let masked = create_masker().mask_block(&text, &mut MaskState::default(), &mut counts).into_string();
        for secret in secrets {
            assert_eq!(masked.lines().find(|line| line.contains(&secret)), None, "seed {seed}");
        }
        assert_eq!(mask_in_small_blocks(&text), (masked.clone(), counts), "seed {seed}");
        let again = mask_text(&masked);
        assert_eq!(masked.lines().zip(again.lines()).find(|(once, twice)| once != twice), None, "seed {seed}");
    }
}

#[test]
fn preserves_masked_lines_after_line_labels() {
    let mut failures = Vec::new();
    for template in parse_cases(include_str!("templates.txt")).chain(parse_cases(include_str!("ordinary.txt"))) {
        let masked = mask_text(&fill_template(&mut Rng::with_seed(0), &template).0);
        let view: String =
            masked.lines().enumerate().map(|(index, line)| format!("app.log:L{index}| {line}\n")).collect();
        failures.extend(Some(mask_text(&view)).filter(|again| *again != view));
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn masks_spliced_text_identically_at_any_block_boundary() {
    let source: Vec<char> = include_str!("templates.txt").replace('⏎', "\n").chars().collect();
    for seed in 0..get_round_count() * 50 {
        let mut rng = Rng::with_seed(seed);
        let mut template = String::new();
        for _ in 0..12 {
            template.extend(source[rng.usize(..source.len())..].iter().take(rng.usize(1..30)));
        }
        let text = fill_template(&mut rng, &template).0;
        let block = create_masker().mask_block(&text, &mut MaskState::default(), &mut MaskCounts::default());
        assert_eq!(mask_in_small_blocks(&text).0, block.as_str());
        let masked = mask_text(&text);
        assert_eq!(masked.matches('\n').count(), text.matches('\n').count());
        assert_eq!(mask_text(&masked), masked);
    }
}

#[test]
fn masks_long_secret_chain_idempotently() {
    let labels = ["password=", "token:", "pass ", "secret is ", "pw=", "key=", "<password>", "auth=(", "-p", "пароль "];
    let separators = ["", ",", ";", "&", "/", "\"", "'", ")", "]", "@", " ", "\\n", "\n"];
    for seed in 0..get_round_count() * 10 {
        let mut rng = Rng::with_seed(seed);
        let mut unit = String::new();
        for _ in 0..rng.usize(1..4) {
            let value = rng.choice(["", "§", "¶", "∆", "[token]"]).unwrap();
            unit.extend([rng.choice(labels).unwrap(), value, rng.choice(separators).unwrap()]);
        }
        let text = fill_template(&mut rng, &unit.repeat(40)).0;
        let masked = mask_text(&text);
        assert_eq!(mask_text(&masked), masked, "seed {seed}");
        assert_eq!(masked.matches('\n').count(), text.matches('\n').count(), "seed {seed}");
    }
}

#[test]
fn masks_whole_line_that_does_not_converge() {
    // Each pass masks one more `x`, because the pattern needs the mask before it.
    let masker = eyes_mask::Masker::new(&[1; 32], &[r"\[token\]x".to_owned()], &[]).unwrap();
    let masked = masker.mask(&format!("first\nsee [token]{} here\nlast", "x".repeat(100)));
    assert_eq!(masked.as_str(), "first\n[token]\nlast");
}
