//! The rules for which parts of a focused control may be read and reported.

use crate::blocklist::{is_word_start, normalize_words};
use crate::desktop::{Control, ControlKind};
use crate::digest::Focus;

const PASSWORD: &str = "[password]";

/// Labels of fields that contain a secret even when it is visible. A trailing space requires a word boundary.
const SECRET_LABELS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "pin ",
    "secret ",
    "token ",
    "api key",
    "private key",
    "cvv",
    "cvc",
    "security code",
    "recovery",
    "passwort",
    "kennwort",
    "mot de passe",
    "contraseña",
    "senha",
    "wachtwoord",
    "hasło",
    "şifre",
    "пароль",
    "пароля",
    "密码",
    "密碼",
    "口令",
    "パスワード",
    "暗証番号",
    "비밀번호",
];

/// Reads the reportable parts of `control`. The caller must pass the strings through `sanitize_text`.
pub fn read_focus(control: &dyn Control, include_text: bool) -> Focus {
    let kind = control.kind();
    // Some toolkits return the content as the name, so a password field's name is not read either.
    if kind == ControlKind::Password {
        return build_password_focus(control);
    }
    let name = control.read_name();
    if kind != ControlKind::Plain && is_secret_label(&name) {
        return build_password_focus(control);
    }
    // Without `include_text`, the text is read only to detect bullets or a name that duplicates it.
    let text = if include_text || kind != ControlKind::Plain { control.read_text() } else { None };
    if text.as_deref().is_some_and(is_bullet_text) {
        return build_password_focus(control);
    }
    let is_label = kind == ControlKind::Plain || text.as_ref().is_some_and(|text| !duplicates_text(&name, text));
    let label = if is_label { name.clone() } else { String::new() };
    match kind {
        ControlKind::Unmarked => {
            build_focus(control, label, PASSWORD.into(), Some("assumed: the toolkit does not tell"))
        }
        _ if include_text => build_focus(control, name, text.unwrap_or_default(), None),
        _ => build_focus(control, label, String::new(), None),
    }
}

fn build_focus(control: &dyn Control, name: String, value: String, note: Option<&'static str>) -> Focus {
    Focus { role: control.role(), name, value, hwnd: 0, note }
}

fn build_password_focus(control: &dyn Control) -> Focus {
    build_focus(control, PASSWORD.into(), PASSWORD.into(), None)
}

/// Detects hidden text in a field that is not marked as a password. The bullets would reveal its length.
fn is_bullet_text(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|character| "•●◦■∗".contains(character))
}

fn is_secret_label(name: &str) -> bool {
    let words = normalize_words(name) + " ";
    SECRET_LABELS.iter().any(|label| {
        // Short words occur inside others ("spin"); long ones are part of compounds ("newPassword").
        words.match_indices(label).any(|(offset, _)| label.len() > 5 || is_word_start(&words, offset))
    })
}

/// Returns whether `name` duplicates `text`: as a whole, as a prefix, or inside a caption.
fn duplicates_text(name: &str, text: &str) -> bool {
    let name = strip_ellipsis_and_whitespace(name);
    let text = strip_ellipsis_and_whitespace(text);
    text.starts_with(&name) || (text.chars().count() >= 4 && name.contains(&text))
}

fn strip_ellipsis_and_whitespace(text: &str) -> String {
    text.trim_end_matches(['…', '.']).split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::FakeControl;

    fn read_name_and_value(kind: ControlKind, name: &str, text: Option<&str>, include_text: bool) -> (String, String) {
        let focus = read_focus(&FakeControl::new(kind, name, text), include_text);
        (focus.name, focus.value)
    }

    #[test]
    fn does_not_read_password_field() {
        struct PanickingControl;
        impl Control for PanickingControl {
            fn role(&self) -> String {
                "Edit".into()
            }
            fn kind(&self) -> ControlKind {
                ControlKind::Password
            }
            fn read_name(&self) -> String {
                panic!("the name of a password can be the password")
            }
            fn read_text(&self) -> Option<String> {
                panic!("read a password")
            }
        }
        for include_text in [false, true] {
            let focus = read_focus(&PanickingControl, include_text);
            assert_eq!((focus.name.as_str(), focus.value.as_str()), (PASSWORD, PASSWORD));
        }
    }

    #[test]
    fn does_not_leak_text_through_control_name() {
        let empty = (String::new(), String::new());
        assert_eq!(read_name_and_value(ControlKind::Text, "dear diary", Some("dear diary"), false), empty);
        assert_eq!(read_name_and_value(ControlKind::Text, "dear di…", Some("dear\ndiary"), false), empty);
        assert_eq!(read_name_and_value(ControlKind::Text, "Note: dear diary", Some("dear diary"), false), empty);
        assert_eq!(read_name_and_value(ControlKind::Text, "dear diary", None, false), empty);
        assert_eq!(read_name_and_value(ControlKind::Unmarked, "hunter2", Some("hunter2"), true).0, "");
        assert_eq!(read_name_and_value(ControlKind::Text, "Search", Some("S"), false).0, "Search");
        assert_eq!(read_name_and_value(ControlKind::Text, "Search", Some(""), false).0, "Search");
        assert_eq!(
            read_name_and_value(ControlKind::Plain, "Save", Some("Save"), false),
            ("Save".into(), String::new())
        );
    }

    #[test]
    fn reads_text_only_with_include_text_and_trusted_toolkit() {
        assert_eq!(read_name_and_value(ControlKind::Text, "City", Some("Oslo"), false).1, "");
        assert_eq!(read_name_and_value(ControlKind::Text, "City", Some("Oslo"), true).1, "Oslo");
        assert_eq!(
            read_name_and_value(ControlKind::Unmarked, "City", Some("Oslo"), true),
            ("City".into(), PASSWORD.into())
        );
    }

    #[test]
    fn detects_unmarked_password_by_label_or_bullets() {
        for label in ["Password:", "newPassword", "Enter PIN", "请输入密码", "Пароль", "API key"] {
            assert_eq!(read_name_and_value(ControlKind::Text, label, Some("hunter2"), true).1, PASSWORD, "{label}");
        }
        assert_eq!(read_name_and_value(ControlKind::Text, "Word", Some("•••••••"), true).1, PASSWORD);
        assert_eq!(read_name_and_value(ControlKind::Text, "Spin count", Some("7"), true).1, "7");
        assert_eq!(read_name_and_value(ControlKind::Plain, "Forgot password?", None, true).0, "Forgot password?");
    }
}
