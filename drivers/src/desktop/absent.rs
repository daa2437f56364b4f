//! The desktop driver of macOS, and of a build without the `desktop` feature: it says why it does nothing.

use fencepost_evidence::{Attachment, Observation, Sent};
use fencepost_specs::{DesktopAction, Gesture};

use crate::{Display, SendOptions};

pub(crate) struct Desktop;

impl Desktop {
    pub fn new(_: Display) -> Self {
        Self
    }

    pub async fn perform(&self, action: &DesktopAction, _: &SendOptions) -> Observation {
        refusal(action.to_string())
    }

    pub async fn gesture(&self, gesture: &Gesture, _: &SendOptions) -> Observation {
        refusal(gesture.to_string())
    }

    pub async fn evidence(&self) -> Vec<Attachment> {
        Vec::new()
    }

    pub fn launched(&self) -> usize {
        0
    }

    pub async fn close_all_but(&self, _: usize) {}

    pub async fn release(&self) {}

    pub async fn close(&self) {}
}

fn refusal(action: String) -> Observation {
    let reason = match cfg!(feature = "desktop") {
        true => "fencepost can drive windows only on Linux and on Windows",
        false => {
            "this fencepost was built without the `desktop` feature; install it with its default features"
        }
    };
    Observation::not_sent(Sent::action(action), reason)
}
