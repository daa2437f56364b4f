//! Child processes that end, with all their descendants, however fencepost does.

use std::{
    ffi::OsString,
    io,
    os::unix::ffi::OsStringExt,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use fencepost_specs::Command;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use tokio::process::{Child, Command as Spawner};

/// How long a process gets to end by itself before it is killed.
const GRACE: Duration = Duration::from_secs(5);

/// Waits for its stdin to close, which happens even if fencepost is killed, then ends a group.
const WATCHDOG: &str = r#"read -r _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0""#;

/// A child in a process group of its own. Dropping it kills the group.
#[derive(Debug)]
pub struct Process {
    /// The child, for its pipes.
    pub child: Child,
    group: Option<Pid>,
    watchdog: Child,
}

impl Process {
    /// Starts what `spawner` describes.
    pub fn spawn(spawner: &mut Spawner) -> io::Result<Self> {
        let child = spawner.process_group(0).kill_on_drop(true).spawn()?;
        let id = child.id().unwrap_or_default();
        let watchdog = Spawner::new("/bin/sh")
            .args(["-c", WATCHDOG, &id.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self {
            child,
            group: i32::try_from(id).ok().and_then(Pid::from_raw),
            watchdog,
        })
    }

    /// A spawner for `command`, with no shell in between.
    pub fn spawner(command: &Command) -> Spawner {
        let os_string = |text: &fencepost_specs::Text| OsString::from_vec(text.to_bytes());
        let mut argv = command.argv.iter().map(os_string);
        let mut spawner = Spawner::new(argv.next().unwrap_or_default());
        spawner
            .args(argv)
            .envs(
                command
                    .env
                    .iter()
                    .map(|(name, value)| (name, os_string(value))),
            )
            .current_dir(&command.cwd);
        spawner
    }

    /// Asks the group to end, and kills what is left of it after a grace period.
    pub async fn stop(mut self) -> io::Result<ExitStatus> {
        self.signal(Signal::TERM);
        let ended = async {
            self.child.wait().await.ok();
            // Its own children get a moment too. Not longer: one that nobody reaps looks alive.
            for _ in 0..50 {
                if self
                    .group
                    .is_none_or(|group| test_kill_process_group(group).is_err())
                {
                    break;
                }
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        tokio::time::timeout(GRACE, ended).await.ok();
        self.kill().await
    }

    /// Kills the group at once.
    pub async fn kill(mut self) -> io::Result<ExitStatus> {
        self.signal(Signal::KILL);
        self.child.wait().await
    }

    /// Lets what the child left running in the background go on.
    pub fn release(mut self) {
        self.group = None;
    }

    fn signal(&self, signal: Signal) {
        // The group may have ended already.
        self.group.map(|group| kill_process_group(group, signal));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        self.watchdog.start_kill().ok();
    }
}
