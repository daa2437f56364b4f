//! Finds the installed browsers and their drivers, and runs one in a scratch folder.

use std::{
    env,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use tempfile::TempDir;
use tokio::process::Command;

use crate::Process;

const POLL: Duration = Duration::from_millis(20);
/// How much of a program's output is read at a time.
const MOST_OUTPUT: u64 = 1 << 20;

/// A program that may be installed.
pub(super) struct Program {
    title: &'static str,
    /// The environment variable that says where it is.
    variable: &'static str,
    names: &'static [&'static str],
    how_to_get: &'static str,
}

pub(super) const CHROMIUM: Program = Program {
    title: "Chromium, Chrome or Edge",
    variable: "FENCEPOST_CHROMIUM",
    names: &[
        "chromium",
        "chromium-browser",
        "google-chrome",
        "google-chrome-stable",
        "chrome",
        "microsoft-edge",
        "/Applications/Chromium.app/Contents/MacOS/Chromium",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ],
    how_to_get: "apt install chromium",
};

pub(super) const CHROMEDRIVER: Program = Program {
    title: "chromedriver",
    variable: "FENCEPOST_CHROMEDRIVER",
    names: &["chromedriver", "chromium.chromedriver"],
    how_to_get: "apt install chromium-driver",
};

pub(super) const FIREFOX: Program = Program {
    title: "Firefox",
    variable: "FENCEPOST_FIREFOX",
    names: &[
        "firefox",
        "firefox-esr",
        "/Applications/Firefox.app/Contents/MacOS/firefox",
    ],
    how_to_get: "apt install firefox-esr",
};

pub(super) const GECKODRIVER: Program = Program {
    title: "geckodriver",
    variable: "FENCEPOST_GECKODRIVER",
    names: &["geckodriver"],
    how_to_get: "cargo install geckodriver",
};

impl Program {
    pub fn find(&self) -> Result<PathBuf, String> {
        let Self {
            title,
            variable,
            names,
            how_to_get,
        } = self;
        if let Some(path) = env::var_os(variable).filter(|path| !path.is_empty()) {
            return which::which(&path).map_err(|_| {
                format!(
                    "{variable} names {}, which is not a program",
                    path.display()
                )
            });
        }
        let found = names.iter().find_map(|name| which::which(name).ok());
        found.ok_or_else(|| {
            format!("found no {title}; install it, say with `{how_to_get}`, or set {variable} to its path")
        })
    }
}

/// A running browser or driver. Dropping it kills it and removes its files.
pub(super) struct Running {
    name: String,
    process: Process,
    output: File,
    folder: TempDir,
}

impl Running {
    /// Starts `program`, with the arguments that `arguments` makes of its scratch folder.
    pub fn start(
        program: &Path,
        arguments: impl FnOnce(&Path) -> Vec<String>,
    ) -> Result<Self, String> {
        let name = program.display().to_string();
        let start = || -> io::Result<Self> {
            let folder = TempDir::with_prefix("fencepost-")?;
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
            })
        };
        start().map_err(|error| format!("cannot run {name}: {error}"))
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
    pub async fn announced(&mut self, announcement: &str) -> Result<String, String> {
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
                return Err(format!(
                    "{} ended ({status}): {}",
                    self.name,
                    last.join(" ")
                ));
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
