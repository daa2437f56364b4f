//! Actors: credentials that take the place of the tester's in a list of steps.

use std::sync::Arc;

use super::{Part, Step, Steps, credentials::Basic};
use crate::{
    Session, TargetConfig, Text, Value,
    read::{Content, Entry, KeySet, Node, Pairs, Reader, Table, keys},
};

pub(crate) const ACTOR_KEYS: KeySet = keys! { "actor":
    /// The actor's bearer token. With true, that of [target].
    bearer: Either(&[Text, Flag]),
    /// The actor's Basic authentication: ["user", "password"] or "user:password".
    basic: Any,
    /// Headers that say who the actor is.
    headers: Fields,
    /// The session whose cookies the actor sends. With true, the tester's own.
    session: Either(&[Text, Flag]),
};

/// The keys of a step that say who sends it, besides `headers`.
const CREDENTIAL_KEYS: [&str; 3] = ["bearer", "basic", "session"];
/// A header with one of these in its name is a credential.
const CREDENTIAL_WORDS: [&str; 7] = [
    "auth", "cookie", "key", "password", "secret", "session", "token",
];

/// Someone who sends requests.
#[derive(Clone, Debug)]
pub(crate) struct Actor {
    pub name: String,
    credentials: Node,
}

impl Actor {
    /// An actor with no credentials, written at `place`.
    pub fn nobody(place: &Node) -> Self {
        Self {
            name: "nobody".to_owned(),
            credentials: place.with_entries([]),
        }
    }

    pub fn read(entry: &Entry, reader: &mut Reader) -> Option<Self> {
        let node = &entry.value;
        Table::read(node, "an actor", &[&ACTOR_KEYS], reader, |table, reader| {
            // What `before` captures is known only when the steps are sent.
            if reader.is_checking() {
                table.optional::<Value>("bearer", reader);
                table.optional::<Basic>("basic", reader);
                table.optional::<Pairs<String, Text>>("headers", reader);
                table.optional::<Session>("session", reader);
            }
            table.allow(ACTOR_KEYS.names());
            let of_target = reader.setting.defaults.get("bearer");
            let resolve = |own: &Entry| match (own.name(), &own.value.content) {
                (_, Content::Constant(Value::Bool(false))) => None,
                ("bearer", Content::Constant(Value::Bool(true))) => Some(Entry {
                    key: own.key.clone(),
                    value: of_target?.clone(),
                }),
                _ => Some(own.clone()),
            };
            Some(Self {
                name: entry.name().to_owned(),
                credentials: node.with_entries(table.node.entries().iter().filter_map(resolve)),
            })
        })
    }

    pub fn has_credentials(&self) -> bool {
        !self.credentials.entries().is_empty()
    }

    fn sets_header(&self, name: &str) -> bool {
        let mut own = self
            .credentials
            .get("headers")
            .into_iter()
            .flat_map(Node::entries);
        own.any(|header| header.name().eq_ignore_ascii_case(name))
    }
}

/// The target's setting without its credentials, which `actors` replace. Headers such as `Accept` stay.
pub(crate) fn without_credentials(actors: &[Actor], reader: &mut Reader) -> Arc<TargetConfig> {
    let mut setting = TargetConfig::clone(&reader.setting);
    let is_credential = |name: &str| {
        let lower_case = name.to_lowercase();
        CREDENTIAL_WORDS
            .iter()
            .any(|word| lower_case.contains(word))
            || actors.iter().any(|actor| actor.sets_header(name))
    };
    let headers = setting.defaults.entries().iter();
    let headers = headers.filter(|entry| entry.name() == "headers");
    let neutral = headers.map(|Entry { key, value }| {
        let kept = value
            .entries()
            .iter()
            .filter(|it| !is_credential(it.name()));
        Entry {
            key: key.clone(),
            value: value.with_entries(kept.cloned()),
        }
    });
    setting.defaults = setting.defaults.with_entries(neutral.collect::<Vec<_>>());
    Arc::new(setting)
}

impl Steps {
    /// The same steps, sent by `actor` under `setting`. Their undos stay the tester's.
    pub(crate) fn sent_by(&self, actor: &Actor, setting: &Arc<TargetConfig>) -> Self {
        let parts = self.parts.iter().map(|part| match part {
            Part::Step(step) => Part::Step(Box::new(step.sent_by(actor, setting))),
            Part::Use(vars, steps) => Part::Use(vars.clone(), steps.sent_by(actor, setting)),
        });
        Self {
            parts: parts.collect(),
            ..self.clone()
        }
    }

    /// Refuses steps that would not be an actor's own: `what` names them.
    pub(crate) fn check_for_actors(&self, what: &str, actors: &[Actor], reader: &mut Reader) {
        if let Some(last) = self.last().filter(|step| !step.takes_credentials()) {
            reader
                .problem(&last.action, format!("{what} must be a request"))
                .help("only a request can carry an actor's credentials");
        }
        let is_credential = |header: &&Entry| {
            ["authorization", "cookie"].contains(&header.name().to_lowercase().as_str())
                || actors.iter().any(|actor| actor.sets_header(header.name()))
        };
        for step in self.iter().filter(|step| step.takes_credentials()) {
            let keys = step.action.entries().iter();
            let keys = keys.filter(|entry| CREDENTIAL_KEYS.contains(&entry.name()));
            let headers = step
                .action
                .get("headers")
                .into_iter()
                .flat_map(Node::entries);
            for entry in keys.chain(headers.filter(is_credential)) {
                let name = entry.name();
                reader
                    .problem(
                        &entry.key,
                        format!("{what} is sent by each actor, so it takes no `{name}`"),
                    )
                    .help("move it to the actor whose credential it is");
            }
        }
    }
}

impl Step {
    fn takes_credentials(&self) -> bool {
        self.verb_set.options.has("bearer")
    }

    fn sent_by(&self, actor: &Actor, setting: &Arc<TargetConfig>) -> Self {
        if !self.takes_credentials() {
            return self.clone();
        }
        let location = self.location();
        let no_cookies = self.action.with_entries([Entry {
            key: Node::string("session", location.clone()),
            value: Node {
                content: Content::Constant(Value::Bool(false)),
                location: location.clone(),
            },
        }]);
        let action = self.action.overlaid(&no_cookies, &[]);
        Self {
            action: action.overlaid(&actor.credentials, &["headers"]),
            setting: Arc::clone(setting),
            ..self.clone()
        }
    }

    /// Its method and its path, as written: `GET /tickets/{{ id }}`.
    pub(crate) fn request_line(&self) -> String {
        let written = |key| self.action.get(key).and_then(Node::as_written);
        let method = written("method").map_or(self.verb.to_uppercase(), str::to_owned);
        format!("{method} {}", written(self.verb).unwrap_or("…"))
    }
}
