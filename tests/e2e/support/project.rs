//! Runs the binary in a temporary folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use super::process::{PATIENCE, poll};
use super::{Process, Report, Run, Signal};

/// Runs one spec, as the tester `spec`, against `url`.
pub fn run_spec(url: &str, spec: &str) -> Run {
    Project::with_spec(spec).run(&["run", "spec.toml", "--url", url])
}

/// The full path of a file in this repository.
pub fn repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A user's working folder. It is removed once it and all its runs have been dropped.
#[derive(Clone)]
pub struct Project {
    folder: Arc<TempDir>,
    env: Vec<(String, String)>,
}

impl Project {
    pub fn new() -> Self {
        Self {
            folder: Arc::new(TempDir::new().unwrap()),
            env: Vec::new(),
        }
    }

    /// A folder that holds `spec.toml`.
    pub fn with_spec(spec: &str) -> Self {
        Self::new().file("spec.toml", spec)
    }

    /// Adds a file, and the folders that lead to it.
    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Sets an environment variable for every later run.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Every file below a folder of the project, sorted. A missing folder has none.
    pub fn files_under(&self, folder: &str) -> Vec<PathBuf> {
        let mut files = Vec::new();
        collect_files(&self.path(folder), &mut files);
        files.sort();
        files
    }

    /// Runs `fencepost ARGS` to its end.
    pub fn run(&self, args: &[&str]) -> Run {
        self.spawn(args).wait()
    }

    /// Starts `fencepost ARGS` and returns at once.
    pub fn spawn(&self, args: &[&str]) -> Running {
        let earlier_reports = self.report_files();
        let process = Process::spawn(
            Command::new(env!("CARGO_BIN_EXE_fencepost"))
                .args(args)
                .current_dir(self.folder.path())
                .env_remove("CLICOLOR_FORCE")
                .env_remove("NO_COLOR")
                .env_remove("RUST_LOG")
                .envs(self.env.iter().cloned()),
        );
        Running {
            process,
            project: self.clone(),
            command: format!("fencepost {}", args.join(" ")),
            earlier_reports,
        }
    }

    fn report_files(&self) -> Vec<PathBuf> {
        let mut files = self.files_under("");
        files.retain(|file| file.ends_with("report.json"));
        files
    }
}

fn collect_files(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => collect_files(&entry.path(), files),
            Ok(kind) if kind.is_file() => files.push(entry.path()),
            _ => {}
        }
    }
}

/// A fencepost process that has not been waited for.
pub struct Running {
    process: Process,
    pub project: Project,
    command: String,
    earlier_reports: Vec<PathBuf>,
}

impl Running {
    pub fn signal(&mut self, signal: Signal) {
        self.process.signal(signal);
    }

    /// What it has written to standard error so far.
    pub fn stderr(&self) -> String {
        self.process.stderr()
    }

    pub fn wait(mut self) -> Run {
        let mut peak_memory = None;
        let status = poll(PATIENCE, || {
            peak_memory = peak_memory.max(self.process.peak_memory());
            self.process.status()
        });
        let (stdout, stderr) = (self.process.stdout(), self.process.stderr());
        let transcript = format!("$ {}\n{stdout}{stderr}", self.command);
        let status = status.unwrap_or_else(|| panic!("fencepost hangs\n{transcript}"));
        let reports = (self.project.report_files().iter())
            .filter(|file| !self.earlier_reports.contains(file))
            .map(|file| Report::load(file, &transcript))
            .collect();
        Run {
            code: status.code(),
            stdout,
            stderr,
            transcript,
            reports,
            peak_memory,
            project: self.project,
        }
    }
}
