//! Keys that are pressed together, such as `ctrl+a`.

use std::{fmt, str::FromStr};

use crate::read::{Node, Read, Reader, Word};

/// A key, and the modifiers that are held while it is pressed.
#[derive(Clone, Debug, PartialEq)]
pub struct Chord {
    /// In the order in which they go down.
    pub modifiers: Vec<Modifier>,
    /// The key itself.
    pub key: Key,
}

/// A key that is held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Modifier {
    /// Control.
    Ctrl,
    /// Shift.
    Shift,
    /// Alt or Option.
    Alt,
    /// Command, Super or the Windows key.
    Meta,
}

/// A key that is pressed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "a key is described by its name")]
pub enum Key {
    /// The key that gives this character. After a modifier, a letter is in lower case.
    Char(char),
    /// F1 to F12.
    Function(u8),
    Enter,
    Tab,
    Escape,
    Backspace,
    Delete,
    Insert,
    Home,
    End,
    PageUp,
    PageDown,
    Left,
    Right,
    Up,
    Down,
}

impl Word for Modifier {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("ctrl", Self::Ctrl),
        ("control", Self::Ctrl),
        ("shift", Self::Shift),
        ("alt", Self::Alt),
        ("option", Self::Alt),
        ("meta", Self::Meta),
        ("cmd", Self::Meta),
        ("super", Self::Meta),
    ];
}

impl Word for Key {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("enter", Self::Enter),
        ("return", Self::Enter),
        ("tab", Self::Tab),
        ("escape", Self::Escape),
        ("esc", Self::Escape),
        ("space", Self::Char(' ')),
        ("plus", Self::Char('+')),
        ("backspace", Self::Backspace),
        ("delete", Self::Delete),
        ("del", Self::Delete),
        ("insert", Self::Insert),
        ("home", Self::Home),
        ("end", Self::End),
        ("pageup", Self::PageUp),
        ("pagedown", Self::PageDown),
        ("left", Self::Left),
        ("arrowleft", Self::Left),
        ("right", Self::Right),
        ("arrowright", Self::Right),
        ("up", Self::Up),
        ("arrowup", Self::Up),
        ("down", Self::Down),
        ("arrowdown", Self::Down),
    ];
}

fn named<T: Word>(written: &str) -> Option<T> {
    let name = written.trim().replace(['_', ' '], "");
    let found = T::WORDS
        .iter()
        .find(|(word, _)| word.eq_ignore_ascii_case(&name));
    found.map(|(_, choice)| *choice)
}

fn key(written: &str) -> Option<Key> {
    let character = |text: &str| text.parse::<char>().ok().filter(|c| !c.is_control());
    let function = || written.trim().strip_prefix(['f', 'F'])?.parse().ok();
    (character(written).or_else(|| character(written.trim())))
        .map(Key::Char)
        .or_else(|| named(written))
        .or_else(|| {
            function()
                .filter(|n| (1..=12).contains(n))
                .map(Key::Function)
        })
}

impl FromStr for Chord {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        // A `+` at the very end is the key itself.
        let but_last = written.strip_suffix('+').unwrap_or(written);
        let (held, last) = written.split_at(but_last.rfind('+').map_or(0, |at| at + 1));
        let modifier = |name: &str| {
            named(name).ok_or_else(|| format!("`{name}` is none of ctrl, shift, alt and meta"))
        };
        let modifiers: Vec<_> = held
            .split_terminator('+')
            .map(modifier)
            .collect::<Result<_, _>>()?;
        let key = match key(last) {
            Some(Key::Char(letter)) if !modifiers.is_empty() => {
                Key::Char(letter.to_ascii_lowercase())
            }
            Some(key) => key,
            None => {
                return Err(format!(
                    "`{last}` is not a key; write one character, f1 to f12, or a name such as enter, tab, escape, pagedown or left"
                ));
            }
        };
        Ok(Self { modifiers, key })
    }
}

impl Read for Chord {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.convert(node, |value| value.to_text().to_string().parse())
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for modifier in &self.modifiers {
            write!(f, "{}+", modifier.word())?;
        }
        match self.key {
            Key::Char(character) if character != ' ' => write!(f, "{character}"),
            Key::Function(number) => write!(f, "f{number}"),
            key => f.write_str(key.word()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_are_read_in_their_usual_spellings() {
        let read = |written: &str| written.parse::<Chord>().map(|chord| chord.to_string());
        for (written, expected) in [
            ("Control + A", "ctrl+a"),
            ("A", "A"),
            ("f", "f"),
            ("ctrl+shift+Page_Down", "ctrl+shift+pagedown"),
            ("cmd++", "meta++"),
            ("+", "+"),
            (" ", "space"),
            ("alt+F4", "alt+f4"),
        ] {
            assert_eq!(read(written).as_deref(), Ok(expected));
        }
        for written in ["", "ctrl+", "ctrl", "a+b", "f13", "hello", "\n"] {
            assert!(read(written).is_err(), "{written:?}");
        }
    }
}
