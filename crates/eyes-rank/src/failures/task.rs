//! Whether a task asks what failed or why, and what it asks about.
//!
//! Stems are matched at the start of a word, or anywhere in a script that has no spaces.

use crate::language::{Language, normalize_word};

/// Words that ask for a reason, in English, German, French, Spanish, Portuguese, Italian, Dutch, Russian, Greek,
/// Arabic, Chinese, Japanese and Korean.
const REASON_STEMS: &str = "why cause reason diagnos explain debug troubleshoot warum wieso weshalb woran ursache grund \
    pourquoi raison causa motivo razón razão porque porquê perché perche waarom waardoor oorzaak почему отчего причин \
    γιατί αιτία لماذا سبب 为什么 為什麼 为何 原因 なぜ 何故 どうして 理由 왜 원인 이유";

/// Phrases that ask for a reason.
const REASON_PHRASES: [&str; 6] = ["por qué", "por que", "из за чего", "how come", "fehlerursache", "root cause"];

/// Words that ask which thing.
const INTERROGATIVES: &str = "what which anything was welche welcher welches qu quoi quel quelle quels qué que cuál cuáles \
    qual quais cosa che quale quali wat welke что какой какая какие τι ποιο ما ماذا 什么 什麼 哪 何 どの どれ 무엇 뭐 어떤";

/// Stems of words for a failure.
const FAILURE_STEMS: &str = "fail error broke break crash wrong abort panic exception outage died dying killed fehl \
    scheiter gescheitert absturz abgestürzt stürzt kaputt schief échou échec echou echec erreur plant panne cassé fall \
    fracas rompi falh erro quebr guasto storto mislukt faal gefaald fout misging stuk упал упад пада ошибк сбо слома \
    провал аварий απέτυχ αποτυχ σφάλμα فشل خطأ تعطل 失败 失敗 错误 錯誤 出错 报错 崩溃 挂了 エラー 落ち 壊れ クラッシュ 실패 \
    오류 에러";

/// Phrases for a failure that have no stem of their own.
const FAILURE_PHRASES: [&str; 4] = ["is red", "ging mis", "не так", "salió mal"];

/// A negation and one of these stems describe a failure: "does not compile", "funktioniert nicht".
const NEGATIONS: &str = "not t nicht pas no não non niet не";
const SUCCESS_STEMS: &str = "work pass build compil start boot funktion kompil fonction démarr funcion arranca funzion \
    werkt работа собира запуск проход";

/// Stems of words for any run, and of the filler in such questions. They identify no failure among others.
const GENERIC_STEMS: &str = "build test job run ci pipeline workflow step log output command compil script task check \
    went go happen root thing something here last latest first main exact real actual fix problem issue keep \
    bau lauf schlug schlägt ging gelaufen prueba teste passé andato сбор тест билд пошл";

/// Words that ask for a list or a count, which a few failure blocks would not answer.
const ENUMERATION_WORDS: &str =
    "all every each list count many who when alle tous toutes todos todas tutti все сколько";

/// Returns whether `task` asks why something failed, or what failed.
pub fn is_failure_query(task: &str) -> bool {
    let task = Task::new(task);
    let mentions_failure = task.has_stem(FAILURE_STEMS)
        || task.has_phrase(&FAILURE_PHRASES)
        || task.has_word(NEGATIONS) && task.has_stem(SUCCESS_STEMS);
    let is_reason_query = task.has_stem(REASON_STEMS) || task.has_phrase(&REASON_PHRASES);
    // "Which users failed to log in?" asks for records, and names them.
    let is_what_query = task.has_word(INTERROGATIVES) && task.find_subject_words().next().is_none();
    let is_root_cause_query = task.has_phrase(&["root cause", "fehlerursache"]);
    (is_root_cause_query || mentions_failure && (is_reason_query || is_what_query)) && !task.has_word(ENUMERATION_WORDS)
}

/// The words of a task that name what it asks about, such as "checkout" in "why did checkout fail?".
#[derive(Debug, Clone, Default)]
pub struct Subject {
    terms: Vec<String>,
}

impl Subject {
    /// Takes the subject from `task` and adds `keywords`.
    pub fn new(task: &str, keywords: &[impl AsRef<str>]) -> Self {
        let task = Task::new(task);
        let keywords = keywords.iter().map(|keyword| normalize_word(keyword.as_ref().trim()));
        let specific = keywords.filter(|keyword| !keyword.is_empty() && !is_question_word(keyword));
        Self { terms: task.find_subject_words().map(strip_plural).map(str::to_owned).chain(specific).collect() }
    }

    /// Returns whether the task names nothing in particular.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// Returns whether the `shown` texts lack an identifier that the task names, or lack every term although one of
    /// the `available` texts has some.
    pub fn is_missing_from_excerpt<'a>(&self, shown: &[&str], mut available: impl Iterator<Item = &'a str>) -> bool {
        let shown = shown.join("\n").to_lowercase();
        let mut absent = self.terms.iter().filter(|term| !shown.contains(term.as_str()));
        absent.clone().count() == self.terms.len() && available.any(|text| self.count_matches(text) > 0)
            || absent.any(|term| is_identifier(term))
    }

    /// Returns how many of the terms `text` contains, whatever its case.
    pub fn count_matches(&self, text: &str) -> usize {
        if self.terms.is_empty() {
            return 0;
        }
        let text = text.to_lowercase();
        self.terms.iter().filter(|term| text.contains(term.as_str())).count()
    }
}

/// The lower-case words of a task.
struct Task {
    words: Vec<String>,
}

impl Task {
    fn new(task: &str) -> Self {
        let mut words: Vec<String> = Vec::new();
        for run in task.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|run| !run.is_empty()) {
            // A name in Latin letters needs no spaces around it in Chinese or Japanese.
            let characters: Vec<_> = run.chars().collect();
            let parts = characters.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b));
            words.extend(parts.map(|part| normalize_word(&String::from_iter(part))));
        }
        Self { words }
    }

    fn has_stem(&self, stems: &str) -> bool {
        self.words.iter().any(|word| matches_stem(word, stems))
    }

    fn has_word(&self, listed: &str) -> bool {
        self.words.iter().any(|word| matches_word(word, listed))
    }

    fn has_phrase(&self, phrases: &[&str]) -> bool {
        let text = format!(" {}", self.words.join(" "));
        phrases.iter().any(|phrase| text.contains(&format!(" {phrase}")))
    }

    fn find_subject_words(&self) -> impl Iterator<Item = &str> {
        let language = Language::from_words(&self.words);
        let words = self.words.iter().map(String::as_str).filter(|word| word.chars().count() > 2);
        words.filter(move |word| {
            !language.is_stop_word(word) && !is_question_word(word) && !word.starts_with(is_unspaced)
        })
    }
}

/// Terms are matched as substrings, so the singular finds both forms. An identifier stays as it is.
fn strip_plural(word: &str) -> &str {
    word.strip_suffix('s').filter(|stem| stem.len() > 3 && !stem.ends_with('s') && !is_identifier(word)).unwrap_or(word)
}

/// Returns whether `word` belongs to the question and not to its subject. An identifier never does.
fn is_question_word(word: &str) -> bool {
    const PHRASE_WORDS: &str = "not isn doesn didn won don work working pass passing start nicht red mal mis так salió";
    let is_generic =
        GENERIC_STEMS.split_whitespace().any(|stem| word.strip_prefix(stem).is_some_and(is_inflection_suffix));
    !is_identifier(word)
        && (is_generic
            || matches_stem(word, REASON_STEMS)
            || matches_stem(word, FAILURE_STEMS)
            || matches_word(word, INTERROGATIVES)
            || matches_word(word, PHRASE_WORDS))
}

fn is_identifier(word: &str) -> bool {
    word.contains(|c: char| c == '_' || c.is_ascii_digit())
}

/// Tells "checks" and "compilation" from "checkout" and "login".
fn is_inflection_suffix(suffix: &str) -> bool {
    !suffix.is_ascii() || ["", "s", "e", "ed", "er", "ing", "ly", "ation", "azione"].contains(&suffix)
}

fn matches_stem(word: &str, stems: &str) -> bool {
    let mut stems = stems.split_whitespace();
    stems.any(|stem| word.starts_with(stem) || stem.starts_with(is_affixing_script) && word.contains(stem))
}

fn matches_word(word: &str, listed: &str) -> bool {
    listed.split_whitespace().any(|entry| word == entry || entry.starts_with(is_unspaced) && word.contains(entry))
}

/// Chinese, Japanese and Korean join words and particles without spaces.
fn is_unspaced(character: char) -> bool {
    character >= '\u{3040}'
}

/// Arabic also joins its article and prepositions to the front of a word.
fn is_affixing_script(character: char) -> bool {
    is_unspaced(character) || ('\u{600}'..='\u{6ff}').contains(&character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recognizes_failure_queries() {
        let tasks = [
            "why did the build fail?",
            "What failed?",
            "what went wrong",
            "Which tests are failing?",
            "why doesn't it compile?",
            "find the root cause",
            "why did checkout fail?",
            "Warum ist der Build fehlgeschlagen?",
            "Was ist schiefgelaufen?",
            "Pourquoi la compilation a-t-elle échoué ?",
            "¿Por qué falló la compilación?",
            "Por que o build falhou?",
            "Perché la build è fallita?",
            "Waarom is de build mislukt?",
            "Почему упала сборка?",
            "Что пошло не так?",
            "Γιατί απέτυχε η μεταγλώττιση;",
            "لماذا فشل البناء؟",
            "构建为什么失败了？",
            "ビルドはなぜ失敗しましたか",
            "빌드가 왜 실패했나요?",
        ];
        for task in tasks {
            assert!(is_failure_query(task), "{task}");
        }
    }

    #[test]
    fn rejects_non_failure_queries() {
        let tasks = [
            "Which users failed to log in?",
            "list all errors",
            "how many requests failed and why?",
            "why is the pool size 20?",
            "where are errors handled?",
            "what is the error rate limit?",
        ];
        for task in tasks {
            assert!(!is_failure_query(task), "{task}");
        }
    }

    #[test]
    fn extracts_only_specific_words_as_subject() {
        assert!(Subject::new("why did the build fail?", &["error", "failed"]).terms.is_empty());
        assert_eq!(Subject::new("why did checkout fail?", &["Pool"]).terms, ["checkout", "pool"]);
        assert_eq!(Subject::new("why is test_login failing", &[""]).terms, ["test_login"]);
        assert_eq!(Subject::new("checkoutはなぜ失敗した", &[""]).terms, ["checkout"]);
    }
}
