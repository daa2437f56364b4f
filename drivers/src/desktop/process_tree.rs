//! A launched process and its descendants, as Linux's `/proc` shows them.

use std::{collections::BTreeSet, fs, path::Path, time::Duration};

use rustix::process::{Pid, Signal, kill_process};

use super::poll::StableFor;

const TICK: Duration = Duration::from_millis(10);

/// The processes that stem from one launch, at one moment.
pub(super) struct ProcessTree {
    /// The launched process.
    pub root_pid: u32,
    members: Vec<ProcessStat>,
}

/// What `/proc` says about a process or a thread.
#[derive(Clone, Debug, PartialEq)]
struct ProcessStat {
    id: u32,
    state: char,
    parent: u32,
    group: u32,
    /// The processor time that it has used, in hundredths of a second.
    ticks: u64,
    /// Tells a process from a later one with the same id.
    started: u64,
}

impl ProcessTree {
    /// The process group that `root_pid` started, which keeps the children of a wrapper that has
    /// ended, and whatever its members started in other groups.
    pub fn of(root_pid: u32) -> Self {
        Self::among(stats_in(Path::new("/proc")).collect(), root_pid)
    }

    fn among(mut others: Vec<ProcessStat>, root_pid: u32) -> Self {
        let (mut members, mut ids) = (Vec::new(), BTreeSet::new());
        loop {
            let known = members.len();
            let is_related =
                |stat: &mut ProcessStat| stat.group == root_pid || ids.contains(&stat.parent);
            members.extend(others.extract_if(.., is_related));
            if members.len() == known {
                members.retain(|member| member.state != 'Z');
                return Self { root_pid, members };
            }
            ids.extend(members.iter().map(|member| member.id));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn has(&self, id: u32) -> bool {
        self.members.iter().any(|member| member.id == id)
    }

    /// A question to poll, which has an answer once every thread has slept for `sleep`.
    ///
    /// A program that animates may never do so, so it also has one after `work`. That is processor
    /// time: on a busy machine, a program can wait long for a core and have drawn nothing.
    pub fn until_idle(&self, sleep: Duration, work: Duration) -> impl FnMut() -> Option<()> {
        let (mut asleep, mut first_ticks) = (StableFor::new(sleep), None);
        move || {
            let threads =
                |member: &ProcessStat| stats_in(Path::new(&format!("/proc/{}/task", member.id)));
            let threads: Vec<_> = self.members.iter().flat_map(threads).collect();
            let ticks: u64 = threads.iter().map(|thread| thread.ticks).sum();
            let used = ticks.saturating_sub(*first_ticks.get_or_insert(ticks));
            let is_busy = (threads.iter()).any(|thread| matches!(thread.state, 'R' | 'D'));
            let has_worked = TICK * u32::try_from(used).unwrap_or(u32::MAX) >= work;
            asleep.note(!is_busy).or(has_worked.then_some(()))
        }
    }

    /// Kills those that are still there.
    pub fn kill(&self) {
        for member in &self.members {
            let now = ProcessStat::read(Path::new(&format!("/proc/{}", member.id)));
            if now.is_some_and(|now| now.started == member.started)
                && let Some(id) = i32::try_from(member.id).ok().and_then(Pid::from_raw)
            {
                kill_process(id, Signal::KILL).ok();
            }
        }
    }
}

fn stats_in(folder: &Path) -> impl Iterator<Item = ProcessStat> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| ProcessStat::read(&entry.path()))
}

impl ProcessStat {
    fn read(folder: &Path) -> Option<Self> {
        let id = folder.file_name()?.to_str()?.parse().ok()?;
        let line = fs::read(folder.join("stat")).ok()?;
        Self::parse(id, &String::from_utf8_lossy(&line))
    }

    fn parse(id: u32, line: &str) -> Option<Self> {
        // The program's name comes first, in brackets, and may itself hold anything.
        let mut fields = line.rsplit_once(')')?.1.split_whitespace();
        Some(Self {
            id,
            state: fields.next()?.parse().ok()?,
            parent: fields.next()?.parse().ok()?,
            group: fields.next()?.parse().ok()?,
            ticks: (fields.by_ref().skip(8).take(2))
                .map(|ticks| ticks.parse::<u64>().ok())
                .sum::<Option<_>>()?,
            started: fields.nth(6)?.parse().ok()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stat(id: u32, state: char, parent: u32, group: u32) -> ProcessStat {
        let line = format!(
            "{id} (odd) S 1 (name) {state} {parent} {group} 1 1 1 1 1 1 1 1 20 3 1 1 1 1 1 1 77 1"
        );
        ProcessStat::parse(id, &line).unwrap()
    }

    #[test]
    fn orphans_and_children_in_other_groups_belong_but_strangers_and_the_dead_do_not() {
        let all = vec![
            stat(5, 'S', 13, 13),
            stat(9, 'S', 1, 9),
            stat(10, 'Z', 9, 10),
            stat(11, 'S', 1, 10),
            stat(12, 'S', 9, 12),
            stat(13, 'R', 11, 13),
        ];
        let members = ProcessTree::among(all, 10).members;
        assert!(members.iter().all(|stat| stat.ticks == 23));
        let found: Vec<_> = members.iter().map(|stat| (stat.id, stat.started)).collect();
        assert_eq!(found, [(11, 77), (13, 77), (5, 77)]);
    }
}
