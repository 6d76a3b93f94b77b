//! The masker through its public interface. Every secret is generated, so that none sits in the repository.

mod encodings;
mod generated;
mod search;

use eyes_mask::{MaskCounts, MaskSpans, MaskState, Masker, find_block_end, find_mask_spans};
use fastrand::Rng;
use generated::{BASE64, HEX, LETTERS_AND_DIGITS, generate_string};

const UUID: &str = "96abccce-8d1f-4e07-b6d1-4b2ab87e23b4";

fn create_masker() -> Masker {
    Masker::new(&[1; 32], &[], &[]).unwrap()
}

fn mask_text(text: &str) -> String {
    create_masker().mask(text).into_string()
}

fn parse_cases(file: &'static str) -> impl Iterator<Item = String> {
    file.lines().filter(|line| !line.starts_with("# ")).map(|line| line.replace('⏎', "\n"))
}

/// Masks `text` in the smallest blocks that `find_block_end` allows, serialising the state between them.
fn mask_in_small_blocks(text: &str) -> (String, MaskCounts) {
    let masker = create_masker();
    let mut state = MaskState::default();
    let mut counts = MaskCounts::default();
    let mut masked = String::new();
    let mut start = 0;
    for (newline, _) in text.match_indices('\n') {
        if let Some(length) = find_block_end(&text.as_bytes()[start..=newline]) {
            masked += &masker.mask_block(&text[start..start + length], &mut state, &mut counts);
            state = serde_json::from_str(&serde_json::to_string(&state).unwrap()).unwrap();
            start += length;
        }
    }
    masked += &masker.mask_block(&text[start..], &mut state, &mut counts);
    (masked, counts)
}

fn generate_key_lines(rng: &mut Rng) -> Vec<String> {
    [64, 64, 64, 11]
        .iter()
        .map(|&length| generate_string(rng, BASE64, length) + if length < 64 { "=" } else { "" })
        .collect()
}

#[test]
fn preserves_text_without_secrets() {
    let changed: Vec<_> = parse_cases(include_str!("ordinary.txt"))
        .filter(|case| mask_text(case) != *case)
        .map(|case| mask_text(&case))
        .collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn masks_value_after_label_with_no_break_space() {
    for rest in ["", "password:\n", "token:\n\nend\n"] {
        let text = format!("API\u{a0}key:\nXk29fjQ7zpaLm4\nfine\n{rest}");
        assert_eq!(mask_text(&text), text.replace("Xk29fjQ7zpaLm4", "[key]"));
    }
}

#[test]
fn masks_long_value_preceding_its_name() {
    let record = |value: &str| format!("<env><value>{value}</value><name>DB_PASSWORD</name></env>");
    assert_eq!(mask_text(&record(&generate_string(&mut Rng::with_seed(2), BASE64, 600))), record("[token]"));
}

#[test]
fn preserves_code_counts_prices_and_commits() {
    let text = "if token == \"\" {\nmax_tokens: 4096\ninput_cost_per_token: 1.4e-06\npassword = getpass()\n\
                commit 3f786850e387550fdab836ed7e6dc881de23001b\n";
    assert_eq!(mask_text(text), text);
}

#[test]
fn masks_range_that_starts_inside_key_block() {
    let body = generate_key_lines(&mut Rng::with_seed(1));
    for (before, after) in [("", ""), ("", "\r"), ("08:14:09 app[1]: ", ""), ("    \"", "\\n\" +"), ("> ", "")] {
        for label in ["RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
            let block = |body: &[String]| {
                let lines = [&[format!("-----BEGIN {label}-----")], body, &[format!("-----END {label}-----")]].concat();
                lines.iter().map(|line| format!("{before}{line}{after}\n")).collect::<String>() + "done\n"
            };
            assert_eq!(mask_in_small_blocks(&block(&body)).0, block(&vec!["[key]".to_owned(); 4]));
        }
    }
}

#[test]
fn masks_whole_password_with_brackets_and_separators() {
    let mut rng = Rng::with_seed(4);
    for (first, second) in [("(", ")"), ("<", ">"), ("[", "{"), (";", "="), ("&", ":"), ("|", "</")] {
        let [head, middle] = ["bcdfg", "BCDFG"].map(|letters| generate_string(&mut rng, letters, 3));
        let password = format!("{head}K7{first}{middle}w{second}4Xq");
        assert_eq!(mask_text(&format!("  - DB_PASSWORD={password}")), "  - DB_PASSWORD=[token]");
    }
    assert_eq!(mask_text("08:14:09 password=b(K7]wGx{4Xq9z user=bob"), "08:14:09 password=[token] user=bob");
    assert_eq!(mask_text("DB_PASSWORD==K7wGx4Xq"), "DB_PASSWORD=[token]");
    assert_eq!(mask_text("DB_PASSWORD=my.secret.words"), "DB_PASSWORD=[token]");
    assert_eq!(mask_text("BASIC_AUTH=bob:sunshine"), "BASIC_AUTH=[token]");
}

#[test]
fn masks_key_in_byte_list() {
    let bytes: Vec<_> = (0..16).map(|index| (index * 13).to_string()).collect();
    assert_eq!(mask_text(&format!("network_key: [{}]", bytes.join(", "))), "network_key: [[key]]");
    let list = |items: &[String]| format!("network_key:\n  - {}\npan_id: 6754", items.join("\n  - "));
    assert_eq!(mask_text(&list(&bytes)), list(&vec!["[key]".to_owned(); 16]));
}

#[test]
fn masks_kubernetes_secret_data_in_json() {
    let one_line = r#"{"apiVersion":"v1","data":{"db":"§","mail":"§"},"kind":"Secret"}"#;
    for template in [one_line, "  \"data\": {\n    \"db\": \"§\"\n  },"] {
        assert_eq!(mask_text(&template.replace('§', "c3Vuc2hpbmU=")), template.replace('§', "[token]"));
    }
}

#[test]
fn masks_single_line_key() {
    let label = "PRIVATE KEY-----";
    for line_end in ["\\n", " "] {
        let body = generate_key_lines(&mut Rng::with_seed(2)).join(line_end);
        let masked = mask_text(&format!("got -----BEGIN {label}{line_end}{body}{line_end}-----END {label} from disk"));
        assert_eq!(masked, format!("got -----BEGIN {label}[key]-----END {label} from disk"));
    }
}

#[test]
fn masks_passwords_in_urls_commands_markup_escapes_blocks_and_tables() {
    let secret = generate_string(&mut Rng::with_seed(3), LETTERS_AND_DIGITS, 12);
    for template in [
        "https://bob:§@example.com/",
        "curl -u bob:§ https://example.com/",
        "<password>§</password>",
        r#"INFO body="{\"password\":\"§\"}""#,
        "INFO \x1b[1mpassword\x1b[0m=\x1b[32m§\x1b[0m ok",
        "password: |\r\n  §\r\nuser: bob\r\n",
        "User | Password\nbob | §\n",
    ] {
        assert_eq!(mask_text(&template.replace('§', &secret)), template.replace('§', "[token]"));
    }
}

#[test]
fn resolves_uuid_or_its_prefix_to_tag() {
    let line = mask_text(&format!("[req-{UUID}] started"));
    let tag = create_masker().tag_ids(&UUID.to_uppercase(), str::to_owned);
    assert_eq!(line, format!("[req-{tag}] started"));
    assert!(tag.starts_with("[uuid:96abccce-") && tag.len() == "[uuid:96abccce-k3f9]".len());
    assert_eq!(find_mask_spans(&line).map(|span| &line[span]).collect::<Vec<_>>(), [&tag]);
    let pattern = create_masker().tag_ids(&format!("password=.*|{UUID}"), regex::escape);
    assert_eq!(pattern, format!("password=.*|{}", regex::escape(&tag)));
}

#[test]
fn derives_tag_from_key_and_whole_id() {
    let other_masker = Masker::new(&[2; 32], &[], &[]).unwrap();
    assert_ne!(mask_text(UUID), other_masker.mask(UUID).as_str());
    assert_ne!(mask_text(UUID), mask_text(&UUID.replace("23b4", "23b5")));
    assert_eq!(mask_text(&UUID.replace('-', "")), mask_text(UUID).replace("uuid", "id"));
    assert_eq!(mask_text(&format!("password={UUID}")), "password=[token]");
}

#[test]
fn finds_ids_at_every_alignment() {
    let id = generate_string(&mut Rng::with_seed(4), HEX, 32);
    for padding in (0..130).map(|width| " ".repeat(width)) {
        let masked = mask_text(&format!("{padding}{id} face-{UUID}-{UUID} %2F{id}"));
        assert_eq!(masked, format!("{padding}{0} face-{1}-{1} %2F{0}", mask_text(&id), mask_text(UUID)));
    }
}

#[test]
fn masks_passphrases_and_dictionary_word_passwords() {
    for value in [
        "Summer is here 2027",
        "my_secret_password",
        "secret_password",
        "ab,cd:12",
        "MySecretPassword",
        "john.smith",
        "password",
        "1234",
    ] {
        assert_eq!(mask_text(&format!("password: {value}")), "password: [token]");
        assert_eq!(mask_text(&format!("{{\"password\": \"{value}\"}}")), "{\"password\": \"[token]\"}");
    }
}

#[test]
fn masks_passwords_that_resemble_code_or_prose() {
    let settings = ["password = §", "db.password=§", "  password: §", "08:14:09 INFO login password=§ user=bob"];
    for value in [
        "MY_HIDDEN_WORD",
        "ADMIN_PASSWORD",
        "open(sesame)",
        "tiger[lily]",
        "$unshine",
        "my.secret.word",
        "/tiger/lily",
        "the cat is on the mat",
        "this is my secret phrase",
        "correct horse battery staple",
    ] {
        for template in settings {
            assert_eq!(mask_text(&template.replace('§', value)), template.replace('§', "[token]"), "{value}");
        }
    }
    for template in ["    password = §", "{\"password\": \"§\"}", "<password>§</password>", "export DB_PASSWORD=§"]
    {
        for value in ["CORRECT_HORSE_BATTERY", "SUPER_SECRET_PASSWORD", "my_hidden_word"] {
            assert_eq!(mask_text(&template.replace('§', value)), template.replace('§', "[token]"), "{value}");
        }
    }
    assert_eq!(mask_text("password = Blue42 horse staple"), "password = [token]");
    assert_eq!(mask_text("api_key = MY_HIDDEN_WORD"), "api_key = [key]");
    assert_eq!(mask_text("Invalid user Tr0ub4dor&3 from 10.0.0.1"), "Invalid user [token] from 10.0.0.1");
}

#[test]
fn masks_numeric_member_of_container() {
    let template = r#"{"password": {"second": §, "length": 1024}}"#;
    assert_eq!(mask_text(&template.replace('§', "482915")), template.replace('§', "[token]"));
}

#[test]
fn masks_complex_password_after_user_of_unknown_program_or_function() {
    for template in ["backup -u bob -p § --all", "open(host, \"admin\", \"§\", 30)", "Camera('root', '§')"] {
        assert_eq!(mask_text(&template.replace('§', "Kettle99x")), template.replace('§', "[token]"));
    }
}

#[test]
fn masks_complex_default_after_variable_name_on_its_own_line() {
    for separator in [" ", "\n    "] {
        let template = format!("connect(os.getenv(\n    \"DB_PASSWORD\",{separator}\"§\"\n))");
        assert_eq!(mask_text(&template.replace('§', "Kettle99x")), template.replace('§', "[token]"));
    }
}

#[test]
fn masks_password_that_resembles_algorithm_name() {
    for value in ["win2024", "Sha12345", "hex999"] {
        assert_eq!(mask_text(&format!("user.setPassword('{value}')")), "user.setPassword('[token]')");
    }
}

#[test]
fn masks_secret_column_of_wide_table() {
    let header: String = (0..600).map(|index| format!("column_{index},")).collect();
    let template = format!("{header}password,role\n{}§,admin\n", "plain,".repeat(600));
    assert_eq!(mask_text(&template.replace('§', "sunshine")), template.replace('§', "[token]"));
}

#[test]
fn masks_literal_repeated_in_django_arguments() {
    let template = r#"(0.001) UPDATE "users" SET "password" = '§' WHERE "id" = 7; args=('§', 7); alias=default"#;
    assert_eq!(mask_text(&template.replace('§', "sunshine")), template.replace('§', "[token]"));
}

#[test]
fn masks_secret_that_resembles_reference() {
    for value in ["vault:v1:Xk29fjQ7zpaLm4Rt8w", "secret:Hunter2024", "env.sunshine", "secret/sauce"] {
        assert_eq!(mask_text(&format!("password: \"{value}\"")), "password: \"[token]\"", "{value}");
    }
}

#[test]
fn replays_spans_only_on_identical_text() {
    let masker = create_masker();
    let text = format!("password=abc123\n{}\nreq {UUID}\n", "x ".repeat(200));
    let plan = masker.plan_block(text.clone(), &mut MaskState::default(), &mut MaskCounts::default());
    let spans = MaskSpans::from_plan(&plan);
    let masked = masker.apply_plan(plan);
    let restored = spans.restore_plan(text.clone()).unwrap();
    let parts = [0..16, 16..text.len()].map(|range| masker.apply_plan(restored.copy_range(range).unwrap()));
    assert_eq!(format!("{}{}", parts[0], parts[1]), masked.as_str());
    assert!(restored.copy_range(0..12).is_none() && restored.copy_range(12..16).is_none());
    assert!(spans.restore_plan(text.replace("req", "res")).is_err());
}

#[test]
fn preserves_text_between_masks_longer_than_their_secrets() {
    let text = format!("é pin=1234 ü\npassword=ab1\nreq {UUID} ñ\n").repeat(3) + &"pin=4321\n".repeat(40);
    let tag = mask_text(UUID);
    let expected = format!("é pin=[token] ü\npassword=[token]\nreq {tag} ñ\n").repeat(3) + &"pin=[token]\n".repeat(40);
    assert_eq!(mask_text(&text), expected);
}

#[test]
fn splits_stream_between_records_whose_value_precedes_name() {
    for record in ["value: §\nname: DB_PASSWORD\n", "[Parameters=[@p0='§']]\nUPDATE t SET password = @p0\n"] {
        let text = record.repeat(2000);
        let end = find_block_end(&text.as_bytes()[..text.len() - 3]).unwrap();
        assert!(end > 0 && end.is_multiple_of(record.len()), "{end}");
    }
}

#[test]
fn masks_hex_encoded_command_in_audit_log() {
    let hex = |text: &str| text.bytes().map(|byte| format!("{byte:02X}")).collect::<String>();
    let secret = hex(&generate_string(&mut Rng::with_seed(5), LETTERS_AND_DIGITS, 12));
    for template in [
        format!("type=PROCTITLE proctitle={}§{}", hex("mysql\0-p"), hex("\0app")),
        format!("type=EXECVE argc=3 a0=\"sh\" a1=\"-c\" a2={}§", hex("redis-cli -a ")),
    ] {
        assert_eq!(mask_text(&template.replace('§', &secret)), template.replace('§', "[token]"));
    }
}

#[test]
fn counts_masks_by_kind() {
    let (_, mut counts) = mask_in_small_blocks(&format!("password=abc123\n{UUID}\n"));
    counts.add(&mask_in_small_blocks(&format!("{UUID} {UUID}")).1);
    assert_eq!(counts.format_summary().as_str(), "password 1, uuid 3");
    assert!(!counts.is_empty() && mask_in_small_blocks("password=[token]").1.is_empty());
}

#[test]
fn masks_configured_patterns_and_secrets() {
    let patterns = [r"^EMP-\d+$".to_owned(), "tok[a-z]*|x*".to_owned()];
    let masker = Masker::new(&[1; 32], &patterns, &["plain words".to_owned(), String::new()]).unwrap();
    assert_eq!(masker.mask("EMP-1\r\nEMP-2\ntoken, plain words").as_str(), "[token]\r\n[token]\n[token], [key]");
    let error = Masker::new(&[1; 32], &["a(".to_owned()], &[]).unwrap_err();
    assert!(error.to_string().contains("`a(`"));
}

#[test]
fn resets_mask_state_after_lines_without_secrets() {
    let mut state = MaskState::default();
    let text = "password: |\n  abc\nFailed password for root\n";
    create_masker().mask_block(text, &mut state, &mut MaskCounts::default());
    assert_eq!(state, MaskState::default());
}

/// Quadratic work on these would not end.
#[test]
fn masks_entire_long_line_of_triggers() {
    for unit in [
        "password=a(",
        "token ",
        "a:@b",
        "\"key\":\"",
        "<secret>",
        "mysql ",
        "eyJ-",
        "cookie:a=",
        "pass|",
        "login: ",
        "a1 LOGIN \"",
        "a123456789012.acc-",
        "login(",
        "&lt;secret&gt;",
        "\"\"key\"\":",
        "argc=1 a0=",
        "proctitle=00",
        "jwt.sign((",
        "sid=a;+",
        "{name=\"token\",",
        "BEGIN PRIVATE KEY ",
        "select password = ? ",
        "[Parameters=[@p0='",
        "strcmp(password, ",
        "create table a(password);",
        "passphrase=a ",
        "secret=\"abcd\" + ",
        "\"secrets\":{\"type\":[",
        "<secrets><a>",
        "p\\u0061ss\\",
        "pass%22",
        "secrets.a[",
        "password = a ? ",
        "setPassword(encode(",
        "\"loc\":[\"password\"],",
        "config set password ",
        "password=(string) ",
        "what password? ",
        "YWJjZGVmZ2hpamtsbW5vcHFyc3R1+",
    ] {
        let masked = mask_text(&format!("{} postgres://bob:abc123@db", unit.repeat(100_000 / unit.len())));
        assert!(!masked.contains("abc123"), "{unit}");
    }
}

#[test]
fn masks_binds_before_statement_at_any_block_boundary() {
    for label in ["portal with parameters", "porTal with parameters"] {
        let text = format!("CONTEXT:  unnamed {label}: $1 = 'swordfish'\nSTATEMENT:  UPDATE users SET password = $1\n");
        assert_eq!(mask_in_small_blocks(&text).0, mask_text(&text));
    }
}
