//! Accessors for PDF dictionaries, streams and strings.

use std::borrow::Cow;

use hayro_font::kurbo::Rect;
use hayro_syntax::Filter;
use hayro_syntax::object::{self, Array, Dict, Name, Object, Stream};

/// Whether the value under `key` is this name.
pub fn has_name(dict: &Dict, key: &str, name: &str) -> bool {
    dict.get::<Name>(key).is_some_and(|value| *value == *name.as_bytes())
}

/// The items of the array under `key`, without those that are missing from the file.
pub fn iter_array<'a>(dict: &Dict<'a>, key: &str) -> impl Iterator<Item = Object<'a>> + use<'a> {
    dict.get::<Array>(key).map_or(Vec::new(), |array| array.filter_iter().collect()).into_iter()
}

/// The value under `key` in a page or a form field, or else in the nearest of its parents.
pub fn get_inherited_value<'a>(node: &Dict<'a>, key: &str) -> Option<Object<'a>> {
    std::iter::successors(Some(node.clone()), |node| node.get("Parent")).take(64).find_map(|node| node.get(key))
}

/// Returns the decoded data of `stream` and whether it is intact. The parser does not verify the zlib checksum itself.
pub fn decode_stream<'a>(stream: &Stream<'a>) -> (Cow<'a, [u8]>, bool) {
    let Ok(data) = stream.decoded_data() else { return (Cow::default(), false) };
    if stream.filters()[..] != [Filter::FlateDecode] || stream.dict().contains_key("DecodeParms") {
        return (data, true);
    }
    let compressed = stream.raw_data();
    let checksum = zlib_rs::adler32::adler32(1, &data).to_be_bytes();
    // A line end or a cipher's padding may follow the checksum.
    let is_intact = compressed.len() < 8 || compressed.windows(4).rev().take(32).any(|bytes| bytes == checksum);
    (data, is_intact)
}

/// The text under `key`, unless it is blank.
pub fn get_text(dict: &Dict, key: &str) -> Option<String> {
    dict.get::<object::String>(key)
        .map(|text| decode_text_string(text.as_bytes()))
        .filter(|text| !text.trim().is_empty())
}

/// Text outside page content is Unicode with a byte-order mark, or in PDF's own variant of Latin-1.
pub fn decode_text_string(bytes: &[u8]) -> String {
    if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(bytes) {
        return encoding.decode_with_bom_removal(bytes).0.into_owned();
    }
    const FROM_0X80: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž €";
    let character = |byte: &u8| byte.checked_sub(0x80).and_then(|index| FROM_0X80.chars().nth(index.into()));
    bytes.iter().map(|byte| character(byte).unwrap_or(char::from(*byte))).collect()
}

/// Returns the rectangle under `key`.
pub fn get_rectangle(dict: &Dict, key: &str) -> Option<Rect> {
    dict.get::<object::Rect>(key).map(|area| Rect::new(area.x0, area.y0, area.x1, area.y1))
}
