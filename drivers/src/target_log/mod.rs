//! What the target writes to its log during a run.

mod file;
mod spool;

use std::{
    io,
    ops::Range,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, SystemTime},
};

use fencepost_evidence::Extent;
use fencepost_specs::{LogSource, TargetConfig};
use tokio::task::JoinSet;

use crate::{StartedTarget, docker::ServiceLog};
use file::FollowedFile;
pub(crate) use spool::Spool;

/// Less than a program takes to start, so that nothing is lost if it empties its log when it does.
const FOLLOW_EVERY: Duration = Duration::from_millis(10);

/// A target's log, from the moment at which this was made.
pub struct TargetLog {
    origin: LogOrigin,
    start: LogMark,
}

enum LogOrigin {
    Output(Spool),
    File {
        copy: FileCopy,
        /// It ends when it is dropped.
        _follower: JoinSet<()>,
    },
    Containers(Box<ServiceLog>),
}

#[derive(Clone)]
struct FileCopy(Arc<Mutex<FollowedFile>>, Spool);

/// How far a log had got at some moment.
#[derive(Clone, Copy, Debug)]
pub struct LogMark {
    time: SystemTime,
    position: u64,
}

/// A stretch of a log. It has not been masked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LogText {
    /// The lines.
    pub text: String,
    /// Whether they are all there.
    pub extent: Extent,
}

impl TargetLog {
    /// The log that `config` names, or else the output of the target that is to be `started`.
    pub fn of(config: &TargetConfig, started: Option<&StartedTarget>) -> Option<Self> {
        let origin = match config.logs() {
            None => LogOrigin::Output(started?.spool()),
            Some(LogSource::Containers(containers)) => LogOrigin::Containers(Box::new(
                ServiceLog::new(&config.folder, containers.clone()),
            )),
            Some(LogSource::File(path)) => {
                let copy = FileCopy(
                    Arc::new(FollowedFile::new(path.clone()).into()),
                    Spool::new(),
                );
                LogOrigin::File {
                    _follower: JoinSet::from_iter([copy.clone().follow()]),
                    copy,
                }
            }
        };
        let start = LogMark {
            time: SystemTime::now(),
            position: 0,
        };
        Some(Self { origin, start })
    }

    /// Where the run began.
    pub fn start(&self) -> LogMark {
        self.start
    }

    /// Where the log is now.
    pub fn mark(&self) -> LogMark {
        let position = match &self.origin {
            LogOrigin::Output(spool) => spool.position(),
            LogOrigin::File { copy, .. } => {
                copy.update().map_or(copy.1.position(), Spool::position)
            }
            LogOrigin::Containers(_) => 0,
        };
        LogMark {
            time: SystemTime::now(),
            position,
        }
    }

    /// What was written between two marks. An error says why that cannot be read.
    pub async fn read(&self, Range { start, end }: Range<LogMark>) -> Result<LogText, String> {
        let spool = match &self.origin {
            LogOrigin::Containers(log) => return log.read(start.time, end.time).await,
            LogOrigin::Output(spool) => Ok(spool),
            LogOrigin::File { copy, .. } => copy.update(),
        };
        let read = spool.and_then(|spool| spool.read(start.position..end.position));
        read.map_err(|error| error.to_string())
    }

    /// Saves the log of containers that are about to be removed.
    pub async fn keep_from_removal(&self) {
        if let LogOrigin::Containers(log) = &self.origin {
            log.follow(self.start.time).await;
        }
    }
}

impl FileCopy {
    fn update(&self) -> io::Result<&Spool> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let copied = file.copy_to(&self.1);
        copied.map_err(|error| io::Error::other(format!("{}: {error}", file.path.display())))?;
        Ok(&self.1)
    }

    async fn follow(self) {
        loop {
            // The file may not be there yet.
            self.update().ok();
            tokio::time::sleep(FOLLOW_EVERY).await;
        }
    }
}
