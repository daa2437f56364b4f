//! The verbs that act on the page or window opened last: `click`, `type`, `press`, `resize` and `screenshot`.

use std::fmt;

use super::{
    Action, Chord, Conventions, Driver, PageCommand, PageStep, Reach, VerbSet,
    locator::LOCATOR,
    page::{DIALOG, FRAME},
};
use crate::{
    Phase, Text, Value,
    read::{Content, Node, Read, Reader, Table, keys},
};

/// No screen is larger, and X11 counts pixels in 16 bits.
const MOST_PIXELS: u16 = 16_384;

/// Something that a user does with the mouse or the keyboard.
#[derive(Clone, Debug, PartialEq)]
pub enum Gesture {
    /// Click the left button.
    Click(Spot),
    /// Type this text, a key at a time.
    Type(Text),
    /// Press and release these keys.
    Press(Chord),
    /// Give the viewport or the client area this size.
    Resize {
        /// In pixels, at least 1.
        width: u16,
        /// In pixels, at least 1.
        height: u16,
    },
    /// Save a picture under this name.
    Screenshot(String),
}

/// Where a click lands.
#[derive(Clone, Debug, PartialEq)]
pub enum Spot {
    /// On the element that this CSS selector finds.
    Element(String),
    /// On this pixel of the viewport or the client area.
    Point {
        /// From the left edge.
        x: u16,
        /// From the top edge.
        y: u16,
    },
}

pub(super) const VERBS: VerbSet = VerbSet {
    driver: Driver::Gesture,
    name: "keys and mouse",
    verbs: &keys! { "gesture verbs":
        /// Clicks this element, or the point [x, y].
        click: Either(&[LOCATOR, Numbers(2)]),
        /// Types this text into the page or window opened last.
        type: Text,
        /// Presses these keys together, as in ctrl+a.
        press: Text,
        /// Gives the page or window the size [width, height].
        resize: Numbers(2),
        /// Saves a picture of the page or window under this name.
        screenshot: Text,
    },
    options: &keys! { "gesture options":
        /// The frame to work in, or a list that leads into nested ones.
        frame: FRAME,
        /// What to say to a dialog that the step opens. The default is to accept it.
        dialog: DIALOG,
    },
    phase: Phase::Harmless,
    reach: Reach::TargetOnly,
    conventions: &Conventions::NONE,
    read,
};

fn read(verb: &'static str, table: &mut Table<'_>, reader: &mut Reader) -> Option<Action> {
    let on_a_page = |command, table: &mut Table<'_>, reader: &mut Reader| {
        PageStep::read(command, table, reader).map(|step| Action::Browser(Box::new(step)))
    };
    table.allow(VERBS.options.names());
    let node = table
        .required_node(verb)
        .and_then(|node| reader.expanded(node));
    let gesture = match (verb, &node) {
        (_, None) => None,
        ("click", Some(node)) if matches!(node.content, Content::Table(_)) => {
            return on_a_page(
                Read::read(node, reader).map(PageCommand::Click),
                table,
                reader,
            );
        }
        ("click", Some(node)) => Read::read(node, reader).map(Gesture::Click),
        ("type", Some(node)) => Read::read(node, reader).map(Gesture::Type),
        ("press", Some(node)) => Read::read(node, reader).map(Gesture::Press),
        ("screenshot", Some(node)) => Read::read(node, reader).map(Gesture::Screenshot),
        (_, Some(node)) => pixel_pair(node, "[width, height]", 1, reader)
            .map(|[width, height]| Gesture::Resize { width, height }),
    };
    if VERBS.options.names().any(|key| table.has(key)) {
        return on_a_page(gesture.map(PageCommand::from), table, reader);
    }
    gesture.map(Action::Gesture)
}

impl Read for Spot {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let node = reader.expanded(node)?;
        match node.content {
            Content::Constant(Value::Text(_)) => String::read(&node, reader).map(Self::Element),
            _ => pixel_pair(&node, "a selector or [x, y]", 0, reader)
                .map(|[x, y]| Self::Point { x, y }),
        }
    }
}

fn pixel_pair(node: &Node, form: &str, least: u16, reader: &mut Reader) -> Option<[u16; 2]> {
    // A position that was worked out from a `box` has decimals.
    let pixels = Vec::<f64>::read(node, reader)?.into_iter().map(|number| {
        (f64::from(least)..=f64::from(MOST_PIXELS))
            .contains(&number)
            .then_some(number as u16)
    });
    let pair = pixels
        .collect::<Option<Vec<_>>>()
        .and_then(|pixels| pixels.try_into().ok());
    if pair.is_none() {
        reader.problem(
            node,
            format!("expected {form}, in pixels from {least} to {MOST_PIXELS}"),
        );
    }
    pair
}

/// The gesture as a spec writes it, less any text that is typed.
impl fmt::Display for Gesture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Click(Spot::Element(selector)) => write!(f, "click {selector}"),
            Self::Click(Spot::Point { x, y }) => write!(f, "click [{x}, {y}]"),
            Self::Type(_) => f.write_str("type"),
            Self::Press(chord) => write!(f, "press {chord}"),
            Self::Resize { width, height } => write!(f, "resize [{width}, {height}]"),
            Self::Screenshot(name) => write!(f, "screenshot {name}"),
        }
    }
}
