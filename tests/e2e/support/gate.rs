//! Lets a test hold a mock's answer back, so that it never has to guess at timing.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

/// Opens once it has been knocked on a given number of times. Clones share the count.
#[derive(Clone)]
pub struct Gate(Arc<(Mutex<usize>, Condvar)>);

impl Gate {
    pub fn opening_after(knocks: usize) -> Self {
        Self(Arc::new((Mutex::new(knocks), Condvar::new())))
    }

    pub fn knock(&self) {
        let (missing, changed) = &*self.0;
        let mut missing = missing.lock().unwrap();
        *missing = missing.saturating_sub(1);
        changed.notify_all();
    }

    /// Waits for the gate to open, and says whether it did. Gives up before fencepost would.
    pub fn wait(&self) -> bool {
        let (missing, changed) = &*self.0;
        let patience = Duration::from_secs(25);
        let waited = changed.wait_timeout_while(missing.lock().unwrap(), patience, |n| *n > 0);
        !waited.unwrap().1.timed_out()
    }
}
