//! The verbs for a web page.

use std::fmt;

use super::{
    Action, Address, Conventions, Driver, File, Gesture, Locator, Reach, Session, Spot, VerbSet,
    http::FILE_KEYS, locator::LOCATOR, script::Script,
};
use crate::{
    Phase, Text,
    read::{Content, KeySet, Node, Read, Reader, Table, ValueType, Word, keys},
};

/// Something to do in a browser.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PageStep {
    /// What to do.
    pub command: PageCommand,
    /// Whose page. With none, `open` means the tester's own and the others mean the one used last.
    pub session: Option<Session>,
    /// The frames that it works in, from the outermost.
    pub frames: Vec<Locator>,
    /// What to say to a dialog, if the spec says.
    pub dialog: Option<DialogReply>,
    /// When a look at the page counts.
    pub sampling: Sampling,
}

/// What can be done to a page.
#[derive(Clone, Debug)]
pub enum PageCommand {
    /// Load this address, perhaps on another device.
    Open(Box<Address>, Option<Device>),
    /// Replace this field's content with this text.
    Fill(Locator, Text, Validation),
    /// Choose these files in this field.
    Attach(Locator, Vec<File>),
    /// Click this element.
    Click(Locator),
    /// Move the mouse over it.
    Hover(Locator),
    /// Leave it checked.
    Check(Locator),
    /// Leave it unchecked.
    Uncheck(Locator),
    /// Give its text or value.
    Read(Locator),
    /// Give its place in the viewport, and whether it is covered or clipped.
    Box(Locator),
    /// Give the number of such elements.
    Count(Locator),
    /// Give the value of this JavaScript.
    Js(String),
    /// Do what could be done to a window too.
    Gesture(Gesture),
}

/// What a page is shown on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// A wide screen with a mouse.
    #[default]
    Desktop,
    /// A narrow touch screen that heeds the viewport tag.
    Phone,
}

/// What becomes of the browser's own checks on a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Validation {
    /// They apply.
    Kept,
    /// They are removed, so that the value reaches the server.
    Removed,
}

/// What a user says to a dialog.
#[derive(Clone, Debug, PartialEq)]
pub enum DialogReply {
    /// OK.
    Accept,
    /// Cancel.
    Dismiss,
    /// This text, and OK.
    Answer(String),
}

/// When a look at a page counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sampling {
    /// Once what it sees has stopped changing.
    Settled,
    /// In every frame that is drawn, as `throughout` needs.
    EveryFrame,
}

const ANSWER_KEYS: KeySet = keys! { "dialog":
    /// The text to enter into a prompt.
    answer (required): Text,
};
pub(super) const FRAME: ValueType = ValueType::OneOrMany(&LOCATOR);
pub(super) const DIALOG: ValueType = ValueType::Either(&[
    ValueType::Choice(|| vec!["dismiss", "accept"]),
    ValueType::Table(&ANSWER_KEYS),
]);

pub(super) const VERBS: VerbSet = VerbSet {
    driver: Driver::Browser,
    name: "browser",
    verbs: &keys! { "page verbs":
        /// Opens this path or URL in the browser.
        open: Text,
        /// Fills this field.
        fill: LOCATOR,
        /// Chooses `files` in this file field.
        attach: LOCATOR,
        /// Moves the mouse over this element.
        hover: LOCATOR,
        /// Checks this checkbox or radio button, unless it is checked.
        check: LOCATOR,
        /// Unchecks this checkbox, unless it is unchecked.
        uncheck: LOCATOR,
        /// Reads the text or value of this element.
        read: LOCATOR,
        /// Gives this element's top, left, width and height, and whether it is covered or clipped.
        box: LOCATOR,
        /// Counts the elements that this finds.
        count: LOCATOR,
        /// Gives the value of this JavaScript in the page.
        js: Text,
    },
    options: &keys! { "page options":
        /// The text that `fill` puts in.
        with: Any,
        /// With true, `fill` first removes the browser's own maxlength and validation.
        unlimited: Flag,
        /// The files that `attach` chooses.
        files: OneOrMany(&Table(&FILE_KEYS)),
        /// What `open` shows the page on.
        device: Choice(Device::words),
        /// The frame to work in, or a list that leads into nested ones.
        frame: FRAME,
        /// What to say to a dialog that the step opens. The default is to accept it.
        dialog: DIALOG,
        /// Steps with the same session share cookies. With false, none are sent.
        session: Either(&[Text, Flag]),
    },
    phase: Phase::Harmless,
    reach: Reach::TargetOnly,
    conventions: &Conventions::NONE,
    read: |verb, table, reader| {
        let session = table.optional("session", reader);
        let step = PageStep::read(read_command(verb, table, reader), table, reader)?;
        Some(Action::Browser(Box::new(PageStep { session, ..step })))
    },
};

fn read_command(
    verb: &'static str,
    table: &mut Table<'_>,
    reader: &mut Reader,
) -> Option<PageCommand> {
    let on_element: fn(Locator) -> PageCommand = match verb {
        "open" => {
            let device = table.optional("device", reader);
            return Some(PageCommand::Open(
                Box::new(table.required(verb, reader)?),
                device,
            ));
        }
        "fill" => {
            let (field, text) = (table.required(verb, reader), table.required("with", reader));
            let validation = match table.optional("unlimited", reader) {
                Some(true) => Validation::Removed,
                _ => Validation::Kept,
            };
            return Some(PageCommand::Fill(field?, text?, validation));
        }
        "attach" => {
            let (field, files) = (
                table.required(verb, reader),
                table.required("files", reader),
            );
            return Some(PageCommand::Attach(field?, files?));
        }
        "js" => return Some(PageCommand::Js(table.required::<Script>(verb, reader)?.0)),
        "hover" => PageCommand::Hover,
        "check" => PageCommand::Check,
        "uncheck" => PageCommand::Uncheck,
        "box" => PageCommand::Box,
        "count" => PageCommand::Count,
        _ => PageCommand::Read,
    };
    table.required(verb, reader).map(on_element)
}

impl PageStep {
    /// `command` in the page used last.
    pub fn new(command: PageCommand) -> Self {
        Self {
            command,
            session: None,
            frames: Vec::new(),
            dialog: None,
            sampling: Sampling::Settled,
        }
    }

    /// `command`, with the `frame` and the `dialog` of `table`.
    pub(super) fn read(
        command: Option<PageCommand>,
        table: &mut Table<'_>,
        reader: &mut Reader,
    ) -> Option<Self> {
        Some(Self {
            frames: table.optional("frame", reader).unwrap_or_default(),
            dialog: table.optional("dialog", reader),
            ..Self::new(command?)
        })
    }

    /// A field goes by its locator, so what is filled into `#password` is a secret.
    pub(super) fn visit_fields(&self, visit: &mut dyn FnMut(&str, &Text)) {
        if let PageCommand::Fill(field, text, _) = &self.command {
            visit(field.name(), text);
        }
    }
}

impl From<Gesture> for PageCommand {
    fn from(gesture: Gesture) -> Self {
        match gesture {
            Gesture::Click(Spot::Element(selector)) => Self::Click(Locator::Css(selector)),
            other => Self::Gesture(other),
        }
    }
}

impl Word for Device {
    const WORDS: &'static [(&'static str, Self)] =
        &[("desktop", Self::Desktop), ("phone", Self::Phone)];
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}

impl Read for DialogReply {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let node = reader.expanded(node)?;
        if matches!(node.content, Content::Table(_)) {
            return Table::read(
                &node,
                "`dialog`",
                &[&ANSWER_KEYS],
                reader,
                |table, reader| table.required("answer", reader).map(Self::Answer),
            );
        }
        match String::read(&node, reader)?.trim().to_lowercase().as_str() {
            "accept" => Some(Self::Accept),
            "dismiss" => Some(Self::Dismiss),
            other => {
                reader
                    .problem(&node, format!("`{other}` is not a reply to a dialog"))
                    .help(r#"write "dismiss", "accept" or { answer = "…" }"#);
                None
            }
        }
    }
}

/// The step as a spec writes it, less any text that is filled in.
impl fmt::Display for PageStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST_ADDRESS: u64 = 1 << 16;
        match &self.command {
            PageCommand::Open(address, device) => {
                let mut url = address.to_url_within(LONGEST_ADDRESS);
                url.set_fragment(address.fragment.as_deref());
                write!(f, "open {url}")?;
                device
                    .iter()
                    .try_for_each(|device| write!(f, " on a {device}"))
            }
            PageCommand::Fill(field, ..) => write!(f, "fill {field}"),
            PageCommand::Attach(field, _) => write!(f, "attach {field}"),
            PageCommand::Click(element) => write!(f, "click {element}"),
            PageCommand::Hover(element) => write!(f, "hover {element}"),
            PageCommand::Check(element) => write!(f, "check {element}"),
            PageCommand::Uncheck(element) => write!(f, "uncheck {element}"),
            PageCommand::Read(element) => write!(f, "read {element}"),
            PageCommand::Box(element) => write!(f, "box {element}"),
            PageCommand::Count(elements) => write!(f, "count {elements}"),
            PageCommand::Js(script) => write!(f, "js {script}"),
            PageCommand::Gesture(gesture) => gesture.fmt(f),
        }?;
        let mut frames = self.frames.iter().rev();
        frames.try_for_each(|frame| write!(f, " in the frame {frame}"))
    }
}
