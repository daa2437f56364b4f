//! A child and its descendants, as the system lists them.

use std::{collections::HashMap, ffi::OsString};

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind,
};

/// What the processes of one launch are known by.
#[derive(Clone, Debug)]
pub(crate) struct ProcessMark {
    /// The id of the launched process.
    pub leader: u32,
    /// An entry of their environment, on a system where an orphan forgets its parent.
    pub variable: Option<OsString>,
}

/// The processes that stem from one launch, at one moment.
#[derive(Debug, Default)]
pub(crate) struct ProcessTree {
    /// Each with the time at which it started, since ids are used again.
    pub(super) members: HashMap<Pid, u64>,
}

impl ProcessTree {
    /// Whatever has the `mark`, or stems from a process that has. A server that sets its own title
    /// loses its environment, so the leader counts with or without it.
    pub fn of(mark: &ProcessMark) -> Self {
        let mut wanted = ProcessRefreshKind::nothing().without_tasks();
        if mark.variable.is_some() {
            wanted = wanted.with_environ(UpdateKind::Always);
        }
        let Some(system) = listing(ProcessesToUpdate::All, wanted) else {
            return Self::default();
        };
        let (processes, leader) = (system.processes(), Pid::from_u32(mark.leader));
        let is_marked = |it: &Process| {
            it.pid() == leader
                || it.parent() == Some(leader)
                || mark
                    .variable
                    .iter()
                    .any(|variable| it.environ().contains(variable))
        };
        let is_member = |process: &&Process| {
            let line = std::iter::successors(Some(*process), |it| processes.get(&it.parent()?));
            process.status() != ProcessStatus::Zombie && line.take(processes.len()).any(is_marked)
        };
        let members = processes.values().filter(is_member);
        Self {
            members: members.map(|it| (it.pid(), it.start_time())).collect(),
        }
    }

    /// Its members as they are now.
    pub(super) fn refreshed(&self, wanted: ProcessRefreshKind) -> Option<System> {
        let ids = Vec::from_iter(self.members.keys().copied());
        listing(ProcessesToUpdate::Some(&ids), wanted)
    }
}

#[cfg(all(feature = "desktop", any(target_os = "linux", windows)))]
impl ProcessTree {
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn has(&self, id: u32) -> bool {
        self.members.contains_key(&Pid::from_u32(id))
    }

    /// The processor time that they have used, and whether a thread is at work or waits for a core.
    pub fn activity(&self) -> (std::time::Duration, bool) {
        let system = self.refreshed(ProcessRefreshKind::nothing().with_cpu().with_tasks());
        let all = system.iter().flat_map(|it| it.processes().values());
        let members = all
            .clone()
            .filter(|it| self.members.contains_key(&it.pid()));
        let used = members.map(Process::accumulated_cpu_time).sum();
        // Windows calls every process running.
        let is_at_work = |it: &Process| {
            cfg!(unix)
                && matches!(
                    it.status(),
                    ProcessStatus::Run | ProcessStatus::UninterruptibleDiskSleep
                )
        };
        (
            std::time::Duration::from_millis(used),
            all.clone().any(is_at_work),
        )
    }
}

fn listing(which: ProcessesToUpdate<'_>, wanted: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(which, false, wanted);
    Some(system)
}
