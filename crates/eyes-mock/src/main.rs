//! The mock as a program, for benchmarks and scripts. It reports usage in real o200k tokens.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, thread};

use clap::{Args, Parser};
use eyes_mock::{Call, Flavor, MODEL, Model, Reply, Setup};
use regex::Regex;

/// The number of notes that `--write` repeats when it is asked to merge them.
const MERGED_NOTE_COUNT: usize = 40;
const RELAY_POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Parser)]
#[command(about = "A scripted model server on loopback")]
enum Command {
    /// Print the server's URL, then serve until killed. By default, every answer selects nothing.
    Serve(ServeOptions),
    /// Print the number of o200k tokens in standard input, or in each file.
    Count { files: Vec<PathBuf> },
}

#[derive(Args)]
struct ServeOptions {
    /// Select the lines and groups that match.
    #[arg(long, value_name = "REGEX", group = "behaviour")]
    point: Option<Regex>,
    /// With --point: write this for each line that matches, with {label} and {text} substituted. A request to merge
    /// notes gets the first forty of them.
    #[arg(long, value_name = "TEMPLATE", requires = "point", allow_hyphen_values = true)]
    write: Option<String>,
    /// Always give this answer.
    #[arg(long, value_name = "TEXT", group = "behaviour")]
    answer: Option<String>,
    /// Write each request to DIR/NNN.request.txt, and answer with DIR/NNN.answer.txt when that file exists.
    #[arg(long, value_name = "DIR", group = "behaviour")]
    relay: Option<PathBuf>,
    /// The server type to imitate.
    #[arg(long, default_value = "openrouter", value_parser = ["openrouter", "openai", "ollama"])]
    flavor: String,
    /// The port to listen on; 0 picks a free one.
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// The context size of the one model, mock/reader.
    #[arg(long, default_value_t = 131_072)]
    context: usize,
    /// List the model without structured output, so that the client uses its text prompts.
    #[arg(long)]
    no_structured_output: bool,
    /// Wait this long before each answer.
    #[arg(long, default_value_t = 0)]
    delay_ms: u64,
    /// Estimate tokens instead of counting them, when timing the client.
    #[arg(long)]
    rough_tokens: bool,
}

fn main() -> Result<(), Box<dyn Error>> {
    match Command::parse() {
        Command::Serve(options) => run_server(options)?,
        Command::Count { files } if files.is_empty() => println!("{}", count_tokens(&io::read_to_string(io::stdin())?)),
        Command::Count { files } => {
            for file in files {
                println!("{}", count_tokens(&String::from_utf8_lossy(&fs::read(file)?)));
            }
        }
    }
    Ok(())
}

fn count_tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

fn run_server(options: ServeOptions) -> io::Result<()> {
    let flavor = match options.flavor.as_str() {
        "openai" => Flavor::OpenAi,
        "ollama" => Flavor::Ollama,
        _ => Flavor::OpenRouter,
    };
    let model = Model { has_structured_output: !options.no_structured_output, ..Model::new(MODEL) };
    let mut setup = Setup::new(flavor).with_models([model.with_context(options.context)]).with_port(options.port);
    if !options.rough_tokens {
        // This loads the vocabulary, so that the first request does not wait for it.
        count_tokens("");
        setup = setup.with_token_counter(count_tokens);
    }
    if let Some(directory) = &options.relay {
        fs::create_dir_all(directory)?;
        if directory.join("001.request.txt").exists() {
            let message =
                format!("--relay: {} holds an earlier run, whose answers would be reused", directory.display());
            return Err(io::Error::other(message));
        }
    }
    let delay = Duration::from_millis(options.delay_ms);
    let mock = setup.without_recording().start(move |call| build_reply(&options, call).with_delay(delay));
    println!("{}", mock.url());
    loop {
        thread::park();
    }
}

fn build_reply(options: &ServeOptions, call: &Call) -> Reply {
    if let Some(directory) = &options.relay {
        return relay_request(directory, call).map_or_else(|error| Reply::error(500, &error.to_string()), Reply::text);
    }
    Reply::text(match (&options.answer, &options.point, &options.write) {
        (Some(answer), ..) => answer.clone(),
        (_, Some(pattern), Some(template)) => fill_template(call, template, pattern),
        (_, Some(pattern), None) => call.cite_matching_lines(|text| pattern.is_match(text)),
        (_, None, _) => call.format_selection(&[]),
    })
}

fn fill_template(call: &Call, template: &str, pattern: &Regex) -> String {
    let lines: Vec<_> = match call.get_user_prompt().strip_prefix("Notes:\n") {
        Some(notes) => {
            notes.lines().take_while(|line| !line.is_empty()).take(MERGED_NOTE_COUNT).map(String::from).collect()
        }
        None => (call.iter_labelled_lines().filter(|(_, text)| pattern.is_match(text)))
            .map(|(label, text)| template.replace("{label}", label).replace("{text}", text))
            .collect(),
    };
    if lines.is_empty() { "NOT IN INPUT".into() } else { lines.join("\n") }
}

/// Writes the request to `directory`, and waits for the answer file.
fn relay_request(directory: &Path, call: &Call) -> io::Result<String> {
    let [temporary_path, request_path, answer_path] =
        ["tmp", "request.txt", "answer.txt"].map(|suffix| directory.join(format!("{:03}.{suffix}", call.number + 1)));
    let mut request = format!("[system]\n{}\n\n[user]\n{}\n", call.get_system_prompt(), call.get_user_prompt());
    request.extend(call.get_schema().map(|schema| format!("\n[schema]\n{schema}\n")));
    // The rename is atomic, so a process that watches the directory never reads a partial request.
    fs::write(&temporary_path, request)?;
    fs::rename(&temporary_path, request_path)?;
    // An answer is complete when it has not changed for one interval.
    let mut previous_answer = String::new();
    loop {
        thread::sleep(RELAY_POLL_INTERVAL);
        let answer = fs::read_to_string(&answer_path).unwrap_or_default();
        if !answer.is_empty() && answer == previous_answer {
            return Ok(answer);
        }
        previous_answer = answer;
    }
}
