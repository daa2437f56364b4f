//! Real servers, each in a process and a scratch folder of its own, on a loopback port.

use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::process::{PATIENCE, poll};
use super::{FreePort, Process, Project, Run, repository};

/// The interpreter of the virtual environment that `scripts/test` makes.
pub fn python() -> Command {
    let mut command = Command::new(repository("target/test-tools/venv/bin/python"));
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    command
}

/// A server that is ready for requests. Dropping it stops it.
pub struct Server {
    process: Process,
    folder: TempDir,
    port: u16,
    _reservation: Option<FreePort>,
}

impl Server {
    /// Starts `fencepost practice ARGS`, such as `["--fault", NAME]`, in the scratch folder.
    pub fn practice(args: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut process = Process::spawn(
            Command::new(env!("CARGO_BIN_EXE_fencepost"))
                .args(["practice", "--port", "0"])
                .args(args)
                .current_dir(&folder),
        );
        let port = wait_until_ready(&mut process, |process| {
            let stdout = process.stdout();
            let (_, rest) = stdout.split_once("listening on http://127.0.0.1:")?;
            rest.split_once('\n')?.0.trim().parse().ok()
        });
        Self {
            process,
            folder,
            port,
            _reservation: None,
        }
    }

    /// Starts the command that `prepare` makes from a port and the scratch folder.
    ///
    /// The command must stay in the foreground and end on SIGTERM.
    pub fn start(prepare: impl FnOnce(u16, &Path) -> Command) -> Self {
        let (folder, reservation) = (TempDir::new().unwrap(), FreePort::reserve());
        let port = reservation.number;
        let mut process = Process::spawn(prepare(port, folder.path()).current_dir(&folder));
        wait_until_ready(&mut process, |_| {
            TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok()
        });
        Self {
            process,
            folder,
            port,
            _reservation: Some(reservation),
        }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// A path in the scratch folder, which is the server's working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs a spec file of this repository against the server.
    pub fn run(&self, spec: &str) -> Run {
        Project::new().run(&["run", &repository(spec), "--url", &self.url()])
    }

    /// All that the server has printed.
    pub fn output(&self) -> String {
        self.process.stdout() + &self.process.stderr()
    }
}

fn wait_until_ready<T>(process: &mut Process, ready: impl Fn(&Process) -> Option<T>) -> T {
    let outcome = poll(PATIENCE, || match process.status() {
        Some(_) => Some(None),
        None => ready(process).map(Some),
    });
    outcome.flatten().unwrap_or_else(|| {
        let (stdout, stderr) = (process.stdout(), process.stderr());
        panic!("the server did not start\n{stdout}{stderr}")
    })
}
