//! Finds out when a program has taken in all that was sent to it.
//!
//! Programs handle events in order, so the answer to a question comes after all earlier keys.

use std::time::Duration;

use x11rb::{
    CURRENT_TIME,
    protocol::{
        Event,
        xproto::{
            ClientMessageEvent, ConnectionExt as _, EventMask, SELECTION_REQUEST_EVENT,
            SelectionRequestEvent,
        },
    },
};

use super::window::X11Window;
use crate::desktop::error::DesktopError;

/// A program that answers no question is taken to be done once it has slept this long.
const IDLE_AFTER: Duration = Duration::from_millis(100);
/// Or once it has worked this long without sleeping.
const BUSY_AFTER: Duration = Duration::from_secs(1);

pub(super) fn wait(window: &X11Window<'_>) -> Result<(), DesktopError> {
    let (x11, atoms) = (window.x11, &window.x11.atoms);
    x11.await_window_manager(window.poller)?;
    let protocols = x11.numbers(window.id, atoms.WM_PROTOCOLS)?;
    if protocols.contains(&atoms._NET_WM_PING) {
        ping(window)
    } else {
        request_missing_selection(window)
    }
}

/// The way in which window managers look for hung programs.
fn ping(window: &X11Window<'_>) -> Result<(), DesktopError> {
    let x11 = window.x11;
    let ping = [
        x11.atoms._NET_WM_PING,
        CURRENT_TIME,
        window.id,
        x11.next_request_id().into(),
        0,
    ];
    let message = ClientMessageEvent::new(32, window.id, x11.atoms.WM_PROTOCOLS, ping);
    (x11.connection).send_event(false, window.id, EventMask::NO_EVENT, message)?;
    window.await_event(|event| match event {
        Event::ClientMessage(echo) => (echo.data.as_data32() == ping).then_some(()),
        _ => None,
    })
}

/// Tk takes no pings, but like many toolkits it replies when asked for a selection that it lacks.
fn request_missing_selection(window: &X11Window<'_>) -> Result<(), DesktopError> {
    let x11 = window.x11;
    let request = SelectionRequestEvent {
        response_type: SELECTION_REQUEST_EVENT,
        sequence: 0,
        time: x11.next_request_id().into(),
        owner: window.id,
        requestor: x11.reply_window,
        selection: x11.atoms._FENCEPOST_NOTHING,
        target: x11.atoms.TARGETS,
        property: x11.atoms._FENCEPOST_NOTHING,
    };
    (x11.connection).send_event(false, window.id, EventMask::NO_EVENT, request)?;
    let reply = |event| match event {
        Event::SelectionNotify(reply) => (reply.time == request.time).then_some(()),
        _ => None,
    };
    let identity = (window.leader, window.id);
    if x11.selection_repliers.borrow().contains(&identity) {
        return window.await_event(reply);
    }
    let mut rest = crate::desktop::poll::until_idle(&window.processes, IDLE_AFTER, BUSY_AFTER);
    let done = || {
        if x11.event(reply)?.is_some() {
            x11.selection_repliers.borrow_mut().insert(identity);
            return Ok(Some(()));
        }
        Ok(rest())
    };
    window.poller.wait(done)
}
