//! Runs a student's script once.

use std::{
    fmt,
    path::{self, Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use fencepost_drivers::{FinishedScript, ScriptEnd};
use fencepost_specs::Command;
use fencepost_verdicts::grade::{ScriptExit, Transcript};
use tempfile::TempDir;
use url::Url;

/// What stands for a submission in a command.
const FILE: &str = "{file}";
/// How much of the end of a run's output is saved.
const LONGEST_LOG: usize = 256 << 10;

/// A command that runs a student's work.
pub struct StudentScript {
    pub words: Vec<String>,
    origin: ScriptOrigin,
}

#[derive(PartialEq)]
enum ScriptOrigin {
    /// The user's own, which runs in the current folder.
    Typed,
    /// One of a class's, which the user's program runs in a scratch folder.
    Argument,
    /// The same, but it is the program itself, so that it is to blame if it cannot start.
    Program,
}

/// The program that the user named cannot be run.
#[derive(Debug)]
pub struct NotStarted(String);

impl fmt::Display for NotStarted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the script did not start: {}", self.0)
    }
}

impl std::error::Error for NotStarted {}

impl StudentScript {
    pub fn typed(words: Vec<String>) -> Self {
        let origin = ScriptOrigin::Typed;
        Self { words, origin }
    }

    /// Whether `words` have a place for a submission.
    pub fn names_a_file(words: &[String]) -> bool {
        words.iter().any(|word| word.contains(FILE))
    }

    /// `words` for the submission at `file`. Files that they name are still found from a scratch folder.
    pub fn for_submission(words: &[String], file: &Path) -> Self {
        let filled = words.iter().enumerate().map(|(at, word)| {
            let is_path =
                Path::new(word).is_file() && (at > 0 || word.contains(path::is_separator));
            match path::absolute(word) {
                Ok(path) if is_path => path.display().to_string(),
                _ => word.replace(FILE, &file.to_string_lossy()),
            }
        });
        let origin = match words.first() {
            Some(program) if program.contains(FILE) => ScriptOrigin::Program,
            _ => ScriptOrigin::Argument,
        };
        let words = filled.collect();
        Self { words, origin }
    }

    /// What it says to the app at `url`, and the end of its output.
    pub(super) async fn run(
        &self,
        url: &Url,
        timeout: Duration,
    ) -> anyhow::Result<(Transcript, String)> {
        let scratch =
            (self.origin != ScriptOrigin::Typed).then(|| TempDir::with_prefix("fencepost-script-"));
        let scratch = scratch.transpose().context("there is no scratch folder")?;
        let folder = scratch
            .as_ref()
            .map_or(PathBuf::from("."), |it| it.path().to_owned());
        let mut command = Command::from_words(&self.words, Some(url), folder);
        let mut set = |name: &str, value: &str| command.env.push((name.to_owned(), value.into()));
        // Many HTTP clients would send even a request for loopback to a configured proxy.
        set("NO_PROXY", "127.0.0.1");
        set("no_proxy", "127.0.0.1");
        if let Some(scratch) = &scratch {
            set("PWD", &scratch.path().to_string_lossy());
            // A cache beside the submissions would be graded as one of them next time.
            set("PYTHONDONTWRITEBYTECODE", "1");
        }
        let (exit, output) = match FinishedScript::run(&command, timeout).await {
            Ok(FinishedScript { end, output, .. }) => match end {
                ScriptEnd::Exited(code) => (ScriptExit::Code(code), output),
                ScriptEnd::TimedOut => (ScriptExit::Hung, end_of(&output, LONGEST_LOG).to_owned()),
                ScriptEnd::Flooded => {
                    (ScriptExit::Flooded, end_of(&output, LONGEST_LOG).to_owned())
                }
            },
            Err(reason) if self.origin == ScriptOrigin::Program => (ScriptExit::NotStarted, reason),
            Err(reason) => return Err(NotStarted(reason).into()),
        };
        // Reading much output must not hold up the proxies of other submissions.
        let read = tokio::task::spawn_blocking(move || {
            let output = console::strip_ansi_codes(&output);
            (
                Transcript::of(exit, &output),
                end_of(&output, LONGEST_LOG).to_owned(),
            )
        });
        Ok(read.await?)
    }
}

/// At most the last `bytes` of `text`, from the start of a line if it has one, so that no secret is cut in two.
pub(super) fn end_of(text: &str, bytes: usize) -> &str {
    match text.split_at(text.ceil_char_boundary(text.len().saturating_sub(bytes))) {
        ("", all) => all,
        (_, end) => end
            .trim_end()
            .split_once('\n')
            .map_or(end, |(_, lines)| lines),
    }
}
