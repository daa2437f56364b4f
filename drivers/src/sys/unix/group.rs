//! A child's process group, and the descendants that have left it.

use std::{io, process::Stdio};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use sysinfo::ProcessRefreshKind;
use tokio::process::{Child, Command as Spawner};

use crate::sys::{ProcessMark, ProcessTree};

/// Waits for its stdin to close, which happens even if fencepost is killed. Then it ends the group `$0`
/// and, where there is a `/proc`, whatever has the mark `$1` in its environment.
const WATCHDOG: &str = r#"read -r _
kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"
kill -s KILL $(grep -lsF "$1" /proc/[0-9]*/environ | cut -d / -f 3)"#;

/// A child and all that it starts. Dropping it kills them.
#[derive(Debug)]
pub(crate) struct ProcessGroup {
    /// None once it has been killed or released.
    leader: Option<Pid>,
    pub mark: ProcessMark,
    /// Those seen so far. One that has lost its parent and its environment is found no more.
    seen: ProcessTree,
    watchdog: Child,
}

impl ProcessGroup {
    /// Whether [`Self::ask_to_end`] gives a program the chance to finish its work.
    pub const ENDS_GENTLY: bool = true;

    pub fn spawn(spawner: &mut Spawner) -> io::Result<(Child, Self)> {
        let name = format!("FENCEPOST_GROUP_{:016X}", fastrand::u64(..));
        let child = spawner.env(&name, "1").process_group(0).spawn()?;
        let id = child.id().unwrap_or_default();
        let watchdog = Spawner::new("/bin/sh")
            .args(["-c", WATCHDOG, &id.to_string(), &name])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let group = Self {
            leader: i32::try_from(id).ok().and_then(Pid::from_raw),
            mark: ProcessMark {
                leader: id,
                variable: Some(format!("{name}=1").into()),
            },
            seen: ProcessTree::default(),
            watchdog,
        };
        Ok((child, group))
    }

    /// Those that have left the group are not asked: their parent may want to end them in its own order.
    pub fn ask_to_end(&mut self) {
        self.find_members();
        self.signal(Signal::TERM);
    }

    pub fn has_ended(&self) -> bool {
        (self.leader).is_none_or(|leader| test_kill_process_group(leader).is_err())
    }

    pub fn kill(&mut self) {
        if self.leader.is_none() {
            return;
        }
        self.find_members();
        self.signal(Signal::KILL);
        self.leader = None;
        let system = self
            .seen
            .refreshed(ProcessRefreshKind::nothing().without_tasks());
        for (id, process) in system.iter().flat_map(|it| it.processes()) {
            if self.seen.members.get(id) == Some(&process.start_time()) {
                process.kill();
            }
        }
    }

    /// Lets them go on.
    pub fn release(&mut self) {
        self.leader = None;
    }

    fn signal(&self, signal: Signal) {
        // The group may have ended already.
        self.leader.map(|leader| kill_process_group(leader, signal));
    }

    fn find_members(&mut self) {
        self.seen
            .members
            .extend(ProcessTree::of(&self.mark).members);
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
        self.watchdog.start_kill().ok();
    }
}
