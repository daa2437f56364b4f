//! A program that nobody has vouched for, such as a student's script: its time and its output are bounded.

use std::{cell::RefCell, process::Stdio, time::Duration};

use fencepost_specs::Command;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::{Process, command::command_line, sys::exit_code};

/// More than any honest test prints.
const MOST_OUTPUT: usize = 8 << 20;
/// How long output is waited for after the end: a child that has left the group may hold the pipe.
const LINGER: Duration = Duration::from_millis(200);

/// A script that has ended, along with its children.
#[derive(Debug)]
#[non_exhaustive]
pub struct FinishedScript {
    /// How it ended.
    pub end: ScriptEnd,
    /// Its stdout and stderr, mixed line by line.
    pub output: String,
}

/// How a script ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScriptEnd {
    /// By itself, with this exit code. As in a shell, a signal gives 128 plus its number.
    Exited(i32),
    /// It was stopped, as its time was up.
    TimedOut,
    /// It was stopped, as it printed too much.
    Flooded,
}

struct Flood;

impl FinishedScript {
    /// Runs `command`. An error says why it could not start. Dropping the future kills it.
    pub async fn run(command: &Command, timeout: Duration) -> Result<Self, String> {
        let mut spawner = Process::spawner(command);
        spawner.env("PYTHONUNBUFFERED", "1").stdin(Stdio::null());
        let mut process = Process::spawn(spawner.stdout(Stdio::piped()).stderr(Stdio::piped()))
            .map_err(|error| format!("cannot run `{}`: {error}", command_line(command)))?;
        let (stdout, stderr) = (process.child.stdout.take(), process.child.stderr.take());
        let output = RefCell::default();
        let (mut out, mut err) = (Lines::new(&output), Lines::new(&output));
        let end = {
            let reading = async {
                tokio::try_join!(biased; out.read(stdout), err.read(stderr))?;
                Ok::<_, Flood>(())
            };
            let mut reading = std::pin::pin!(futures_util::future::maybe_done(reading));
            let flood = async {
                reading.as_mut().await;
                if !matches!(reading.as_mut().output_mut(), Some(Err(Flood))) {
                    std::future::pending::<()>().await;
                }
            };
            let end = tokio::select! {
                biased;
                () = flood => ScriptEnd::Flooded,
                status = process.child.wait() => ScriptEnd::Exited(status.ok().and_then(exit_code).unwrap_or(1)),
                () = tokio::time::sleep(timeout) => ScriptEnd::TimedOut,
            };
            process.kill().await.ok();
            tokio::time::timeout(LINGER, reading).await.ok();
            end
        };
        out.finish();
        err.finish();
        let output = String::from_utf8_lossy(&output.borrow()).into_owned();
        Ok(Self { end, output })
    }
}

/// Adds one stream to the output in whole lines, so that the other stream cannot split one.
struct Lines<'o> {
    output: &'o RefCell<Vec<u8>>,
    unfinished: Vec<u8>,
}

impl<'o> Lines<'o> {
    fn new(output: &'o RefCell<Vec<u8>>) -> Self {
        let unfinished = Vec::new();
        Self { output, unfinished }
    }

    async fn read(&mut self, pipe: Option<impl AsyncRead + Unpin>) -> Result<(), Flood> {
        let Some(mut pipe) = pipe else { return Ok(()) };
        let mut chunk = Vec::with_capacity(64 << 10);
        while let Ok(1..) = pipe.read_buf(&mut chunk).await {
            let mut output = self.output.borrow_mut();
            if let Some(last) = chunk.iter().rposition(|byte| *byte == b'\n') {
                output.append(&mut self.unfinished);
                output.extend(chunk.drain(..=last));
            }
            self.unfinished.append(&mut chunk);
            if output.len() + self.unfinished.len() > MOST_OUTPUT {
                return Err(Flood);
            }
        }
        Ok(())
    }

    fn finish(mut self) {
        if !self.unfinished.is_empty() {
            self.unfinished.push(b'\n');
            self.output.borrow_mut().append(&mut self.unfinished);
        }
    }
}
