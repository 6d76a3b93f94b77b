//! A focused AT-SPI object, and whether it could be a password.

use futures_util::future::{join, join4};
use zbus::block_on;

use super::bus::{Object, State, StateSet};
use crate::desktop::{Control, ControlKind};

// Roles are compared by number: GTK 4 gives a password field and a plain entry the same role name.
const PASSWORD_TEXT: u32 = 40;
/// Combo box (which Qt names after what is typed in it), label, spin button, terminal, text, paragraph, edit bar, entry.
const TEXT_ROLES: [u32; 8] = [11, 29, 52, 60, 61, 73, 77, 79];

/// An accessible object with its role and states.
pub struct AccessibleControl {
    object: Object,
    role_name: String,
    states: StateSet,
    kind: ControlKind,
}

impl AccessibleControl {
    /// Reads the role and states of `object` and classifies it.
    pub async fn read(object: Object) -> zbus::Result<Self> {
        let toolkit = join(object.get_app_property("ToolkitName"), object.get_app_property("Version"));
        let (states, role, role_name, (toolkit, version)) =
            join4(object.get_states(), object.get_role(), object.get_role_name(), toolkit).await;
        let states = states?;
        let kind = match role {
            Ok(PASSWORD_TEXT) | Err(_) => ControlKind::Password,
            Ok(role) if !TEXT_ROLES.contains(&role) && !states.contains(State::Editable) => ControlKind::Plain,
            Ok(_) if states.contains(State::MultiLine) => ControlKind::Text,
            Ok(_) if has_password_role(&toolkit.unwrap_or_default(), &version.unwrap_or_default()) => ControlKind::Text,
            Ok(_) => ControlKind::Unmarked,
        };
        Ok(Self { object, role_name: role_name.unwrap_or_else(|_| "control".into()), states, kind })
    }

    /// Returns whether the object had the focus when it was read.
    pub fn has_focus(&self) -> bool {
        self.states.contains(State::AccessibleControl)
    }
}

/// Returns whether the toolkit gives every hidden-text entry the password role. GTK 4 does not.
fn has_password_role(toolkit: &str, version: &str) -> bool {
    match toolkit.to_lowercase().as_str() {
        "gtk" => version.starts_with("3."),
        name => ["gail", "qt", "gecko", "chromium", "vcl"].contains(&name),
    }
}

impl Control for AccessibleControl {
    fn role(&self) -> String {
        self.role_name.clone()
    }

    fn kind(&self) -> ControlKind {
        self.kind
    }

    fn read_name(&self) -> String {
        let name = block_on(async {
            match self.object.get_name().await.ok()? {
                name if name.is_empty() => self.object.get_label().await.ok()??.get_name().await.ok(),
                name => Some(name),
            }
        });
        name.unwrap_or_default()
    }

    fn read_text(&self) -> Option<String> {
        // The text of another role is its caption, or belongs to a nested entry that was not classified.
        (self.kind != ControlKind::Plain).then(|| block_on(self.object.get_text()).ok())?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trusts_only_allowlisted_toolkits_to_mark_passwords() {
        assert!(has_password_role("gtk", "3.24.38") && has_password_role("Qt", "6.4.2"));
        for (toolkit, version) in [("GTK", "4.8.3"), ("GTK", "5.0"), ("gtk", ""), ("", ""), ("homemade", "3.0")] {
            assert!(!has_password_role(toolkit, version), "{toolkit} {version}");
        }
    }
}
