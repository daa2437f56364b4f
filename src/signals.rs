//! Ctrl-C, SIGTERM and a closed terminal.

use std::io;

use fencepost_drivers::sys::{self, StopRequest};
use fencepost_probes::Interrupt;
use futures_util::StreamExt;

use crate::{exit::Exit, terminal};

/// An interrupt that the first signal sets off. A second one ends the process at once.
pub fn interrupt(notice: &'static str) -> io::Result<Interrupt> {
    let (interrupt, mut requests) = (Interrupt::new(), sys::stop_requests()?);
    let set_off = interrupt.clone();
    tokio::spawn(async move {
        while let Some(request) = requests.next().await {
            if set_off.is_cancelled() && request != StopRequest::HangUp {
                std::process::exit(Exit::Interrupted as i32);
            }
            terminal::notice(notice);
            set_off.cancel();
        }
    });
    Ok(interrupt)
}
