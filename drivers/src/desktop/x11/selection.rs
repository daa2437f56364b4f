//! Asks a program for its selected text. The clipboard is not involved, and is left alone.

use x11rb::{
    CURRENT_TIME, NONE,
    protocol::{
        Event,
        xproto::{Atom, AtomEnum, ConnectionExt as _, GetPropertyReply, Property},
    },
};

use super::{connection::LONGEST_TEXT, window::X11Window};
use crate::desktop::error::DesktopError;

/// The selected text, which is empty if there is none or if it is another program's.
pub(super) fn read(window: &X11Window<'_>) -> Result<String, DesktopError> {
    let (x11, primary) = (window.x11, AtomEnum::PRIMARY.into());
    let holder = x11.connection.get_selection_owner(primary)?.reply()?.owner;
    if !window.owner.made(holder) {
        return Ok(String::new());
    }
    for format in [x11.atoms.UTF8_STRING, AtomEnum::STRING.into()] {
        let slot = x11.atoms._FENCEPOST_SELECTION;
        (x11.connection).convert_selection(
            x11.reply_window,
            primary,
            format,
            slot,
            CURRENT_TIME,
        )?;
        let filled = window.await_event(|event| match event {
            Event::SelectionNotify(answer) if answer.selection == primary => Some(answer.property),
            _ => None,
        })?;
        if filled != NONE {
            return receive(window);
        }
    }
    Ok(String::new())
}

/// A long text comes in pieces, each sent when the last has been taken, and ends with an empty one.
fn receive(window: &X11Window<'_>) -> Result<String, DesktopError> {
    let first = take(window)?;
    if first.type_ != window.x11.atoms.INCR {
        return Ok(decode(first.type_, &first.value));
    }
    let mut text = Vec::new();
    while text.len() <= LONGEST_TEXT as usize {
        window.await_event(|event| match event {
            Event::PropertyNotify(change) => (change.state == Property::NEW_VALUE).then_some(()),
            _ => None,
        })?;
        let mut piece = take(window)?;
        if piece.type_ != NONE && piece.value.is_empty() {
            return Ok(decode(piece.type_, &text));
        }
        text.append(&mut piece.value);
    }
    too_long()
}

fn take(window: &X11Window<'_>) -> Result<GetPropertyReply, DesktopError> {
    let (x11, slot) = (window.x11, window.x11.atoms._FENCEPOST_SELECTION);
    let request = (x11.connection).get_property(
        true,
        x11.reply_window,
        slot,
        AtomEnum::ANY,
        0,
        LONGEST_TEXT / 4,
    );
    let piece = request?.reply()?;
    if piece.bytes_after > 0 {
        return too_long();
    }
    Ok(piece)
}

fn too_long<T>() -> Result<T, DesktopError> {
    DesktopError::impossible(format!("the selection is over {} MiB", LONGEST_TEXT >> 20))
}

/// A property's text. The plain `STRING` of X11 is Latin-1.
pub(super) fn decode(format: Atom, text: &[u8]) -> String {
    if format == Atom::from(AtomEnum::STRING) {
        encoding_rs::mem::decode_latin1(text).into_owned()
    } else {
        String::from_utf8_lossy(text).into_owned()
    }
}
