//! The verbs of a step, and which driver each belongs to.

use std::time::Duration;

use super::{Command, Conventions, DesktopAction, Request};
use crate::{
    Phase, Text,
    read::{KeySet, Reader, Table, keys},
};

/// A step with its templates filled in, ready for a driver.
#[derive(Clone, Debug)]
pub enum Action {
    /// Send an HTTP request.
    Http(Box<Request>),
    /// Run a program.
    Command(Command),
    /// Launch a program that has a window, or look at that window.
    Desktop(DesktopAction),
    /// Use the keys or the mouse on the page or window opened last.
    Gesture(super::Gesture),
    /// Do something to containers.
    Docker(super::Docker),
    /// Run a program in a container, or read its log.
    Container(super::ContainerAction),
    /// Do something to the target that fencepost started.
    Target(super::Operation),
    /// Open a page in a browser, or work on it.
    Browser(Box<super::PageStep>),
    /// The same, as a release had it.
    Page(crate::PageAction),
    /// Let time pass.
    Wait(Duration),
    /// Send a WebSocket message, or wait for one.
    WebSocket(Box<super::WebSocketStep>),
}

/// What carries a step out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Driver {
    /// HTTP and HTTPS.
    Http,
    /// Programs on this machine.
    Command,
    /// Windows on this machine's display.
    Desktop,
    /// The driver of the page or window opened last.
    Gesture,
    /// Docker and Compose.
    Docker,
    /// The programs and logs in containers.
    Container,
    /// The process that fencepost started.
    Target,
    /// A web browser.
    Browser,
    /// The clock.
    Time,
    /// WebSocket messages.
    WebSocket,
}

/// The verbs of one driver, and what the engine needs to know about them.
#[derive(Debug)]
pub(crate) struct VerbSet {
    pub driver: Driver,
    pub name: &'static str,
    pub verbs: &'static KeySet,
    /// The keys that go with some or all of those verbs.
    pub options: &'static KeySet,
    /// The earliest phase in which such a step may run.
    pub phase: Phase,
    pub reach: Reach,
    pub conventions: &'static Conventions,
    pub read: fn(&'static str, &mut Table<'_>, &mut Reader) -> Option<Action>,
}

/// Whether `--no-commands` refuses a driver's verbs.
#[derive(Debug, PartialEq)]
pub(crate) enum Reach {
    TargetOnly,
    ThisMachine,
}

pub(crate) const VERB_SETS: &[&VerbSet] = &[
    &super::http::VERBS,
    &super::websocket::VERBS,
    &super::command::VERBS,
    &super::desktop::VERBS,
    &super::gesture::VERBS,
    &super::service::DOCKER,
    &super::service::TARGET,
    &super::page::VERBS,
    &TIME,
];

const TIME: VerbSet = VerbSet {
    driver: Driver::Time,
    name: "time",
    verbs: &keys! { "time verbs":
        /// Lets this much time pass.
        wait: Duration,
    },
    options: &KeySet::NONE,
    phase: Phase::Harmless,
    reach: Reach::TargetOnly,
    conventions: &Conventions::NONE,
    read: |verb, table, reader| table.required(verb, reader).map(Action::Wait),
};

impl Driver {
    fn verb_set(self) -> &'static VerbSet {
        VERB_SETS
            .iter()
            .chain(&[&super::service::CONTAINER])
            .find(|verb_set| verb_set.driver == self)
            .map_or(&TIME, |verb_set| verb_set)
    }

    /// The driver's name in plans and reports.
    pub fn name(self) -> &'static str {
        self.verb_set().name
    }

    /// Whether its steps work on something of which a screenshot can be taken.
    pub fn is_visual(self) -> bool {
        matches!(self, Self::Browser | Self::Desktop | Self::Gesture)
    }

    /// The earliest phase in which its steps may run.
    pub fn phase(self) -> Phase {
        self.verb_set().phase
    }
}

impl Action {
    /// The same look at a page or a window, which no longer waits for a change to pass.
    pub(super) fn unsettled(mut self) -> Self {
        match &mut self {
            Self::Browser(step) => step.sampling = super::Sampling::EveryFrame,
            Self::Desktop(DesktopAction::Read(text)) => {
                return Self::Desktop(DesktopAction::ReadAtOnce(*text));
            }
            _ => {}
        }
        self
    }

    /// Calls `visit` with each named field that is sent, so that secrets can be told by their name.
    pub fn visit_fields(&self, visit: &mut dyn FnMut(&str, &Text)) {
        match self {
            Self::Http(request) => request.visit_fields(visit),
            Self::WebSocket(step) => step.visit_fields(visit),
            Self::Browser(step) => step.visit_fields(visit),
            Self::Page(action) => super::PageStep::from(action).visit_fields(visit),
            Self::Command(command) | Self::Desktop(DesktopAction::Launch(command)) => command
                .env
                .iter()
                .for_each(|(name, value)| visit(name, value)),
            Self::Docker(super::Docker { env, .. })
            | Self::Container(super::ContainerAction { env, .. }) => {
                env.iter().for_each(|(name, value)| visit(name, value))
            }
            Self::Target(_) | Self::Desktop(_) | Self::Gesture(_) | Self::Wait(_) => {}
        }
    }
}
