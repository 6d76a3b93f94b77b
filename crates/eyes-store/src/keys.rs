//! Cache keys that depend on content and on the mask rules, and reveal neither.

/// Derives store keys with this installation's secret.
#[derive(Clone)]
pub struct CacheKeys {
    secret: [u8; 32],
    /// The mask rules' version, the user's patterns and the known secrets, hashed.
    mask_configuration: blake3::Hash,
    mask_rules_id: u64,
}

impl CacheKeys {
    /// `extra_patterns` and `known_secrets` are those that the masker was built with.
    pub fn new(secret: [u8; 32], extra_patterns: &[String], known_secrets: &[String]) -> Self {
        let version = eyes_mask::RULES_VERSION.to_le_bytes();
        let mut parts = vec![&version[..]];
        parts.extend(extra_patterns.iter().map(String::as_bytes));
        let rules_hash = hash_parts(&secret, parts.iter().copied());
        let mask_rules_id = u64::from_le_bytes(std::array::from_fn(|index| rules_hash.as_bytes()[index]));
        parts.extend(known_secrets.iter().map(String::as_bytes));
        Self { secret, mask_configuration: hash_parts(&secret, parts), mask_rules_id }
    }

    /// Returns the key, starting with `kind`, of a value computed from `parts` under the mask rules in force.
    pub fn derive_key(&self, kind: &str, parts: &[&[u8]]) -> String {
        let parts = parts.iter().copied().chain([&self.mask_configuration.as_bytes()[..]]);
        format!("{kind}/{}", &hash_parts(&self.secret, parts).to_hex()[..32])
    }

    /// Identifies the built-in mask rules and `mask.extra_patterns`. Text stored under another id is masked again.
    pub fn mask_rules_id(&self) -> u64 {
        self.mask_rules_id
    }
}

fn hash_parts<'a>(secret: &[u8; 32], parts: impl IntoIterator<Item = &'a [u8]>) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new_keyed(secret);
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    hasher.finalize()
}
