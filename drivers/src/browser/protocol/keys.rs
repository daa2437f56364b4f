//! Key presses, in the terms of each protocol.

use fencepost_specs::{Chord, Key, Modifier};
use serde_json::{Value as Json, json};

use crate::browser::error::PageError;

/// WebDriver reads these private-use characters as named keys.
const WEBDRIVER_KEYS: std::ops::RangeInclusive<char> = '\u{e000}'..='\u{e05d}';

/// The keys of a US keyboard that are neither letters nor digits: what each gives, alone and with
/// shift, its `code` and its `keyCode`.
const PUNCTUATION: &[(&str, &str, u8)] = &[
    (" ", "Space", 32),
    (";:", "Semicolon", 186),
    ("=+", "Equal", 187),
    (",<", "Comma", 188),
    ("-_", "Minus", 189),
    (".>", "Period", 190),
    ("/?", "Slash", 191),
    ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220),
    ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
];

/// A key as a page's events describe it, and its character in WebDriver.
struct KeyCodes {
    key: String,
    code: String,
    key_code: u8,
    webdriver: char,
}

impl KeyCodes {
    fn named(name: &str, key_code: u8, webdriver: char) -> Self {
        Self {
            key: name.to_owned(),
            code: name.to_owned(),
            key_code,
            webdriver,
        }
    }

    fn character(character: char) -> Self {
        let upper = character.to_ascii_uppercase();
        let (code, key_code) = match upper {
            'A'..='Z' => (format!("Key{upper}"), upper as u8),
            '0'..='9' => (format!("Digit{upper}"), upper as u8),
            _ => (PUNCTUATION.iter().find(|(gives, ..)| gives.contains(upper)))
                .map(|(_, code, key_code)| ((*code).to_owned(), *key_code))
                .unwrap_or_default(),
        };
        Self {
            key: character.to_string(),
            code,
            key_code,
            webdriver: character,
        }
    }

    fn key(chord: &Chord) -> Self {
        match chord.key {
            Key::Char(character) if chord.modifiers.contains(&Modifier::Shift) => {
                Self::character(character.to_ascii_uppercase())
            }
            Key::Char(character) => Self::character(character),
            Key::Function(number) => Self::named(
                &format!("F{number}"),
                111 + number,
                char::from_u32(0xe030 + u32::from(number)).unwrap_or_default(),
            ),
            Key::Backspace => Self::named("Backspace", 8, '\u{e003}'),
            Key::Tab => Self::named("Tab", 9, '\u{e004}'),
            Key::Enter => Self::named("Enter", 13, '\u{e006}'),
            Key::Escape => Self::named("Escape", 27, '\u{e00c}'),
            Key::PageUp => Self::named("PageUp", 33, '\u{e00e}'),
            Key::PageDown => Self::named("PageDown", 34, '\u{e00f}'),
            Key::End => Self::named("End", 35, '\u{e010}'),
            Key::Home => Self::named("Home", 36, '\u{e011}'),
            Key::Left => Self::named("ArrowLeft", 37, '\u{e012}'),
            Key::Up => Self::named("ArrowUp", 38, '\u{e013}'),
            Key::Right => Self::named("ArrowRight", 39, '\u{e014}'),
            Key::Down => Self::named("ArrowDown", 40, '\u{e015}'),
            Key::Insert => Self::named("Insert", 45, '\u{e016}'),
            Key::Delete => Self::named("Delete", 46, '\u{e017}'),
        }
    }

    fn modifier(modifier: Modifier) -> Self {
        let mut key = match modifier {
            Modifier::Shift => Self::named("Shift", 16, '\u{e008}'),
            Modifier::Ctrl => Self::named("Control", 17, '\u{e009}'),
            Modifier::Alt => Self::named("Alt", 18, '\u{e00a}'),
            Modifier::Meta => Self::named("Meta", 91, '\u{e03d}'),
        };
        key.code.push_str("Left");
        key
    }

    fn cdp_event(&self, kind: &str, held: &[Modifier], text: &str) -> Json {
        let bit = |modifier: &Modifier| match modifier {
            Modifier::Alt => 1,
            Modifier::Ctrl => 2,
            Modifier::Meta => 4,
            Modifier::Shift => 8,
        };
        json!({
            "type": kind,
            "modifiers": held.iter().fold(0, |bits, modifier| bits | bit(modifier)),
            "key": self.key,
            "code": self.code,
            "windowsVirtualKeyCode": self.key_code,
            "text": text,
        })
    }
}

/// The presses that type `text`, or why there are none.
pub(in crate::browser) fn typing(text: &str) -> Result<Vec<Chord>, PageError> {
    let press = |character: char| {
        let key = match character {
            '\n' => Key::Enter,
            '\t' => Key::Tab,
            _ if character.is_control() || WEBDRIVER_KEYS.contains(&character) => {
                let code = u32::from(character);
                return Err(PageError::Impossible(format!(
                    "no key types U+{code:04X}; try `fill`"
                )));
            }
            _ => Key::Char(character),
        };
        let modifiers = Vec::new();
        Ok(Chord { modifiers, key })
    };
    text.chars().map(press).collect()
}

/// The parameters of each `Input.dispatchKeyEvent` that `chord` takes.
pub(super) fn cdp_events(chord: &Chord) -> Vec<Json> {
    let (key, held) = (KeyCodes::key(chord), &chord.modifiers[..]);
    let text = match chord.key {
        _ if held.iter().any(|modifier| *modifier != Modifier::Shift) => "",
        Key::Char(_) => &key.key,
        Key::Enter => "\r",
        _ => "",
    };
    let mut events = vec![
        key.cdp_event("keyDown", held, text),
        key.cdp_event("keyUp", held, ""),
    ];
    let mut held = held;
    while let Some((last, earlier)) = held.split_last() {
        let modifier = KeyCodes::modifier(*last);
        events.insert(0, modifier.cdp_event("keyDown", held, ""));
        events.push(modifier.cdp_event("keyUp", earlier, ""));
        held = earlier;
    }
    events
}

/// The WebDriver actions that `chord` takes.
pub(super) fn webdriver_actions(chord: &Chord) -> Vec<Json> {
    let modifiers = chord.modifiers.iter().copied().map(KeyCodes::modifier);
    let keys: Vec<_> = modifiers.chain([KeyCodes::key(chord)]).collect();
    let action = |kind: &str, key: &KeyCodes| json!({ "type": kind, "value": key.webdriver });
    let down = keys.iter().map(|key| action("keyDown", key));
    down.chain(keys.iter().rev().map(|key| action("keyUp", key)))
        .collect()
}
