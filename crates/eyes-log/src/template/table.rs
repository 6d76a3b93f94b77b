//! The signature table, which holds each distinct signature once and has a fixed capacity.
//!
//! When the table is nearly full, a new kind of record is generalized: first its uncommon words become values, and
//! then only its significant words are kept.

use foldhash::{HashMap, HashSet};

use crate::lexer::lexicon::is_significant;
use crate::lexer::outcome::compute_severity;
use crate::lexer::token::Token;
use crate::record::format::LogFormat;
use crate::template::id::TemplateId;
use crate::template::signature::{Cell, Signature, TokenizedRecord, compute_template_id, hash_signature};
use crate::template::values::SlotValues;

/// The table size below which an exact signature may be added.
const MAX_EXACT_SIGNATURES: usize = 16_000;
/// The table size below which a signature with its uncommon words as values may be added.
const MAX_GENERALIZED_SIGNATURES: usize = 20_000;
/// The table size below which a signature of only significant words may be added.
const MAX_MIXED_SIGNATURES: usize = 24_000;
const MAX_GENERALIZED_WORDS: usize = 3;
const MAX_MIXED_WORDS: usize = 5;
/// The bytes of text that a table may store.
const BYTE_BUDGET: usize = 48 << 20;

/// The salts that separate the hashes and ids of the kinds of signature.
const EXACT_SALT: u8 = 0;
const MIXED_SALT: u8 = 1;
/// The first of one salt per severity.
const FALLBACK_SALT: u8 = 2;

#[derive(Debug)]
pub(crate) struct SignatureTable {
    /// In order of first appearance.
    pub signatures: Vec<Signature>,
    pub byte_budget: usize,
    /// The words that several exact signatures contain, which are not names. Computed at the first overflow.
    pub common_words: Option<HashSet<Box<str>>>,
    /// Lacks each loaded or merged signature until one of its records is added.
    by_hash: HashMap<u64, u16>,
    by_id: HashMap<TemplateId, u16>,
}

impl Default for SignatureTable {
    fn default() -> Self {
        Self::from_parts(Vec::new(), BYTE_BUDGET, None)
    }
}

impl SignatureTable {
    pub fn from_parts(signatures: Vec<Signature>, byte_budget: usize, common_words: Option<HashSet<Box<str>>>) -> Self {
        let by_id = signatures.iter().map(|signature| signature.id).zip(0..=u16::MAX).collect();
        Self { signatures, byte_budget, common_words, by_hash: HashMap::default(), by_id }
    }

    /// Counts `record`, whose [`hash_signature`] is `hash`, and returns the index of its signature.
    #[inline]
    pub fn add_record(&mut self, hash: u64, record: TokenizedRecord<'_>) -> u16 {
        let exact = self.by_hash.get(&hash).copied();
        match exact
            .or_else(|| self.find_or_insert_signature(hash, record, EXACT_SALT, self.has_exact_signature_capacity()))
        {
            Some(index) => self.count_record(index, record),
            None => {
                let (index, tokens) = self.generalize_record(record);
                self.count_record(index, TokenizedRecord { tokens: &tokens, ..record })
            }
        }
    }

    /// Adds a `signature` of a later file with all its records, and returns its index in this table.
    pub fn merge_signature(&mut self, signature: Signature, format: &LogFormat) -> u16 {
        let has_capacity = if signature.is_mixed {
            self.signatures.len() < MAX_MIXED_SIGNATURES
        } else {
            self.has_exact_signature_capacity()
        };
        let index = match self.by_id.get(&signature.id) {
            Some(&index) => index,
            None if has_capacity => return self.push(signature),
            None => self.generalize_signature(&signature, format),
        };
        let target = &mut self.signatures[usize::from(index)];
        target.stats.merge(&signature.stats);
        let is_aligned = target.id == signature.id || !target.is_mixed;
        for (position, cell) in target.cells.iter_mut().enumerate().filter(|(_, cell)| !cell.is_word) {
            match signature.cells.get(position).filter(|_| is_aligned) {
                Some(source) => cell.values.merge(&source.values, &mut self.byte_budget),
                None if signature.stats.record_count == 1 => cell.values.add(&signature.example, &mut self.byte_budget),
                None => cell.values = SlotValues::Prefix(String::new()),
            }
        }
        index
    }

    fn has_exact_signature_capacity(&self) -> bool {
        self.signatures.len() < MAX_EXACT_SIGNATURES && self.byte_budget > BYTE_BUDGET / 4
    }

    #[inline]
    fn count_record(&mut self, index: u16, record: TokenizedRecord<'_>) -> u16 {
        self.signatures[usize::from(index)].add_record(record, &mut self.byte_budget);
        index
    }

    /// Returns the index of the signature of `record`, whose salted `hash` is not in `by_hash`.
    #[cold]
    fn find_or_insert_signature(
        &mut self,
        hash: u64,
        record: TokenizedRecord<'_>,
        salt: u8,
        may_insert: bool,
    ) -> Option<u16> {
        if !may_insert && self.by_hash.len() == self.signatures.len() {
            return None;
        }
        let id = compute_template_id(record.text, record.tokens, salt);
        let index = match self.by_id.get(&id) {
            Some(&index) => index,
            None if may_insert => self.push(Signature::new(id, record, salt != EXACT_SALT)),
            None => return None,
        };
        self.by_hash.insert(hash, index);
        Some(index)
    }

    fn find_template_with_salt(&mut self, record: TokenizedRecord<'_>, salt: u8, may_insert: bool) -> Option<u16> {
        let hash = hash_signature(record.text, record.tokens) ^ u64::from(salt);
        self.by_hash.get(&hash).copied().or_else(|| self.find_or_insert_signature(hash, record, salt, may_insert))
    }

    fn push(&mut self, signature: Signature) -> u16 {
        let index = self.signatures.len() as u16;
        self.byte_budget = self.byte_budget.saturating_sub(signature.estimate_bytes());
        self.by_id.insert(signature.id, index);
        self.signatures.push(signature);
        index
    }

    /// Returns the most specific generalized signature of `record` for which there is capacity, and the tokens that
    /// correspond to its cells.
    fn generalize_record(&mut self, record: TokenizedRecord<'_>) -> (u16, Vec<Token>) {
        let common_words = self.common_words.get_or_insert_with(|| find_common_words(&self.signatures));
        let mut tokens = record.tokens.to_vec();
        // The first common word and the first significant words.
        let mut kept_tokens = Vec::with_capacity(MAX_MIXED_WORDS + 1);
        let mut name_count = 0;
        let mut has_common_word = false;
        for token in tokens.iter_mut().filter(|token| token.is_word) {
            let word = token.get_text(record.text);
            let is_significant = is_significant(word);
            if !is_significant && !common_words.contains(word) {
                token.is_word = false;
                name_count += 1;
            } else if kept_tokens.len() < MAX_MIXED_WORDS
                && (is_significant || !std::mem::replace(&mut has_common_word, true))
            {
                kept_tokens.push(*token);
            }
        }
        let has_capacity = self.signatures.len() < MAX_GENERALIZED_SIGNATURES && self.byte_budget > 0;
        if name_count <= MAX_GENERALIZED_WORDS
            && let Some(index) =
                self.find_template_with_salt(TokenizedRecord { tokens: &tokens, ..record }, EXACT_SALT, has_capacity)
        {
            return (index, tokens);
        }
        // The whole line is the only value, so a group that stays small still shows its text.
        let whole_line = Token { start: 0, end: record.tokens.last().map_or(0, |last| last.end), is_word: false };
        kept_tokens.push(whole_line);
        let has_capacity = self.signatures.len() < MAX_MIXED_SIGNATURES;
        let mixed = TokenizedRecord { tokens: &kept_tokens, ..record };
        if let Some(index) = self.find_template_with_salt(mixed, MIXED_SALT, has_capacity) {
            return (index, kept_tokens);
        }
        let severity = compute_severity(record.text, record.tokens);
        let fallback = TokenizedRecord { tokens: &[whole_line], ..record };
        let index = self.find_template_with_salt(fallback, FALLBACK_SALT + severity as u8, true);
        let index = index.expect("a fallback signature is always inserted");
        self.signatures[usize::from(index)].severity = severity;
        (index, vec![whole_line])
    }

    /// Returns the index of the generalized signature for the records of `signature`, without counting them.
    fn generalize_signature(&mut self, signature: &Signature, format: &LogFormat) -> u16 {
        let mut text = String::new();
        let mut tokens = Vec::with_capacity(signature.cells.len());
        for cell in &signature.cells {
            let start = text.len() as u32;
            text.push_str(cell.word().unwrap_or("*"));
            tokens.push(Token { start, end: text.len() as u32, is_word: cell.is_word });
            text.push(' ');
        }
        let first = signature.stats.first;
        let record = TokenizedRecord { first, line_count: 0, millis: None, text: &text, tokens: &tokens, format };
        let (index, _) = self.generalize_record(record);
        let target = &mut self.signatures[usize::from(index)];
        if target.stats.record_count == 0 {
            target.example = signature.example.clone();
            target.severity = signature.severity;
            for (cell, source) in target.cells.iter_mut().zip(&signature.cells).filter(|_| !target.is_mixed) {
                cell.separator = source.separator;
            }
        }
        target.is_mixed |= signature.is_mixed;
        index
    }
}

fn find_common_words(signatures: &[Signature]) -> HashSet<Box<str>> {
    let mut weights = HashMap::<&str, u64>::default();
    for signature in signatures {
        // A word in one rare signature is as likely to be a name as a word in none.
        let weight = if signature.stats.record_count > 100 { 100 } else { 1 };
        for word in signature.cells.iter().filter_map(Cell::word) {
            *weights.entry(word).or_default() += weight;
        }
    }
    weights.into_iter().filter(|(_, weight)| *weight >= 20).map(|(word, _)| word.into()).collect()
}
