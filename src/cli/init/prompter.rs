//! Interactive prompts.

use std::io::{self, IsTerminal, Write};

/// How prompts are answered.
#[derive(Clone, Copy, PartialEq)]
pub enum Prompter {
    Terminal,
    /// `--yes`: every change is confirmed, and no prompt is shown.
    AssumeYes,
    /// There is no terminal, so changes are only shown.
    NonInteractive,
}

impl Prompter {
    /// Selects the prompter from `assumes_yes` and from whether standard input and output are terminals.
    pub fn new(assumes_yes: bool) -> Self {
        match assumes_yes {
            true => Self::AssumeYes,
            false if io::stdin().is_terminal() && io::stdout().is_terminal() => Self::Terminal,
            false => Self::NonInteractive,
        }
    }

    /// Returns whether the user confirms `question`. An empty answer confirms it.
    pub fn prompt_for_confirmation(self, question: &str) -> io::Result<bool> {
        if self != Self::Terminal {
            return Ok(self == Self::AssumeYes);
        }
        loop {
            match self.prompt_for_line(&format!("{question} [Y/n]"))?.to_lowercase().as_str() {
                "" | "y" | "yes" => return Ok(true),
                "n" | "no" => return Ok(false),
                _ => {}
            }
        }
    }

    /// Reads one line. Returns an empty string without a terminal.
    pub fn prompt_for_line(self, question: &str) -> io::Result<String> {
        self.read_answer(question, || {
            let mut line = String::new();
            match io::stdin().read_line(&mut line)? {
                0 => Err(io::Error::other("stopped: the input has ended")),
                _ => Ok(line),
            }
        })
    }

    /// As `prompt`, with echo turned off.
    pub fn prompt_for_secret(self, question: &str) -> io::Result<String> {
        self.read_answer(question, || console::Term::stdout().read_secure_line())
    }

    fn read_answer(self, question: &str, read: impl FnOnce() -> io::Result<String>) -> io::Result<String> {
        if self != Self::Terminal {
            return Ok(String::new());
        }
        write!(io::stdout(), "{question} ")?;
        io::stdout().flush()?;
        Ok(read()?.trim().into())
    }
}
