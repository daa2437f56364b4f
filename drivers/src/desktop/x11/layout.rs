//! Which windows are a program's, where they are, and what lies over them.

use fencepost_specs::Area;
use x11rb::{
    NONE,
    protocol::xproto::{ConnectionExt as _, InputFocus, MapState, Window, WindowClass},
};

use super::connection::X11;
use crate::desktop::error::DesktopError;
use crate::sys::ProcessTree;

/// How many frames a window manager may wrap a window in.
const DEEPEST_FRAME: u8 = 4;
/// Toolkits keep windows smaller than this for their own purposes.
const SMALLEST_WINDOW: u16 = 11;

/// A program, as the server knows it.
pub(super) struct WindowOwner<'a> {
    x11: &'a X11,
    clients: Vec<u32>,
}

/// A rectangle of the screen. It holds its left and top edges, but not the other two.
#[derive(Clone, Copy)]
pub(super) struct ScreenRect {
    pub left: i32,
    pub top: i32,
    right: i32,
    bottom: i32,
}

impl<'a> WindowOwner<'a> {
    pub fn new(x11: &'a X11, processes: &ProcessTree) -> Result<Self, DesktopError> {
        let clients = x11.clients(|id| processes.has(id))?;
        Ok(Self { x11, clients })
    }

    pub fn made(&self, window: Window) -> bool {
        self.clients.contains(&self.x11.client_of(window))
    }

    pub fn front_window(&self) -> Result<Option<Window>, DesktopError> {
        if self.clients.is_empty() {
            return Ok(None);
        }
        self.front_below(self.x11.root, DEEPEST_FRAME)
    }

    fn front_below(&self, parent: Window, frames: u8) -> Result<Option<Window>, DesktopError> {
        for child in self.x11.children(parent)?.into_iter().rev() {
            match self.front_at(child, frames) {
                Ok(None) | Err(DesktopError::Closed) => {}
                found => return found,
            }
        }
        Ok(None)
    }

    fn front_at(&self, window: Window, frames: u8) -> Result<Option<Window>, DesktopError> {
        let (x11, atoms) = (self.x11, &self.x11.atoms);
        if !x11.is_shown(window)? {
            return Ok(None);
        }
        if !self.made(window) {
            let deeper = frames.checked_sub(1);
            return deeper.map_or(Ok(None), |frames| self.front_below(window, frames));
        }
        let (width, height) = x11.size(window)?;
        let kinds = x11.numbers(window, atoms._NET_WM_WINDOW_TYPE)?;
        let is_real = width.min(height) >= SMALLEST_WINDOW
            && !x11.is_popup(window)?
            && !kinds.contains(&atoms._NET_WM_WINDOW_TYPE_SPLASH);
        Ok(is_real.then_some(window))
    }

    /// The window with the focus and those around it, if the program made one of them.
    pub fn focused(&self) -> Result<Option<Vec<Window>>, DesktopError> {
        let Some(focus) = self.x11.focus()? else {
            return Ok(None);
        };
        let ancestors = self.x11.ancestors(focus)?;
        let is_own = ancestors.iter().any(|window| self.made(*window));
        Ok(is_own.then_some(ancestors))
    }

    /// Whether another program's window lies over any of `bounds`, which is part of `window`.
    pub fn is_covered(&self, window: Window, bounds: ScreenRect) -> Result<bool, DesktopError> {
        let x11 = self.x11;
        let frame = x11.ancestors(window)?.pop();
        let above = x11.children(x11.root)?.into_iter().rev();
        for other in above.take_while(|other| Some(*other) != frame) {
            if !self.made(other)
                && x11.is_shown(other)?
                && x11.bounds(other)?.overlap(bounds).is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl X11 {
    /// The window with the focus, unless there is none or it just follows the pointer.
    pub(super) fn focus(&self) -> Result<Option<Window>, DesktopError> {
        let focus = self.connection.get_input_focus()?.reply()?.focus;
        Ok((![NONE, InputFocus::POINTER_ROOT.into()].contains(&focus)).then_some(focus))
    }

    /// From the lowest to the uppermost.
    fn children(&self, window: Window) -> Result<Vec<Window>, DesktopError> {
        Ok(self.connection.query_tree(window)?.reply()?.children)
    }

    /// `window`, its parent and so on, short of the root.
    fn ancestors(&self, mut window: Window) -> Result<Vec<Window>, DesktopError> {
        let mut ancestors = Vec::new();
        while ![self.root, NONE].contains(&window) {
            ancestors.push(window);
            window = self.connection.query_tree(window)?.reply()?.parent;
        }
        Ok(ancestors)
    }

    fn is_shown(&self, window: Window) -> Result<bool, DesktopError> {
        let window = self.connection.get_window_attributes(window)?.reply()?;
        Ok(window.map_state == MapState::VIEWABLE && window.class == WindowClass::INPUT_OUTPUT)
    }

    /// Whether it bypasses the window manager, as menus and tooltips do.
    pub(super) fn is_popup(&self, window: Window) -> Result<bool, DesktopError> {
        let window = self.connection.get_window_attributes(window)?.reply()?;
        Ok(window.override_redirect)
    }

    pub(super) fn size(&self, window: Window) -> Result<(u16, u16), DesktopError> {
        let geometry = self.connection.get_geometry(window)?.reply()?;
        Ok((geometry.width, geometry.height))
    }

    pub(super) fn bounds(&self, window: Window) -> Result<ScreenRect, DesktopError> {
        // A window's geometry places it within its frame, not on the screen.
        let origin = (self.connection).translate_coordinates(window, self.root, 0, 0);
        let (origin, (width, height)) = (origin?.reply()?, self.size(window)?);
        let (left, top) = (origin.dst_x.into(), origin.dst_y.into());
        Ok(ScreenRect::new(left, top, width, height))
    }
}

impl ScreenRect {
    fn new(left: i32, top: i32, width: u16, height: u16) -> Self {
        Self {
            left,
            top,
            right: left + i32::from(width),
            bottom: top + i32::from(height),
        }
    }

    /// Where `area` of these bounds is on the screen.
    pub fn locate(self, area: Area) -> Self {
        let (left, top) = (self.left + i32::from(area.x), self.top + i32::from(area.y));
        Self::new(left, top, area.width, area.height)
    }

    /// The area of these bounds that `other` lies over.
    pub fn overlap(self, other: Self) -> Option<Area> {
        let (left, top) = (self.left.max(other.left), self.top.max(other.top));
        let length = |pixels: i32| u16::try_from(pixels).ok().filter(|pixels| *pixels > 0);
        Some(Area {
            x: (left - self.left).try_into().ok()?,
            y: (top - self.top).try_into().ok()?,
            width: length(self.right.min(other.right) - left)?,
            height: length(self.bottom.min(other.bottom) - top)?,
        })
    }

    pub fn holds(self, other: Self) -> bool {
        (self.left <= other.left && other.right <= self.right)
            && (self.top <= other.top && other.bottom <= self.bottom)
    }
}
