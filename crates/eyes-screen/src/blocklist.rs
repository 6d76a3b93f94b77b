//! Identifies the windows that are excluded from all output.

use crate::desktop::Window;

/// Password manager names that are also matched in titles and URLs, as when one runs in a browser tab.
const PASSWORD_MANAGERS: &[&str] = &[
    "1password",
    "bitwarden",
    "dashlane",
    "enpass",
    "keepass",
    "keeper security",
    "keeweb",
    "lastpass",
    "nordpass",
    "passbolt",
    "password manager",
    "proton pass",
    "roboform",
    "vaultwarden",
];

/// Substrings of program names. They are too common as words to be matched in titles.
const PROGRAMS: &[&str] = &[
    "askpass",
    "authenticator",
    "authy",
    "credentialuibroker",
    "gcrprompter",
    "keychainaccess",
    "kwallet",
    "passwords",
    "pinentry",
    "pwsafe",
    "qtpass",
    "seahorse",
    "secrets",
    "securityagent",
    "securitykey",
];

/// The normalized names of the blocked programs.
pub struct Blocklist {
    programs: Vec<String>,
}

impl Blocklist {
    /// Combines the built-in names with `extra_apps`, ignoring an `.exe` or `.app` suffix.
    pub fn new(extra_apps: &[String]) -> Self {
        let built_in = PASSWORD_MANAGERS.iter().chain(PROGRAMS).map(|name| normalize_name(name));
        let extra = extra_apps.iter().map(|name| {
            let name = name.trim().to_lowercase();
            normalize_name(name.strip_suffix(".exe").or(name.strip_suffix(".app")).unwrap_or(&name))
        });
        Self { programs: built_in.chain(extra).filter(|name| !name.is_empty()).collect() }
    }

    /// Returns whether `window` is blocked by its program or its title.
    pub fn is_blocked(&self, window: &Window) -> bool {
        self.is_app_blocked(window) || mentions_password_manager(&window.title)
    }

    /// Returns whether `window` is blocked by its program name or one of its aliases.
    pub fn is_app_blocked(&self, window: &Window) -> bool {
        let mut names = window.aliases.iter().chain([&window.app]).map(|name| normalize_name(name));
        names.any(|name| self.programs.iter().any(|program| name.contains(program)))
    }
}

/// Returns whether a word of `text`, a title or URL, starts with the name of a password manager.
pub fn mentions_password_manager(text: &str) -> bool {
    let words = normalize_words(text);
    PASSWORD_MANAGERS
        .iter()
        .any(|product| words.match_indices(product).any(|(offset, _)| is_word_start(&words, offset)))
}

/// Returns whether a word starts at `offset`. Only an ASCII letter or digit continues a word, because Chinese
/// and Japanese put no space before a Latin word.
pub fn is_word_start(text: &str, offset: usize) -> bool {
    !text[..offset].ends_with(|before: char| before.is_ascii_alphanumeric())
}

/// Lowercases `text` and replaces each non-alphanumeric character with a space.
pub fn normalize_words(text: &str) -> String {
    text.to_lowercase().replace(|character: char| !character.is_alphanumeric(), " ")
}

/// Removes case and separators, so that `Proton Pass`, `proton-pass` and `ProtonPass` compare equal.
fn normalize_name(name: &str) -> String {
    normalize_words(name).replace(' ', "")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::create_window;

    #[test]
    fn matches_password_managers_by_program_alias_or_title() {
        let list = Blocklist::new(&[]);
        for app in ["KeePassXC", "org.keepassxc.KeePassXC", "1Password", "proton-pass", "Keychain Access"] {
            assert!(list.is_blocked(&create_window(app, "Bank")), "{app}");
        }
        assert!(list.is_blocked(&Window { aliases: vec!["bitwarden".into()], ..create_window("electron", "Vault") }));
        assert!(list.is_blocked(&create_window("firefox", "Vaults | Bitwarden Web vault")));
        assert!(list.is_blocked(&create_window("chrome", "我的1Password")));
        for title in ["authenticator.rs - editor", "Der Alpenpass", "secrets.md"] {
            assert!(!list.is_blocked(&create_window("editor", title)), "{title}");
        }
    }

    #[test]
    fn normalizes_configured_names() {
        let list = Blocklist::new(&[" Signal.EXE ".into(), "微信".into(), String::new()]);
        assert!(list.is_blocked(&create_window("signal", "Chat")) && list.is_blocked(&create_window("微信", "Chat")));
        assert!(!list.is_blocked(&create_window("editor", "signal.c")));
    }
}
