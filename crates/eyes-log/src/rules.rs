//! The version of the rules that determine timestamps, record boundaries and grouping.

/// Selects the rules with which a log is parsed.
///
/// A version 1 stored result holds no groups. Its input is folded again, so its labels keep their meaning only under
/// the rules that produced them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum RulesVersion {
    /// The rules of the release that wrote version 1 of the store.
    V1,
    /// The rules for new jobs.
    #[default]
    Current,
}
