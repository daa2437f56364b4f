//! Child processes that end, with all their descendants, however fencepost does.

use std::{io, process::ExitStatus, time::Duration};

use fencepost_specs::{Command, Text};
use tokio::process::{Child, Command as Spawner};

use crate::sys::{self, ProcessGroup};

/// How long a process gets to end by itself before it is killed.
const GRACE: Duration = Duration::from_secs(5);

/// A child, with all that it starts. Dropping it kills them.
#[derive(Debug)]
pub struct Process {
    // First, so that the group is searched while the child is still there to be a parent.
    group: ProcessGroup,
    /// The child, for its pipes.
    pub child: Child,
}

impl Process {
    /// Whether [`Self::stop`] lets a program finish its work. On Windows it does not.
    pub const STOPS_GENTLY: bool = ProcessGroup::ENDS_GENTLY;

    /// Starts what `spawner` describes.
    pub fn spawn(spawner: &mut Spawner) -> io::Result<Self> {
        let (child, group) = ProcessGroup::spawn(spawner.kill_on_drop(true))?;
        Ok(Self { group, child })
    }

    /// A spawner for `command`, with no shell in between.
    pub fn spawner(command: &Command) -> Spawner {
        let os_string = |text: &Text| sys::os_string(text.to_bytes());
        let mut argv = command.argv.iter().map(os_string);
        let mut spawner = Spawner::new(sys::locate(argv.next().unwrap_or_default(), &command.cwd));
        let env = command.env.iter();
        spawner
            .args(argv)
            .envs(env.map(|(name, value)| (name, os_string(value))))
            .current_dir(&command.cwd);
        spawner
    }

    /// Asks the group to end, and kills what is left of it after a grace period.
    pub async fn stop(mut self) -> io::Result<ExitStatus> {
        self.group.ask_to_end();
        let ended = async {
            self.child.wait().await.ok();
            // Its own children get a moment too. Not longer: one that nobody reaps looks alive.
            for _ in 0..50 {
                if self.group.has_ended() {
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
        self.group.kill();
        self.child.wait().await
    }

    /// What it and its descendants are known by.
    #[cfg(all(feature = "desktop", any(target_os = "linux", windows)))]
    pub(crate) fn mark(&self) -> sys::ProcessMark {
        self.group.mark.clone()
    }

    /// Lets what the child left running in the background go on.
    pub fn release(mut self) {
        self.group.release();
    }
}
