//! Steps: what to do, what to expect of it, what to keep from it and how to undo it.

mod action;
mod actor;
mod address;
mod capture;
mod chord;
mod command;
mod conventions;
mod credentials;
mod desktop;
mod gesture;
mod http;
mod locator;
mod lookup;
mod names;
mod outline;
mod page;
mod repeat;
mod reuse;
mod script;
mod service;
mod websocket;

use std::{sync::Arc, time::Duration};

use crate::{
    Deferred, Expectation, Location, Names, Phase, Problem, Scope, TargetConfig, Undo, Vars,
    read::{Content, KeySet, Node, Read, Reader, Table, keys, slips},
    template::is_built_in,
};
pub(crate) use action::VERB_SETS;
pub use action::{Action, Driver};
use action::{Reach, VerbSet};
pub(crate) use actor::{ACTOR_KEYS, Actor, without_credentials};
pub use address::Address;
pub use capture::{Capture, CaptureSource};
pub use chord::{Chord, Key, Modifier};
pub(crate) use command::Argv;
pub use command::Command;
pub(crate) use conventions::Conventions;
pub use conventions::Variant;
pub use desktop::{Area, Colour, DesktopAction, Pixels, WindowText};
pub use gesture::{Gesture, Spot};
pub use http::{Body, DropAfter, Fields, File, Redirects, Request, Session, url_encoded};
pub use locator::Locator;
pub use lookup::Lookup;
pub use page::{Device, DialogReply, PageCommand, PageStep, Sampling, Validation};
use repeat::Repeat;
pub(crate) use service::{ComposeFiles, DockerName};
pub use service::{ContainerAction, ContainerVerb, Containers, Docker, Operation, Stack};
pub use websocket::{MessageKind, WebSocketStep};
#[cfg(test)]
pub(crate) use {lookup::LOOKUP_KEYS, reuse::USE_KEYS};

/// The keys that any step may have.
pub(crate) const COMMON_KEYS: KeySet = keys! { "any step":
    /// What the answer must be. Without it, the step must succeed.
    expect: Expectation,
    /// Repeats the step for this long, until `expect` holds.
    until: Duration,
    /// Repeats the step for this long, and `expect` must hold all that time.
    throughout: Duration,
    /// Runs the step so many times. It sees `index`, from 0.
    repeat: Number,
    /// Variables to take from the answer.
    capture: Named(&Either(&[Text, Table(&capture::KEYS)])),
    /// How long to wait for an answer.
    timeout: Duration,
    /// Removes what this step made.
    undo: Steps,
    /// Holds only once the undo has worked.
    gone: Steps,
    /// The name of a budget of which this step uses an attempt.
    spends: Text,
};

/// One step or several, in order. The last one's answer is the one that is judged.
#[derive(Clone, Debug, Default)]
pub struct Steps {
    parts: Arc<[Part]>,
    repeat: Option<Deferred<Repeat>>,
    pub(crate) node: Node,
}

/// A member of a list of steps.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "its released form has no box")]
pub enum Part {
    /// A step written in place.
    Step(Box<Step>),
    /// Named steps, with variables that only they see.
    Use(Vars, Steps),
}

/// One thing to do.
#[derive(Clone, Debug)]
pub struct Step {
    /// What its answer must be.
    pub expect: Option<Deferred<Expectation>>,
    /// How long to repeat it for that answer.
    pub until: Option<Deferred<Duration>>,
    /// How long to repeat it while it gives that answer.
    pub throughout: Option<Deferred<Duration>>,
    /// How long to wait for an answer.
    pub timeout: Deferred<Duration>,
    /// The variables that it defines.
    pub captures: Vec<(String, Deferred<Capture>)>,
    /// How to remove what it makes.
    pub undo: Option<Undo>,
    /// The budget that it draws on.
    pub spends: Option<String>,
    verb_set: &'static VerbSet,
    verb: &'static str,
    action: Node,
    /// What it always does, once it is frozen.
    frozen: Option<Arc<Action>>,
    setting: Arc<TargetConfig>,
}

impl Step {
    /// The step with its templates filled in from `scope`.
    pub fn render(&self, scope: &Scope) -> Result<Action, Problem> {
        if let Some(action) = &self.frozen {
            return Ok(Action::clone(action));
        }
        self.setting
            .render(scope, &self.action, |_, reader| self.read_action(reader))
    }

    /// What carries it out.
    pub fn driver(&self) -> Driver {
        self.verb_set.driver
    }

    /// Whether it asks for something by a name that could be mistyped: an address, or a program's arguments.
    pub fn has_route(&self) -> bool {
        matches!(
            self.driver(),
            Driver::Http | Driver::Command | Driver::Container
        )
    }

    /// Whether it makes something whose removal no `gone` checks. A service that it stops is not made.
    pub fn has_unchecked_undo(&self) -> bool {
        let is_unchecked = self.undo.as_ref().is_some_and(|undo| undo.gone.is_none());
        is_unchecked && self.driver().phase() != Phase::Robustness
    }

    pub(crate) fn conventions(&self) -> &'static Conventions {
        self.verb_set.conventions
    }

    /// Where it is written.
    pub fn location(&self) -> &Location {
        &self.action.location
    }

    /// The step in a few words, as written: `post /nights`.
    pub fn summary(&self) -> String {
        let object = self
            .action
            .get(self.verb)
            .and_then(|node| node.members().first()?.as_written());
        format!("{} {}", self.verb, object.unwrap_or("…"))
    }

    fn read_action(&self, reader: &mut Reader) -> Option<Action> {
        Table::read(
            &self.action,
            format_args!("a `{}` step", self.verb),
            &[self.verb_set.verbs, self.verb_set.options],
            reader,
            |table, reader| {
                let action = (self.verb_set.read)(self.verb, table, reader);
                table.allow(COMMON_KEYS.names());
                match self.throughout {
                    Some(_) => action.map(Action::unsettled),
                    None => action,
                }
            },
        )
    }

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let Some((verb_set, verb)) = find_verb(node, reader) else {
            // What it captures would otherwise be reported as undefined further on.
            reader.declare_later(
                node.get("capture")
                    .into_iter()
                    .flat_map(Node::entries)
                    .map(|entry| entry.name()),
            );
            return None;
        };
        let verb_set = service::refined(verb_set, node);
        let usual_timeout = match verb_set.driver {
            Driver::Docker => service::DOCKER_TIMEOUT,
            _ => reader.setting.timeout,
        };
        let mut step = Self {
            expect: optional(node, "expect", reader),
            until: optional(node, "until", reader),
            throughout: optional(node, "throughout", reader),
            timeout: optional(node, "timeout", reader).unwrap_or(usual_timeout.into()),
            captures: Vec::new(),
            undo: None,
            spends: optional(node, "spends", reader),
            verb_set,
            verb,
            action: node.without(&Vec::from_iter(COMMON_KEYS.names())),
            frozen: None,
            setting: Arc::clone(&reader.setting),
        };
        if reader.is_checking() {
            step.check(node, reader);
        }
        step.captures = node
            .get("capture")
            .map(|captures| read_captures(captures, reader))
            .unwrap_or_default();
        step.undo = Undo::read(node, reader);
        Some(step)
    }

    fn check(&self, node: &Node, reader: &mut Reader) {
        self.read_action(reader);
        slips::check_bearer(node, reader);
        if let (Some(_), Some(throughout)) = (node.get("until"), node.get("throughout")) {
            reader
                .problem(
                    throughout,
                    "`throughout` is the opposite of `until`, and a step takes one of them",
                )
                .help("write two steps: the first with `until`, the second with `throughout`");
        }
        reader.uses.drivers.insert(self.verb_set.driver);
        if self.verb_set.reach == Reach::ThisMachine {
            reader.setting.commands.check(node, self.verb, reader);
        }
        match (&self.spends, node.get("spends")) {
            (Some(budget), Some(written)) => reader.note_spend(budget, written),
            (None, Some(written)) if !written.is_plain() => {
                reader.problem(written, "`spends` must be known when the spec is loaded");
            }
            _ => {}
        }
    }
}

fn optional<T: Read>(node: &Node, key: &str, reader: &mut Reader) -> Option<T> {
    T::read(node.get(key)?, reader)
}

fn find_verb(node: &Node, reader: &mut Reader) -> Option<(&'static VerbSet, &'static str)> {
    let verbs = VERB_SETS
        .iter()
        .flat_map(|verb_set| verb_set.verbs.names().map(move |verb| (*verb_set, verb)));
    match verbs
        .clone()
        .filter(|(_, verb)| node.get(verb).is_some())
        .collect::<Vec<_>>()[..]
    {
        [only] => return Some(only),
        [(_, first), (_, second), ..] => {
            reader
                .problem(
                    node,
                    format!(
                        "a step does one thing, and this one has both `{first}` and `{second}`"
                    ),
                )
                .help("write them as a list of steps: [{ … }, { … }]");
        }
        [] if let Some(hint) = slips::in_request(node) => {
            reader.problem(node, "this step has no verb").help(hint);
        }
        [] => {
            let verbs: Vec<_> = verbs.map(|(_, verb)| verb).chain(["use"]).collect();
            let mut unknown = node
                .entries()
                .iter()
                .filter(|entry| !COMMON_KEYS.has(entry.name()));
            let slip = unknown
                .clone()
                .find(|entry| crate::read::nearest(entry.name(), &verbs).is_some());
            match slip.or(unknown.next()) {
                Some(entry) => reader
                    .problem(
                        &entry.key,
                        format!("this step needs a verb, and `{}` is not one", entry.name()),
                    )
                    .suggest(entry.name(), &verbs),
                None => reader
                    .problem(node, "this step has no verb")
                    .help(format!("add one of: {}", verbs.join(", "))),
            };
        }
    }
    None
}

fn read_captures(node: &Node, reader: &mut Reader) -> Vec<(String, Deferred<Capture>)> {
    if !matches!(node.content, Content::Table(_)) {
        reader
            .problem(node, "`capture` must be a table")
            .help(r#"write it as { name = "$.path" }"#);
    }
    let captures = node.entries().iter().filter_map(|entry| {
        reader.check_name(&entry.key);
        Some((
            entry.name().to_owned(),
            Deferred::read(&entry.value, reader)?,
        ))
    });
    let captures = captures.collect();
    if reader.is_checking() {
        reader.declare_later(node.entries().iter().map(|entry| entry.name()));
    }
    captures
}

impl Steps {
    /// Its members.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Every step, with named steps written out.
    pub fn iter(&self) -> Box<dyn DoubleEndedIterator<Item = &Step> + '_> {
        Box::new(self.parts.iter().flat_map(|part| match part {
            Part::Step(step) => Box::new(std::iter::once(&**step)),
            Part::Use(_, steps) => steps.iter(),
        }))
    }

    /// The step whose answer is judged.
    pub fn last(&self) -> Option<&Step> {
        self.iter().next_back()
    }

    /// The same steps, in which a function such as `now()` keeps the value that it has in `scope` now.
    pub fn frozen(&self, scope: &Scope) -> Self {
        let captured = self.captured();
        let freeze = |part: &Part| match part {
            Part::Step(step) => {
                let names = step.action.names();
                let can_change = names.iter().any(|name| is_built_in(name));
                let action =
                    (can_change && names.is_disjoint(&captured)).then(|| step.render(scope));
                Part::Step(Box::new(Step {
                    frozen: action.and_then(Result::ok).map(Arc::new),
                    ..Step::clone(step)
                }))
            }
            Part::Use(vars, steps) => {
                let mut inner = scope.clone();
                let is_defined = vars.define(&mut inner).is_ok();
                Part::Use(
                    vars.clone(),
                    if is_defined {
                        steps.frozen(&inner)
                    } else {
                        steps.clone()
                    },
                )
            }
        };
        Self {
            parts: self.parts.iter().map(freeze).collect(),
            ..self.clone()
        }
    }

    /// The names that the steps capture.
    pub fn captured(&self) -> Names {
        self.iter()
            .flat_map(|step| &step.captures)
            .map(|(name, _)| name.clone())
            .collect()
    }
}

impl Read for Steps {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        if node.members().is_empty() {
            reader
                .problem(node, "this list has no step in it")
                .help("add a step, or leave the key out");
            return None;
        }
        let parts: Vec<_> = node
            .members()
            .iter()
            .map(|member| read_part(member, reader))
            .collect();
        Some(Self {
            parts: parts.into_iter().collect::<Option<_>>()?,
            repeat: None,
            node: node.clone(),
        })
    }
}

fn read_part(node: &Node, reader: &mut Reader) -> Option<Part> {
    reader.steps_read += 1;
    if !matches!(node.content, Content::Table(_)) {
        reader
            .problem(node, "a step must be a table")
            .help(r#"write it as { get = "/path" }"#);
        return None;
    }
    if let Some(times) = node.get("repeat") {
        return repeat::read(node, times, reader);
    }
    match node.get("use") {
        Some(name) => reuse::read(node, name, reader),
        None => Step::read(node, reader).map(|step| Part::Step(Box::new(step))),
    }
}
