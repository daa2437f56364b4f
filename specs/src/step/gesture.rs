//! The verbs that act on the page or window opened last: `click`, `type`, `press` and `resize`.

use std::fmt;

use super::{Action, Chord, Conventions, Driver, Reach, VerbSet};
use crate::{
    Phase, Text, Value,
    read::{Content, KeySet, Node, Read, Reader, keys},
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
        /// Clicks a CSS selector's element, or the point [x, y].
        click: Either(&[Text, Numbers(2)]),
        /// Types this text into the page or window opened last.
        type: Text,
        /// Presses these keys together, as in ctrl+a.
        press: Text,
        /// Gives the page or window the size [width, height].
        resize: Numbers(2),
    },
    options: &KeySet::NONE,
    phase: Phase::Harmless,
    reach: Reach::TargetOnly,
    conventions: &Conventions::NONE,
    read: |verb, table, reader| {
        let gesture = match verb {
            "click" => table.required(verb, reader).map(Gesture::Click),
            "type" => table.required(verb, reader).map(Gesture::Type),
            "press" => table.required(verb, reader).map(Gesture::Press),
            _ => {
                let size = pixel_pair(table.required_node(verb)?, "[width, height]", 1, reader);
                size.map(|[width, height]| Gesture::Resize { width, height })
            }
        };
        gesture.map(Action::Gesture)
    },
};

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
        }
    }
}
