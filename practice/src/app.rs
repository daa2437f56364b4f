//! Starts and stops the server.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::diary::Diary;
use crate::rules::Rules;
use crate::users::{self, User};
use crate::{Defect, Options, Record, routes, store};

const HANG_AFTER_RESTART: Duration = Duration::from_secs(3);
const SHUTDOWN_GRACE: Duration = Duration::from_secs(1);

/// Why the app could not start, or could not read its own data.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The port is taken or not allowed.
    #[error("cannot listen on 127.0.0.1:{port}")]
    Listen {
        /// The port that was asked for.
        port: u16,
        /// What the system said.
        source: io::Error,
    },
    /// The data folder cannot be made or written to.
    #[error("cannot keep data in {}", path.display())]
    Folder {
        /// The folder that was tried.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// SQLite failed.
    #[error("cannot use the app's database")]
    Database(#[from] rusqlite::Error),
    /// [`Defect::RestartNeverReturns`] is planted, and this is a restart.
    #[error("the fault restart-never-returns keeps the app from starting on data that it has used")]
    NeverReturns,
}

enum DataFolder {
    Kept(PathBuf),
    Temporary(TempDir),
}

impl DataFolder {
    fn new(options: &Options) -> Result<Self, Error> {
        match &options.data {
            Some(path) => Ok(Self::Kept(path.clone())),
            None => TempDir::with_prefix("fencepost-practice-")
                .map(Self::Temporary)
                .map_err(|source| Error::Folder {
                    path: std::env::temp_dir(),
                    source,
                }),
        }
    }

    fn path(&self) -> &Path {
        match self {
            Self::Kept(path) => path,
            Self::Temporary(folder) => folder.path(),
        }
    }
}

/// The running app. Dropping it stops the server too, but without waiting.
pub struct App {
    address: SocketAddr,
    diary: Arc<Diary>,
    folder: DataFolder,
    stop: oneshot::Sender<()>,
    server: JoinHandle<io::Result<()>>,
}

impl App {
    /// Starts serving on 127.0.0.1, in tasks of the current tokio runtime.
    pub async fn start(options: Options) -> Result<Self, Error> {
        let port = options.port;
        let cannot_listen = |source| Error::Listen { port, source };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .await
            .map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;

        let folder = DataFolder::new(&options)?;
        let rules = Rules { options };
        let restarted = store::exists(folder.path());
        if restarted && rules.has(Defect::RestartNeverReturns) {
            return Err(Error::NeverReturns);
        }
        let hangs = restarted && rules.has(Defect::RestartHangs);
        let diary = Arc::new(Diary::open(folder.path(), rules)?);
        users::seed_admin(&diary.db.lock(), &diary.rules)?;

        let service = routes::all(&diary).into_make_service_with_connect_info::<SocketAddr>();
        let listener = listener.tap_io(|connection| {
            // This fails only on a connection that is already gone.
            let _ = connection.set_nodelay(true);
        });
        let (stop, stopped) = oneshot::channel();
        let server = tokio::spawn(async move {
            if hangs {
                // The port is open, so the system takes connections that nobody answers.
                tokio::time::sleep(HANG_AFTER_RESTART).await;
            }
            let stopped = async { stopped.await.unwrap_or_default() };
            axum::serve(listener, service)
                .with_graceful_shutdown(stopped)
                .await
        });
        Ok(Self {
            address,
            diary,
            folder,
            stop,
            server,
        })
    }

    /// The app's address, such as `http://127.0.0.1:8000`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The folder that holds `diary.db`, `files/` and `app.log`.
    pub fn data(&self) -> &Path {
        self.folder.path()
    }

    /// What clients have done so far.
    pub fn record(&self) -> Result<Record, Error> {
        let users = User::all(&self.diary.db.lock())?.into_iter();
        Ok(Record {
            users_left: users
                .filter(|user| !user.is_seeded())
                .map(|user| user.email)
                .collect(),
            ..self.diary.record.lock().clone()
        })
    }

    /// Closes the port, gives running requests a second to finish, and removes temporary data.
    pub async fn shutdown(mut self) {
        drop(self.stop);
        let grace = match self.diary.rules.has(Defect::StopDropsRequests) {
            true => Duration::ZERO,
            false => SHUTDOWN_GRACE,
        };
        if tokio::time::timeout(grace, &mut self.server).await.is_err() {
            self.server.abort();
            // The port is free only once the task has been dropped.
            let _ = self.server.await;
        }
    }
}
