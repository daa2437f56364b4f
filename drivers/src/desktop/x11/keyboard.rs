//! Real key presses, which reach one program or none.
//!
//! They go out on the connection that checks the focus, not on enigo's. So the server can be held
//! between the check and the keys, and a key's press and release are in one write, which leaves no
//! moment at which even a kill could leave it down.

use fencepost_specs::{Chord, Key, Modifier};
use x11rb::{
    CURRENT_TIME, NO_SYMBOL, NONE,
    protocol::{
        xproto::{
            ConnectionExt as _, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, KeyButMask, Keycode, Keysym,
        },
        xtest::ConnectionExt as _,
    },
};
use xkeysym::key;

use super::{
    input_sync,
    keymap::{Keymap, ShiftLevel},
    window::X11Window,
};
use crate::desktop::error::DesktopError;

/// Small enough that a batch of the longest chords fits the connection's write buffer.
const BATCH: usize = 32;
/// The symbol of a character is this plus its code point.
const UNICODE_SYMBOLS: Keysym = 0x0100_0000;

pub(super) fn press(window: &X11Window<'_>, chords: &[Chord]) -> Result<(), DesktopError> {
    if let Some(chord) = chords.iter().find(|chord| symbol(chord.key) == NO_SYMBOL) {
        return DesktopError::impossible(format!(
            "no key types {}",
            chord.to_string().escape_unicode()
        ));
    }
    let mut keymap = Keymap::read(window.x11)?;
    let mut rest = chords;
    while !rest.is_empty() {
        input_sync::wait(window)?;
        let batch = rest.iter().take(BATCH);
        let batch: Vec<_> = batch.map_while(|chord| keycodes(chord, &keymap)).collect();
        if batch.is_empty() {
            keymap.borrow_for(rest.iter().map(|chord| symbol(chord.key)))?;
            continue;
        }
        window.x11.with_server_grabbed(|| send(window, &batch))?;
        rest = rest.get(batch.len()..).unwrap_or_default();
    }
    Ok(())
}

fn send(window: &X11Window<'_>, batch: &[Vec<Keycode>]) -> Result<(), DesktopError> {
    let connection = &window.x11.connection;
    window.require_focus()?;
    // Num Lock changes only the keypad, which is not used.
    let state = connection.query_pointer(window.x11.root)?.reply()?.mask;
    if state.remove(KeyButMask::MOD2) != KeyButMask::default() {
        return DesktopError::disturbed(
            "Caps Lock is on, a second layout is active, or a key or button is held, \
             which would change what is typed",
        );
    }
    for keys in batch {
        let presses = keys.iter().map(|code| (KEY_PRESS_EVENT, *code));
        let releases = keys.iter().rev().map(|code| (KEY_RELEASE_EVENT, *code));
        for (event, code) in presses.chain(releases) {
            connection.xtest_fake_input(event, code, CURRENT_TIME, NONE, 0, 0, 0)?;
        }
    }
    Ok(())
}

/// The keys to hold down, in order, if the keyboard has them all.
fn keycodes(chord: &Chord, keymap: &Keymap<'_>) -> Option<Vec<Keycode>> {
    let (key, level) = keymap.find(symbol(chord.key))?;
    let shift = (level == ShiftLevel::Shifted).then_some(&Modifier::Shift);
    let mut codes = Vec::new();
    for modifier in chord.modifiers.iter().chain(shift) {
        let (code, _) = keymap.find(modifier_symbol(*modifier))?;
        if !codes.contains(&code) {
            codes.push(code);
        }
    }
    codes.push(key);
    Some(codes)
}

fn modifier_symbol(modifier: Modifier) -> Keysym {
    match modifier {
        Modifier::Ctrl => key::Control_L,
        Modifier::Shift => key::Shift_L,
        Modifier::Alt => key::Alt_L,
        Modifier::Meta => key::Super_L,
    }
}

fn symbol(key: Key) -> Keysym {
    match key {
        // Past Latin-1, toolkits read some of the older symbols as other characters, or as none.
        Key::Char(character @ '\u{100}'..) => UNICODE_SYMBOLS + Keysym::from(character),
        Key::Char(character) => xkeysym::Keysym::from_char(character).raw(),
        Key::Function(number) => key::F1 + Keysym::from(number.saturating_sub(1)),
        Key::Enter => key::Return,
        Key::Tab => key::Tab,
        Key::Escape => key::Escape,
        Key::Backspace => key::BackSpace,
        Key::Delete => key::Delete,
        Key::Insert => key::Insert,
        Key::Home => key::Home,
        Key::End => key::End,
        Key::PageUp => key::Page_Up,
        Key::PageDown => key::Page_Down,
        Key::Left => key::Left,
        Key::Right => key::Right,
        Key::Up => key::Up,
        Key::Down => key::Down,
    }
}
