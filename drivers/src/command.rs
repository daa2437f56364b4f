//! The command driver.

use std::{
    process::{ExitStatus, Stdio},
    sync::LazyLock,
    time::{Duration, Instant},
};

use fencepost_evidence::{Extent, Observation, Outcome, ResponseClass, Route, Sent, Silence};
use fencepost_specs::{Command, Text};
use regex::RegexSet;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::ChildStdin,
};

use crate::{
    Echo, Process, SendOptions,
    capture::{self, StreamHead, TooLarge},
    sys::{self, exit_code},
};

/// No system takes a longer command line, so a longer one is not even built.
const LONGEST_ARGV: u64 = 16 << 20;
/// How long output is waited for after the program has ended: a background child may hold the pipe.
const LINGER: Duration = Duration::from_millis(200);

/// What the runtimes of Python, Rust, the JVM, Go, Node.js, Ruby, PHP, .NET, Dart and C++ print when a
/// program dies. No other words in a reply ever decide its class.
static CRASH_REPORTS: LazyLock<Option<RegexSet>> = LazyLock::new(|| {
    let reports = [
        r"Traceback \(most recent call last\):",
        r"['\)] panicked at ",
        r#"Exception in thread ""#,
        r"(?m)^goroutine \d+ \[",
        r"(?m)^Node\.js v\d|^    at .*\(node:internal/",
        r"(?m)^\S+:\d+:in [`'].*\([A-Z][\w:]*\)$",
        r"Fatal error: +Uncaught ",
        r"(?m)^Unhandled exception[.:]",
        r"terminate called after throwing ",
    ];
    RegexSet::new(reports).ok()
});

pub(crate) async fn run(command: &Command, options: &SendOptions) -> Observation {
    let started = Instant::now();
    let mut outcome = match spawn(command) {
        Ok(process) => tokio::time::timeout(
            options.timeout,
            finish(process, command.stdin.as_ref(), options.echo),
        )
        .await
        .unwrap_or_else(|_| capture::timed_out(options.timeout)),
        Err(reason) => Outcome::NotSent(reason),
    };
    if let Outcome::Answer(answer) = &mut outcome {
        answer.route = Some(Route::Program(
            command.argv.iter().map(capture::shown).collect(),
        ));
    }
    Observation::new(sent(command), outcome, started.elapsed())
}

pub(crate) fn sent(command: &Command) -> Sent {
    Sent {
        action: command_line(command),
        headers: command
            .env
            .iter()
            .map(|(name, value)| (name.clone(), capture::shown(value)))
            .collect(),
        body: command.stdin.as_ref().map(capture::excerpt),
    }
}

/// The command as one would type it. Quoting is left out, so that a secret in it keeps its form.
pub(crate) fn command_line(command: &Command) -> String {
    words(&command.argv)
}

pub(crate) fn words(argv: &[Text]) -> String {
    let word = |word: &Text| match capture::shown(word) {
        word if word.is_empty() || word.contains(char::is_whitespace) => format!("'{word}'"),
        word => word,
    };
    argv.iter().map(word).collect::<Vec<_>>().join(" ")
}

/// Refuses a command that could not be started, with a clearer reason than the system would give.
pub(crate) fn check(command: &Command) -> Result<(), String> {
    if command
        .argv
        .iter()
        .chain(command.env.iter().map(|(_, value)| value))
        .map(Text::len)
        .sum::<u64>()
        > LONGEST_ARGV
    {
        return Err("the command line is too long; pass the value as `stdin`".to_owned());
    }
    if !command.cwd.is_dir() {
        return Err(format!(
            "the folder {} does not exist",
            command.cwd.display()
        ));
    }
    Ok(())
}

fn spawn(command: &Command) -> Result<Process, String> {
    check(command)?;
    let program = command.argv.first().map(capture::shown).unwrap_or_default();
    let stdin = if command.stdin.is_some() {
        Stdio::piped()
    } else {
        Stdio::null()
    };
    Process::spawn(
        Process::spawner(command)
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped()),
    )
    .map_err(|error| format!("cannot run `{program}`: {error}"))
}

async fn finish(mut process: Process, input: Option<&Text>, echo: Echo) -> Outcome {
    let (mut stdout, mut stderr) = (StreamHead::new(echo), StreamHead::new(Echo::None));
    let child = &mut process.child;
    let (stdin, out_pipe, err_pipe) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let status = {
        let pipes = async {
            tokio::try_join!(
                feed(stdin, input),
                drain(out_pipe, &mut stdout),
                drain(err_pipe, &mut stderr)
            )
        };
        tokio::pin!(pipes);
        let (drained, status) = tokio::select! {
            drained = &mut pipes => (drained.map(drop), None),
            status = child.wait() => {
                let lingered = tokio::time::timeout(LINGER, pipes).await;
                (lingered.map_or(Ok(()), |drained| drained.map(drop)), Some(status))
            }
        };
        match (drained, status) {
            (Err(too_large), _) => return too_large.into(),
            (Ok(()), Some(status)) => status,
            (Ok(()), None) => child.wait().await,
        }
    };
    process.release();
    match status {
        Ok(status) => answer(status, stdout, stderr),
        Err(error) => Outcome::NoAnswer(Silence::Broken, error.to_string()),
    }
}

async fn feed(stdin: Option<ChildStdin>, input: Option<&Text>) -> Result<(), TooLarge> {
    if let Some((mut stdin, input)) = stdin.zip(input) {
        for chunk in input.chunks() {
            // A program may answer without reading to the end.
            if stdin.write_all(&chunk).await.is_err() {
                break;
            }
        }
    }
    Ok(())
}

async fn drain(
    pipe: Option<impl AsyncRead + Unpin>,
    capture: &mut StreamHead,
) -> Result<(), TooLarge> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let mut buffer = Vec::with_capacity(64 * 1024);
    while let Ok(1..) = pipe.read_buf(&mut buffer).await {
        capture.push(&buffer)?;
        buffer.clear();
    }
    Ok(())
}

/// How a program ended. By convention a silent exit code 1 means no, and a higher one means trouble.
pub(crate) fn class(status: ExitStatus, stdout: &str, stderr: &str) -> ResponseClass {
    let is_crash_report = |text| CRASH_REPORTS.iter().any(|reports| reports.is_match(text));
    match status.code() {
        Some(0) => ResponseClass::Succeeded,
        _ if sys::has_crashed(status) => ResponseClass::Crashed,
        _ if is_crash_report(stderr) => ResponseClass::Traceback,
        Some(code) if stderr.trim().is_empty() && (code == 1 || !stdout.is_empty()) => {
            ResponseClass::Negative
        }
        _ => ResponseClass::Errored,
    }
}

fn answer(status: ExitStatus, stdout: StreamHead, stderr: StreamHead) -> Outcome {
    let [answer, complaint] = [stdout, stderr].map(|output| {
        output.into_answer(
            ResponseClass::Succeeded,
            exit_code(status),
            encoding_rs::UTF_8,
        )
    });
    let class = class(status, &answer.text, &complaint.text);
    let mut answer = answer.with_class(class);
    answer.text.push_str(&complaint.text);
    if complaint.extent == Extent::Head {
        answer.extent = Extent::Head;
    }
    Outcome::Answer(answer)
}
