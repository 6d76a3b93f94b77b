//! Which members of an archive an argument names.

use globset::GlobMatcher;

const ARCHIVE_EXTENSIONS: [&str; 10] =
    [".zip", ".tar", ".tgz", ".tar.gz", ".tar.zst", ".tzst", ".tar.bz2", ".tbz2", ".tar.xz", ".txz"];

/// The part of an argument that follows the archive's own path.
#[derive(Debug, Clone, Default)]
pub enum MemberFilter {
    #[default]
    All,
    /// One member, or a directory of the archive.
    Path(String),
    Glob(GlobMatcher),
}

/// How a member relates to a filter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MemberMatch {
    /// The filter names exactly this member.
    Exact,
    /// It is one of the members that the filter selects.
    Selected,
    /// If it is an archive, the filter may select some of its members.
    Ancestor,
    None,
}

impl MemberFilter {
    /// Whether it holds a mask, as when the caller copied a name from a reply.
    pub fn has_mask(&self) -> bool {
        matches!(self, Self::Path(path) if eyes_mask::find_mask_spans(path).next().is_some())
    }

    /// The path or pattern as given, or `""`.
    pub fn as_str(&self) -> &str {
        match self {
            Self::All => "",
            Self::Path(path) => path,
            Self::Glob(glob) => glob.glob().glob(),
        }
    }

    /// `name` is the member's path from the outermost archive.
    pub fn match_member(&self, name: &str) -> MemberMatch {
        match self {
            Self::All => MemberMatch::Selected,
            Self::Path(path) if path == name => MemberMatch::Exact,
            Self::Path(path) if is_under_directory(name, path) => MemberMatch::Selected,
            Self::Path(path) if is_under_directory(path, name) => MemberMatch::Ancestor,
            Self::Glob(glob) if glob.is_match(name) => MemberMatch::Selected,
            Self::Glob(_) if has_archive_extension(name) => MemberMatch::Ancestor,
            Self::Path(_) | Self::Glob(_) => MemberMatch::None,
        }
    }
}

fn is_under_directory(path: &str, directory: &str) -> bool {
    path.strip_prefix(directory).is_some_and(|rest| rest.starts_with('/'))
}

/// Whether `name` ends like an archive's name. It decides where a glob enters archives, as content cannot.
pub fn has_archive_extension(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ARCHIVE_EXTENSIONS.iter().any(|extension| name.ends_with(extension))
}
