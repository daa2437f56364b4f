//! The window system of Windows.

mod keyboard;
mod window;

use std::cell::RefCell;

use enigo::{Enigo, Settings};
use winsafe::{EnumWindows, HWND, co};

use super::{
    error::{DesktopError, DisplayError},
    poll::Poller,
    screen::{Screen, Window},
};
use crate::{
    Display,
    sys::{ProcessMark, ProcessTree},
};
use window::Win32Window;

/// The user's desktop, which is the only display.
pub(super) struct DisplaySource(Display);

impl DisplaySource {
    pub fn new(choice: Display) -> Self {
        Self(choice)
    }

    pub async fn name(&self) -> Result<String, DisplayError> {
        let name = (self.0 == Display::Shared).then(|| "desktop".to_owned());
        name.ok_or(DisplayError::NoVirtualDisplay)
    }

    pub async fn close(&self) {}
}

pub(super) fn canonical_name(display: &str) -> Result<String, DisplayError> {
    Ok(display.to_owned())
}

pub(super) fn environment(_display: &str) -> Vec<(&str, &str)> {
    Vec::new()
}

pub(super) fn connect(display: &str) -> Result<impl Screen + use<>, DisplayError> {
    // Otherwise Windows would give positions in scaled pixels, and pictures in real ones. It
    // refuses a second time, which does no harm.
    enigo::set_dpi_awareness().ok();
    let input = Enigo::new(&Settings::default()).map_err(|error| DisplayError::Unusable {
        display: display.to_owned(),
        cause: error.to_string(),
    })?;
    Ok(Win32Screen(RefCell::new(input)))
}

/// The keys and the mouse. Dropping it releases any key that is held.
struct Win32Screen(RefCell<Enigo>);

impl Screen for Win32Screen {
    fn front_window<'a>(
        &'a self,
        mark: &ProcessMark,
        poller: &'a Poller<'a>,
    ) -> Result<Option<Box<dyn Window + 'a>>, DesktopError> {
        let processes = ProcessTree::of(mark);
        let handle = top_level_windows()?
            .into_iter()
            .find(|it| processes.has(owner_of(it)) && is_a_main_window(it));
        Ok(handle.map(|handle| {
            let input = &self.0;
            Box::new(Win32Window {
                handle,
                processes,
                input,
                poller,
            }) as _
        }))
    }
}

/// The visible ones, from the uppermost down.
fn top_level_windows() -> Result<Vec<HWND>, DesktopError> {
    let all = RefCell::new(Vec::new());
    EnumWindows(|handle| {
        all.borrow_mut()
            .extend(Some(handle).filter(HWND::IsWindowVisible));
        true
    })?;
    Ok(all.into_inner())
}

/// The id of the process that a window belongs to.
fn owner_of(handle: &HWND) -> u32 {
    handle.GetWindowThreadProcessId().1
}

/// A menu, a tooltip or a splash screen has no title bar, and asks to stay off the taskbar or on top.
fn is_a_main_window(handle: &HWND) -> bool {
    let is_passing = [
        co::WS_EX::TOOLWINDOW,
        co::WS_EX::TOPMOST,
        co::WS_EX::NOACTIVATE,
    ]
    .into_iter()
    .any(|style| handle.style_ex().has(style));
    let has_size = handle
        .GetWindowRect()
        .is_ok_and(|it| it.right - it.left > 1);
    has_size && (handle.style().has(co::WS::CAPTION) || !is_passing)
}

impl From<co::ERROR> for DesktopError {
    fn from(error: co::ERROR) -> Self {
        match error {
            co::ERROR::INVALID_WINDOW_HANDLE => Self::Closed,
            other => Self::Disturbed(format!("Windows refused: {other}")),
        }
    }
}

impl From<enigo::InputError> for DesktopError {
    fn from(error: enigo::InputError) -> Self {
        Self::Disturbed(format!(
            "Windows did not take the input ({error}); it takes none for a program that runs as an administrator"
        ))
    }
}
