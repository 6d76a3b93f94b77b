//! Why sources cannot be resolved or read. A message may hold unmasked text, so callers mask it before showing it.

use eyes_store::StoreError;
use eyes_text::FileId;

/// Why a job's input cannot be read.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum SourceError {
    /// The source with index `file` became unreadable during a scan. Unless it is explicit, the job can skip it.
    #[error("{name}: {reason}")]
    Unreadable { file: FileId, name: String, reason: String },
    /// A source that the caller named cannot be read.
    #[error("{name}: {reason}")]
    Rejected { name: String, reason: String },
    /// Every file was skipped. The text lists them by reason.
    #[error("nothing to read\n{0}")]
    NothingToRead(String),
    #[error("`files` holds an empty name")]
    EmptyName,
    #[error("{argument}: {scheme} URLs are not read; give a path, or an http(s) URL")]
    UnsupportedScheme { argument: String, scheme: String },
    #[error("{0}: a range is #L100-L400, counts from 1, and does not end before it starts")]
    InvalidRange(String),
    #[error("{argument}: a range goes after a single file, not a {kind}")]
    RangeOnSeveralFiles { argument: String, kind: &'static str },
    #[error("{0}: no such file; in a glob, write `*` in place of a mask")]
    MaskInGlob(String),
    #[error("{argument}: not a file, and not a valid glob: {cause}")]
    InvalidGlob { argument: String, cause: String },
    #[error("`deny_globs`: {0}")]
    InvalidDenyGlob(String),
    #[error("more than {0} files (`max_files`); narrow the directory or glob")]
    TooManyFiles(usize),
    #[error("`encoding`: `{0}` is not known; use a name such as shift_jis, windows-1251 or utf-16le")]
    UnknownEncoding(String),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the job was cancelled")]
    Cancelled,
}

pub(crate) type Result<T, E = SourceError> = std::result::Result<T, E>;

const ALLOW_ROOT_ADVICE: &str = "the user can allow a directory with `cheap-eyes set read_roots DIR` and a restart";

/// Why one source cannot be read. The message follows the source's name.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ReadError {
    #[error("on the deny list, so never read")]
    Denied,
    #[error("no read roots are set; {ALLOW_ROOT_ADVICE}")]
    NoReadRoots,
    #[error("outside the read roots ({0}); {ALLOW_ROOT_ADVICE}")]
    OutsideRoots(String),
    #[error("not a regular file (a pipe, socket or device); on the command line, pipe it in and name `-`")]
    NotRegularFile,
    #[error("it was replaced by a link while being opened")]
    ReplacedByLink,
    #[error("no such file or directory")]
    NotFound,
    #[error("permission denied")]
    PermissionDenied,
    #[error("{0}")]
    Io(String),
    #[error("over the limit of {limit} bytes (`{setting}`); split it, or raise that setting")]
    TooLarge { setting: &'static str, limit: u64 },
    #[error("binary data: nothing but NUL bytes")]
    OnlyNulBytes,
    #[error("binary data; if it is UTF-16 text with no byte-order mark, pass `encoding` (utf-16le)")]
    Binary,
    #[error("not {0} text: binary, or in need of its `encoding` (such as shift_jis, windows-1251, gbk)")]
    WrongEncoding(&'static str),
    #[error("it has changed since it was read (rewritten or rotated); run the job again")]
    Changed,
    #[error("its text is no longer stored; run the job again")]
    Evicted,
    #[error("not a ZIP or tar archive, so it has no members")]
    NotAnArchive,
    #[error("no such member in the archive; name the archive alone to list its members")]
    NoSuchMember,
    #[error("a range goes after a single member, such as bundle.zip/app.log#L10-L20")]
    RangeOnArchive,
    #[error("the archive expands to over {0} bytes, which is over `max_file_bytes` or 200 times its size; unpack it")]
    ArchiveTooLarge(u64),
    #[error("the archive has more than {0} members ({1}); name a directory or glob inside it")]
    TooManyMembers(usize, &'static str),
    #[error("the rest of the archive is damaged or cut off ({0})")]
    DamagedArchive(String),
    #[error("{0}")]
    UnreadableMember(&'static str),
    #[error("cannot start the document decoder ({0})")]
    DecoderUnavailable(String),
    #[error("reading it took over {0} s (`extract_timeout_s`); split it, or raise that setting")]
    DecoderTimeout(f64),
    /// The document decoder's refusal.
    #[error("{0}")]
    Document(String),
    /// Why a URL was not fetched.
    #[error("{0}")]
    Fetch(String),
    #[error("the job was cancelled")]
    Cancelled,
}

impl From<std::io::Error> for ReadError {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::NotFound => Self::NotFound,
            std::io::ErrorKind::PermissionDenied => Self::PermissionDenied,
            _ => Self::Io(error.to_string()),
        }
    }
}
