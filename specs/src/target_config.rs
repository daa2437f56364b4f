//! What all the steps of one spec share: its `[target]`, its named steps and the run's permissions.

use std::{
    path::PathBuf,
    sync::{Arc, LazyLock},
    time::Duration,
};

use url::Url;

use crate::{
    Command, Containers, Hosts, Problem, Relocation, Scope, Steps,
    read::{Node, Read, Reader, Word},
};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// The surroundings in which a spec's steps run.
#[derive(Clone, Debug, Default)]
pub struct TargetConfig {
    /// The spec's folder, as an absolute path.
    pub folder: PathBuf,
    /// The base of relative paths.
    pub url: Option<Url>,
    /// How long a step may take, unless it says otherwise.
    pub timeout: Duration,
    /// Which certificates to believe.
    pub trust: Trust,
    /// The client certificate to present.
    pub identity: Option<Identity>,
    /// The version of HTTP in which the target is addressed.
    pub http: HttpVersion,
    /// Which hosts may be contacted.
    pub hosts: Hosts,
    /// How to start the target, if that is fencepost's job.
    pub start: Option<Start>,
    /// The app's source, which `fencepost guards` copies.
    pub source: PathBuf,
    /// What builds that copy.
    pub build: Option<Command>,
    /// The Compose files of `docker` steps that name none.
    pub(crate) compose: Vec<PathBuf>,
    /// Where the target writes its log.
    pub(crate) logs: Option<LogSource>,
    /// The step that holds when the target is up.
    pub(crate) ready: Option<Node>,
    /// Set when the spec runs against such a copy.
    pub(crate) relocation: Option<Relocation>,
    pub(crate) commands: Commands,
    /// The `bearer` and `headers` of `[target]`.
    pub(crate) defaults: Node,
    /// The `[steps]` table.
    pub(crate) named_steps: Node,
}

/// Where a target writes its log.
#[derive(Clone, Debug)]
pub enum LogSource {
    /// To this file.
    File(PathBuf),
    /// To the output of these containers.
    Containers(Containers),
}

/// Which TLS certificates to believe.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Trust {
    /// Those that the system trusts.
    #[default]
    System,
    /// Those, and the ones that this PEM file holds or has signed.
    Also(PathBuf),
    /// Any.
    Anyone,
}

/// A client certificate and its key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Identity {
    /// The PEM file of the certificate, and of any that it needs to be believed.
    pub cert: PathBuf,
    /// The PEM file of its key.
    pub key: PathBuf,
}

/// A version of HTTP.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HttpVersion {
    /// HTTP/1.1.
    #[default]
    One,
    /// HTTP/2: by ALPN over TLS, and otherwise with prior knowledge.
    Two,
}

impl Word for HttpVersion {
    const WORDS: &'static [(&'static str, Self)] = &[("1.1", Self::One), ("2", Self::Two)];
}

/// Whether a spec may run programs on this machine.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Commands {
    /// It may.
    #[default]
    Allowed,
    /// It may not, as `--no-commands` was given.
    Refused,
}

/// How to start a target.
#[derive(Clone, Debug)]
pub struct Start {
    /// The program.
    pub command: Command,
    /// The variables that `ready` sees.
    pub scope: Scope,
    pub(crate) ready: Option<Node>,
}

impl TargetConfig {
    /// The setting for requests to `hosts` that belong to no spec.
    pub fn reaching(hosts: Hosts) -> Self {
        Self {
            hosts,
            timeout: DEFAULT_TIMEOUT,
            ..Self::default()
        }
    }

    /// The version of HTTP for a request to `url`. Another server than the target may know only 1.1.
    pub fn http_version_for(&self, url: &Url) -> HttpVersion {
        match self.http {
            HttpVersion::Two if self.is_target(url) => HttpVersion::Two,
            _ => HttpVersion::One,
        }
    }

    /// Whether `url` has the target's origin. With no `url` in the spec, every address is the target.
    pub(crate) fn is_target(&self, url: &Url) -> bool {
        self.url
            .as_ref()
            .is_none_or(|own| own.origin() == url.origin())
    }

    pub(crate) fn none() -> Arc<Self> {
        static NONE: LazyLock<Arc<TargetConfig>> = LazyLock::new(Arc::default);
        Arc::clone(&NONE)
    }

    /// The steps that hold once a started target is up.
    pub fn ready(self: &Arc<Self>) -> Option<Result<Steps, Problem>> {
        let start = self.start.as_ref()?;
        Some(self.render(&start.scope, start.ready.as_ref()?, Steps::read))
    }

    /// The steps that hold when the target is up, whoever has started it.
    pub fn ready_in(self: &Arc<Self>, scope: &Scope) -> Option<Result<Steps, Problem>> {
        (self.ready()).or_else(|| Some(self.render(scope, self.ready.as_ref()?, Steps::read)))
    }

    /// The log that the spec names.
    pub fn logs(&self) -> Option<&LogSource> {
        self.logs.as_ref()
    }

    /// Reads `node` in the render pass, with this setting at hand.
    pub(crate) fn render<T>(
        self: &Arc<Self>,
        scope: &Scope,
        node: &Node,
        read: impl FnOnce(&Node, &mut Reader) -> Option<T>,
    ) -> Result<T, Problem> {
        Reader::render(scope, node, |reader| {
            reader.setting = Arc::clone(self);
            read(node, reader)
        })
    }
}

impl Commands {
    pub(crate) fn check(self, node: &Node, what: &str, reader: &mut Reader) {
        if self == Self::Refused {
            reader
                .problem(
                    node,
                    format!("`{what}` runs a program, and --no-commands refuses that"),
                )
                .help("if you trust this spec, run it without --no-commands");
        }
    }
}
