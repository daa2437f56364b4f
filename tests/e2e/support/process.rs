//! A child process that cannot outlive its test.

use std::fs::{self, File};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use tempfile::TempDir;

/// Long enough that only a hang reaches it, however busy the machine is.
pub const PATIENCE: Duration = Duration::from_secs(300);
const GRACE: Duration = Duration::from_secs(5);

/// A running program whose output is kept. Dropping it stops the program, by its id.
pub struct Process {
    child: Child,
    output: TempDir,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        // Files, unlike pipes, never fill up and stall the child.
        let output = TempDir::new().unwrap();
        let child = command
            .stdin(Stdio::null())
            .stdout(File::create(output.path().join("stdout")).unwrap())
            .stderr(File::create(output.path().join("stderr")).unwrap())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {command:?}: {error}; run scripts/test"));
        Self { child, output }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&mut self, signal: Signal) {
        // Once the child has been reaped its id may be someone else's.
        if self.status().is_none() {
            kill_process(Pid::from_child(&self.child), signal).unwrap();
        }
    }

    /// How it ended, if it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    pub fn stdout(&self) -> String {
        self.printed("stdout")
    }

    pub fn stderr(&self) -> String {
        self.printed("stderr")
    }

    /// The most memory it has held so far, in KiB, where the system tells.
    pub fn peak_memory(&self) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).ok()?;
        let kib = |name: &str| -> Option<u64> {
            let line = status.lines().find(|line| line.starts_with(name))?;
            line.split_whitespace().nth(1)?.parse().ok()
        };
        // A debug build's code alone is some 35 MiB. The benchmarks count all of a release build.
        Some(kib("VmHWM:")?.saturating_sub(kib("RssFile:")?))
    }

    fn printed(&self, stream: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path().join(stream)).unwrap()).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(Signal::TERM);
        if poll(GRACE, || self.status()).is_none() {
            self.signal(Signal::KILL);
            self.child.wait().unwrap();
        }
    }
}

/// Whether a process is running. One that has ended but has not been reaped is not.
pub fn is_alive(id: u32) -> bool {
    let listing = Command::new("ps")
        .args(["-o", "stat=", "-p", &id.to_string()])
        .output()
        .unwrap();
    let state = listing.stdout.trim_ascii();
    !state.is_empty() && !state.starts_with(b"Z")
}

/// Waits until `condition` holds, and fails the test if it never does.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let held = poll(Duration::from_secs(120), || condition().then_some(()));
    assert!(held.is_some(), "gave up waiting until {what}");
}

/// Asks until there is an answer or the time is up.
pub fn poll<T>(patience: Duration, mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + patience;
    loop {
        let answer = ask();
        if answer.is_some() || Instant::now() > deadline {
            return answer;
        }
        sleep(Duration::from_millis(10));
    }
}

/// What `command`, which must succeed, prints on standard output.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
    assert!(output.status.success(), "{command:?}\n{stdout}{stderr}");
    stdout
}
