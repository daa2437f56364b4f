//! The desktop steps, in terms of any window system. All of this runs on the display's thread.

use std::time::Duration;

use fencepost_specs::{Chord, Gesture, Key, Pixels, Spot, Text, WindowText};
use serde_json::{Value as Json, json};

use super::{
    error::DesktopError,
    picture::Picture,
    poll::{Poller, StableFor, until_idle},
    screen::{Focus, Screen, Window},
};
use crate::sys::{ProcessMark, ProcessTree};

/// The most bytes that one step types.
const LONGEST_TEXT: u64 = 1 << 20;
/// A program that has slept this long has drawn what it had to.
const IDLE_AFTER: Duration = Duration::from_millis(15);
/// So has one that has worked this long without sleeping.
const BUSY_AFTER: Duration = Duration::from_millis(200);
/// A text that has stayed the same this long is taken as final.
const STEADY: Duration = Duration::from_millis(100);
/// A title with a clock or a frame rate in it never is.
const LONGEST_WAIT_FOR_STEADY: Duration = Duration::from_secs(2);

/// One step on one program.
pub(super) struct DesktopStep<'a> {
    pub screen: &'a dyn Screen,
    pub poller: &'a Poller<'a>,
    pub mark: &'a ProcessMark,
}

impl<'a> DesktopStep<'a> {
    pub fn has_window(&self) -> Result<bool, DesktopError> {
        Ok(unless_closed(self.window())?.is_some())
    }

    /// Waits until a new window is in front and drawn.
    pub fn wait_until_drawn(&self) -> Result<Json, DesktopError> {
        self.look(|| {
            self.settle()?;
            Ok(self.active_window()?.read(WindowText::Title)?.into())
        })
    }

    pub fn gesture(&self, gesture: &Gesture) -> Result<Json, DesktopError> {
        let window = self.active_window()?;
        let mut result = Json::from("");
        match gesture {
            Gesture::Click(Spot::Point { x, y }) => window.click(*x, *y)?,
            Gesture::Click(Spot::Element(_)) => {
                return DesktopError::impossible("a window has no selectors; click at [x, y]");
            }
            // The picture is taken once the window is in front and drawn.
            Gesture::Screenshot(_) => {}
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

    pub fn read(&self, text: WindowText) -> Result<Json, DesktopError> {
        self.look(|| {
            let window = self.window()?;
            window.catch_up()?;
            let (mut latest, mut steady) = (String::new(), StableFor::new(STEADY));
            self.poller.poll(LONGEST_WAIT_FOR_STEADY, || {
                let now = window.read(text)?;
                Ok(steady.note(std::mem::replace(&mut latest, now) == latest))
            })?;
            Ok(latest.into())
        })
    }

    pub fn read_at_once(&self, text: WindowText) -> Result<Json, DesktopError> {
        self.look(|| Ok(self.window()?.read(text)?.into()))
    }

    pub fn count(&self, pixels: Pixels) -> Result<Json, DesktopError> {
        let picture = self.look(|| self.active_window()?.capture(pixels.area))?;
        Ok(json!({ "count": picture.count(pixels.colour, pixels.fuzz) }))
    }

    pub fn screenshot(&self) -> Result<Picture, DesktopError> {
        let window = self.window()?;
        window.capture(Some(window.visible_area()?))
    }

    /// Looking changes nothing, so it starts over when one window gives way to another.
    fn look<T>(&self, look: impl Fn() -> Result<T, DesktopError>) -> Result<T, DesktopError> {
        self.poller.wait(|| match look() {
            Err(DesktopError::Closed) if !ProcessTree::of(self.mark).is_empty() => Ok(None),
            seen => seen.map(Some),
        })
    }

    fn window(&self) -> Result<Box<dyn Window + 'a>, DesktopError> {
        (self.screen.front_window(self.mark, self.poller)?).ok_or(DesktopError::Closed)
    }

    fn active_window(&self) -> Result<Box<dyn Window + 'a>, DesktopError> {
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
    fn settle(&self) -> Result<(), DesktopError> {
        for _ in 0..2 {
            unless_closed(self.window().and_then(|window| window.catch_up()))?;
            let processes = ProcessTree::of(self.mark);
            let mut rest = until_idle(&processes, IDLE_AFTER, BUSY_AFTER);
            self.poller.wait(|| Ok(rest()))?;
        }
        Ok(())
    }
}

fn unless_closed<T>(result: Result<T, DesktopError>) -> Result<Option<T>, DesktopError> {
    match result {
        Err(DesktopError::Closed) => Ok(None),
        other => other.map(Some),
    }
}

/// The keys that type `text`. None is pressed unless all of it can be typed.
fn chords(text: &Text) -> Result<Vec<Chord>, DesktopError> {
    if text.len() > LONGEST_TEXT {
        return DesktopError::impossible("one step types at most 1 MiB into a window");
    }
    let Some(text) = text.to_unicode() else {
        return DesktopError::impossible("no key types a lone surrogate");
    };
    let chord = |character: char| {
        let key = match character {
            '\n' => Key::Enter,
            '\t' => Key::Tab,
            _ if character.is_control() => {
                return DesktopError::impossible(format!(
                    "no key types U+{:04X}",
                    u32::from(character)
                ));
            }
            _ => Key::Char(character),
        };
        let modifiers = Vec::new();
        Ok(Chord { modifiers, key })
    };
    text.chars().map(chord).collect()
}
