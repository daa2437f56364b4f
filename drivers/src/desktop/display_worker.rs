//! The sole use of a display, through a thread that does all the waiting on it.

use std::{
    fs::{File, TryLockError},
    io,
    sync::mpsc,
    thread,
    time::Duration,
};

use tokio::sync::oneshot;

use super::{
    error::{DesktopError, DisplayError},
    poll::Poller,
    screen::Screen,
    window_system,
};

const LOCK_RETRY: Duration = Duration::from_millis(50);
/// A display that has hung must not keep the run from ending.
const LONGEST_RELEASE: Duration = Duration::from_secs(5);

type DisplayJob = Box<dyn FnOnce(&dyn Screen) + Send>;

/// While it lasts, no other tester on this machine touches the display's keys, mouse or windows.
pub(super) struct DisplayWorker {
    jobs: mpsc::Sender<DisplayJob>,
    released: oneshot::Receiver<()>,
}

/// Hands work to a [`DisplayWorker`]'s thread.
pub(super) struct DisplayHandle(mpsc::Sender<DisplayJob>);

impl DisplayWorker {
    /// Waits for its turn at `display`, then gives `timeout` to the connection.
    pub async fn acquire(display: &str, timeout: Duration) -> Result<Self, DisplayError> {
        let lock = lock(&window_system::canonical_name(display)?).await;
        let lock = lock.map_err(|error| DisplayError::Lock(display.to_owned(), error))?;
        let (jobs, queue) = mpsc::channel::<DisplayJob>();
        let (connected, connection) = oneshot::channel();
        let (release, released) = oneshot::channel();
        let name = display.to_owned();
        let work = move || {
            match window_system::connect(&name) {
                Ok(screen) => {
                    connected.send(Ok(())).ok();
                    queue.iter().for_each(|job| job(&screen));
                }
                Err(error) => drop(connected.send(Err(error))),
            }
            drop((lock, release));
        };
        (thread::Builder::new().spawn(work)).map_err(|error| DisplayError::Unusable {
            display: display.to_owned(),
            cause: error.to_string(),
        })?;
        match tokio::time::timeout(timeout, connection).await {
            Ok(Ok(connected)) => connected.map(|()| Self { jobs, released }),
            _ => Err(DisplayError::NoAnswer(display.to_owned())),
        }
    }

    pub fn handle(&self) -> DisplayHandle {
        DisplayHandle(self.jobs.clone())
    }

    /// Waits until the keyboard is as it was found, and lets the next tester in.
    pub async fn release(self) {
        drop(self.jobs);
        tokio::time::timeout(LONGEST_RELEASE, self.released)
            .await
            .ok();
    }
}

impl DisplayHandle {
    /// Runs `job`. Dropping the future ends the job's polling.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&dyn Screen, &Poller<'_>) -> Result<T, DesktopError> + Send + 'static,
    ) -> Result<T, DesktopError> {
        let (sender, result) = oneshot::channel();
        let job: DisplayJob = Box::new(move |screen| {
            let is_over = &|| sender.is_closed();
            let result = job(screen, &Poller { is_over });
            sender.send(result).ok();
        });
        self.0.send(job).map_err(|_| DesktopError::Abandoned)?;
        result.await.map_err(|_| DesktopError::Abandoned)?
    }
}

async fn lock(display: &str) -> io::Result<File> {
    let path = std::env::temp_dir().join(format!("fencepost-display-{display}.lock"));
    // Another user's file can be read, which is enough to lock it.
    let file = File::create_new(&path).or_else(|_| File::open(&path))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_RETRY).await,
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}
