//! Names that a release had, kept so that programs written against it still build.

use std::fmt;

use crate::{Address, Locator, PageCommand, PageStep, Session, Text, Validation};

/// The former name of [`TargetConfig`](crate::TargetConfig).
#[deprecated(note = "use `TargetConfig`")]
pub type Setting = crate::TargetConfig;

impl crate::Value {
    /// The same value, whose lists of more than `longest` items give their text as a [`Series`](crate::Series).
    #[deprecated(note = "fencepost no longer uses it")]
    pub fn with_series(&self, longest: usize) -> Self {
        match self {
            Self::List(items) if items.len() > longest => {
                let (count, items) = (items.len() as u64, std::sync::Arc::clone(items));
                let item = move |index| items.get(index as usize).cloned().unwrap_or(Self::Null);
                Self::Items(crate::value::Items {
                    count,
                    item: std::sync::Arc::new(item),
                })
            }
            Self::List(items) => {
                Self::List(items.iter().map(|it| it.with_series(longest)).collect())
            }
            Self::Map(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, it)| (key.clone(), it.with_series(longest)));
                Self::Map(std::sync::Arc::new(entries.collect()))
            }
            other => other.clone(),
        }
    }
}

/// A page step as a release had it. Specs now give a [`PageStep`], and drivers still take this.
#[derive(Clone, Debug)]
pub struct PageAction {
    /// What to do.
    pub verb: PageVerb,
    /// Whose page.
    pub session: Option<Session>,
}

/// The verbs of a [`PageAction`]. An element is given by its CSS selector.
#[derive(Clone, Debug)]
pub enum PageVerb {
    /// Load this address.
    Open(Box<Address>),
    /// Replace this field's content with this text.
    Fill(String, Text),
    /// Give this element's text or value.
    Read(String),
    /// Give this element's place in the viewport.
    Box(String),
    /// Give the value of this JavaScript.
    Js(String),
}

impl From<&PageAction> for PageStep {
    fn from(action: &PageAction) -> Self {
        let mut step = Self::new(match action.verb.clone() {
            PageVerb::Open(address) => PageCommand::Open(address, None),
            PageVerb::Fill(css, text) => {
                PageCommand::Fill(Locator::Css(css), text, Validation::Kept)
            }
            PageVerb::Read(css) => PageCommand::Read(Locator::Css(css)),
            PageVerb::Box(css) => PageCommand::Box(Locator::Css(css)),
            PageVerb::Js(script) => PageCommand::Js(script),
        });
        step.session.clone_from(&action.session);
        step
    }
}

impl fmt::Display for PageVerb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, session) = (self.clone(), None);
        PageStep::from(&PageAction { verb, session }).fmt(f)
    }
}
