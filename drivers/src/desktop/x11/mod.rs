//! The window system of Linux desktops and of Xvfb.

mod actions;
mod connection;
mod input_sync;
mod keyboard;
mod keymap;
mod layout;
mod selection;
mod window;
mod xvfb;

use std::cell::RefCell;

use super::{
    error::{DesktopError, DisplayError},
    poll::Poller,
    screen::{Screen, Window},
};
use crate::{
    Display,
    sys::{ProcessMark, ProcessTree},
};
use connection::X11;
pub(super) use connection::canonical_name;
use layout::WindowOwner;
use window::X11Window;
use xvfb::Xvfb;

/// The user's display, or a virtual one that starts when it is first needed.
pub(super) struct DisplaySource {
    choice: Display,
    xvfb: RefCell<Option<Xvfb>>,
}

impl DisplaySource {
    pub fn new(choice: Display) -> Self {
        let xvfb = RefCell::default();
        Self { choice, xvfb }
    }

    pub async fn name(&self) -> Result<String, DisplayError> {
        if self.choice == Display::Shared {
            let name = std::env::var("DISPLAY").ok();
            return name.filter(|it| !it.is_empty()).ok_or(DisplayError::NotSet);
        }
        let xvfb = match self.xvfb.take() {
            Some(xvfb) => xvfb,
            None => Xvfb::start().await?,
        };
        Ok(self.xvfb.borrow_mut().insert(xvfb).name.clone())
    }

    pub async fn close(&self) {
        if let Some(xvfb) = self.xvfb.take() {
            xvfb.stop().await;
        }
    }
}

/// Keeps a program on `display`, even if its toolkit would prefer Wayland.
pub(super) fn environment(display: &str) -> Vec<(&str, &str)> {
    vec![
        ("WAYLAND_DISPLAY", ""),
        ("XDG_SESSION_TYPE", "x11"),
        ("GDK_BACKEND", "x11"),
        ("QT_QPA_PLATFORM", "xcb"),
        ("SDL_VIDEODRIVER", "x11"),
        ("DISPLAY", display),
    ]
}

pub(super) fn connect(display: &str) -> Result<impl Screen + use<>, DisplayError> {
    X11::connect(display).map(X11Screen)
}

/// An X11 display. Dropping it gives back the keys that were borrowed.
struct X11Screen(X11);

impl Screen for X11Screen {
    fn front_window<'a>(
        &'a self,
        mark: &ProcessMark,
        poller: &'a Poller<'a>,
    ) -> Result<Option<Box<dyn Window + 'a>>, DesktopError> {
        let (x11, processes) = (&self.0, ProcessTree::of(mark));
        let owner = WindowOwner::new(x11, &processes)?;
        Ok(owner.front_window()?.map(|id| {
            Box::new(X11Window {
                x11,
                id,
                owner,
                leader: mark.leader,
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
