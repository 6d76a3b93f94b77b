//! The templates of a folding, in a form that recognises the same templates in another folding.
//!
//! Which words become name slots depends on the data: `Invalid user bob` in one log is `Invalid user *` in another.
//! Two templates therefore match if they share a [`TemplateId`], or if the name slots of one cover the extra words of
//! the other.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::index::folding::Folding;
use crate::index::stored::{self, DecodeError};
use crate::lexer::lexicon::is_significant;
use crate::template::group::Group;
use crate::template::id::TemplateId;

const STORED_VERSION: u8 = 1;
const MAX_STORED_TEMPLATES: usize = 50_000;

/// The ids and the fixed words of one group. This is a stored type.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Template {
    ids: Vec<u64>,
    words: Vec<String>,
    /// For each gap before, between and after the words, the number of its slots that hold names.
    name_slot_counts: Vec<u16>,
}

impl Template {
    fn from_group(group: &Group) -> Self {
        let mut name_slot_counts = vec![0];
        for position in &group.positions {
            match name_slot_counts.last_mut() {
                Some(count) if !position.cell.is_word => *count += u16::from(position.has_names),
                _ => name_slot_counts.push(0),
            }
        }
        Self {
            ids: group.template_ids.iter().map(|id| id.0).collect(),
            // A mixed group keeps too few words to be matched by them.
            words: group.iter_fixed_words().filter(|_| !group.is_mixed).map(String::from).collect(),
            name_slot_counts,
        }
    }

    /// Whether `words` are this template's words with only names between them, as many as its slots can hold.
    fn matches_words(&self, words: &[String]) -> bool {
        let mut remaining = words;
        for (index, &slot_count) in self.name_slot_counts.iter().enumerate() {
            let next_word = self.words.get(index);
            let mut gap = remaining.iter().take(slot_count.into());
            let name_count = gap.by_ref().take_while(|word| Some(*word) != next_word && !is_significant(word)).count();
            remaining = &remaining[name_count..];
            if remaining.first() != next_word {
                return false;
            }
            remaining = remaining.get(1..).unwrap_or_default();
        }
        remaining.is_empty()
    }
}

/// A set of templates that can be tested against the groups of any folding.
#[derive(Debug, Default)]
pub struct TemplateSet {
    templates: Vec<Template>,
    by_id: HashMap<u64, usize>,
    /// The templates that contain each word, in ascending order.
    by_word: HashMap<String, Vec<usize>>,
    /// The templates that have name slots, each under its longest word.
    with_names_by_word: HashMap<String, Vec<usize>>,
}

impl TemplateSet {
    /// Returns the templates of the groups of `folding`.
    pub fn from_folding(folding: &Folding) -> Self {
        let mut set = Self::default();
        folding.groups().iter().for_each(|group| set.push(Template::from_group(group)));
        set
    }

    /// Loads the result of [`Self::to_bytes_with_folding`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let (templates, _): (Vec<Template>, _) = stored::decode(STORED_VERSION, bytes)?;
        let mut set = Self::default();
        templates.into_iter().for_each(|template| set.push(template));
        Ok(set)
    }

    /// Returns the stored form of the union of this set and the templates of `folding`.
    pub fn to_bytes_with_folding(&self, folding: &Folding) -> Vec<u8> {
        let added = folding.groups().iter().filter(|group| !self.contains(group));
        let added: Vec<Template> = added.map(Template::from_group).collect();
        let templates: Vec<&Template> = self.templates.iter().chain(&added).collect();
        // A job that follows a log forever must not accumulate templates forever.
        stored::encode(STORED_VERSION, &&templates[templates.len().saturating_sub(MAX_STORED_TEMPLATES)..], &[])
    }

    /// Whether the set has a template that matches that of `group`.
    pub fn contains(&self, group: &Group) -> bool {
        group.template_ids.iter().any(|&id| self.contains_id(id)) || !self.find_matches(group).is_empty()
    }

    /// Whether a record with exactly this template id was among those of the set.
    pub fn contains_id(&self, id: TemplateId) -> bool {
        self.by_id.contains_key(&id.0)
    }

    /// Returns the ascending indexes of the templates that match that of `group`.
    pub(super) fn find_matches(&self, group: &Group) -> Vec<usize> {
        let template = Template::from_group(group);
        let mut matches: Vec<usize> = template.ids.iter().filter_map(|id| self.by_id.get(id).copied()).collect();
        let generalizations = template.words.iter().filter_map(|word| self.with_names_by_word.get(word)).flatten();
        matches.extend(generalizations.filter(|&&index| self.templates[index].matches_words(&template.words)));
        // A template that this one covers has all its words, so the rarest word gives the fewest candidates.
        let postings = template.words.iter().map(|word| self.by_word.get(word).map_or(&[][..], Vec::as_slice));
        let specializations = postings.min_by_key(|indexes| indexes.len()).unwrap_or_default();
        matches.extend(specializations.iter().filter(|&&index| template.matches_words(&self.templates[index].words)));
        matches.sort_unstable();
        matches.dedup();
        matches
    }

    fn push(&mut self, template: Template) {
        let index = self.templates.len();
        self.by_id.extend(template.ids.iter().map(|&id| (id, index)));
        for word in &template.words {
            match self.by_word.get_mut(word) {
                Some(indexes) if indexes.last() == Some(&index) => {}
                Some(indexes) => indexes.push(index),
                None => drop(self.by_word.insert(word.clone(), vec![index])),
            }
        }
        let has_names = template.name_slot_counts.iter().any(|count| *count > 0);
        if let Some(word) = template.words.iter().max_by_key(|word| word.len()).filter(|_| has_names) {
            self.with_names_by_word.entry(word.clone()).or_default().push(index);
        }
        self.templates.push(template);
    }
}
