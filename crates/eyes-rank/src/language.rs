//! Language-dependent text processing: language detection, stop words, normalisation and stemming.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

/// The length in characters of a prefix term. Prefixes relate word forms in languages that have no stemmer.
const PREFIX_LENGTH: usize = 5;

const STOP_WORDS: [(Algorithm, &str); 8] = [
    (
        Algorithm::English,
        "a about all also am an and any anything are as at be been being but by can could did do does done everything \
         find for from had has have he her his how i if in into is it its list many me mention mentions much my of on or \
         our please s she should show so some summarise summarize tell than that the their them then there these they \
         this those to us was we were what when where which who whom whose why will with would you your",
    ),
    (
        Algorithm::German,
        "alle alles als am an auf aus bei das dass dem den der des die ein eine einem einen einer eines es für haben hat \
         hatte im in ist mit nach oder sich sie sind über um und viele vom von wann war waren warum was welche welchem \
         welchen welcher welches wer werden wie wird wo wurde wurden zu zum zur",
    ),
    (
        Algorithm::French,
        "à au aux avec ce ces combien comment d dans de des du elle en est et été il l la le les ont ou où par pour \
         pourquoi qu quand que quel quelle quelles quels qui quoi se sont sur un une",
    ),
    (
        Algorithm::Spanish,
        "a al cómo con cuál cuáles cuándo cuántas cuántos de del dónde el en era es está fue la las lo los o para por que \
         qué quién se sobre su sus un una y",
    ),
    (
        Algorithm::Portuguese,
        "a ao as com como da das de do dos e é em foi na no o onde os para por quais qual quando quantos que quem são se \
         sobre um uma",
    ),
    (
        Algorithm::Italian,
        "a al che chi come con cosa da dei del della di dove e è gli ha i il in la le nel nella per perché qual quale \
         quali quando quanti si sono su un una",
    ),
    (
        Algorithm::Dutch,
        "aan dat de die een en er heeft het hoe hoeveel in is met op over te van voor waar waarom wanneer was wat welke werd wie wordt zijn",
    ),
    (
        Algorithm::Russian,
        "а был была были было в во все всё где для его за зачем и из или их к как какая какие каким каких какого какое \
         какой каком какую когда кто ли на о об от по почему при про с со сколько у чем что это",
    ),
];

/// The language of a task, as an index into `STOP_WORDS`.
#[derive(Debug, Clone, Copy)]
pub struct Language(usize);

impl Language {
    /// Returns the language that has the most stop words among the normalised `words`, or English on a tie.
    pub fn from_words(words: &[String]) -> Self {
        let languages = (0..STOP_WORDS.len()).rev().map(Self);
        languages.max_by_key(|language| language.count_stop_words(words)).unwrap_or(Self(0))
    }

    fn count_stop_words(self, words: &[String]) -> usize {
        words.iter().filter(|word| self.is_stop_word(word)).count()
    }

    /// Returns whether the normalised `word` is a stop word of this language.
    pub fn is_stop_word(self, word: &str) -> bool {
        STOP_WORDS[self.0].1.split(' ').any(|listed| listed == word)
    }

    /// Returns the stem of the normalised `word`, without accents. A non-Latin script selects its own stemmer.
    pub fn stem_word(self, word: &str) -> String {
        let algorithm = match (word.chars().next(), STOP_WORDS[self.0].0) {
            (Some('\u{370}'..='\u{3ff}'), _) => Algorithm::Greek,
            (Some('\u{400}'..='\u{4ff}'), _) => Algorithm::Russian,
            (Some('\u{600}'..='\u{6ff}'), _) => Algorithm::Arabic,
            (_, Algorithm::Russian) => Algorithm::English,
            (_, algorithm) => algorithm,
        };
        strip_accents(&Stemmer::create(algorithm).stem(word)).collect()
    }
}

/// Returns `word` in lowercase NFKC form.
pub fn normalize_word(word: &str) -> String {
    if word.is_ascii() {
        word.to_ascii_lowercase()
    } else {
        word.nfkc().collect::<String>().to_lowercase().replace('ё', "е")
    }
}

/// Returns the first `PREFIX_LENGTH` letters of the normalised `word`, or `None` if it is shorter or they include a digit.
pub fn extract_prefix(word: &str) -> Option<String> {
    let prefix: String = strip_accents(word).take(PREFIX_LENGTH).collect();
    (prefix.chars().filter(|c| !c.is_numeric()).count() == PREFIX_LENGTH).then_some(prefix)
}

fn strip_accents(word: &str) -> impl Iterator<Item = char> {
    word.nfd().filter(|c| !matches!(c, '\u{300}'..='\u{36f}'))
}
