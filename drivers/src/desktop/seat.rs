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
    screen::{Hitch, Patience, Screen},
    x11::X11,
};

const LOCK_RETRY: Duration = Duration::from_millis(50);
/// A display that has hung must not keep the run from ending.
const LONGEST_LEAVE: Duration = Duration::from_secs(5);

type Job = Box<dyn FnOnce(&dyn Screen) + Send>;

/// While it lasts, no other tester on this machine touches the display's keys, mouse or windows.
pub(super) struct Seat {
    jobs: mpsc::Sender<Job>,
    vacated: oneshot::Receiver<()>,
}

/// Hands work to a [`Seat`]'s thread.
pub(super) struct Hands(mpsc::Sender<Job>);

impl Seat {
    /// Waits for its turn at `display`, then gives `timeout` to the connection.
    pub async fn take(display: &str, timeout: Duration) -> Result<Self, String> {
        let lock = lock(&X11::identify(display)?).await;
        let lock = lock.map_err(|error| format!("cannot lock the display {display}: {error}"))?;
        let (jobs, queue) = mpsc::channel::<Job>();
        let (connected, connection) = oneshot::channel();
        let (vacate, vacated) = oneshot::channel();
        let name = display.to_owned();
        let work = move || {
            match X11::connect(&name) {
                Ok(screen) => {
                    connected.send(Ok(())).ok();
                    queue.iter().for_each(|job| job(&screen));
                }
                Err(hitch) => drop(connected.send(Err(hitch.into_reason()))),
            }
            drop((lock, vacate));
        };
        (thread::Builder::new().spawn(work)).map_err(|error| error.to_string())?;
        match tokio::time::timeout(timeout, connection).await {
            Ok(Ok(connected)) => connected.map(|()| Self { jobs, vacated }),
            _ => Err(format!("the display {display} does not answer")),
        }
    }

    pub fn hands(&self) -> Hands {
        Hands(self.jobs.clone())
    }

    /// Waits until the keyboard is as it was found, and lets the next tester in.
    pub async fn leave(self) {
        drop(self.jobs);
        tokio::time::timeout(LONGEST_LEAVE, self.vacated).await.ok();
    }
}

impl Hands {
    /// Runs `job`. Dropping the future ends the job's patience.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&dyn Screen, &Patience<'_>) -> Result<T, Hitch> + Send + 'static,
    ) -> Result<T, Hitch> {
        let (sender, result) = oneshot::channel();
        let job: Job = Box::new(move |screen| {
            let is_over = &|| sender.is_closed();
            let result = job(screen, &Patience { is_over });
            sender.send(result).ok();
        });
        self.0.send(job).map_err(|_| Hitch::Abandoned)?;
        result.await.map_err(|_| Hitch::Abandoned)?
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
