//! Runs the `tesseract` program, from within the decoder process and under its resource limits.
//!
//! Images and text pass through pipes, so nothing is written to disk.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use eyes_formats::{OcrEngine, OcrError, OcrImage};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::command::create_isolated_command;
use crate::context::OcrSettings;

const INSTALL_SUGGESTION: &str = "install tesseract (`apt install tesseract-ocr`, `brew install tesseract` or \
    `winget install UB-Mannheim.TesseractOCR`) to read it by OCR";
const ENABLE_SUGGESTION: &str = "`cheap-eyes set ocr.enabled true` switches OCR on";
/// The search path of a process that has no `PATH`.
const DEFAULT_PATH: &str = "/usr/bin:/bin:/usr/local/bin";

/// How to run OCR. The parent resolves it, because the decoder has no environment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum OcrConfig {
    Disabled,
    NotInstalled,
    Installed {
        program: PathBuf,
        /// Language codes joined by `+`.
        languages: String,
        /// The value of `TESSDATA_PREFIX`.
        data_directory: Option<PathBuf>,
    },
}

impl OcrConfig {
    /// Looks for the program, if `settings` enable OCR.
    pub fn from_settings(settings: &OcrSettings) -> Self {
        if !settings.enabled {
            return OcrConfig::Disabled;
        }
        let Some(program) = find_program() else { return OcrConfig::NotInstalled };
        let data_directory = std::env::var("TESSDATA_PREFIX").ok().map(PathBuf::from);
        OcrConfig::Installed { program, languages: settings.languages.join("+"), data_directory }
    }
}

fn find_program() -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or(DEFAULT_PATH.into());
    let mut directories: Vec<PathBuf> = std::env::split_paths(&path).collect();
    // Desktop applications on macOS start with a minimal `PATH`, and the Windows installer does not extend it.
    if cfg!(target_os = "macos") {
        directories.extend(["/opt/homebrew/bin", "/usr/local/bin"].map(PathBuf::from));
    }
    directories.extend(std::env::var_os("ProgramFiles").map(|root| PathBuf::from(root).join("Tesseract-OCR")));
    // A relative entry would find a program among the files that are being read.
    let candidates = directories.into_iter().filter(|directory| directory.is_absolute());
    candidates
        .map(|directory| directory.join("tesseract").with_extension(std::env::consts::EXE_EXTENSION))
        .find(|program| program.is_file() && program.to_str().is_some())
}

/// How OCR went for one document, which decides whether the result can be cached. Later variants take precedence.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum OcrOutcome {
    #[default]
    Unused,
    Complete,
    TimedOut,
    Failed,
}

/// The OCR engine for one document.
pub struct Tesseract<'a> {
    config: &'a OcrConfig,
    deadline: Instant,
    outcome: Mutex<OcrOutcome>,
}

impl<'a> Tesseract<'a> {
    /// Creates an engine that stops recognising at `deadline`.
    pub fn new(config: &'a OcrConfig, deadline: Instant) -> Self {
        Tesseract { config, deadline, outcome: Mutex::default() }
    }

    /// Returns the worst outcome of all calls.
    pub fn into_outcome(self) -> OcrOutcome {
        self.outcome.into_inner()
    }

    fn record_outcome<T>(&self, result: Result<T, OcrError>) -> Result<T, OcrError> {
        let outcome = match &result {
            Ok(_) => OcrOutcome::Complete,
            Err(OcrError::Timeout) => OcrOutcome::TimedOut,
            Err(OcrError::Unavailable(_)) => OcrOutcome::Unused,
            Err(_) => OcrOutcome::Failed,
        };
        let mut worst = self.outcome.lock();
        *worst = outcome.max(*worst);
        result
    }

    fn build_command(&self) -> Result<Command, OcrError> {
        match self.config {
            OcrConfig::Disabled => Err(OcrError::Unavailable(ENABLE_SUGGESTION.into())),
            OcrConfig::NotInstalled => Err(OcrError::Unavailable(INSTALL_SUGGESTION.into())),
            OcrConfig::Installed { .. } if Instant::now() >= self.deadline => Err(OcrError::Timeout),
            OcrConfig::Installed { program, languages, data_directory } => {
                let mut command = create_isolated_command(program);
                // Pages already run in parallel, and OpenMP's threads would compete with them.
                command
                    .env("OMP_THREAD_LIMIT", "1")
                    .envs(data_directory.iter().map(|directory| ("TESSDATA_PREFIX", directory)));
                command.args(["stdin", "stdout", "-l", languages, "-c", "tessedit_create_hocr=1"]);
                kill_with_parent(&mut command);
                Ok(command)
            }
        }
    }

    fn run_program(&self, image: OcrImage) -> Result<String, OcrError> {
        let mut command = self.build_command()?;
        let input = match image {
            OcrImage::Pgm(bytes) => bytes,
            OcrImage::TiffPage { bytes, index } => {
                command.args(["--psm", "1", "-c", &format!("tessedit_page_number={index}")]);
                bytes
            }
        };
        let mut child = command
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| OcrError::Failed(format!("cannot start tesseract: {error}")))?;
        let output = communicate_with_child(&mut child, input, self.deadline);
        let status = child.wait().map_err(|error| OcrError::Failed(error.to_string()))?;
        let (hocr, diagnostics) = output.ok_or(OcrError::Timeout)?;
        if let Some(language) = find_missing_language(&diagnostics) {
            return Err(OcrError::Failed(format!("the language `{language}` of `ocr.languages` is not installed")));
        }
        if status.success() { Ok(hocr) } else { Err(OcrError::Failed(format!("tesseract ended with {status}"))) }
    }
}

impl OcrEngine for Tesseract<'_> {
    fn check_availability(&self) -> Result<(), OcrError> {
        self.record_outcome(self.build_command().map(drop))
    }

    fn recognize_text(&self, image: OcrImage) -> Result<String, OcrError> {
        self.record_outcome(self.run_program(image))
    }
}

/// Writes `input` to `child` and returns its standard output and error, or kills it at `deadline` and returns `None`.
fn communicate_with_child(child: &mut Child, input: &[u8], deadline: Instant) -> Option<(String, String)> {
    let mut stdin = child.stdin.take().expect("standard input is piped");
    let stdout = child.stdout.take().expect("standard output is piped");
    let stderr = child.stderr.take().expect("standard error is piped");
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        // If the program exits without reading, its exit status reports the failure.
        scope.spawn(move || stdin.write_all(input).ok());
        scope.spawn(move || sender.send(read_text(stdout)).ok());
        let diagnostics = scope.spawn(move || read_text(stderr));
        let output = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
        if output.is_none() {
            child.kill().ok();
        }
        output.zip(diagnostics.join().ok())
    })
}

fn read_text(mut stream: impl Read) -> String {
    let mut bytes = Vec::new();
    io::copy(&mut stream, &mut bytes).ok();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Returns the first language that the program's `diagnostics` report as missing. Orientation data is optional.
fn find_missing_language(diagnostics: &str) -> Option<&str> {
    let mut languages = diagnostics
        .lines()
        .filter_map(|line| line.trim().strip_prefix("Failed loading language '")?.strip_suffix('\''));
    languages.find(|language| *language != "osd")
}

/// Makes the program end when the decoder is killed.
#[cfg(target_os = "linux")]
fn kill_with_parent(command: &mut Command) {
    use rustix::process::{Signal, set_parent_process_death_signal};
    use std::os::unix::process::CommandExt;
    // SAFETY: The hook makes one system call and does not allocate, so it is safe between `fork` and `exec`.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

/// On other systems the program ends when it has finished its page and finds its output closed.
#[cfg(not(target_os = "linux"))]
fn kill_with_parent(_: &mut Command) {}
