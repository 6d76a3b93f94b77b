//! The compression of Outlook's RTF bodies: LZ77 over a 4 KB ring that starts out filled with common RTF.

use crate::common::binary::ByteReader;

const RING_BYTES: usize = 4096;
const PRESET: &[u8] =
    b"{\\rtf1\\ansi\\mac\\deff0\\deftab720{\\fonttbl;}{\\f0\\fnil \\froman \\fswiss \\fmodern \\fscript \
    \\fdecor MS Sans SerifSymbolArialTimes New RomanCourier{\\colortbl\\red0\\green0\\blue0\r\n\\par \
    \\pard\\plain\\f0\\fs20\\b\\i\\u\\tab\\tx";

/// Decompresses `compressed`. The output is at most nine times as long as the input.
pub fn decompress_rtf(compressed: &[u8]) -> Vec<u8> {
    if compressed.get_slice(8, 4) != b"LZFu" {
        return compressed.get_tail(16).to_vec();
    }
    let mut text = PRESET.to_vec();
    let mut offset = 16;
    'stream: while offset < compressed.len() {
        let is_copy = compressed.read_u8(offset);
        offset += 1;
        for bit in 0..8 {
            if is_copy >> bit & 1 == 0 {
                text.extend(compressed.get(offset));
                offset += 1;
                continue;
            }
            let copy = usize::from(u16::from_be_bytes(compressed.read_array(offset)));
            offset += 2;
            let distance = (text.len() + RING_BYTES - (copy >> 4)) % RING_BYTES;
            if distance == 0 || distance > text.len() || offset > compressed.len() {
                break 'stream;
            }
            for _ in 0..(copy & 15) + 2 {
                text.push(text[text.len() - distance]);
            }
        }
    }
    text.split_off(PRESET.len())
}
