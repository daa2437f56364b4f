//! The verbs for desktop programs: `launch`, `window` and `pixels`.

use std::fmt;

use super::{Action, Command, Conventions, Driver, Reach, VerbSet};
use crate::{
    Phase,
    read::{Node, Read, Reader, Table, Word, keys},
};

/// Something to do with a program that has a window.
#[derive(Clone, Debug, PartialEq)]
pub enum DesktopAction {
    /// Start it, and wait for its window.
    Launch(Command),
    /// Read a text from its window.
    Read(WindowText),
    /// The same, without waiting for the text to stop changing.
    ReadAtOnce(WindowText),
    /// Count the pixels of one colour.
    Count(Pixels),
}

/// A text that any window gives away, whatever toolkit drew it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WindowText {
    /// What its title bar says.
    Title,
    /// The text that is selected in it.
    Selection,
}

/// Which pixels to count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pixels {
    /// The colour to look for.
    pub colour: Colour,
    /// How far each of red, green and blue may be from it.
    pub fuzz: u8,
    /// Where to look. With none, in all of the client area.
    pub area: Option<Area>,
}

/// Red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colour(pub [u8; 3]);

/// A rectangle of a window's client area, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    /// From the left edge.
    pub x: u16,
    /// From the top edge.
    pub y: u16,
    /// At least 1.
    pub width: u16,
    /// At least 1.
    pub height: u16,
}

pub(super) const VERBS: VerbSet = VerbSet {
    driver: Driver::Desktop,
    name: "desktop",
    verbs: &keys! { "desktop verbs":
        /// Starts this desktop program and waits for its window.
        launch: Command,
        /// Reads the window's title or its selected text.
        window: Choice(WindowText::words),
        /// Counts the window's pixels of this colour, written #rrggbb.
        pixels: Text,
    },
    options: &keys! { "desktop options":
        /// Additions to the program's environment.
        env: Fields,
        /// Where the program runs, from the spec's folder.
        cwd: Text,
        /// Where `pixels` counts: [x, y, width, height] of the client area.
        area: Numbers(4),
        /// How far red, green and blue may each be off, from 0 to 255.
        fuzz: Number,
    },
    phase: Phase::Desktop,
    reach: Reach::ThisMachine,
    conventions: &Conventions::NONE,
    read: |verb, table, reader| {
        let action = match verb {
            "launch" => Command::read(verb, table, reader).map(DesktopAction::Launch),
            "window" => table.required(verb, reader).map(DesktopAction::Read),
            _ => Pixels::read(verb, table, reader).map(DesktopAction::Count),
        };
        action.map(Action::Desktop)
    },
};

impl Word for WindowText {
    const WORDS: &'static [(&'static str, Self)] =
        &[("title", Self::Title), ("selection", Self::Selection)];
}

impl Pixels {
    fn read(verb: &'static str, table: &mut Table<'_>, reader: &mut Reader) -> Option<Self> {
        let colour = table.required(verb, reader);
        let area = table.optional("area", reader);
        let fuzz = table.node("fuzz").and_then(|fuzz| {
            reader.convert(fuzz, |value| {
                (value.to_text().to_string().parse()).map_err(|_| {
                    format!(
                        "`fuzz` is how far red, green and blue may each be off, from 0 \
                         to 255, and {value} is not that"
                    )
                })
            })
        });
        Some(Self {
            colour: colour?,
            fuzz: fuzz.unwrap_or_default(),
            area,
        })
    }
}

impl Read for Colour {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.convert(node, |value| {
            let written = value.to_text().to_string();
            let digits = written.trim().strip_prefix('#').filter(|digits| {
                digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
            });
            let [_, channels @ ..] = digits
                .and_then(|digits| u32::from_str_radix(digits, 16).ok())
                .ok_or_else(|| format!("{value} is not a colour such as \"#1f77b4\""))?
                .to_be_bytes();
            Ok(Self(channels))
        })
    }
}

impl Read for Area {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let numbers = Vec::<u64>::read(node, reader)?.into_iter();
        let numbers: Result<Vec<_>, _> = numbers.map(u16::try_from).collect();
        if let Ok(&[x, y, width @ (1..), height @ (1..)]) = numbers.as_deref() {
            return Some(Self {
                x,
                y,
                width,
                height,
            });
        }
        reader
            .problem(node, "expected [x, y, width, height] in pixels")
            .help("each can be at most 65535, and the area cannot be empty");
        None
    }
}

/// The step in a few words, less a program's arguments.
impl fmt::Display for DesktopAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Launch(_) => f.write_str("launch"),
            Self::Read(text) | Self::ReadAtOnce(text) => write!(f, "window {}", text.word()),
            Self::Count(pixels) => write!(f, "pixels {pixels}"),
        }
    }
}

impl fmt::Display for Pixels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Colour([red, green, blue]) = self.colour;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")?;
        if self.fuzz > 0 {
            write!(f, " ±{}", self.fuzz)?;
        }
        self.area.map_or(Ok(()), |area| write!(f, " in {area}"))
    }
}

impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", [self.x, self.y, self.width, self.height])
    }
}
