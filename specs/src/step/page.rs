//! The verbs for a web page: `open`, `fill`, `read`, `box` and `js`.

use crate::read::keys;
use std::fmt;

use super::{Action, Address, Conventions, Driver, Reach, Session, VerbSet, script::Script};
use crate::{Phase, Text};

/// Something to do in a browser.
#[derive(Clone, Debug)]
pub struct PageAction {
    /// What to do.
    pub verb: PageVerb,
    /// Whose page. With none, `open` means the tester's own and the others mean the one used last.
    pub session: Option<Session>,
}

/// What can be done to a page. An element is given by its CSS selector.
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

pub(super) const VERBS: VerbSet = VerbSet {
    driver: Driver::Browser,
    name: "browser",
    verbs: &keys! { "page verbs":
        /// Opens this path or URL in the browser.
        open: Text,
        /// Fills the field that this CSS selector finds.
        fill: Text,
        /// Reads the text or value of the element that this CSS selector finds.
        read: Text,
        /// Gives the top, left, width and height of the element that this CSS selector finds.
        box: Text,
        /// Gives the value of this JavaScript expression in the page.
        js: Text,
    },
    options: &keys! { "page options":
        /// The text that `fill` puts in.
        with: Any,
        /// Steps with the same session share cookies. With false, none are sent.
        session: Either(&[Text, Flag]),
    },
    phase: Phase::Harmless,
    reach: Reach::TargetOnly,
    conventions: &Conventions::NONE,
    read: |verb, table, reader| {
        let session = table.optional("session", reader);
        let verb = match verb {
            "open" => PageVerb::Open(Box::new(table.required(verb, reader)?)),
            "fill" => {
                let (field, text) = (table.required(verb, reader), table.required("with", reader));
                PageVerb::Fill(field?, text?)
            }
            "read" => PageVerb::Read(table.required(verb, reader)?),
            "box" => PageVerb::Box(table.required(verb, reader)?),
            _ => PageVerb::Js(table.required::<Script>(verb, reader)?.0),
        };
        Some(Action::Page(PageAction { verb, session }))
    },
};

impl PageAction {
    /// A field goes by its selector, so what is filled into `#password` is a secret.
    pub(super) fn visit_fields(&self, visit: &mut dyn FnMut(&str, &Text)) {
        if let PageVerb::Fill(selector, text) = &self.verb {
            visit(selector, text);
        }
    }
}

/// The step as a spec writes it, less any text that is filled in.
impl fmt::Display for PageVerb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST_ADDRESS: u64 = 1 << 16;
        match self {
            Self::Open(address) => {
                let mut url = address.to_url_within(LONGEST_ADDRESS);
                url.set_fragment(address.fragment.as_deref());
                write!(f, "open {url}")
            }
            Self::Fill(selector, _) => write!(f, "fill {selector}"),
            Self::Read(selector) => write!(f, "read {selector}"),
            Self::Box(selector) => write!(f, "box {selector}"),
            Self::Js(script) => write!(f, "js {script}"),
        }
    }
}
