//! The command driver.

use std::{
    os::unix::process::ExitStatusExt,
    process::{ExitStatus, Stdio},
    time::{Duration, Instant},
};

use fencepost_evidence::{Class, Extent, Observation, Outcome, Sent, Silence};
use fencepost_specs::{Command, Text};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::ChildStdin,
};

use crate::{
    Echo, Manner, Process,
    capture::{self, Capture, TooLarge},
};

/// No system takes a longer command line, so a longer one is not even built.
const LONGEST_ARGV: u64 = 16 << 20;
/// How long output is waited for after the program has ended: a background child may hold the pipe.
const LINGER: Duration = Duration::from_millis(200);

/// Complaints that are about where the program looked, not about what it was given.
const DENIALS: &[&str] = &[
    "No such file or directory",
    "Permission denied",
    "command not found",
    ": not found",
    "unable to open database",
    "no such table",
];
const TRACEBACKS: &[&str] = &[
    "Traceback (most recent call last):",
    "' panicked at ",
    ") panicked at ",
    "Exception in thread \"",
    "\ngoroutine 1 [",
];

pub(crate) async fn run(command: &Command, manner: &Manner) -> Observation {
    let started = Instant::now();
    let outcome = match spawn(command) {
        Ok(process) => tokio::time::timeout(
            manner.timeout,
            finish(process, command.stdin.as_ref(), manner.echo),
        )
        .await
        .unwrap_or_else(|_| capture::timed_out(manner.timeout)),
        Err(reason) => Outcome::NotSent(reason),
    };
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
    let word = |word: &Text| match capture::shown(word) {
        word if word.is_empty() || word.contains(char::is_whitespace) => format!("'{word}'"),
        word => word,
    };
    command.argv.iter().map(word).collect::<Vec<_>>().join(" ")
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
    let (mut stdout, mut stderr) = (Capture::new(echo), Capture::new(Echo::None));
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
            status = child.wait() => (tokio::time::timeout(LINGER, pipes).await.map_or(Ok(()), |drained| drained.map(drop)), Some(status)),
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
    capture: &mut Capture,
) -> Result<(), TooLarge> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let mut buffer = Vec::with_capacity(64 * 1024);
    while let Ok(1..) = pipe.read_buf(&mut buffer).await {
        capture.push(&buffer)?;
        buffer.clear();
    }
    Ok(())
}

/// How a program ended, going by its status and by what it wrote to stderr.
pub(crate) fn class(status: ExitStatus, complaint: &str) -> Class {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| complaint.contains(phrase));
    match status.code() {
        Some(0) => Class::Succeeded,
        None => Class::Crashed,
        Some(_) if says(DENIALS) => Class::Denied,
        Some(_) if says(TRACEBACKS) => Class::Crashed,
        Some(_) if complaint.trim().is_empty() => Class::Refused,
        Some(_) => Class::Errored,
    }
}

/// As in a shell, a program ended by a signal has 128 plus its number.
pub(crate) fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code().or(status.signal().map(|signal| 128 + signal))
}

fn answer(status: ExitStatus, stdout: Capture, stderr: Capture) -> Outcome {
    let complaint = stderr.into_answer(Class::Errored, None, encoding_rs::UTF_8);
    let class = class(status, &complaint.text);
    let mut answer = stdout.into_answer(class, exit_code(status), encoding_rs::UTF_8);
    let is_denial = |line: &&str| DENIALS.iter().any(|phrase| line.contains(phrase));
    answer.missing = complaint.text.lines().find(is_denial).map(str::to_owned);
    answer.text.push_str(&complaint.text);
    if complaint.extent == Extent::Head {
        answer.extent = Extent::Head;
    }
    Outcome::Answer(answer)
}
