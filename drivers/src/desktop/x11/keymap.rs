//! Which key gives which symbol. A symbol that no key gives is put on an unused key for a while.
//!
//! The borrowed keys are noted on the root window, so that a run that was killed cannot use them
//! up for good: the next one takes them over, and gives them back.

use x11rb::{
    NO_SYMBOL,
    connection::Connection,
    protocol::xproto::{AtomEnum, ConnectionExt as _, Keycode, Keysym, PropMode},
    wrapper::ConnectionExt as _,
};

use super::connection::X11;
use crate::desktop::error::DesktopError;

pub(super) struct Keymap<'a> {
    x11: &'a X11,
    keys: Vec<MappedKey>,
}

struct MappedKey {
    code: Keycode,
    /// What it gives alone, and with Shift.
    symbols: [Keysym; 2],
    usage: KeyUse,
}

#[derive(Clone, Copy, PartialEq)]
enum KeyUse {
    Layout,
    Unused,
    Borrowed,
}

/// Whether a symbol needs Shift.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ShiftLevel {
    Plain,
    Shifted,
}

impl<'a> Keymap<'a> {
    pub fn read(x11: &'a X11) -> Result<Self, DesktopError> {
        let setup = x11.connection.setup();
        // Toolkits take the first code for "no key".
        let codes = setup.min_keycode.saturating_add(1)..=setup.max_keycode;
        let count = setup.max_keycode.saturating_sub(setup.min_keycode);
        let mapping = (x11.connection.get_keyboard_mapping(*codes.start(), count)?).reply()?;
        let modifiers = x11.connection.get_modifier_mapping()?.reply()?.keycodes;
        let noted = x11.numbers(x11.root, x11.atoms._FENCEPOST_BORROWED_KEYS)?;
        let rows = (mapping.keysyms).chunks(mapping.keysyms_per_keycode.max(1).into());
        let keys = codes.zip(rows).map(|(code, row)| {
            let symbols = [0, 1].map(|level| row.get(level).copied().unwrap_or(NO_SYMBOL));
            let usage = if noted.as_chunks().0.contains(&[code.into(), symbols[0]]) {
                KeyUse::Borrowed
            } else if row.iter().all(|symbol| *symbol == NO_SYMBOL) && !modifiers.contains(&code) {
                KeyUse::Unused
            } else {
                KeyUse::Layout
            };
            MappedKey {
                code,
                symbols,
                usage,
            }
        });
        Ok(Self {
            x11,
            keys: keys.collect(),
        })
    }

    /// The main block has the lowest codes, so its keys are preferred to odd ones such as `(` on
    /// a keypad.
    pub fn find(&self, symbol: Keysym) -> Option<(Keycode, ShiftLevel)> {
        self.keys.iter().find_map(|key| match key.symbols {
            [plain, _] if plain == symbol => Some((key.code, ShiftLevel::Plain)),
            [_, shifted] if shifted == symbol => Some((key.code, ShiftLevel::Shifted)),
            _ => None,
        })
    }

    /// Puts the first of `coming` on keys, as many as there is room for. The program must have
    /// read all earlier keys, since it looks a key's symbol up only then.
    pub fn borrow_for(&mut self, coming: impl Iterator<Item = Keysym>) -> Result<(), DesktopError> {
        let spare = |usage| self.keys.iter().filter(move |key| key.usage == usage);
        // One stays unused, since enigo and its like do not start otherwise.
        let mut free: Vec<_> = (spare(KeyUse::Unused).skip(1).chain(spare(KeyUse::Borrowed)))
            .map(|key| key.code)
            .collect();
        let mut bindings: Vec<(Keycode, Keysym)> = Vec::new();
        for symbol in coming {
            if let Some((code, _)) = self.find(symbol) {
                if bindings.iter().any(|(taken, _)| *taken == code) {
                    break;
                }
                free.retain(|free| *free != code);
            } else if bindings.iter().all(|(_, bound)| *bound != symbol) {
                if free.is_empty() {
                    break;
                }
                bindings.push((free.remove(0), symbol));
            }
        }
        if bindings.is_empty() {
            return DesktopError::impossible(
                "the keyboard lacks a key that is needed, and no unused key can stand in for it",
            );
        }
        self.bind(&bindings)
    }

    fn bind(&mut self, bindings: &[(Keycode, Keysym)]) -> Result<(), DesktopError> {
        let (x11, connection) = (self.x11, &self.x11.connection);
        for &(code, symbol) in bindings {
            // Given once, a capital would become its small letter.
            connection.change_keyboard_mapping(1, code, 2, &[symbol; 2])?;
            for key in self.keys.iter_mut().filter(|key| key.code == code) {
                key.symbols = [symbol; 2];
                key.usage = if symbol == NO_SYMBOL {
                    KeyUse::Unused
                } else {
                    KeyUse::Borrowed
                };
            }
        }
        let note = self
            .borrowed()
            .flat_map(|key| [key.code.into(), key.symbols[0]]);
        let (name, note) = (x11.atoms._FENCEPOST_BORROWED_KEYS, note.collect::<Vec<_>>());
        connection.change_property32(
            PropMode::REPLACE,
            x11.root,
            name,
            AtomEnum::CARDINAL,
            &note,
        )?;
        Ok(connection.sync()?)
    }

    fn borrowed(&self) -> impl Iterator<Item = &MappedKey> {
        self.keys.iter().filter(|key| key.usage == KeyUse::Borrowed)
    }
}

/// Makes every borrowed key unused again.
pub(super) fn restore(x11: &X11) -> Result<(), DesktopError> {
    let mut keymap = Keymap::read(x11)?;
    let blanks: Vec<_> = keymap.borrowed().map(|key| (key.code, NO_SYMBOL)).collect();
    keymap.bind(&blanks)
}
