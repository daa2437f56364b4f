//! Probes: what every kind has in common, and the list of kinds.

mod access;
mod alike;
mod answers;
mod budget;
mod check;
mod contract;
mod guard;
mod input;
mod lifetime;
mod limit;
mod log;
mod outage;
mod site;

use std::{fmt, str::FromStr, sync::Arc};

use crate::{
    Location, Problem, Scope, Steps, TargetConfig, Uses, Vars,
    read::{KeySet, Node, Read, Reader, Table, Word, keys},
    template::is_variable,
};
#[cfg(test)]
pub(crate) use access::ROUTE_KEYS;
pub use access::{Access, AccessRoute, Permission};
pub use alike::Alike;
pub use answers::Answers;
pub use budget::{Budget, LockPoint, Race};
pub use check::{Check, Control};
pub use contract::{Contract, DocumentError, DocumentPlace};
pub use guard::Guard;
pub use input::Input;
pub use lifetime::Lifetime;
pub use limit::{Filler, Limit, Over, Unit};
pub use log::{Log, LoggedSecrets};
pub use outage::{Durability, OpenRequests, Outage, WRITE_NAMES};
pub use site::{Site, SiteCheck, UrlPattern};

/// The most attempts, samples or levels of nesting that a spec may ask for.
pub const MOST_ATTEMPTS: u64 = 100_000;

/// The keys that every kind of probe has.
pub(crate) const PROBE_KEYS: KeySet = keys! { "probe":
    /// The probe's name, unique in the spec.
    name (required): Text,
    /// How bad it is if the promise is broken. The default is medium.
    severity: Choice(Severity::words),
    /// Moves the probe to a later phase.
    phase: Choice(Phase::words),
    /// Variables, evaluated afresh for each case.
    vars: Variables,
    /// Steps that run afresh before each case.
    before: Steps,
    /// The code that keeps this promise, for `fencepost guards`.
    guard: OneOrMany(&Table(&guard::KEYS)),
    /// The claims that may rest on an assumption in a strict run.
    assume: OneOrMany(&Text),
};

/// A kind of probe, and how to read one.
#[derive(Debug)]
pub(crate) struct Kind {
    #[cfg_attr(not(test), expect(dead_code, reason = "a test writes the JSON Schema"))]
    pub about: &'static str,
    /// Its own keys, named as its table is.
    pub keys: &'static KeySet,
    phase: Phase,
    /// The names that each case defines, besides `unique`.
    case_names: &'static [&'static str],
    read: fn(&mut Table<'_>, &Prelude, &mut Reader) -> Option<Promise>,
}

pub(crate) const KINDS: &[&Kind] = &[
    &limit::KIND,
    &input::KIND,
    &check::KIND,
    &budget::KIND,
    &alike::KIND,
    &contract::KIND,
    &outage::KIND,
    &log::KIND,
    &site::KIND,
    &access::KIND,
    &lifetime::KIND,
];

/// What a probe tries.
#[derive(Clone, Debug)]
pub enum Promise {
    /// A size or a range.
    Limit(Box<Limit>),
    /// Odd values get a clean answer.
    Input(Box<Input>),
    /// Anything else.
    Check(Box<Check>),
    /// A count of attempts.
    Budget(Box<Budget>),
    /// Two answers that must not be told apart.
    Alike(Box<Alike>),
    /// The API's description tells the truth.
    Contract(Box<Contract>),
    /// What a restart costs.
    Outage(Box<Outage>),
    /// What the app wrote.
    Log(Box<Log>),
    /// Every page of a website is whole.
    Site(Box<Site>),
    /// Who may do what.
    Access(Box<Access>),
    /// Something that works, and then does not.
    Lifetime(Box<Lifetime>),
}

/// One promise of a spec.
#[derive(Debug)]
pub struct Probe {
    /// Its name, unique in the spec.
    pub name: String,
    /// How bad it is if the promise is broken.
    pub severity: Severity,
    /// When it runs.
    pub phase: Phase,
    /// What it touches.
    pub uses: Uses,
    /// The edits to the app that should make it fail.
    pub guards: Vec<Guard>,
    /// The promise, if reading it needs nothing that the set-up captures.
    pub at_load: Option<Promise>,
    kind: &'static Kind,
    node: Node,
    setting: Arc<TargetConfig>,
    assumptions: Assumptions,
}

/// Which claims of a probe may rest on an assumption.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Assumptions {
    /// Whether those that it does not list may.
    pub strictness: Strictness,
    /// The ids under `assume`, each with where it is written.
    pub listed: Vec<(String, Location)>,
}

/// What becomes of a claim that can only be assumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Strictness {
    /// The probe passes, and the output names the assumption.
    #[default]
    Lenient,
    /// It is not tested, unless the probe lists it under `assume`.
    Strict,
}

/// What comes before each case.
#[derive(Clone, Debug, Default)]
pub struct Prelude {
    /// Variables, evaluated afresh.
    pub vars: Vars,
    /// Steps, run afresh.
    pub before: Steps,
}

/// The five parts of a run, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Disturbs nobody, so testers run in parallel.
    Harmless,
    /// Uses up budgets.
    Security,
    /// Takes the target down.
    Robustness,
    /// Uses the real keyboard and mouse.
    Desktop,
    /// Whatever must come after all else.
    Last,
}

/// How bad a broken promise is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Severity {
    /// Worth knowing.
    Info,
    /// A nuisance.
    Low,
    /// To be fixed.
    #[default]
    Medium,
    /// To be fixed first.
    High,
    /// To be fixed before anyone uses the app.
    Critical,
}

impl Probe {
    pub(crate) fn read(
        kind: &'static Kind,
        node: &Node,
        strictness: Strictness,
        reader: &mut Reader,
    ) -> Option<Self> {
        (reader.uses, reader.steps_read) = Default::default();
        let what = format!("[[{}]]", kind.keys.name);
        reader.scoped(|reader| {
            Table::read(
                node,
                &what,
                &[&PROBE_KEYS, kind.keys],
                reader,
                |table, reader| {
                    let name = table.required_node("name").and_then(|it| reader.now(it));
                    let severity = table.node("severity").and_then(|it| reader.now(it));
                    let guards = table.node("guard").and_then(|it| reader.now(it));
                    let listed = table.node("assume").map_or(&[][..], Node::members).iter();
                    let listed =
                        listed.filter_map(|id| Some((reader.now(id)?, id.location.clone())));
                    let assumptions = Assumptions {
                        strictness,
                        listed: listed.collect(),
                    };
                    let at_load = read_promise(kind, table, reader).map(|(_, promise)| promise);
                    let uses = std::mem::take(&mut reader.uses).following(&reader.setup_uses);
                    let phase = read_phase(kind, &uses, table, reader);
                    Some(Self {
                        name: name?,
                        severity: severity.unwrap_or_default(),
                        phase,
                        uses,
                        guards: guards.unwrap_or_default(),
                        at_load,
                        kind,
                        node: node.clone(),
                        setting: Arc::clone(&reader.setting),
                        assumptions,
                    })
                },
            )
        })
    }

    /// Reads the probe again, now that the set-up has filled `scope`.
    pub fn render(&self, scope: &Scope) -> Result<(Prelude, Promise), Problem> {
        self.setting.render(scope, &self.node, |node, reader| {
            Table::read(
                node,
                self.kind(),
                &[&PROBE_KEYS, self.kind.keys],
                reader,
                |table, reader| {
                    table.allow(PROBE_KEYS.names());
                    read_promise(self.kind, table, reader)
                },
            )
        })
    }

    /// The probe as far as the spec alone shows it: each name that `scope` lacks stands for 1.
    pub fn outline(&self, scope: &Scope) -> Option<(Prelude, Promise)> {
        self.render(&scope.padded(self.node.names().iter().filter(is_variable)))
            .ok()
    }

    /// Which of its claims may rest on an assumption.
    pub fn assumptions(&self) -> &Assumptions {
        &self.assumptions
    }

    /// The key that the probe stands under: `limit`, `check` and so on.
    pub fn kind(&self) -> &'static str {
        self.kind.keys.name
    }

    /// Whether it judges what the other probes did, and so must come after them all.
    pub fn looks_back(&self) -> bool {
        self.kind.phase == Phase::Last
    }

    /// Where it is written.
    pub fn location(&self) -> &Location {
        &self.node.location
    }
}

/// A probe runs as early as what it does allows, unless it asks for later.
fn read_phase(kind: &Kind, uses: &Uses, table: &mut Table<'_>, reader: &mut Reader) -> Phase {
    let asked: Option<Phase> = table.node("phase").and_then(|phase| reader.now(phase));
    let spending = uses.spends.first().map(|_| Phase::Security);
    let needed = uses.drivers.iter().map(|driver| driver.phase());
    let earliest = needed.chain(spending).fold(kind.phase, Phase::max);
    if asked.is_some_and(|asked| asked < earliest) {
        let message = format!(
            "what this probe does puts it in `{earliest}`, and `phase` can only move it later"
        );
        table
            .problem("phase", message, reader)
            .help("leave `phase` out");
    }
    asked.unwrap_or(earliest)
}

fn read_promise(
    kind: &Kind,
    table: &mut Table<'_>,
    reader: &mut Reader,
) -> Option<(Prelude, Promise)> {
    reader.declare_later(kind.case_names.iter().copied().chain(["unique"]));
    if table.has("each") {
        reader.declare_later(["value", "index"]);
    }
    let prelude = Prelude::read(table, reader);
    let promise = (kind.read)(table, &prelude, reader)?;
    Some((prelude, promise))
}

impl Prelude {
    fn read(table: &mut Table<'_>, reader: &mut Reader) -> Self {
        let vars = table
            .node("vars")
            .map(|vars| Vars::unevaluated(vars, reader))
            .unwrap_or_default();
        let before = table
            .node("before")
            .filter(|before| !before.members().is_empty());
        Self::declare(vars, before, reader)
    }

    /// Makes `vars` and the captures of `before` known. A variable may be made from such a capture.
    fn declare(vars: Vars, before: Option<&Node>, reader: &mut Reader) -> Self {
        let outline = before.and_then(|before| {
            reader
                .setting
                .render(&reader.scope, before, Steps::read)
                .ok()
        });
        let (early, late) = vars.split(outline.map(|steps| steps.captured()).unwrap_or_default());
        early.declare(reader);
        let before = before
            .and_then(|before| Steps::read(before, reader))
            .unwrap_or_default();
        reader.declare_later(before.captured().iter().map(String::as_str));
        late.declare(reader);
        Self { vars, before }
    }

    /// Refuses a `send` that would be the same whatever the case's value is.
    fn require_use_of(&self, names: &[&str], send: &Steps, table: &Table<'_>, reader: &mut Reader) {
        let earlier = self.before.iter().chain(send.iter().rev().skip(1));
        for step in earlier.filter(|step| step.captures.iter().any(|(name, _)| name == "value")) {
            reader
                .problems
                .push_mut(Problem::new(
                    step.location(),
                    "this capture would replace the `value` under test",
                ))
                .help("give it another name");
        }
        let sent = self.vars.sources(send.sent_names());
        if !names.iter().any(|name| sent.contains(*name)) {
            table
                .problem(
                    "send",
                    "`send` never uses `value`, so every case would send the same",
                    reader,
                )
                .help("put {{ value }} where the value under test belongs");
        }
    }
}

impl Word for Phase {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("harmless", Self::Harmless),
        ("security", Self::Security),
        ("robustness", Self::Robustness),
        ("desktop", Self::Desktop),
        ("last", Self::Last),
    ];
}

impl Phase {
    /// Every phase, in the order in which they run.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::WORDS.iter().map(|(_, phase)| *phase)
    }
}

impl FromStr for Phase {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let found = Self::all().find(|phase| phase.word().eq_ignore_ascii_case(written));
        found.ok_or_else(|| format!("the phases are {}", itertools::join(Self::all(), ", ")))
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word())
    }
}

impl Word for Severity {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("info", Self::Info),
        ("low", Self::Low),
        ("medium", Self::Medium),
        ("high", Self::High),
        ("critical", Self::Critical),
    ];
}
