//! The `docker` and `target` verbs, which take a service down and bring it back.

use std::{path::PathBuf, time::Duration};

use super::{Action, Conventions, Driver, Reach, Step, VerbSet};
use crate::{
    Phase, Scope, Text, Undo,
    read::{Entry, KeySet, Node, Pairs, Read, Reader, Table, Word, keys},
};

/// Docker gives each container ten seconds to stop, so the target's own timeout is no guide.
pub(super) const DOCKER_TIMEOUT: Duration = Duration::from_secs(120);

/// What to do to a service.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// Stop it and start it.
    Restart,
    /// Ask it to end.
    Stop,
    /// Start it, unless it is running.
    Start,
    /// End it with no warning.
    Kill,
    /// Freeze it.
    Pause,
    /// Let it go on, if it is frozen.
    Unpause,
    /// Remove a Compose file's containers and networks.
    Down,
    /// Create and start them.
    Up,
}

/// An operation on containers.
#[derive(Clone, Debug)]
pub struct Docker {
    /// What to do.
    pub operation: Operation,
    /// To which.
    pub containers: Containers,
    /// Additions to the environment of Docker and Compose.
    pub env: Vec<(String, Text)>,
}

/// The containers that a step means.
#[derive(Clone, Debug)]
pub enum Containers {
    /// The one with this name or id.
    Named(String),
    /// Those of this service, or else of the whole stack.
    Composed(Stack, Option<String>),
}

/// A Compose project.
#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    /// Its files, each overriding those before it.
    pub files: Vec<PathBuf>,
    /// Its name, if that is not left to Compose.
    pub project: Option<String>,
}

pub(super) const DOCKER: VerbSet = VerbSet {
    driver: Driver::Docker,
    name: "docker",
    verbs: &keys! { "docker verbs":
        /// Does this to a container, a Compose service or a Compose file.
        docker: Choice(Operation::words),
    },
    options: &keys! { "docker options":
        /// A container's name or id.
        container: Text,
        /// A Compose file, or several.
        compose: OneOrMany(&Text),
        /// A service of the Compose file.
        service: Text,
        /// The Compose project's name.
        project: Text,
        /// Additions to the program's environment.
        env: Fields,
    },
    phase: Phase::Robustness,
    reach: Reach::ThisMachine,
    conventions: &Conventions::NONE,
    read: read_docker,
};

pub(super) const TARGET: VerbSet = VerbSet {
    driver: Driver::Target,
    name: "target",
    verbs: &keys! { "target verbs":
        /// Does this to the target that fencepost started.
        target: Choice(OnProcess::words),
    },
    options: &KeySet::NONE,
    phase: Phase::Robustness,
    // `--no-commands` refuses the `start` that such a step needs.
    reach: Reach::TargetOnly,
    conventions: &Conventions::NONE,
    read: |verb, table, reader| {
        let OnProcess(operation) = table.required(verb, reader)?;
        Some(Action::Target(operation))
    },
};

fn read_docker(verb: &'static str, table: &mut Table<'_>, reader: &mut Reader) -> Option<Action> {
    let operation = table.required(verb, reader);
    let [container, service, project] = ["container", "service", "project"]
        .map(|key| table.optional(key, reader).map(|Name(name)| name));
    let files: Option<Vec<String>> = table.optional("compose", reader);
    let Pairs(env) = table.optional("env", reader).unwrap_or_default();
    check_choice(operation, table, reader);
    if files.as_ref().is_some_and(Vec::is_empty) {
        table.problem("compose", "`compose` names no file", reader);
    }
    let in_folder = |file| reader.setting.folder.join(file);
    let containers = match files {
        Some(files) => {
            let files = files.into_iter().map(in_folder).collect();
            Containers::Composed(Stack { files, project }, service)
        }
        None => Containers::Named(container?),
    };
    Some(Action::Docker(Docker {
        operation: operation?,
        containers,
        env,
    }))
}

/// Refuses keys that do not add up to one set of containers.
fn check_choice(operation: Option<Operation>, table: &Table<'_>, reader: &mut Reader) {
    let first_of = |keys: &[&'static str]| keys.iter().copied().find(|key| table.has(key));
    let takes_a_file = matches!(operation, Some(Operation::Down | Operation::Up));
    if let Some(key) = first_of(&["container", "service"]).filter(|_| takes_a_file) {
        let message = format!("\"down\" and \"up\" take a whole Compose file, and no `{key}`");
        (table.problem(key, message, reader))
            .help(r#"give only `compose`, or use "stop" and "start""#);
    } else if table.has("container") {
        if let Some(key) = first_of(&["compose", "service", "project"]) {
            (table.problem(key, format!("`container` does not go with `{key}`"), reader))
                .help("name a container, or a Compose file and a service");
        }
    } else if !table.has("compose") && !table.misspells("compose") && !table.misspells("container")
    {
        (table.problem("docker", "this step needs `container` or `compose`", reader))
            .help(r#"add container = "db", or compose = "compose.yaml" and service = "db""#);
    }
}

/// A name that Docker could not take for an option or a pattern.
struct Name(String);

impl Read for Name {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let name = String::read(node, reader)?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        if name.is_empty() || name.starts_with('-') || !name.chars().all(is_plain) {
            reader
                .problem(node, format!("`{name}` is not a name that Docker gives"))
                .help("use ASCII letters, digits, `_`, `.` and, after the first, `-`");
            return None;
        }
        Some(Self(name))
    }
}

impl Step {
    /// An undo that does `operations` to the service that this step acts on.
    pub fn undo_by(&self, operations: &[Operation], scope: &Scope) -> Option<Undo> {
        let text = |text| Node::string(text, self.location().clone());
        let table = |key, value| {
            self.action.with_entries([Entry {
                key: text(key),
                value,
            }])
        };
        let step = |operation: &Operation| {
            self.action
                .overlaid(&table(self.verb, text(operation.name())), &[])
        };
        let steps = self.action.with_members(operations.iter().map(step));
        self.setting
            .render(scope, &table("undo", steps), Undo::read)
            .ok()
    }
}

impl Operation {
    /// The operation as a spec and Docker spell it.
    pub fn name(self) -> &'static str {
        self.word()
    }

    /// What makes a service run again after this, if this can leave it down.
    pub fn reverse(self) -> Option<Self> {
        match self {
            Self::Restart | Self::Stop | Self::Kill => Some(Self::Start),
            Self::Pause => Some(Self::Unpause),
            Self::Down => Some(Self::Up),
            Self::Start | Self::Unpause | Self::Up => None,
        }
    }
}

impl Word for Operation {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("restart", Self::Restart),
        ("stop", Self::Stop),
        ("start", Self::Start),
        ("kill", Self::Kill),
        ("pause", Self::Pause),
        ("unpause", Self::Unpause),
        ("down", Self::Down),
        ("up", Self::Up),
    ];
}

/// An operation that a plain process allows.
#[derive(Clone, Copy, PartialEq)]
struct OnProcess(Operation);

impl Word for OnProcess {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("restart", Self(Operation::Restart)),
        ("stop", Self(Operation::Stop)),
        ("start", Self(Operation::Start)),
        ("kill", Self(Operation::Kill)),
    ];
}
