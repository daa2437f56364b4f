//! A display that stands for a user's desktop, and the projects that run on it.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Process, Project, Run, eventually, is_alive, repository};

/// The virtual environment's interpreter may lack Tk.
const PYTHON: &str = "/usr/bin/python3";

#[derive(Clone, Copy, PartialEq)]
pub enum Manager {
    None,
    Openbox,
}

pub struct Stage {
    display: String,
    manager: Option<Process>,
    _server: Process,
    /// Where the runs on this display keep their locks.
    locks: TempDir,
}

impl Stage {
    pub fn new(manager: Manager) -> Self {
        let args = [
            "-displayfd",
            "1",
            "-screen",
            "0",
            "1024x768x24",
            "-nolisten",
            "tcp",
            "-noreset",
        ];
        let server = Process::spawn(Command::new("Xvfb").args(args));
        eventually("Xvfb is ready", || server.stdout().ends_with('\n'));
        let mut stage = Self {
            display: format!(":{}", server.stdout().trim()),
            manager: None,
            _server: server,
            locks: TempDir::new().unwrap(),
        };
        if manager == Manager::Openbox {
            let openbox = stage.spawn(Command::new("openbox").args(["--startup", "echo ready"]));
            eventually("openbox is ready", || openbox.stdout().contains("ready"));
            stage.manager = Some(openbox);
        }
        stage
    }

    /// A project whose runs use this display.
    pub fn project(&self, spec: &str) -> Project {
        project(spec)
            .env("DISPLAY", &self.display)
            .env("TMPDIR", self.locks.path().to_str().unwrap())
    }

    /// Shows a window that fencepost did not launch. It logs to `bystander.log`.
    pub fn bystander(&self, project: &Project, args: &[&str]) -> Process {
        let mut command = Command::new(PYTHON);
        command
            .args(["window.py", "--log", "bystander.log"])
            .args(args);
        let process = self.spawn(command.current_dir(project.path("")));
        eventually("the bystander shows", || {
            !log(project, "bystander.log").is_empty()
        });
        process
    }

    /// The keyboard's layout, as text.
    pub fn keymap(&self) -> String {
        let dump = Command::new("xkbcomp")
            .args([&self.display, "-"])
            .output()
            .unwrap();
        assert!(dump.status.success(), "{dump:?}");
        String::from_utf8(dump.stdout).unwrap()
    }

    fn spawn(&self, command: &mut Command) -> Process {
        Process::spawn(command.env("DISPLAY", &self.display))
    }
}

/// A project with the test window and the examples, and no display. `WINDOW` in `spec` stands for
/// the start of the window's command line; it logs to `window.log`.
pub fn project(spec: &str) -> Project {
    let window = format!("'{PYTHON}', 'window.py', '--log', 'window.log'");
    let mut project = Project::with_spec(&spec.replace("WINDOW", &window)).env("DISPLAY", "");
    let examples = fs::read_dir(repository("specs/examples/desktop")).unwrap();
    let examples = examples.map(|entry| entry.unwrap().path());
    let apps = ["window.py", "gtk_window.py"].map(|app| repository(&format!("tests/apps/{app}")));
    for file in examples.chain(apps.map(Into::into)) {
        let name = file.file_name().unwrap().to_str().unwrap();
        project = project.file(name, fs::read(&file).unwrap());
    }
    // Otherwise all tests would wait for each other, as specs with no `url` share one lock.
    let locks = project.path("");
    project.env("TMPDIR", locks.to_str().unwrap())
}

pub fn run_virtual(spec: &str) -> Run {
    project(spec).run(&["run", "spec.toml", "--virtual-display"])
}

pub fn log(project: &Project, name: &str) -> Vec<String> {
    let log = fs::read_to_string(project.path(name)).unwrap_or_default();
    log.lines().map(str::to_owned).collect()
}

#[track_caller]
pub fn assert_bystander_got_nothing(project: &Project) {
    assert_eq!(log(project, "bystander.log")[1..], [""; 0]);
}

/// The process ids of the test windows that were launched.
pub fn launched(project: &Project) -> Vec<u32> {
    let lines = log(project, "window.log");
    lines.iter().filter_map(|line| line.parse().ok()).collect()
}

#[track_caller]
pub fn assert_ended(ids: &[u32]) {
    assert!(!ids.is_empty());
    for id in ids {
        eventually(&format!("process {id} has ended"), || !is_alive(*id));
    }
}
