//! Loads specs: files in, validated testers or every problem out.

mod files;
mod logs;
mod secrets;
mod target;
mod transport;

use std::{collections::HashSet, path::PathBuf, sync::Arc};

use itertools::Itertools;
use url::Url;

use crate::{
    Assignment, Commands, Hosts, Location, Names, Probe, Problem, Relocation, Scope, Steps,
    Strictness, TargetConfig, Uses, Value, Vars,
    probe::KINDS,
    read::{Content, KeySet, Node, Read, Reader, Table, keys},
};
use files::Layers;
use target::Ports;

const FORMAT: u64 = 1;

/// The keys at the top of a spec, besides one for each kind of probe.
pub(crate) const SPEC_KEYS: KeySet = keys! { "spec":
    /// The version of the spec language.
    format: Number,
    /// Names the evidence folder and the prefix. The default is the file's name.
    tester: Text,
    /// Files whose target, vars, steps and setup this spec takes over.
    include: OneOrMany(&Text),
    /// What is probed.
    target: Table(&target::KEYS),
    /// Variables, evaluated once from top to bottom.
    vars: Variables,
    /// Named steps, for `use`.
    steps: Named(&Steps),
    /// Steps that run first. What they capture lasts for the whole run.
    setup: Steps,
    /// Further names whose values are masked.
    secrets: OneOrMany(&Text),
    /// Whether a probe that rests on an assumption is not tested.
    strict: Flag,
    /// Notes that the report passes on.
    lessons: OneOrMany(&Text),
    /// Makes the spec an assignment, for `fencepost grade`.
    assignment: Table(&crate::assignment::KEYS),
    /// A promise that is left out, and why.
    untested: OneOrMany(&Table(&UNTESTED_KEYS)),
};

const UNTESTED_KEYS: KeySet = keys! { "untested":
    /// The promise.
    name (required): Text,
    /// Why it is not tested.
    reason (required): Text,
};

/// What the command line adds to every spec.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// The run's id, which goes into each tester's prefix.
    pub run: String,
    /// Stands in for each target's `url`, and for its `start`.
    pub url: Option<Url>,
    /// Variables that win over those of the spec.
    pub vars: Vec<(String, String)>,
    /// The hosts that may be contacted.
    pub hosts: Hosts,
    /// Whether programs may be run.
    pub commands: Commands,
    /// The copy of the app in which programs run, instead of the original.
    pub relocation: Option<Relocation>,
}

/// One tester.
#[derive(Debug)]
pub struct Spec {
    /// Its name.
    pub tester: String,
    /// What everything that it creates is named after.
    pub prefix: String,
    /// Its file, or the line that names it.
    pub location: Location,
    /// Its target and its permissions.
    pub setting: Arc<TargetConfig>,
    /// Its variables, evaluated.
    pub scope: Scope,
    /// What runs first.
    pub setup: Steps,
    /// What the set-up touches.
    pub setup_uses: Uses,
    /// Its probes, in the order written.
    pub probes: Vec<Probe>,
    /// What it says that it leaves out.
    pub untested: Vec<Untested>,
    /// Further names whose values are secret.
    pub secrets: Vec<String>,
    /// What its author wants the report to pass on.
    pub lessons: Vec<String>,
    /// How it is graded, if it is an assignment.
    pub assignment: Option<Assignment>,
    /// The variables from the command line that it makes no use of.
    pub unused_vars: Names,
    /// What is probably a mistake, and does not stop it from running.
    pub warnings: Vec<Problem>,
}

/// A promise that the spec's author could not test.
#[derive(Clone, Debug)]
pub struct Untested {
    /// What it is.
    pub name: String,
    /// Why not.
    pub reason: String,
}

impl LoadOptions {
    /// Parses the base URL of a target.
    pub fn parse_url(written: &str) -> Result<Url, String> {
        match Url::parse(written.trim()) {
            Ok(url) if !["http", "https"].contains(&url.scheme()) => {
                Err(format!("`{written}` must start with http:// or https://"))
            }
            Ok(url) => Ok(url),
            Err(error) => Err(format!(
                "`{written}` is not a URL such as http://127.0.0.1:8000: {error}"
            )),
        }
    }
}

/// Loads the specs in `paths`, which are files or folders.
pub fn load(paths: &[PathBuf], options: &LoadOptions) -> Result<Vec<Spec>, Vec<Problem>> {
    let mut problems = Vec::new();
    read_all(files::documents(paths, &mut problems), problems, options)
}

/// Loads the spec `text`, as if it were the file at `path`.
pub(crate) fn load_text(
    path: PathBuf,
    text: String,
    options: &LoadOptions,
) -> Result<Spec, Vec<Problem>> {
    let document = Node::parse(&Location::in_file(path, text)).map_err(|problem| vec![problem])?;
    read_all(vec![document], Vec::new(), options)?
        .pop()
        .ok_or_else(Vec::new)
}

fn read_all(
    documents: Vec<Node>,
    mut problems: Vec<Problem>,
    options: &LoadOptions,
) -> Result<Vec<Spec>, Vec<Problem>> {
    let mut ports = Ports::default();
    let mut specs: Vec<Spec> = Vec::new();
    for document in documents {
        let mut reader = Reader::checking(Scope::default());
        let spec = Table::read(
            &document,
            "a spec",
            &[&SPEC_KEYS],
            &mut reader,
            |table, reader| Spec::read(table, &mut ports, options, reader),
        );
        reader.problems.sort_by_key(|problem| {
            (
                problem.location.path().to_owned(),
                problem.location.span().start,
            )
        });
        problems.append(&mut reader.problems);
        let Some(spec) = spec else { continue };
        // Folders that differ only in case are one folder on some systems.
        if let Some(other) = specs
            .iter()
            .find(|other| other.tester.to_lowercase() == spec.tester.to_lowercase())
        {
            let message = format!(
                "there is already a tester called `{}`, in {}",
                spec.tester,
                other.location.path().display()
            );
            problems
                .push_mut(Problem::new(&spec.location, message))
                .help("give each spec its own `tester = \"…\"`");
        }
        specs.push(spec);
    }
    let key = |problem: &Problem| {
        (
            problem.location.path().to_owned(),
            problem.location.span(),
            problem.message.clone(),
        )
    };
    if problems.is_empty() {
        Ok(specs)
    } else {
        Err(problems.into_iter().unique_by(key).collect())
    }
}

impl Spec {
    fn read(
        table: &mut Table<'_>,
        ports: &mut Ports,
        options: &LoadOptions,
        reader: &mut Reader,
    ) -> Option<Self> {
        let layers = Layers::of(table.node, &mut reader.problems);
        for included in layers.included() {
            Table::read(
                included,
                "a spec",
                &[&SPEC_KEYS],
                reader,
                |table, reader| {
                    check_top_level(table, reader);
                    Some(())
                },
            );
        }
        check_top_level(table, reader);
        let (tester, location) = read_tester(table, reader);
        let prefix = format!("{tester}-{}", options.run);
        reader.declare("prefix", Some(prefix.as_str().into()));
        reader.declare("unique", Some(format!("{prefix}-0").as_str().into()));

        let file = table.node.location.path();
        let folder = std::path::absolute(file)
            .unwrap_or_else(|_| file.to_owned())
            .with_file_name("");
        let folder = match &options.relocation {
            Some(copy) => copy.path(&dunce::canonicalize(&folder).unwrap_or(folder)),
            None => folder,
        };
        reader.scope.set_folder(&folder);
        let target = layers.merged("target", &mut reader.problems);
        match ports.of(&target, &folder, options) {
            Ok(port) => port
                .into_iter()
                .for_each(|port| reader.declare("port", Some(Value::number(port)))),
            Err(error) => {
                reader.problem(&target, format!("cannot find a free port: {error}"));
            }
        }
        define_vars(&layers, options, reader);
        let named_steps = layers.merged("steps", &mut reader.problems);
        target::read(&target, named_steps, folder, options, reader);
        let scope = reader.scope.clone();
        // Read before the set-up, whose captures do not exist when `clean` runs.
        let assignment = layers
            .all("assignment")
            .last()
            .and_then(|it| Assignment::read(it, reader));

        reader.uses = Uses::default();
        let setup: Vec<_> = layers
            .all("setup")
            .flat_map(Node::members)
            .cloned()
            .collect();
        let setup = if setup.is_empty() {
            None
        } else {
            Steps::read(&table.node.with_members(setup), reader)
        };
        reader.setup_uses = std::mem::take(&mut reader.uses);
        let strict = layers.all("strict").filter_map(|it| reader.now(it)).last();
        let strictness = if strict == Some(true) {
            Strictness::Strict
        } else {
            Strictness::Lenient
        };
        let probes = read_probes(table, strictness, reader);
        target::check_started(&target, &probes, reader);
        let untested = list_of_tables(table, "untested", reader)
            .iter()
            .filter_map(|node| Untested::read(node, reader))
            .collect();
        let lessons = table
            .node
            .get("lessons")
            .and_then(|lessons| reader.now(lessons))
            .unwrap_or_default();
        let secrets = secrets::names(&layers, reader);
        target::check_defaults(reader);
        let setting = Arc::clone(&reader.setting);
        Some(Self {
            tester,
            prefix,
            location,
            setting,
            scope,
            setup: setup.unwrap_or_default(),
            setup_uses: reader.setup_uses.clone(),
            probes,
            untested,
            secrets,
            lessons,
            assignment,
            unused_vars: std::mem::take(&mut reader.unused),
            warnings: std::mem::take(&mut reader.warnings),
        })
    }
}

fn check_top_level(table: &mut Table<'_>, reader: &mut Reader) {
    table.allow(SPEC_KEYS.names());
    table.allow(KINDS.iter().map(|kind| kind.keys.name));
    if let Some(format) = table
        .optional::<u64>("format", reader)
        .filter(|format| *format != FORMAT)
    {
        table
            .problem(
                "format",
                format!("this fencepost reads format {FORMAT}, not {format}"),
                reader,
            )
            .help("upgrade fencepost");
    }
}

fn read_tester(table: &Table<'_>, reader: &mut Reader) -> (String, Location) {
    let node = table.node.get("tester");
    let stem = || {
        table
            .node
            .location
            .path()
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let tester = node
        .and_then(|node| String::read(node, reader))
        .unwrap_or_else(stem);
    let is_odd = |c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c);
    if tester.is_empty()
        || tester.len() > 100
        || tester.starts_with('.')
        || tester.trim() != tester
        || tester.contains(is_odd)
    {
        table
            .problem(
                "tester",
                "a tester's name names its folder, so it must be a plain file name",
                reader,
            )
            .help(r#"use up to 100 letters, digits, `-` and `_`, as in tester = "sec""#);
    }
    (tester, node.unwrap_or(table.node).location.clone())
}

/// A variable given on the command line takes the type that the spec gives it, if it can.
fn define_vars(layers: &Layers, options: &LoadOptions, reader: &mut Reader) {
    let mut vars = Vars::default();
    layers
        .all("vars")
        .for_each(|table| vars.0.append(&mut Vars::unevaluated(table, reader).0));
    for (name, text) in &options.vars {
        let is_typed = |entry: &crate::read::Entry| {
            entry.name() == name && !matches!(entry.value.content, Content::String(_))
        };
        let typed = serde_json::from_str::<serde_json::Value>(text)
            .ok()
            .filter(|_| vars.0.iter().any(is_typed));
        reader.declare(
            name,
            Some(typed.as_ref().map_or(text.as_str().into(), Value::from)),
        );
        vars.0.retain(|entry| entry.name() != name);
        reader.unused.insert(name.clone());
    }
    vars.declare(reader);
}

fn list_of_tables<'n>(table: &Table<'n>, key: &str, reader: &mut Reader) -> &'n [Node] {
    let node = table.node.get(key);
    if let Some(node) =
        node.filter(|node| !matches!(node.content, Content::List(_) | Content::Table(_)))
    {
        reader
            .problem(node, format!("`{key}` must be a list of tables"))
            .help(format!("start each with [[{key}]]"));
        return &[];
    }
    node.map_or(&[], Node::members)
}

fn read_probes(table: &Table<'_>, strictness: Strictness, reader: &mut Reader) -> Vec<Probe> {
    let mut probes = Vec::new();
    for kind in KINDS {
        probes.extend(
            list_of_tables(table, kind.keys.name, reader)
                .iter()
                .filter_map(|node| Probe::read(kind, node, strictness, reader)),
        );
    }
    probes.sort_by_key(|probe| probe.location().span().start);
    let mut names = HashSet::new();
    for probe in probes
        .iter()
        .filter(|probe| probe.name.trim().is_empty() || !names.insert(&probe.name))
    {
        reader
            .problems
            .push_mut(Problem::new(
                probe.location(),
                format!(
                    "the name {:?} is empty, or another probe has it",
                    probe.name
                ),
            ))
            .help("give each probe its own `name`");
    }
    probes
}

impl Read for Untested {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        Table::read(
            node,
            "[[untested]]",
            &[&UNTESTED_KEYS],
            reader,
            |table, reader| {
                let [name, reason] = ["name", "reason"]
                    .map(|key| table.required_node(key).and_then(|node| reader.now(node)));
                Some(Self {
                    name: name?,
                    reason: reason?,
                })
            },
        )
    }
}
