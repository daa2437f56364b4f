//! A display that nobody sees.

use std::{process::Stdio, time::Duration};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::Command,
};

use super::connection::restrict_to_this_user;
use crate::{Process, desktop::error::DisplayError};

const LONGEST_START: Duration = Duration::from_secs(60);

/// A running Xvfb.
pub(super) struct Xvfb {
    /// As in `:3`.
    pub name: String,
    process: Process,
}

impl Xvfb {
    pub async fn start() -> Result<Self, DisplayError> {
        let mut command = Command::new("Xvfb");
        // It picks a free number, and prints it once it takes connections.
        command
            .args(["-displayfd", "1", "-screen", "0", "1920x1080x24"])
            .args(["-nolisten", "tcp", "-noreset"])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut process = Process::spawn(&mut command).map_err(DisplayError::XvfbMissing)?;
        let name = tokio::time::timeout(LONGEST_START, ready(&mut process))
            .await
            .unwrap_or_else(|_| Err(failed("it hangs")))?;
        Ok(Self { name, process })
    }

    /// Lets it remove its socket, which a kill would leave behind.
    pub async fn stop(self) {
        self.process.stop().await.ok();
    }
}

async fn ready(process: &mut Process) -> Result<String, DisplayError> {
    let child = &mut process.child;
    let (stdout, mut stderr) =
        (child.stdout.take().zip(child.stderr.take())).ok_or_else(|| failed("no output"))?;
    // Read to its end, since a full pipe would stall the server.
    let stderr_head = tokio::spawn(async move {
        let mut head = String::new();
        (&mut stderr)
            .take(2048)
            .read_to_string(&mut head)
            .await
            .ok();
        tokio::io::copy(&mut stderr, &mut tokio::io::sink())
            .await
            .ok();
        head
    });
    let Ok(Some(number)) = BufReader::new(stdout).lines().next_line().await else {
        return Err(failed(stderr_head.await.unwrap_or_default().trim()));
    };
    let name = format!(":{number}");
    let shut = move || restrict_to_this_user(&name).map(|()| name);
    let shut = tokio::task::spawn_blocking(shut).await;
    shut.map_err(failed)?.map_err(failed)
}

fn failed(cause: impl ToString) -> DisplayError {
    DisplayError::XvfbFailed(cause.to_string())
}
