//! What a step can do to a window, in X11.

use std::time::Duration;

use enigo::{Button, Coordinate, Direction, Mouse};
use fencepost_specs::{Area, Chord, WindowText};
use x11rb::{
    CURRENT_TIME,
    connection::Connection,
    properties::WmSizeHints,
    protocol::xproto::{
        AtomEnum, ClientMessageEvent, ConfigureWindowAux, ConnectionExt as _, EventMask,
        ImageFormat, ImageOrder, InputFocus, StackMode,
    },
};

use super::{input_sync, keyboard, layout::ScreenRect, selection, window::X11Window};
use crate::desktop::{
    error::DesktopError,
    picture::Picture,
    screen::{Focus, Window, pixel_at},
};

/// How long a window manager gets for what it does after its queue, such as an animation.
const LONGEST_DELAY: Duration = Duration::from_secs(3);
/// Tells a window manager that a request stands for the user's own wish.
const FROM_PAGER: u32 = 2;

impl Window for X11Window<'_> {
    fn activate(&self) -> Result<Focus, DesktopError> {
        let (x11, connection) = (self.x11, &self.x11.connection);
        if self.has_focus()? && !self.owner.is_covered(self.id, x11.bounds(self.id)?)? {
            return Ok(Focus::Kept);
        }
        // A window manager acts on the message. The two requests after it do without one.
        let data = [FROM_PAGER, CURRENT_TIME, 0, 0, 0];
        let message = ClientMessageEvent::new(32, self.id, x11.atoms._NET_ACTIVE_WINDOW, data);
        connection.send_event(false, x11.root, EventMask::SUBSTRUCTURE_REDIRECT, message)?;
        let raise = ConfigureWindowAux::new().stack_mode(StackMode::ABOVE);
        connection.configure_window(self.id, &raise)?;
        connection.set_input_focus(InputFocus::PARENT, self.id, CURRENT_TIME)?;
        x11.await_window_manager(self.poller)?;
        let focused = || Ok(self.owner.focused()?.map(|_| Focus::Gained));
        match self.poller.poll(LONGEST_DELAY, focused)? {
            Some(gained) => Ok(gained),
            None => DesktopError::disturbed("the window cannot be given the focus"),
        }
    }

    fn catch_up(&self) -> Result<(), DesktopError> {
        input_sync::wait(self)
    }

    fn capture(&self, area: Option<Area>) -> Result<Picture, DesktopError> {
        let x11 = self.x11;
        let (area, image) = x11.with_server_grabbed(|| {
            let (width, height) = x11.size(self.id)?;
            let area = area.unwrap_or(Area {
                x: 0,
                y: 0,
                width,
                height,
            });
            self.require_in_sight(area, &format!("the area {area}"))?;
            let (x, y) = (area.x.cast_signed(), area.y.cast_signed());
            let request = x11.connection.get_image(
                ImageFormat::Z_PIXMAP,
                self.id,
                x,
                y,
                area.width,
                area.height,
                u32::MAX,
            );
            Ok((area, request?.reply()?))
        })?;
        let setup = x11.connection.setup();
        let depths = setup.roots.iter().flat_map(|screen| &screen.allowed_depths);
        let is_rgb = depths.flat_map(|depth| &depth.visuals).any(|visual| {
            (visual.visual_id, visual.red_mask, visual.blue_mask) == (image.visual, 0xff_0000, 0xff)
        });
        let (pixels, _) = image.data.as_chunks();
        if !is_rgb || pixels.len() != usize::from(area.width) * usize::from(area.height) {
            return DesktopError::impossible("the display does not have 24-bit colour");
        }
        let rgb = |&[a, b, c, d]: &[u8; 4]| match setup.image_byte_order {
            ImageOrder::LSB_FIRST => [c, b, a],
            _ => [b, c, d],
        };
        Ok(Picture {
            width: area.width,
            height: area.height,
            pixels: pixels.iter().map(rgb).collect(),
        })
    }

    fn visible_area(&self) -> Result<Area, DesktopError> {
        let (window, screen) = (self.x11.bounds(self.id)?, self.x11.bounds(self.x11.root)?);
        (window.overlap(screen)).map_or_else(
            || DesktopError::impossible("the window is off the screen"),
            Ok,
        )
    }

    fn read(&self, text: WindowText) -> Result<String, DesktopError> {
        if text == WindowText::Selection {
            return selection::read(self);
        }
        let mut title = self.x11.property(self.id, self.x11.atoms._NET_WM_NAME)?;
        if title.type_ == x11rb::NONE {
            title = self.x11.property(self.id, AtomEnum::WM_NAME.into())?;
        }
        Ok(selection::decode(title.type_, &title.value))
    }

    fn resize(&self, width: u16, height: u16) -> Result<(u16, u16), DesktopError> {
        let x11 = self.x11;
        let hints = WmSizeHints::get_normal_hints(&x11.connection, self.id)?.reply()?;
        let hints = hints.unwrap_or_default();
        // With no window manager, nothing else would keep it to the sizes that a user can reach.
        let (least, most) = (
            hints.min_size.unwrap_or_default(),
            hints.max_size.unwrap_or_default(),
        );
        let (width, height) = (
            bounded(width, least.0, most.0),
            bounded(height, least.1, most.1),
        );
        let size = ConfigureWindowAux::new()
            .width(u32::from(width))
            .height(u32::from(height));
        x11.connection.configure_window(self.id, &size)?;
        x11.await_window_manager(self.poller)?;
        let step = hints.size_increment.unwrap_or_default();
        let is_near = |got: u16, asked, step: i32| i32::from(got.abs_diff(asked)) < step.max(1);
        let obtained = self.poller.poll(LONGEST_DELAY, || {
            let got = x11.size(self.id)?;
            Ok((is_near(got.0, width, step.0) && is_near(got.1, height, step.1)).then_some(got))
        })?;
        let (kept_width, kept_height) = x11.size(self.id)?;
        obtained.ok_or_else(|| {
            DesktopError::Impossible(format!(
                "the window stays at {kept_width}×{kept_height}, though its bounds allow that size"
            ))
        })
    }

    fn click(&self, x: u16, y: u16) -> Result<(), DesktopError> {
        let (pixel, what) = (pixel_at(x, y), format!("[{x}, {y}]"));
        let failed = |error| DesktopError::Disturbed(format!("the mouse failed: {error}"));
        let mut mouse = self.x11.mouse.borrow_mut();
        let ScreenRect { left, top, .. } = self.require_in_sight(pixel, &what)?;
        mouse
            .move_mouse(left, top, Coordinate::Abs)
            .map_err(failed)?;
        // What the pointer passed or reached may have reacted to it.
        self.catch_up()?;
        let now = self.require_in_sight(pixel, &what)?;
        if mouse.location().map_err(failed)? != (now.left, now.top) {
            return DesktopError::disturbed(format!(
                "the pointer did not stay at {what}; leave the mouse alone, or pass --virtual-display"
            ));
        }
        self.require_focus()?;
        mouse.button(Button::Left, Direction::Click).map_err(failed)
    }

    fn press(&self, chords: &[Chord]) -> Result<(), DesktopError> {
        keyboard::press(self, chords)
    }
}

/// `length` within a program's bounds, of which one that is not positive is not set.
fn bounded(length: u16, least: i32, most: i32) -> u16 {
    let bound = |bound: i32| u16::try_from(bound).ok().filter(|bound| *bound > 0);
    (length.min(bound(most).unwrap_or(u16::MAX))).max(bound(least).unwrap_or(1))
}
