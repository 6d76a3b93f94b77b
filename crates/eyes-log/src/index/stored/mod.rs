//! The stored forms of a log index and of a folding.
//!
//! Both are a checksum, a version, a postcard-encoded header and the little-endian line codes. The types in this module are the
//! format: a stored folding must stay readable, so a change to one of its types needs a new `FOLDING_VERSION` and a
//! decoder for the old one. A stored index is only a cache. Decoding validates every index that it returns.

mod folding;
mod index;
mod lines;
mod template;

pub(super) use folding::{decode_folding, encode_folding};
pub(super) use index::{decode_indexer, encode_indexer};
use serde::{Deserialize, Serialize};

const CHECKSUM_BYTES: usize = 8;

/// The reason why stored bytes could not be loaded.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The bytes are truncated or damaged.
    #[error("the stored data is corrupt")]
    Corrupt,
    /// The bytes were written by a release with another format.
    #[error("the stored data has format version {0}, which this release cannot read")]
    UnsupportedVersion(u8),
}

/// Returns a checksum, `version`, `header` and `codes`.
pub(super) fn encode(version: u8, header: &impl Serialize, codes: &[u16]) -> Vec<u8> {
    let mut bytes = vec![0; CHECKSUM_BYTES];
    bytes.push(version);
    bytes.extend(postcard::to_vec(header).expect("the stored types have no sequence of unknown length"));
    bytes.extend_from_slice(codes.iter().map(|code| code.to_le_bytes()).collect::<Vec<_>>().as_flattened());
    let checksum = xxhash_rust::xxh3::xxh3_64(&bytes[CHECKSUM_BYTES..]);
    bytes[..CHECKSUM_BYTES].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

/// Returns the header and the codes that [`encode`] wrote with `expected_version`.
pub(super) fn decode<'a, T: Deserialize<'a>>(
    expected_version: u8,
    bytes: &'a [u8],
) -> Result<(T, Vec<u16>), DecodeError> {
    let (checksum, checked) = bytes.split_first_chunk::<CHECKSUM_BYTES>().ok_or(DecodeError::Corrupt)?;
    require_condition(u64::from_le_bytes(*checksum) == xxhash_rust::xxh3::xxh3_64(checked))?;
    let (&version, body) = checked.split_first().ok_or(DecodeError::Corrupt)?;
    if version != expected_version {
        return Err(DecodeError::UnsupportedVersion(version));
    }
    let (header, codes) = postcard::take_from_bytes(body).map_err(|_| DecodeError::Corrupt)?;
    Ok((header, codes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect()))
}

fn require_condition(condition: bool) -> Result<(), DecodeError> {
    if condition { Ok(()) } else { Err(DecodeError::Corrupt) }
}

fn encode_variant<T: PartialEq>(variants: &[T], value: T) -> u8 {
    variants.iter().position(|variant| *variant == value).expect("every variant is listed") as u8
}

fn decode_variant<T: Copy>(variants: &[T], index: u8) -> Result<T, DecodeError> {
    variants.get(usize::from(index)).copied().ok_or(DecodeError::Corrupt)
}
