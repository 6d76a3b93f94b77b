//! Opens documents: each is decoded once, masked, and cached by content.

use std::path::Path;

use encoding_rs::UTF_8;
use eyes_store::format::{StoredBlockTable, StoredDocument};
use eyes_text::{Document, Gap, Layout, Location};

use super::{OpenedContent, Opener};
use crate::blocks::BlockTable;
use crate::decoder::{Decoded, OcrOutcome};
use crate::error::ReadError;
use crate::names::mask_name;
use crate::source::format_block_key;
use crate::stored::{build_stored_block_table, build_stored_layout, restore_block_table, restore_layout};
use crate::stream::{BLOCK_BYTES, ByteStream};

/// A decoded document whose blocks are in the store.
struct CachedDocument {
    key: String,
    table: BlockTable,
    layout: Layout,
}

/// The cache keys of one file.
struct DocumentKeys {
    complete: String,
    /// For a result whose OCR timed out. It depends on `extract_timeout_s`, so that raising the setting reads more.
    partial: String,
    /// For the error of a file in which OCR found no text, which is as slow to compute as text.
    error: String,
}

/// Returns `file_name` with a fixed stem. The hint is part of the cache key, which a renamed copy must share.
pub fn format_name_hint(file_name: &str) -> String {
    format!("file{}", file_name.find('.').map_or("", |dot| &file_name[dot..]))
}

impl Opener<'_> {
    /// Opens the document in `stream`. `hint` is its name or content type.
    pub(super) fn open_document(&self, stream: ByteStream, hint: &str) -> Result<OpenedContent, ReadError> {
        let bytes = stream.read_all_bytes(self.context.limits.max_doc_bytes)?;
        let keys = self.derive_document_keys(&bytes, hint);
        let cached = [&keys.complete, &keys.partial].into_iter().find_map(|key| self.load_cached_document(key));
        let CachedDocument { key, table, mut layout } = match cached {
            Some(cached) => cached,
            None => self.decode_and_cache_document(&bytes, hint, keys)?,
        };
        // Without the supplement, its locations must not be listed either.
        layout.locations.retain(|(line, _)| *line < table.get_next_line_number());
        Ok(self.describe_stored_content(key, table, layout))
    }

    /// Derives the cache keys from `bytes` and from everything else that affects the decoded text.
    fn derive_document_keys(&self, bytes: &[u8], hint: &str) -> DocumentKeys {
        let limits = &self.context.limits;
        let version = eyes_formats::EXTRACTOR_VERSION.to_le_bytes();
        let encoding = self.encoding.map_or("", |encoding| encoding.name());
        let deny_globs = self.context.access.deny_globs().join("\n");
        let ocr = serde_json::to_vec(self.decoders.resolve_ocr_config(limits)).unwrap_or_default();
        let parts = [&version, encoding.as_bytes(), hint.as_bytes(), deny_globs.as_bytes(), &ocr, bytes];
        let complete = self.context.cache_keys.derive_key("document", &parts);
        DocumentKeys {
            partial: format!("{complete}/timeout-{}", limits.extract_timeout_s),
            error: format!("{complete}/error"),
            complete,
        }
    }

    fn decode_and_cache_document(
        &self,
        bytes: &[u8],
        hint: &str,
        keys: DocumentKeys,
    ) -> Result<CachedDocument, ReadError> {
        let store = &self.context.store;
        if let Ok(Some(message)) = store.get_text(&keys.error) {
            return Err(ReadError::Document(message.into_string()));
        }
        let encoding = self.encoding.map(|encoding| encoding.name().into());
        let options = eyes_formats::Options { name_hint: hint.into(), encoding, limits: Default::default() };
        let Decoded { document, ocr_outcome } =
            self.decoders.decode_document(bytes, options, &self.context.limits, self.control)?;
        let document = document.map_err(|error| {
            if ocr_outcome == OcrOutcome::Complete {
                store.put_text(&keys.error, &self.context.masker.mask(&error.to_string())).ok();
            }
            ReadError::Document(error.to_string())
        })?;
        let key = match ocr_outcome {
            OcrOutcome::Unused | OcrOutcome::Complete => keys.complete,
            OcrOutcome::TimedOut => keys.partial,
            // The next job must try again, for example after a language has been installed.
            OcrOutcome::Failed => format!("{}/{}", keys.complete, eyes_store::generate_random_hex(12)),
        };
        self.mask_and_cache_document(&key, self.remove_denied_attachments(document))
    }

    fn is_denied_attachment(&self, location: &Location) -> bool {
        location.iter_attachment_names().any(|name| self.context.access.is_denied(Path::new(name)))
    }

    /// Empties the lines of attachments whose names are on the deny list, and records them as gaps.
    fn remove_denied_attachments(&self, document: Document) -> Document {
        let Document { mut text, mut layout } = document;
        let is_denied: Vec<bool> =
            layout.locations.iter().map(|(_, location)| self.is_denied_attachment(location)).collect();
        if !is_denied.contains(&true) {
            return Document { text, layout };
        }
        text = (1..)
            .zip(text.split_inclusive('\n'))
            .map(
                |(line, text)| {
                    if layout.find_location_index(line).is_some_and(|index| is_denied[index]) { "\n" } else { text }
                },
            )
            .collect();
        let in_text =
            layout.locations.iter().take_while(|(line, _)| layout.supplement_start.is_none_or(|start| *line < start));
        let denied = in_text.zip(is_denied).filter(|(_, is_denied)| *is_denied);
        let mut sections: Vec<Location> = denied.map(|((_, location), _)| location.to_section()).collect();
        sections.dedup();
        layout
            .gaps
            .extend(sections.into_iter().map(|location| Gap { location, reason: ReadError::Denied.to_string() }));
        Document { text, layout }
    }

    fn load_cached_document(&self, key: &str) -> Option<CachedDocument> {
        let stored: StoredDocument = self.context.store.get(key).ok()??;
        let blocks = stored.blocks_with_supplement.filter(|_| self.reads_supplement).unwrap_or(stored.blocks);
        let mut table = restore_block_table(blocks, self.context.cache_keys.mask_rules_id());
        for (index, block) in table.blocks.iter_mut().enumerate() {
            block.cached_text = Some(self.context.store.get_text(&format_block_key(key, index)).ok()??.into());
        }
        tracing::debug!(block_count = table.blocks.len(), "loaded the document from the cache");
        Some(CachedDocument { key: key.to_owned(), table, layout: restore_layout(stored.layout) })
    }

    /// Masks `document` and stores it under `key`. The supplement gets blocks of its own, after those of the text.
    fn mask_and_cache_document(&self, key: &str, document: Document) -> Result<CachedDocument, ReadError> {
        let Document { mut text, mut layout } = document;
        self.mask_layout(&mut layout);
        let supplement = layout.supplement_start.take().map(|line| text.split_off(find_line_start(&text, line)));
        let mut table = BlockTable::default();
        let blocks = self.append_blocks(key, text, &mut table)?;
        let mut blocks_with_supplement = None;
        if let Some(supplement) = supplement {
            let mut extended = table.clone();
            blocks_with_supplement = Some(self.append_blocks(key, supplement, &mut extended)?);
            if self.reads_supplement {
                table = extended;
            }
        }
        // If the store fails, the document is only decoded again next time.
        self.context
            .store
            .put_value(key, &StoredDocument { layout: build_stored_layout(&layout), blocks, blocks_with_supplement })
            .ok();
        Ok(CachedDocument { key: key.to_owned(), table, layout })
    }

    fn mask_layout(&self, layout: &mut Layout) {
        let line_names = layout.locations.iter_mut().flat_map(|(_, location)| location.names_mut());
        let gap_texts = layout.gaps.iter_mut().flat_map(|gap| gap.location.names_mut().chain([&mut gap.reason]));
        // Every row of a sheet repeats the sheet's name.
        let mut last_name = String::new();
        let mut last_masked = String::new();
        for name in line_names.chain(gap_texts) {
            if *name != last_name {
                last_masked = mask_name(name, &self.context.masker).into_string();
                last_name.clone_from(name);
            }
            name.clone_from(&last_masked);
        }
    }

    /// Masks the decoded `text`, appends it to `table` and stores its blocks. Returns the table in its stored form.
    fn append_blocks(&self, key: &str, text: String, table: &mut BlockTable) -> Result<StoredBlockTable, ReadError> {
        let mut reader = ByteStream::from_text(text).into_lines(UTF_8);
        loop {
            self.check_cancelled()?;
            let raw = reader.read_next_block(BLOCK_BYTES)?;
            if raw.is_empty() {
                break;
            }
            self.control.add_read_bytes(raw.len());
            let block_key = format_block_key(key, table.blocks.len());
            let text = table.mask_and_push_block(raw, UTF_8, &self.context.masker);
            if self.context.store.put_text(&block_key, &text).is_err() || self.cache_quota.try_reserve_bytes(text.len())
            {
                table.cache_last_text(text);
            }
        }
        table.is_complete = true;
        // The decoder has already checked the encoding, and counts invalid bytes in the layout.
        table.decode_errors = Default::default();
        Ok(build_stored_block_table(table, self.context.cache_keys.mask_rules_id()))
    }
}

/// Returns the byte offset of the one-based `line` of `text`.
fn find_line_start(text: &str, line: u64) -> usize {
    text.split_inclusive('\n').take(line.saturating_sub(1) as usize).map(str::len).sum()
}
