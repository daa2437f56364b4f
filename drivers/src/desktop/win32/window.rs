//! What a step can do to a window, on Windows. A spec's pixels are those of a display at 100%.

use std::{cell::RefCell, time::Duration};

use enigo::{Button, Direction, Enigo, Keyboard, Mouse};
use fencepost_specs::{Area, Chord, Key, Modifier, WindowText};
use winsafe::{
    GetCursorPos, GetSystemMetrics, HWND, HwndPlace, POINT, SIZE, SetCursorPos, co, prelude::Handle,
};

use super::{keyboard, owner_of};
use crate::{
    desktop::{
        error::DesktopError,
        picture::Picture,
        poll::{Poller, until_idle},
        screen::{Focus, Window, pixel_at},
    },
    sys::ProcessTree,
};

/// The dots per inch of a display at 100%.
const PLAIN_DPI: u32 = 96;
const LONGEST_DELAY: Duration = Duration::from_secs(3);
const LONGEST_COPY: Duration = Duration::from_millis(500);
/// Windows counts processor time in steps of 16 ms, so a shorter sleep would not show.
const IDLE_AFTER: Duration = Duration::from_millis(100);
/// A program that animates is never idle.
const LONGEST_WAIT_FOR_IDLE: Duration = Duration::from_secs(2);
/// A program's queue holds 10,000 messages, and each key makes three.
const KEYS_AT_A_TIME: usize = 200;
/// How far apart the points are at which an area must be uncovered.
const SIGHT_STEP: usize = 16;

pub(super) struct Win32Window<'a> {
    pub handle: HWND,
    pub processes: ProcessTree,
    pub input: &'a RefCell<Enigo>,
    pub poller: &'a Poller<'a>,
}

impl Win32Window<'_> {
    /// How many of the display's pixels make one of a spec's.
    fn scale(&self) -> Result<f64, DesktopError> {
        let dpi = match self.handle.GetDpiForWindow() {
            // A program that knows nothing of scaling says this, and Windows stretches its picture.
            0 | PLAIN_DPI => f64::from(HWND::NULL.GetDC()?.GetDeviceCaps(co::GDC::LOGPIXELSX)),
            dpi => f64::from(dpi),
        };
        Ok(dpi / f64::from(PLAIN_DPI))
    }

    fn size(&self) -> Result<(u16, u16), DesktopError> {
        let (client, scale) = (self.handle.GetClientRect()?, self.scale()?);
        let plain = |length: i32| (f64::from(length) / scale).round() as u16;
        Ok((plain(client.right), plain(client.bottom)))
    }

    /// Gives the place on the screen of each pixel of the client area.
    fn placement(&self) -> Result<impl Fn(u16, u16) -> POINT + use<>, DesktopError> {
        let (origin, scale) = (self.handle.ClientToScreen(POINT::default())?, self.scale()?);
        let real = move |plain: u16| ((f64::from(plain) + 0.5) * scale) as i32;
        Ok(move |x, y| POINT::with(origin.x + real(x), origin.y + real(y)))
    }

    fn is_own(&self, window: Option<HWND>) -> bool {
        window.is_some_and(|it| self.processes.has(owner_of(&it)))
    }

    fn has_focus(&self) -> bool {
        self.is_own(HWND::GetForegroundWindow())
    }

    fn require_focus(&self) -> Result<(), DesktopError> {
        match (self.has_focus(), self.handle.IsWindow()) {
            (true, _) => Ok(()),
            (false, true) => DesktopError::disturbed("another window took the focus"),
            (false, false) => Err(DesktopError::Closed),
        }
    }

    fn require_in_sight(&self, area: Area, what: &str) -> Result<(), DesktopError> {
        let (width, height) = self.size()?;
        let last =
            |start: u16, length: u16, most| start.checked_add(length - 1).filter(|it| *it < most);
        let Some((right, bottom)) =
            last(area.x, area.width, width).zip(last(area.y, area.height, height))
        else {
            return DesktopError::impossible(format!(
                "{what} is outside the window, which is {width}×{height}"
            ));
        };
        let place = self.placement()?;
        for y in (area.y..bottom).step_by(SIGHT_STEP).chain([bottom]) {
            for x in (area.x..right).step_by(SIGHT_STEP).chain([right]) {
                if !self.is_own(HWND::WindowFromPoint(place(x, y))) {
                    return DesktopError::disturbed(format!(
                        "{what} is off the screen, or another window covers it"
                    ));
                }
            }
        }
        Ok(())
    }

    /// Windows knows no selection outside a program, so it is copied. The clipboard gets its text back.
    fn selection(&self) -> Result<String, DesktopError> {
        let (earlier, version) = (
            clipboard_win::get_clipboard_string(),
            clipboard_win::seq_num(),
        );
        self.activate()?;
        let (modifiers, key) = (vec![Modifier::Ctrl], Key::Char('c'));
        self.press(&[Chord { modifiers, key }])?;
        let copied = self.poller.poll(LONGEST_COPY, || {
            let is_new = clipboard_win::seq_num() != version;
            Ok(is_new
                .then(clipboard_win::get_clipboard_string)
                .and_then(Result::ok))
        })?;
        if let (Some(_), Ok(earlier)) = (&copied, earlier) {
            clipboard_win::set_clipboard_string(&earlier).ok();
        }
        Ok(copied.unwrap_or_default().replace("\r\n", "\n"))
    }
}

impl Window for Win32Window<'_> {
    fn activate(&self) -> Result<Focus, DesktopError> {
        if self.has_focus() && !self.handle.IsIconic() {
            return Ok(Focus::Kept);
        }
        if self.handle.IsIconic() {
            self.handle.ShowWindow(co::SW::RESTORE);
        }
        let focused = self.poller.poll(LONGEST_DELAY, || {
            if !self.handle.SetForegroundWindow() {
                // Only the program that sent the latest input may give the focus away. No program uses this key.
                self.input
                    .borrow_mut()
                    .key(enigo::Key::F24, Direction::Click)?;
            }
            Ok(self.has_focus().then_some(Focus::Gained))
        })?;
        focused.map_or_else(
            || DesktopError::disturbed("the window cannot be given the focus"),
            Ok,
        )
    }

    fn catch_up(&self) -> Result<(), DesktopError> {
        let mut rest = until_idle(&self.processes, IDLE_AFTER, Duration::MAX);
        self.poller
            .poll(LONGEST_WAIT_FOR_IDLE, || Ok(rest()))
            .map(drop)
    }

    fn capture(&self, area: Option<Area>) -> Result<Picture, DesktopError> {
        let area = area.map_or_else(|| self.visible_area(), Ok)?;
        self.require_in_sight(area, &format!("the area {area}"))?;
        let screen = win_screenshot::capture::capture_display().or_else(|error| {
            DesktopError::disturbed(format!("the screen cannot be read: {error:?}"))
        })?;
        let [left, top] = [co::SM::XVIRTUALSCREEN, co::SM::YVIRTUALSCREEN].map(GetSystemMetrics);
        let (place, (colours, _)) = (self.placement()?, screen.pixels.as_chunks());
        let colour_at = |point: POINT| {
            let (x, y) = (
                usize::try_from(point.x - left).ok()?,
                usize::try_from(point.y - top).ok()?,
            );
            let [red, green, blue, _] = *colours.get(y * screen.width as usize + x)?;
            Some([red, green, blue])
        };
        let row = |y| (area.x..area.x + area.width).map(move |x| (x, y));
        let points = (area.y..area.y + area.height).flat_map(row);
        let pixels: Option<_> = points.map(|(x, y)| colour_at(place(x, y))).collect();
        Ok(Picture {
            width: area.width,
            height: area.height,
            pixels: pixels.ok_or_else(|| {
                DesktopError::Disturbed("the window moved off the screen".to_owned())
            })?,
        })
    }

    fn visible_area(&self) -> Result<Area, DesktopError> {
        match self.size()? {
            (0, _) | (_, 0) => DesktopError::impossible("the window has no area to look at"),
            (width, height) => Ok(Area {
                x: 0,
                y: 0,
                width,
                height,
            }),
        }
    }

    fn read(&self, text: WindowText) -> Result<String, DesktopError> {
        match text {
            WindowText::Title => Ok(self.handle.GetWindowText()?),
            WindowText::Selection => self.selection(),
        }
    }

    fn resize(&self, width: u16, height: u16) -> Result<(u16, u16), DesktopError> {
        let (outer, client) = (self.handle.GetWindowRect()?, self.handle.GetClientRect()?);
        let scale = self.scale()?;
        let with_frame = |plain: u16, frame: i32| (f64::from(plain) * scale).round() as i32 + frame;
        let size = SIZE::with(
            with_frame(width, outer.right - outer.left - client.right),
            with_frame(height, outer.bottom - outer.top - client.bottom),
        );
        // Windows would let a program resize a window that its user cannot.
        if self.handle.style().has(co::WS::THICKFRAME) {
            let in_place = co::SWP::NOMOVE | co::SWP::NOZORDER;
            (self.handle).SetWindowPos(HwndPlace::None, POINT::default(), size, in_place)?;
            self.catch_up()?;
        }
        self.size()
    }

    fn click(&self, x: u16, y: u16) -> Result<(), DesktopError> {
        let (pixel, what) = (pixel_at(x, y), format!("[{x}, {y}]"));
        self.require_in_sight(pixel, &what)?;
        // enigo's own moves reach only the main monitor.
        let point = self.placement()?(x, y);
        SetCursorPos(point.x, point.y)?;
        // What the pointer reached may have reacted to it.
        self.catch_up()?;
        self.require_in_sight(pixel, &what)?;
        if GetCursorPos()? != point {
            return DesktopError::disturbed(format!(
                "the pointer did not stay at {what}; leave the mouse alone"
            ));
        }
        self.require_focus()?;
        Ok(self
            .input
            .borrow_mut()
            .button(Button::Left, Direction::Click)?)
    }

    fn press(&self, chords: &[Chord]) -> Result<(), DesktopError> {
        for batch in chords.chunks(KEYS_AT_A_TIME) {
            keyboard::require_rest()?;
            for chord in batch {
                self.require_focus()?;
                keyboard::press(&mut self.input.borrow_mut(), chord)?;
            }
            self.catch_up()?;
        }
        Ok(())
    }
}
