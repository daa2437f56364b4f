//! A display that nobody sees.

use std::{process::Stdio, time::Duration};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::Command,
};

use super::x11::X11;
use crate::Process;

const LONGEST_START: Duration = Duration::from_secs(60);

/// A running Xvfb.
pub(super) struct Xvfb {
    /// As in `:3`.
    pub name: String,
    process: Process,
}

impl Xvfb {
    pub async fn start() -> Result<Self, String> {
        let mut command = Command::new("Xvfb");
        // It picks a free number, and prints it once it takes connections.
        command
            .args(["-displayfd", "1", "-screen", "0", "1920x1080x24"])
            .args(["-nolisten", "tcp", "-noreset"])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut process = Process::spawn(&mut command).map_err(|error| {
            format!("--virtual-display needs Xvfb, which cannot be run ({error}); install it, as with `apt install xvfb`")
        })?;
        let name = tokio::time::timeout(LONGEST_START, ready(&mut process))
            .await
            .unwrap_or_else(|_| Err("it hangs".to_owned()))
            .map_err(|cause| format!("Xvfb did not start: {cause}"))?;
        Ok(Self { name, process })
    }

    /// Lets it remove its socket, which a kill would leave behind.
    pub async fn stop(self) {
        self.process.stop().await.ok();
    }
}

async fn ready(process: &mut Process) -> Result<String, String> {
    let child = &mut process.child;
    let (stdout, mut stderr) = (child.stdout.take().zip(child.stderr.take())).ok_or("no output")?;
    // Read to its end, since a full pipe would stall the server.
    let complaints = tokio::spawn(async move {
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
        return Err(complaints.await.unwrap_or_default().trim().to_owned());
    };
    let name = format!(":{number}");
    let shut = move || X11::shut_out_other_users(&name).map(|()| name);
    let shut = tokio::task::spawn_blocking(shut).await;
    (shut.map_err(|error| error.to_string())?).map_err(|hitch| hitch.into_reason())
}
