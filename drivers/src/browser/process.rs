//! Runs a browser or its driver in a scratch folder.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use tempfile::TempDir;
use tokio::process::Command;

use super::error::NoBrowser;
use crate::{Process, browser_profiles};

const POLL: Duration = Duration::from_millis(20);
/// How much of a program's output is read at a time.
const MOST_OUTPUT: u64 = 1 << 20;

/// A running browser or driver. Dropping it kills it and removes its files.
pub(super) struct BrowserProcess {
    name: String,
    process: Process,
    output: File,
    folder: TempDir,
    /// Shows that the folder is in use.
    _lock: File,
}

impl BrowserProcess {
    /// Starts `program`, with the arguments that `arguments` makes of its scratch folder.
    pub fn start(
        program: &Path,
        arguments: impl FnOnce(&Path) -> Vec<String>,
    ) -> Result<Self, NoBrowser> {
        let name = program.display().to_string();
        let start = || -> io::Result<Self> {
            let (folder, lock) = browser_profiles::create()?;
            let log = folder.path().join("output");
            let writer = File::options().create(true).append(true).open(&log)?;
            let process = Process::spawn(
                Command::new(program)
                    .args(arguments(folder.path()))
                    .env("TMPDIR", folder.path())
                    .stdin(Stdio::null())
                    .stdout(writer.try_clone()?)
                    .stderr(writer),
            )?;
            Ok(Self {
                name: name.clone(),
                process,
                output: File::open(log)?,
                folder,
                _lock: lock,
            })
        };
        start().map_err(|error| NoBrowser::CannotRun(name, error))
    }

    /// Where the browser is to save files.
    pub fn downloads(&self) -> PathBuf {
        self.folder.path().join("downloads")
    }

    /// What it has printed since the last call.
    fn new_output(&mut self) -> String {
        let mut bytes = Vec::new();
        (&self.output)
            .take(MOST_OUTPUT)
            .read_to_end(&mut bytes)
            .ok();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Waits until it prints a line with `announcement` in it, and gives the rest of that line.
    pub async fn wait_for_line(&mut self, announcement: &str) -> Result<String, NoBrowser> {
        let mut output = String::new();
        loop {
            let ended = self.process.child.try_wait().ok().flatten();
            output.push_str(&self.new_output());
            let rest = output.split_once(announcement).map(|(_, rest)| rest);
            if let Some((rest, _)) = rest.and_then(|rest| rest.split_once('\n')) {
                return Ok(rest.trim().to_owned());
            }
            if let Some(status) = ended {
                let mut last: Vec<_> = output.lines().rev().take(3).collect();
                last.reverse();
                return Err(NoBrowser::Ended {
                    program: self.name.clone(),
                    status,
                    output: last.join(" "),
                });
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Kills it. Nothing in its profile is worth a slower end.
    pub async fn stop(self) {
        self.process.kill().await.ok();
        // Its children take a moment to die, and may write meanwhile.
        for _ in 0..10 {
            if std::fs::remove_dir_all(self.folder.path()).is_ok() {
                break;
            }
            tokio::time::sleep(POLL).await;
        }
    }
}
