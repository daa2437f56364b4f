//! The settings of the app, which are also its command-line flags.

use std::path::PathBuf;
use std::time::Duration;

use crate::Fault;

/// How the practice app is to run.
#[derive(Clone, Debug, PartialEq, Eq, clap::Args)]
pub struct Options {
    /// The port to listen on, on 127.0.0.1; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = Self::default().port)]
    pub port: u16,

    /// Keep the database, uploads and log in this folder, instead of in a temporary one
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,

    /// The largest file that can be uploaded
    #[arg(long, value_name = "SIZE", default_value = "200 MB", value_parser = size)]
    pub max_upload: u64,

    /// How long failed logins are remembered after the last of them
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = humantime::parse_duration)]
    pub lock_window: Duration,

    /// Plant a bug; may be repeated
    #[arg(long = "fault", value_name = "NAME")]
    pub faults: Vec<Fault>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            port: 8000,
            data: None,
            max_upload: 200_000_000,
            lock_window: Duration::from_secs(15 * 60),
            faults: Vec::new(),
        }
    }
}

fn size(text: &str) -> Result<u64, parse_size::Error> {
    parse_size::parse_size(text)
}
