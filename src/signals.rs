//! Ctrl-C, SIGTERM and a closed terminal.

use std::io;

use fencepost_probes::Interrupt;
use tokio::signal::unix::{SignalKind, signal};

use crate::{exit::Exit, terminal};

/// An interrupt that the first signal sets off. A second one ends the process at once.
pub fn interrupt(notice: &'static str) -> io::Result<Interrupt> {
    let interrupt = Interrupt::new();
    for kind in [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
    ] {
        let (mut signals, interrupt) = (signal(kind)?, interrupt.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                if interrupt.is_cancelled() && kind != SignalKind::hangup() {
                    std::process::exit(Exit::Interrupted as i32);
                }
                terminal::notice(notice);
                interrupt.cancel();
            }
        });
    }
    Ok(interrupt)
}
