//! How long launched programs, and a tester's hold on the display, last.

use serde::{Deserialize, Serialize};

use crate::{Drivers, Surface, desktop::Desktop};

/// Where windows are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Display {
    /// On the display that `DISPLAY` names, with the user's own keyboard and mouse.
    #[default]
    Shared,
    /// On an Xvfb that the tester has to itself.
    Virtual,
}

/// What had been launched at some moment.
#[derive(Clone, Copy, Debug)]
pub struct Launched {
    programs: usize,
    surface: Surface,
    viewports: usize,
}

impl Drivers {
    /// These drivers, with their windows on `display`.
    pub fn with_display(self, display: Display) -> Self {
        let desktop = Desktop::new(display);
        Self { desktop, ..self }
    }

    /// What has been launched so far.
    pub fn launched(&self) -> Launched {
        Launched {
            programs: self.desktop.launched(),
            surface: self.surface.get(),
            viewports: self.browsers.viewports_chosen(),
        }
    }

    /// Closes the programs launched since then. Gestures go back to where they went before, and pages to their size.
    pub async fn close_programs_since(&self, earlier: Launched) {
        self.browsers.keep_viewports(earlier.viewports);
        if self.surface.get() == Surface::Window {
            self.surface.set(earlier.surface);
        }
        self.desktop.close_all_but(earlier.programs).await;
    }

    /// Lets other testers have the display, which the first step on a window locked.
    pub async fn release_display(&self) {
        self.desktop.release().await;
    }
}
