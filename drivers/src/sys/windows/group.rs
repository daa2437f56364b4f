//! A child and its descendants, as a job object.

use std::io;

use tokio::process::{Child, Command as Spawner};
use win32job::{ExtendedLimitInfo, Job};

/// Keeps the console's Ctrl-C from a child, which clean-up may still need.
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

/// A child and all that it starts. Windows kills them when the job is closed, however fencepost ends.
#[derive(Debug)]
pub(crate) struct ProcessGroup {
    job: Option<Job>,
    #[cfg(feature = "desktop")]
    pub mark: crate::sys::ProcessMark,
}

impl ProcessGroup {
    /// Whether [`Self::ask_to_end`] gives a program the chance to finish its work.
    pub const ENDS_GENTLY: bool = false;

    pub fn spawn(spawner: &mut Spawner) -> io::Result<(Child, Self)> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let child = spawner.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        // This fails for a child that has ended already, which needs no job.
        (child.raw_handle()).map(|handle| job.assign_process(handle as isize));
        let group = Self {
            job: Some(job),
            #[cfg(feature = "desktop")]
            mark: crate::sys::ProcessMark {
                leader: child.id().unwrap_or_default(),
                variable: None,
            },
        };
        Ok((child, group))
    }

    /// Windows has no signal for this that every program knows.
    pub fn ask_to_end(&mut self) {
        self.kill();
    }

    pub fn has_ended(&self) -> bool {
        self.job.is_none()
    }

    pub fn kill(&mut self) {
        self.job = None;
    }

    /// Lets them go on.
    pub fn release(&mut self) {
        (self.job.take()).map(|job| job.set_extended_limit_info(&ExtendedLimitInfo::new()));
    }
}
