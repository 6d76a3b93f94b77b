//! The screen summary and its truncation to a token budget.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::truncate_text;
use crate::tokens::estimate_token_count;

/// The whole summary when the active window is blocked.
pub const BLOCKED: &str = "[blocked]";
/// The start of the message for a missing desktop or active window.
pub const NO_STATE: &str = "no screen state available";

const MAX_APP_CHARS: usize = 40;
/// The maximum length of a reported title.
pub const MAX_TITLE_CHARS: usize = 64;
const MAX_ROLE_CHARS: usize = 24;
const MAX_NAME_CHARS: usize = 40;
const MAX_VALUE_CHARS: usize = 60;
const MAX_LISTED_WINDOWS: usize = 5;
const MAX_LISTED_TITLE_CHARS: usize = 30;
/// The focused control is omitted if keeping it would truncate the fields below this length.
const MIN_FIELD_CHARS: usize = 8;

/// The maximum token count of a summary. Any number is accepted and clamped to 25..=400.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "f64")]
pub struct Budget(usize);

impl Budget {
    const TITLE_ONLY: usize = 25;
    const WITH_FOCUS: usize = 60;

    pub(crate) fn has_focus(self) -> bool {
        self.0 > Self::TITLE_ONLY
    }

    fn has_window_list(self) -> bool {
        self.0 > Self::WITH_FOCUS
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self(220)
    }
}

impl From<f64> for Budget {
    fn from(tokens: f64) -> Self {
        Self((tokens as usize).clamp(Self::TITLE_ONLY, 400))
    }
}

/// The masked state of the screen. `Display` formats it as the summary's lines.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Digest {
    /// The program of the active window, or an empty string if no window is active.
    pub app: String,
    /// The title of the active window.
    pub title: String,
    /// The focused control, if the budget includes it and it could be read.
    pub focus: Option<Focus>,
    /// The reason that `focus` is `None`, if it was requested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_focus: Option<String>,
    /// The titles of other windows, without duplicates.
    pub wins: Vec<String>,
    /// The number of other windows omitted from `wins`.
    pub more_wins: usize,
}

/// The control that has the keyboard focus.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Focus {
    /// The platform's name for the control's type.
    pub role: String,
    /// The control's label.
    pub name: String,
    /// A prefix of the control's text, if it was requested.
    pub value: String,
    /// The handle of the window that holds the control, or 0.
    pub hwnd: u64,
    /// A qualification of `value`, such as that it is only assumed to be a password.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
}

impl Digest {
    pub(crate) fn create_blocked_digest() -> Self {
        Self { app: BLOCKED.into(), title: BLOCKED.into(), ..Self::default() }
    }

    /// Returns an upper estimate of the summary's token count.
    pub fn estimate_tokens(&self) -> usize {
        estimate_token_count(&self.to_string())
    }

    /// Fits the summary to `budget`: drops windows first, then truncates long fields, then drops the focus.
    pub(crate) fn fit_to_budget(mut self, budget: Budget) -> Self {
        let other_titles = std::mem::take(&mut self.wins);
        let mut fitted = self.truncate_to_budget(budget, MIN_FIELD_CHARS).unwrap_or_else(|| {
            let without_focus = Self { focus: None, no_focus: None, ..self };
            without_focus.truncate_to_budget(budget, 1).unwrap_or_else(|| without_focus.truncate_fields(1))
        });
        let max_listed = if budget.has_window_list() { other_titles.len().min(MAX_LISTED_WINDOWS) } else { 0 };
        for listed_count in (0..=max_listed).rev() {
            fitted.wins =
                other_titles[..listed_count].iter().map(|title| truncate_text(title, MAX_LISTED_TITLE_CHARS)).collect();
            fitted.more_wins = other_titles.len() - listed_count;
            if fitted.estimate_tokens() <= budget.0 {
                break;
            }
        }
        fitted
    }

    /// Returns the least truncated copy within `budget`, with a field length limit of at least `min_chars`.
    fn truncate_to_budget(&self, budget: Budget, min_chars: usize) -> Option<Self> {
        let mut candidates = (min_chars..=MAX_TITLE_CHARS).rev().map(|max_chars| self.truncate_fields(max_chars));
        candidates.find(|digest| digest.estimate_tokens() <= budget.0)
    }

    fn truncate_fields(&self, max_chars: usize) -> Self {
        let focus = self.focus.as_ref().map(|focus| Focus {
            role: truncate_text(&focus.role, MAX_ROLE_CHARS),
            name: truncate_text(&focus.name, MAX_NAME_CHARS.min(max_chars)),
            value: truncate_text(&focus.value, MAX_VALUE_CHARS.min(max_chars)),
            ..*focus
        });
        Self {
            app: truncate_text(&self.app, MAX_APP_CHARS.min(max_chars)),
            title: truncate_text(&self.title, MAX_TITLE_CHARS.min(max_chars)),
            focus,
            ..self.clone()
        }
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.app == BLOCKED {
            return f.write_str(BLOCKED);
        } else if self.app.is_empty() {
            write!(f, "{NO_STATE}: no window is known to be in front")?;
        } else {
            write!(f, "app: {}", self.app)?;
        }
        if !self.title.is_empty() {
            write!(f, "\nwin: {}", self.title)?;
        }
        if let Some(focus) = &self.focus {
            write!(f, "\nfocus: {focus}")?;
        } else if let Some(reason) = &self.no_focus {
            write!(f, "\nfocus: unknown ({reason})")?;
        }
        if !self.wins.is_empty() {
            // A title must not contain the separator.
            let titles: Vec<_> = self.wins.iter().map(|title| title.replace('|', "/")).collect();
            write!(f, "\nwins: {}", titles.join(" | "))?;
            if self.more_wins > 0 {
                write!(f, " | +{} more", self.more_wins)?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Focus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.role)?;
        if !self.name.is_empty() {
            // A quote in the name would end it early, and the rest would be parsed as the value.
            write!(f, " \"{}\"", self.name.replace('"', "'"))?;
        }
        if !self.value.is_empty() {
            write!(f, " = {}", self.value)?;
        }
        self.note.map_or(Ok(()), |note| write!(f, " ({note})"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TITLES: &[&str] = &[
        "Quarterly report 2026 (draft 3).odt - LibreOffice Writer",
        "root@build-07: /var/lib/postgresql/15/main/pg_wal",
        "Pull request #48213: fix TLS 1.3 resumption · acme/gateway — Mozilla Firefox",
        "IMG_20261127_183455.jpg (4032×3024) 37% – gThumb",
        "Годовой отчёт о движении денежных средств — Документы",
        "第三季度财务报表与预算执行情况分析（最终版）.xlsx - 表格",
        "議事録：来年度の採用計画について - メモ帳",
        "받은편지함 (1,204) - 메일",
        "تقرير المبيعات السنوي - المستندات",
        "Πρακτικά συνεδρίασης | Őszi ütemterv | Przegląd zgłoszeń",
        "รายงานประจำปี वार्षिक रिपोर्ट",
        "🎉🧑‍🚀🦀🪿🫠 party 🎈🎈🎈🎈🎈🎈🎈🎈🎈🎈🎈🎈",
        "xKq9ZvW2pLmT7bNcR4sYdF8gHj3aEuXo5iPw-zxcvqwrtpsdfghjklmnb",
    ];

    fn create_digest(title: &str) -> Digest {
        let focus = Focus { role: "text".into(), name: title.into(), value: title.into(), hwnd: 1, note: None };
        let wins = TITLES.iter().map(|title| title.to_string()).collect();
        Digest { app: "firefox".into(), title: title.into(), focus: Some(focus), wins, ..Digest::default() }
    }

    fn format_line_labels(title: &str, budget: usize) -> String {
        let mut digest = create_digest(title);
        digest.focus.take_if(|_| !Budget(budget).has_focus());
        let summary = digest.fit_to_budget(Budget(budget)).to_string();
        summary.lines().map(|line| line.split(':').next().unwrap()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn keeps_token_count_within_every_budget() {
        let o200k = tiktoken_rs::o200k_base().unwrap();
        for title in TITLES {
            for budget in [25, 26, 33, 45, 60, 61, 90, 140, 220, 400] {
                let summary = create_digest(title).fit_to_budget(Budget(budget)).to_string();
                assert!(o200k.encode_ordinary(&summary).len() <= budget, "over {budget}: {summary}");
            }
        }
    }

    #[test]
    fn adds_lines_of_each_tier_in_any_script() {
        for title in TITLES {
            assert_eq!(format_line_labels(title, 25), "app win", "{title}");
            assert!(format_line_labels(title, 60) == "app win focus" || title.starts_with('🎉'), "{title}");
            assert!(format_line_labels(title, 220) == "app win focus wins" || title.starts_with('🎉'), "{title}");
        }
    }

    #[test]
    fn counts_omitted_windows() {
        let digest = create_digest("Notes").fit_to_budget(Budget(400));
        assert_eq!((digest.wins.len(), digest.more_wins), (5, TITLES.len() - 5));
        assert!(digest.to_string().ends_with(" | +8 more"));
    }

    #[test]
    fn clamps_budget() {
        let budgets =
            ["-3", "0", "60", "60.0", "9999", "1e30"].map(|json| serde_json::from_str::<Budget>(json).unwrap().0);
        assert_eq!(budgets, [25, 25, 60, 60, 400, 400]);
    }
}
