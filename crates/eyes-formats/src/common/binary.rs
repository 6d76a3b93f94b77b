//! Little-endian field access for binary formats. Out-of-range reads give zero or a short slice and never panic.

/// Bounds-tolerant reads from a byte slice.
pub trait ByteReader {
    /// Returns up to `length` bytes at `offset`.
    fn get_slice(&self, offset: usize, length: usize) -> &[u8];

    /// Returns the bytes from `offset` to the end.
    fn get_tail(&self, offset: usize) -> &[u8] {
        self.get_slice(offset, usize::MAX)
    }

    /// Reads `N` bytes at `offset`, or zeros if they are out of range.
    fn read_array<const N: usize>(&self, offset: usize) -> [u8; N] {
        self.get_slice(offset, N).try_into().unwrap_or([0; N])
    }

    /// Reads an 8-bit integer at `offset`.
    fn read_u8(&self, offset: usize) -> usize {
        self.read_array::<1>(offset)[0].into()
    }

    /// Reads a 16-bit integer at `offset`.
    fn read_u16(&self, offset: usize) -> usize {
        u16::from_le_bytes(self.read_array(offset)).into()
    }

    /// Reads a 32-bit integer at `offset`.
    fn read_u32(&self, offset: usize) -> usize {
        u32::from_le_bytes(self.read_array(offset)) as usize
    }

    /// Decodes the bytes as UTF-16LE.
    fn decode_utf16(&self) -> String {
        encoding_rs::UTF_16LE.decode_without_bom_handling(self.get_tail(0)).0.into_owned()
    }

    /// Decodes the bytes as Latin-1, which Office uses for UTF-16 text whose high bytes are all zero.
    fn decode_latin1(&self) -> String {
        encoding_rs::mem::decode_latin1(self.get_tail(0)).into_owned()
    }
}

impl ByteReader for [u8] {
    fn get_slice(&self, offset: usize, length: usize) -> &[u8] {
        let rest = self.get(offset..).unwrap_or_default();
        &rest[..length.min(rest.len())]
    }
}
