//! Lets many requests go at the same moment.

use std::{sync::Arc, time::Duration};

use tokio::sync::watch;

/// A server that takes few connections at a time lets the last runners in only once the first are done.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Opens when the last of its runners is ready, or has dropped out.
#[derive(Clone, Debug)]
pub struct Gate {
    missing: Arc<watch::Sender<usize>>,
    place: Arc<GateSlot>,
}

/// One runner's place at the gate, which is given up once: on arrival, or when it is dropped.
#[derive(Debug)]
struct GateSlot(std::sync::Mutex<Option<Arc<watch::Sender<usize>>>>);

impl Gate {
    /// One gate for each of `runners`.
    pub fn for_runners(runners: usize) -> impl Iterator<Item = Self> {
        let missing = Arc::new(watch::Sender::new(runners));
        (0..runners).map(move |_| Self {
            missing: Arc::clone(&missing),
            place: Arc::new(GateSlot(Some(Arc::clone(&missing)).into())),
        })
    }

    /// Waits until nobody is missing.
    pub async fn pass(&self) {
        self.place.give_up();
        let mut missing = self.missing.subscribe();
        if tokio::time::timeout(LONGEST_WAIT, missing.wait_for(|missing| *missing == 0))
            .await
            .is_err()
        {
            self.missing.send_replace(0);
        }
    }
}

impl GateSlot {
    fn give_up(&self) {
        if let Some(missing) = self.0.lock().ok().and_then(|mut place| place.take()) {
            missing.send_if_modified(|missing| {
                *missing = missing.saturating_sub(1);
                *missing == 0
            });
        }
    }
}

impl Drop for GateSlot {
    fn drop(&mut self) {
        self.give_up();
    }
}
