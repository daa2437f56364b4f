//! Reads `[target]`.

use std::{
    collections::HashMap,
    io,
    net::{Ipv4Addr, TcpListener},
    path::{Path, PathBuf},
    sync::Arc,
};

use url::Url;

use super::{LoadOptions, logs, transport};
use crate::{
    Command, Driver, HttpVersion, Probe, Problem, Start, Steps, TargetConfig, Text,
    read::{KeySet, Node, Pairs, Read, Reader, Table, Word, keys, slips},
    step::{Argv, ComposeFiles},
    target_config::DEFAULT_TIMEOUT,
};

pub(super) const KEYS: KeySet = keys! { "target":
    /// The base URL. `--url` overrides it.
    url: Text,
    /// A bearer token for every request, sent once its variables exist.
    bearer: Text,
    /// Headers for every request.
    headers: Fields,
    /// How long a step waits for an answer. The default is 30s.
    timeout: Duration,
    /// A file of further certificates to trust.
    ca: Text,
    /// Whether to trust any certificate.
    insecure: Flag,
    /// A client certificate, in PEM files.
    identity: Table(&transport::IDENTITY_KEYS),
    /// The version of HTTP. The default is 1.1.
    http: Either(&[Choice(HttpVersion::words), Number]),
    /// An HTTP proxy for all HTTP, WebSocket and browser traffic. `--proxy` overrides it.
    proxy: Text,
    /// A program that serves the target, run in the spec's folder. {{ port }} is a free port.
    start: Command,
    /// Additions to the environment of `start`.
    env: Fields,
    /// A step that holds when the target is ready. It is polled after a start or a restart.
    ready: Steps,
    /// The folder that `fencepost guards` copies. The default is the spec's.
    source: Text,
    /// A program that `fencepost guards` runs after each edit.
    build: Command,
    /// The Compose file of every `docker` step that names a `service`, or several files.
    compose: OneOrMany(&Text),
    /// Where the target writes its log. The default is the output of `start`.
    logs: Table(&logs::KEYS),
};

/// Free ports for targets that fencepost starts. Testers with the same `start` share one.
#[derive(Default)]
pub(super) struct Ports(HashMap<(PathBuf, Vec<String>), TcpListener>);

impl Ports {
    /// The value of `port`: a free one for a started target, or else the one in the target's URL.
    pub fn of(
        &mut self,
        target: &Node,
        folder: &Path,
        options: &LoadOptions,
    ) -> io::Result<Option<u16>> {
        let url = options
            .url
            .clone()
            .or_else(|| target.get("url")?.as_written()?.parse().ok());
        let (None, Some(start)) = (&url, target.get("start")) else {
            return Ok(url.as_ref().and_then(Url::port_or_known_default));
        };
        let words = start
            .members()
            .iter()
            .map(|word| word.as_written().unwrap_or_default().to_owned());
        // Each stays bound until loading ends, so that no two targets are given the same.
        let listener = match self.0.entry((folder.to_owned(), words.collect())) {
            std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::hash_map::Entry::Vacant(new) => {
                new.insert(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?)
            }
        };
        Ok(Some(listener.local_addr()?.port()))
    }
}

/// Reads `target` and makes it the setting of `reader`.
pub(super) fn read(
    target: &Node,
    named_steps: Node,
    folder: PathBuf,
    options: &LoadOptions,
    reader: &mut Reader,
) {
    Table::read(target, "[target]", &[&KEYS], reader, |table, reader| {
        // `start` and `build` are read before the setting is whole, and need this part of it.
        Arc::make_mut(&mut reader.setting).relocation = options.relocation.clone();
        let written_url = table
            .node("url")
            .filter(|_| options.url.is_none())
            .and_then(|url| Url::read(url, reader));
        let start = read_start(table, &folder, reader).filter(|_| options.url.is_none());
        let build = read_program("build", table, &folder, reader);
        if let Some(node) = table.node.get("build") {
            options.commands.check(node, "build", reader);
        }
        let source: String = table.optional("source", reader).unwrap_or_default();
        if let Some(node) = table.node.get("start") {
            options.commands.check(node, "start", reader);
        }
        // A program that is told its port needs no `url` to be found there.
        let told_port = table
            .node
            .get("start")
            .into_iter()
            .chain(table.node.get("env"))
            .any(|node| node.names().contains("port"));
        let implied = reader
            .scope
            .get("port")
            .filter(|_| told_port)
            .and_then(|port| format!("http://127.0.0.1:{port}").parse().ok());
        let url = options.url.clone().or(written_url).or(implied);
        if let Some(Err(error)) = url.as_ref().map(|url| options.hosts.check(url)) {
            table.problem("url", error.to_string(), reader);
        }
        if url.as_ref().is_some_and(|url| {
            url.query().is_some() || !url.username().is_empty() || url.password().is_some()
        }) {
            table
                .problem(
                    "url",
                    "a target's URL takes no query, user or password",
                    reader,
                )
                .help("use `query` or `basic` on a step, or `headers` here");
        }
        table.allow(["bearer", "headers"]);
        let compose = table.optional::<ComposeFiles>("compose", reader);
        let compose = compose.map_or(Vec::new(), |it| it.within(&folder));
        reader.setting = Arc::new(TargetConfig {
            url,
            timeout: table.optional("timeout", reader).unwrap_or(DEFAULT_TIMEOUT),
            trust: transport::trust(table, reader),
            identity: table.optional("identity", reader),
            http: table.optional("http", reader).unwrap_or_default(),
            hosts: transport::hosts(&options.hosts, table, reader),
            start,
            source: folder.join(source),
            build,
            logs: (table.node("logs"))
                .and_then(|it| logs::read(it, &folder, &compose, options, reader)),
            compose,
            ready: table.node.get("ready").cloned(),
            relocation: options.relocation.clone(),
            commands: options.commands,
            defaults: target.with_entries(
                target
                    .entries()
                    .iter()
                    .filter(|entry| ["bearer", "headers"].contains(&entry.name()))
                    .cloned(),
            ),
            named_steps,
            folder,
        });
        if let Some(ready) = table.node("ready") {
            reader.scoped(|reader| Steps::read(ready, reader));
        }
        Some(())
    });
}

/// Checks `bearer` and `headers`, which may wait for any variable or capture of the spec.
pub(super) fn check_defaults(reader: &mut Reader) {
    let defaults = reader.setting.defaults.clone();
    let declared = reader.declared.clone();
    reader.declare_later(declared.iter().map(String::as_str));
    defaults
        .get("bearer")
        .and_then(|bearer| Text::read(bearer, reader));
    slips::check_bearer(&defaults, reader);
    defaults
        .get("headers")
        .and_then(|headers| Pairs::<String, Text>::read(headers, reader));
}

/// Refuses `target` steps in a spec that starts no target.
pub(super) fn check_started(target: &Node, probes: &[Probe], reader: &mut Reader) {
    for probe in probes {
        if probe.uses.drivers.contains(&Driver::Target) && target.get("start").is_none() {
            let message = "a `target` step is for a target that fencepost starts";
            (reader
                .problems
                .push_mut(Problem::new(probe.location(), message)))
            .help("add `start` to [target], or use a `docker` or `run` step");
        }
    }
}

/// The program under `key`, which runs in the spec's folder with the target's `env`.
fn read_program(
    key: &'static str,
    table: &mut Table<'_>,
    folder: &Path,
    reader: &mut Reader,
) -> Option<Command> {
    let Pairs(env) = table.optional("env", reader).unwrap_or_default();
    let Argv(argv) = table.optional(key, reader)?;
    let command = Command {
        argv,
        stdin: None,
        env,
        cwd: folder.to_owned(),
    };
    Some(command.relocated(reader.setting.relocation.as_ref()))
}

fn read_start(table: &mut Table<'_>, folder: &Path, reader: &mut Reader) -> Option<Start> {
    Some(Start {
        command: read_program("start", table, folder, reader)?,
        scope: reader.scope.clone(),
        ready: table.node.get("ready").cloned(),
    })
}

impl Read for Url {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        reader.convert(node, |value| {
            LoadOptions::parse_url(&value.to_text().to_string())
        })
    }
}
