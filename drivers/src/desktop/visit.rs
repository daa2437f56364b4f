//! The desktop steps, in terms of any window system. All of this runs on the seat's thread.

use std::time::Duration;

use fencepost_specs::{Chord, Gesture, Key, Pixels, Spot, Text, WindowText};
use serde_json::{Value as Json, json};

use super::{
    family::Family,
    picture::Picture,
    screen::{Focus, Hitch, Patience, Screen, Spell, Window},
};

/// The most bytes that one step types.
const LONGEST_TEXT: u64 = 1 << 20;
/// A program that has slept this long has drawn what it had to.
const REST: Duration = Duration::from_millis(15);
/// So has one that has worked this long without sleeping.
const WORK: Duration = Duration::from_millis(200);
/// A text that has stayed the same this long is taken as final.
const STEADY: Duration = Duration::from_millis(100);
/// A title with a clock or a frame rate in it never is.
const LONGEST_WAIT_FOR_STEADY: Duration = Duration::from_secs(2);

/// One step's dealings with one program.
pub(super) struct Visit<'a> {
    pub screen: &'a dyn Screen,
    pub patience: &'a Patience<'a>,
    /// The launched process.
    pub leader: u32,
}

impl<'a> Visit<'a> {
    pub fn has_window(&self) -> Result<bool, Hitch> {
        Ok(unless_closed(self.window())?.is_some())
    }

    /// Waits until a new window is in front and drawn.
    pub fn greet(&self) -> Result<Json, Hitch> {
        self.look(|| {
            self.settle()?;
            Ok(self.active_window()?.read(WindowText::Title)?.into())
        })
    }

    pub fn gesture(&self, gesture: &Gesture) -> Result<Json, Hitch> {
        let window = self.active_window()?;
        let mut result = Json::from("");
        match gesture {
            Gesture::Click(Spot::Point { x, y }) => window.click(*x, *y)?,
            Gesture::Click(Spot::Element(_)) => {
                return Hitch::impossible("a window has no selectors; click at [x, y]");
            }
            Gesture::Type(text) => window.press(&chords(text)?)?,
            Gesture::Press(chord) => window.press(std::slice::from_ref(chord))?,
            Gesture::Resize { width, height } => {
                let (width, height) = window.resize(*width, *height)?;
                result = json!({ "width": width, "height": height });
            }
        }
        self.settle()?;
        Ok(result)
    }

    pub fn read(&self, text: WindowText) -> Result<Json, Hitch> {
        self.look(|| {
            let window = self.window()?;
            window.catch_up()?;
            let (mut latest, mut steady) = (String::new(), Spell::of(STEADY));
            self.patience.poll(LONGEST_WAIT_FOR_STEADY, || {
                let now = window.read(text)?;
                Ok(steady.note(std::mem::replace(&mut latest, now) == latest))
            })?;
            Ok(latest.into())
        })
    }

    pub fn count(&self, pixels: Pixels) -> Result<Json, Hitch> {
        let picture = self.look(|| self.active_window()?.capture(pixels.area))?;
        Ok(json!({ "count": picture.count(pixels.colour, pixels.fuzz) }))
    }

    pub fn photograph(&self) -> Result<Picture, Hitch> {
        let window = self.window()?;
        window.capture(Some(window.visible_area()?))
    }

    /// Looking changes nothing, so it starts over when one window gives way to another.
    fn look<T>(&self, look: impl Fn() -> Result<T, Hitch>) -> Result<T, Hitch> {
        self.patience.wait(|| match look() {
            Err(Hitch::Closed) if !Family::of(self.leader).is_empty() => Ok(None),
            seen => seen.map(Some),
        })
    }

    fn window(&self) -> Result<Box<dyn Window + 'a>, Hitch> {
        let family = Family::of(self.leader);
        (self.screen.front_window(family, self.patience)?).ok_or(Hitch::Closed)
    }

    fn active_window(&self) -> Result<Box<dyn Window + 'a>, Hitch> {
        let window = self.window()?;
        if window.activate()? == Focus::Gained {
            self.settle()?;
        }
        Ok(window)
    }

    /// Waits until the program has dealt with its input, which may close or open a window.
    ///
    /// Toolkits put off layout and drawing until no event is waiting, so having taken the input
    /// in is not enough. The second round covers what the first one set off.
    fn settle(&self) -> Result<(), Hitch> {
        for _ in 0..2 {
            unless_closed(self.window().and_then(|window| window.catch_up()))?;
            let family = Family::of(self.leader);
            let mut rest = family.rest(REST, WORK);
            self.patience.wait(|| Ok(rest()))?;
        }
        Ok(())
    }
}

fn unless_closed<T>(result: Result<T, Hitch>) -> Result<Option<T>, Hitch> {
    match result {
        Err(Hitch::Closed) => Ok(None),
        other => other.map(Some),
    }
}

/// The keys that type `text`. None is pressed unless all of it can be typed.
fn chords(text: &Text) -> Result<Vec<Chord>, Hitch> {
    if text.len() > LONGEST_TEXT {
        return Hitch::impossible("one step types at most 1 MiB into a window");
    }
    let Some(text) = text.to_unicode() else {
        return Hitch::impossible("no key types a lone surrogate");
    };
    let chord = |character: char| {
        let key = match character {
            '\n' => Key::Enter,
            '\t' => Key::Tab,
            _ if character.is_control() => {
                return Hitch::impossible(format!("no key types U+{:04X}", u32::from(character)));
            }
            _ => Key::Char(character),
        };
        let modifiers = Vec::new();
        Ok(Chord { modifiers, key })
    };
    text.chars().map(chord).collect()
}
