//! All that the desktop driver asks of a window system. Every call may block.

use fencepost_specs::{Area, Chord, WindowText};

use super::{error::DesktopError, picture::Picture, poll::Poller};
use crate::sys::ProcessMark;

/// A display.
pub(super) trait Screen {
    /// The uppermost window that the processes with `mark` show, leaving out menus, tooltips and splash screens.
    fn front_window<'a>(
        &'a self,
        mark: &ProcessMark,
        poller: &'a Poller<'a>,
    ) -> Result<Option<Box<dyn Window + 'a>>, DesktopError>;
}

/// A program's window. Positions and sizes are those of its client area.
pub(super) trait Window {
    /// Raises it and gives it the focus, if it lacks that. Says whether it had to.
    fn activate(&self) -> Result<Focus, DesktopError>;
    /// Waits until the program has taken in all that was sent to it.
    fn catch_up(&self) -> Result<(), DesktopError>;
    /// What the area, or all of the window, shows now. Another program must not cover it.
    fn capture(&self, area: Option<Area>) -> Result<Picture, DesktopError>;
    /// The part of the window that is on the screen.
    fn visible_area(&self) -> Result<Area, DesktopError>;
    fn read(&self, text: WindowText) -> Result<String, DesktopError>;
    /// Asks for a size, and gives the one obtained within the program's own bounds.
    fn resize(&self, width: u16, height: u16) -> Result<(u16, u16), DesktopError>;
    fn click(&self, x: u16, y: u16) -> Result<(), DesktopError>;
    /// Presses and releases each chord in turn, and stops if another program gets the focus.
    fn press(&self, chords: &[Chord]) -> Result<(), DesktopError>;
}

/// What [`Window::activate`] found.
#[derive(PartialEq)]
pub(super) enum Focus {
    Kept,
    Gained,
}

pub(super) fn pixel_at(x: u16, y: u16) -> Area {
    let (width, height) = (1, 1);
    Area {
        x,
        y,
        width,
        height,
    }
}
