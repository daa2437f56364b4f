//! What a page or a window looked like when a case ended, kept in case it shows a bug.

use std::{
    cell::{Cell, OnceCell},
    rc::Rc,
};

use fencepost_drivers::Drivers;
use fencepost_evidence::Attachment;

/// A case shares this with the evidence that it gives out, and fills it in at its end.
#[derive(Clone, Debug, Default)]
pub(crate) struct FailureScreenshot(Rc<ScreenshotState>);

#[derive(Debug, Default)]
struct ScreenshotState {
    /// Set by a step that works on a page or a window.
    is_wanted: Cell<bool>,
    evidence: OnceCell<Vec<Attachment>>,
}

impl FailureScreenshot {
    pub(super) fn note_use(&self) {
        self.0.is_wanted.set(true);
    }

    pub(super) fn waive(&self) {
        self.0.is_wanted.set(false);
    }

    /// Takes the screenshot, unless there is nothing to see or no evidence is left to want it.
    pub(super) async fn record(&self, drivers: &Drivers) {
        if self.0.is_wanted.get() && Rc::strong_count(&self.0) > 1 {
            self.0.evidence.set(drivers.evidence().await).ok();
        }
    }

    pub fn evidence(&self) -> &[Attachment] {
        self.0.evidence.get().map_or(&[], Vec::as_slice)
    }
}
