//! A window on an X11 display, and the checks that keep input and pictures to it.

use fencepost_specs::Area;
use x11rb::{
    CURRENT_TIME,
    protocol::{
        Event,
        xproto::{self, ConnectionExt as _, InputFocus},
    },
};

use super::{
    connection::X11,
    layout::{ScreenRect, WindowOwner},
};
use crate::desktop::{error::DesktopError, poll::Poller};
use crate::sys::ProcessTree;

pub(super) struct X11Window<'a> {
    pub x11: &'a X11,
    pub id: xproto::Window,
    pub owner: WindowOwner<'a>,
    /// The id of the launched process.
    pub leader: u32,
    pub processes: ProcessTree,
    pub poller: &'a Poller<'a>,
}

impl X11Window<'_> {
    /// Waits for an answer from the program, which will not come once the window has closed.
    pub fn await_event<T>(&self, pick: impl Fn(Event) -> Option<T>) -> Result<T, DesktopError> {
        self.poller.wait(|| {
            self.x11.size(self.id)?;
            self.x11.event(&pick)
        })
    }

    pub fn require_focus(&self) -> Result<(), DesktopError> {
        // With no window manager, any Tk window that the pointer leaves gives the focus to nobody.
        if self.x11.focus()?.is_none() {
            (self.x11.connection).set_input_focus(InputFocus::PARENT, self.id, CURRENT_TIME)?;
        }
        if self.owner.focused()?.is_some() {
            return Ok(());
        }
        self.x11.size(self.id)?;
        DesktopError::disturbed(
            "the window lost the focus, so the input was stopped; \
             pass --virtual-display to keep other windows away",
        )
    }

    /// Whether the focus is in this window, or in one of the program's menus.
    pub fn has_focus(&self) -> Result<bool, DesktopError> {
        match self.owner.focused()?.as_deref() {
            Some(ancestors) if ancestors.contains(&self.id) => Ok(true),
            Some([.., outermost]) if self.owner.made(*outermost) => self.x11.is_popup(*outermost),
            _ => Ok(false),
        }
    }

    /// Where `area` is on the screen, provided that a user could see all of it.
    pub fn require_in_sight(&self, area: Area, what: &str) -> Result<ScreenRect, DesktopError> {
        let (x11, window) = (self.x11, self.x11.bounds(self.id)?);
        let bounds = window.locate(area);
        if !window.holds(bounds) {
            let (width, height) = x11.size(self.id)?;
            DesktopError::impossible(format!(
                "{what} is not within the window, which is {width}×{height}"
            ))
        } else if !x11.bounds(x11.root)?.holds(bounds) {
            DesktopError::impossible(format!("{what} is not within the screen"))
        } else if self.owner.is_covered(self.id, bounds)? {
            DesktopError::disturbed(format!("another program's window covers {what}"))
        } else {
            Ok(bounds)
        }
    }
}
