//! Presses keys on Windows.

use enigo::{Direction, Enigo, Keyboard};
use fencepost_specs::{Chord, Key, Modifier};
use winsafe::{GetAsyncKeyState, GetKeyState, co::VK};

use crate::desktop::error::DesktopError;

const FUNCTION_KEYS: [enigo::Key; 12] = {
    use enigo::Key::*;
    [F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12]
};

/// Refuses to type while the user's own keys would change what arrives.
pub(super) fn require_rest() -> Result<(), DesktopError> {
    let held = [
        VK::SHIFT,
        VK::CONTROL,
        VK::MENU,
        VK::LWIN,
        VK::RWIN,
        VK::LBUTTON,
    ];
    if held.into_iter().any(GetAsyncKeyState) || GetKeyState(VK::CAPITAL).1 {
        return DesktopError::disturbed(
            "Caps Lock is on, or a key or button is held, which would change what is typed",
        );
    }
    Ok(())
}

pub(super) fn press(input: &mut Enigo, chord: &Chord) -> Result<(), DesktopError> {
    // As text, a character arrives whatever the keyboard's layout is.
    if let (Key::Char(character), []) = (chord.key, &chord.modifiers[..]) {
        return Ok(input.text(character.encode_utf8(&mut [0; 4]))?);
    }
    let modifiers = chord.modifiers.iter().map(|modifier| match modifier {
        Modifier::Ctrl => enigo::Key::Control,
        Modifier::Shift => enigo::Key::Shift,
        Modifier::Alt => enigo::Key::Alt,
        Modifier::Meta => enigo::Key::Meta,
    });
    let key = key_of(chord.key)?;
    let pressed = (modifiers.clone())
        .try_for_each(|modifier| input.key(modifier, Direction::Press))
        .and_then(|()| input.key(key, Direction::Click));
    for modifier in modifiers.rev() {
        input.key(modifier, Direction::Release)?;
    }
    Ok(pressed?)
}

fn key_of(key: Key) -> Result<enigo::Key, DesktopError> {
    use enigo::Key as Named;
    Ok(match key {
        Key::Char(character) => Named::Unicode(character),
        Key::Function(number) => match FUNCTION_KEYS.get(usize::from(number).wrapping_sub(1)) {
            Some(key) => *key,
            None => return DesktopError::impossible(format!("there is no key F{number}")),
        },
        Key::Enter => Named::Return,
        Key::Tab => Named::Tab,
        Key::Escape => Named::Escape,
        Key::Backspace => Named::Backspace,
        Key::Delete => Named::Delete,
        Key::Insert => Named::Insert,
        Key::Home => Named::Home,
        Key::End => Named::End,
        Key::PageUp => Named::PageUp,
        Key::PageDown => Named::PageDown,
        Key::Left => Named::LeftArrow,
        Key::Right => Named::RightArrow,
        Key::Up => Named::UpArrow,
        Key::Down => Named::DownArrow,
    })
}
