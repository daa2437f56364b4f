//! The `docker` and `target` verbs, which take a service down and bring it back.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use super::{Action, Argv, Conventions, Driver, Reach, Step, VerbSet};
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

/// A look into containers, which leaves them running.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ContainerAction {
    /// What to do.
    pub verb: ContainerVerb,
    /// In which.
    pub containers: Containers,
    /// Additions to the environment of Docker, Compose and the program.
    pub env: Vec<(String, Text)>,
}

/// What a [`ContainerAction`] does.
#[derive(Clone, Debug)]
pub enum ContainerVerb {
    /// Run a program.
    Exec {
        /// The program and its arguments.
        argv: Vec<Text>,
        /// What it reads.
        stdin: Option<Text>,
    },
    /// Read what has been logged since the case began.
    Logs,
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
        docker: Choice(DockerWord::words),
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
        /// The program that "exec" runs in the container, with its arguments.
        command: Command,
        /// What the program reads.
        stdin: Any,
    },
    phase: Phase::Robustness,
    reach: Reach::ThisMachine,
    conventions: &Conventions::NONE,
    read: read_docker,
};

/// The `docker` steps that disturb nothing.
pub(super) const CONTAINER: VerbSet = VerbSet {
    driver: Driver::Container,
    phase: Phase::Harmless,
    ..DOCKER
};

/// The verb set of `step`, whose key belongs to `by_key`. For `docker`, it depends on the value too.
pub(super) fn refined(by_key: &'static VerbSet, step: &Node) -> &'static VerbSet {
    match step.get("docker").and_then(Node::as_written) {
        Some("exec" | "logs") => &CONTAINER,
        _ => by_key,
    }
}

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
    let word = table.required(verb, reader);
    let [container, service, project] = ["container", "service", "project"]
        .map(|key| table.optional(key, reader).map(|DockerName(name)| name));
    let files = table.optional("compose", reader);
    let Pairs(env) = table.optional("env", reader).unwrap_or_default();
    let (argv, stdin) = (
        table.optional("command", reader),
        table.optional("stdin", reader),
    );
    check_containers(word, table, reader);
    word.into_iter()
        .for_each(|word| check_program(word, table, reader));
    let containers = if table.has("container") {
        Containers::Named(container?)
    } else {
        let files = match table.has("compose") {
            true => files.map(|files: ComposeFiles| files.within(&reader.setting.folder))?,
            false => reader.setting.compose.clone(),
        };
        Containers::Composed(Stack { files, project }, service)
    };
    let verb = match word? {
        DockerWord::Operate(operation) => {
            return Some(Action::Docker(Docker {
                operation,
                containers,
                env,
            }));
        }
        DockerWord::Exec => argv.map(|Argv(argv)| ContainerVerb::Exec { argv, stdin })?,
        DockerWord::Logs => ContainerVerb::Logs,
    };
    Some(Action::Container(ContainerAction {
        verb,
        containers,
        env,
    }))
}

/// Refuses keys that do not add up to one set of containers.
fn check_containers(word: Option<DockerWord>, table: &Table<'_>, reader: &mut Reader) {
    let first_of = |keys: &[&'static str]| keys.iter().copied().find(|key| table.has(key));
    let takes_a_file = matches!(
        word,
        Some(DockerWord::Operate(Operation::Down | Operation::Up))
    );
    let is_written = |key| table.has(key) || table.misspells(key);
    let takes_the_targets =
        !reader.setting.compose.is_empty() && (takes_a_file || is_written("service"));
    if let Some(key) = first_of(&["container", "service"]).filter(|_| takes_a_file) {
        let message = format!("\"down\" and \"up\" take a whole Compose file, and no `{key}`");
        (table.problem(key, message, reader))
            .help(r#"give only `compose`, or use "stop" and "start""#);
    } else if table.has("container") {
        if let Some(key) = first_of(&["compose", "service", "project"]) {
            (table.problem(key, format!("`container` does not go with `{key}`"), reader))
                .help("name a container, or a Compose file and a service");
        }
    } else if !is_written("compose") && !is_written("container") && !takes_the_targets {
        (table.problem("docker", "this step needs `container` or `compose`", reader))
            .help(r#"add container = "db", or service = "db" with `compose` here or in [target]"#);
    } else if word == Some(DockerWord::Exec) && !is_written("service") {
        (table.problem(
            "docker",
            r#""exec" runs in one container, and this step names none"#,
            reader,
        ))
        .help(r#"add service = "db""#);
    }
}

/// Refuses an "exec" with no program, and a program with no "exec".
fn check_program(word: DockerWord, table: &Table<'_>, reader: &mut Reader) {
    if word == DockerWord::Exec {
        if !table.has("command") && !table.misspells("command") {
            (table.problem("docker", r#""exec" needs a `command`"#, reader))
                .help(r#"add command = ["ls", "/data"]"#);
        }
    } else if let Some(key) = ["command", "stdin"].into_iter().find(|key| table.has(key)) {
        table.problem(
            key,
            format!(r#"`{key}` goes only with docker = "exec""#),
            reader,
        );
    }
}

/// The value of `compose`.
pub(crate) struct ComposeFiles(Vec<String>);

impl ComposeFiles {
    pub fn within(self, folder: &Path) -> Vec<PathBuf> {
        self.0.iter().map(|file| folder.join(file)).collect()
    }
}

impl Read for ComposeFiles {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let files = Vec::read(node, reader)?;
        if files.is_empty() {
            reader.problem(node, "`compose` names no file");
        }
        Some(Self(files))
    }
}

/// A name that Docker could not take for an option or a pattern.
pub(crate) struct DockerName(pub String);

impl Read for DockerName {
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
        self.undo_on(std::slice::from_ref(&self.action), operations, scope)
    }

    /// The same, for only these `containers` of the stack that it acts on.
    pub fn undo_for(
        &self,
        containers: &[String],
        operations: &[Operation],
        scope: &Scope,
    ) -> Option<Undo> {
        let rest = self.action.without(&["compose", "service", "project"]);
        let with_name = |name: &String| {
            let name = Node::literal(name, self.location().clone());
            rest.overlaid(&self.table("container", name), &[])
        };
        self.undo_on(
            &Vec::from_iter(containers.iter().map(with_name)),
            operations,
            scope,
        )
    }

    fn table(&self, key: &str, value: Node) -> Node {
        let key = Node::string(key, self.location().clone());
        self.action.with_entries([Entry { key, value }])
    }

    fn undo_on(&self, actions: &[Node], operations: &[Operation], scope: &Scope) -> Option<Undo> {
        let steps = operations.iter().flat_map(|operation| {
            let word = Node::string(operation.name(), self.location().clone());
            let verb = self.table(self.verb, word);
            actions
                .iter()
                .map(move |action| action.overlaid(&verb, &[]))
        });
        let steps = self.action.with_members(steps);
        self.setting
            .render(scope, &self.table("undo", steps), Undo::read)
            .ok()
    }
}

impl Operation {
    /// The operation as a spec and Docker spell it.
    pub fn name(self) -> &'static str {
        DockerWord::Operate(self).word()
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

/// The value of `docker`.
#[derive(Clone, Copy, PartialEq)]
enum DockerWord {
    Operate(Operation),
    Exec,
    Logs,
}

impl Word for DockerWord {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("restart", Self::Operate(Operation::Restart)),
        ("stop", Self::Operate(Operation::Stop)),
        ("start", Self::Operate(Operation::Start)),
        ("kill", Self::Operate(Operation::Kill)),
        ("pause", Self::Operate(Operation::Pause)),
        ("unpause", Self::Operate(Operation::Unpause)),
        ("down", Self::Operate(Operation::Down)),
        ("up", Self::Operate(Operation::Up)),
        ("exec", Self::Exec),
        ("logs", Self::Logs),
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
