//! The window system of Linux desktops and of Xvfb.

mod actions;
mod connection;
mod input_sync;
mod keyboard;
mod keymap;
mod layout;
mod selection;
mod window;

use super::{
    error::{DesktopError, DisplayError},
    poll::Poller,
    process_tree::ProcessTree,
    screen::{Screen, Window},
};
use connection::X11;
pub(super) use connection::{canonical_name, restrict_to_this_user};
use layout::WindowOwner;
use window::X11Window;

/// An X11 display. Dropping it gives back the keys that were borrowed.
pub(super) struct X11Screen(X11);

impl X11Screen {
    pub fn connect(display: &str) -> Result<Self, DisplayError> {
        X11::connect(display).map(Self)
    }
}

impl Screen for X11Screen {
    fn front_window<'a>(
        &'a self,
        processes: ProcessTree,
        poller: &'a Poller<'a>,
    ) -> Result<Option<Box<dyn Window + 'a>>, DesktopError> {
        let x11 = &self.0;
        let owner = WindowOwner::new(x11, &processes)?;
        Ok(owner.front_window()?.map(|id| {
            Box::new(X11Window {
                x11,
                id,
                owner,
                processes,
                poller,
            }) as _
        }))
    }
}

impl Drop for X11Screen {
    fn drop(&mut self) {
        keymap::restore(&self.0).ok();
    }
}
