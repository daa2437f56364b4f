//! An undo, and the form in which it outlives a run that dies.
//!
//! These shapes are part of the clean-up journal's format: add to them, and change nothing.

use std::{sync::Arc, time::Duration};

use serde_json::{Value as Json, json};

use crate::{
    Command, Hosts, HttpVersion, Identity, Location, Names, Scope, Start, Steps, TargetConfig,
    Text, Trust, Value,
    read::{Content, Entry, Node, Read, Reader},
};

/// How to remove what a step made, and to prove that it is gone.
#[derive(Clone, Debug)]
pub struct Undo {
    /// The steps that remove it.
    pub steps: Steps,
    /// The steps that hold only once it is removed.
    pub gone: Option<Steps>,
    setting: Arc<TargetConfig>,
}

impl Undo {
    /// Reads the `undo` and `gone` of `step`.
    pub(crate) fn read(step: &Node, reader: &mut Reader) -> Option<Self> {
        let mut read = |key| {
            step.get(key)
                .and_then(|node| reader.scoped(|reader| Steps::read(node, reader)))
        };
        let (steps, gone) = (read("undo"), read("gone"));
        if let (None, Some(gone)) = (step.get("undo"), step.get("gone")) {
            reader
                .problem(gone, "`gone` proves a removal, and this step has no `undo`")
                .help("add `undo = { … }`");
        }
        Some(Self {
            steps: steps?,
            gone,
            setting: Arc::clone(&reader.setting),
        })
    }

    /// The undo with the variables of `scope` that it can need.
    pub fn to_saved(&self, scope: &Scope) -> Json {
        let gone = self.gone.as_ref().map(|gone| &gone.node);
        let nodes = [
            &self.steps.node,
            &self.setting.defaults,
            &self.setting.named_steps,
        ]
        .into_iter()
        .chain(gone);
        let names = nodes.flat_map(Node::names).collect();
        json!({ "undo": save_node(&self.steps.node), "gone": gone.map(save_node), "scope": save_scope(scope, &names) })
    }

    /// The reverse of [`Self::to_saved`].
    pub fn from_saved(saved: &Json, setting: &Arc<TargetConfig>) -> Option<(Self, Scope)> {
        let scope = restore_scope(saved.get("scope")?, &setting.folder)?;
        let steps = |key: &str| {
            setting
                .render(&scope, &restore_node(saved.get(key)?)?, Steps::read)
                .ok()
        };
        Some((
            Self {
                steps: steps("undo")?,
                gone: steps("gone"),
                setting: Arc::clone(setting),
            },
            scope,
        ))
    }
}

impl TargetConfig {
    /// The setting, for the head of a journal.
    pub fn to_saved(&self) -> Json {
        let start = self.start.as_ref().map(|start| {
            let names = start
                .ready
                .iter()
                .chain([&self.defaults, &self.named_steps])
                .flat_map(Node::names)
                .collect();
            let env = start
                .command
                .env
                .iter()
                .map(|(name, value)| (name.clone(), value.to_saved()));
            json!({
                "argv": start.command.argv.iter().map(Text::to_saved).collect::<Json>(),
                "env": env.collect::<Json>(),
                "ready": start.ready.as_ref().map(save_node),
                "scope": save_scope(&start.scope, &names),
            })
        });
        json!({
            "folder": self.folder.to_string_lossy(),
            "url": self.url.as_ref().map(url::Url::as_str),
            "timeout_ms": self.timeout.as_millis() as u64,
            "ca": match &self.trust { Trust::Also(file) => Some(file.to_string_lossy()), _ => None },
            "insecure": self.trust == Trust::Anyone,
            "hosts": self.hosts.allowed,
            "proxy": self.hosts.proxy().map(url::Url::as_str),
            "identity": self.identity.as_ref().map(|it| [it.cert.to_string_lossy(), it.key.to_string_lossy()]),
            "http2": self.http == HttpVersion::Two,
            "start": start,
            "compose": self.compose,
            "defaults": save_node(&self.defaults),
            "steps": save_node(&self.named_steps),
        })
    }

    /// The reverse of [`Self::to_saved`].
    pub fn from_saved(saved: &Json) -> Option<Self> {
        let folder = std::path::PathBuf::from(saved["folder"].as_str()?);
        let start = saved["start"].as_object().and_then(|start| {
            let argv = start
                .get("argv")?
                .as_array()?
                .iter()
                .map(Text::from_saved)
                .collect::<Option<_>>()?;
            let env = start
                .get("env")?
                .as_object()?
                .iter()
                .map(|(name, value)| Some((name.clone(), Text::from_saved(value)?)));
            Some(Start {
                command: Command {
                    argv,
                    stdin: None,
                    env: env.collect::<Option<_>>()?,
                    cwd: folder.clone(),
                },
                scope: restore_scope(start.get("scope")?, &folder)?,
                ready: start
                    .get("ready")
                    .filter(|ready| !ready.is_null())
                    .and_then(restore_node),
            })
        });
        Some(Self {
            folder,
            url: saved["url"].as_str().and_then(|url| url.parse().ok()),
            timeout: Duration::from_millis(saved["timeout_ms"].as_u64()?.min(u32::MAX.into())),
            trust: match saved["ca"].as_str() {
                Some(file) => Trust::Also(file.into()),
                None if saved["insecure"] == true => Trust::Anyone,
                None => Trust::System,
            },
            hosts: Hosts::allowing(serde_json::from_value::<Vec<_>>(saved["hosts"].clone()).ok()?)
                .through(saved["proxy"].as_str().and_then(|url| url.parse().ok()))
                .ok()?,
            identity: serde_json::from_value(saved["identity"].clone())
                .ok()
                .map(|(cert, key)| Identity { cert, key }),
            http: if saved["http2"] == true {
                HttpVersion::Two
            } else {
                HttpVersion::One
            },
            start,
            compose: serde_json::from_value(saved["compose"].clone()).unwrap_or_default(),
            commands: crate::Commands::Allowed,
            defaults: restore_node(&saved["defaults"])?,
            named_steps: restore_node(&saved["steps"])?,
            ..Self::default()
        })
    }
}

fn save_scope(scope: &Scope, names: &Names) -> Json {
    let vars = scope
        .iter()
        .filter(|(name, _)| names.contains(*name))
        .map(|(name, value)| (name, save_value(value)));
    json!({ "vars": vars.collect::<Json>(), "env": scope.environment_read() })
}

fn restore_scope(saved: &Json, folder: &std::path::Path) -> Option<Scope> {
    let mut scope = Scope::default();
    scope.set_folder(folder);
    for (name, value) in saved.get("vars")?.as_object()? {
        scope.set(name, restore_value(value)?);
    }
    for (name, value) in saved.get("env")?.as_object()? {
        scope.restore_environment(name, value.as_str()?);
    }
    Some(scope)
}

fn save_value(value: &Value) -> Json {
    match value {
        Value::Null => Json::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(token) => json!({ "number": **token }),
        Value::Text(text) | Value::Forged { token: text, .. } => json!({ "text": text.to_saved() }),
        Value::List(_) | Value::Items(_) => {
            value.members().map(|member| save_value(&member)).collect()
        }
        Value::Map(entries) => {
            json!({ "table": entries.iter().map(|(key, value)| (key, save_value(value))).collect::<Json>() })
        }
        Value::Nested(depth) => json!({ "nested": depth }),
        Value::NestedArrays(depth) => json!({ "nested_arrays": depth }),
    }
}

fn restore_value(saved: &Json) -> Option<Value> {
    let Json::Object(tagged) = saved else {
        return match saved {
            Json::Array(members) => members
                .iter()
                .map(restore_value)
                .collect::<Option<_>>()
                .map(Value::List),
            plain => Some(plain.into()),
        };
    };
    let (tag, content) = tagged.iter().next()?;
    Some(match tag.as_str() {
        "number" => Value::number(content.as_str()?),
        "text" => Value::Text(Text::from_saved(content)?),
        "nested" => Value::Nested(content.as_u64()?),
        "nested_arrays" => Value::NestedArrays(content.as_u64()?),
        "table" => {
            let entries = content
                .as_object()?
                .iter()
                .map(|(key, value)| Some((key.clone(), restore_value(value)?)));
            Value::Map(Arc::new(entries.collect::<Option<_>>()?))
        }
        _ => return None,
    })
}

/// A bare string is a template; anything else is a value.
fn save_node(node: &Node) -> Json {
    match &node.content {
        Content::Constant(value) => save_value(value),
        Content::String(template) => template.source.as_str().into(),
        Content::List(members) => members.iter().map(save_node).collect(),
        Content::Table(entries) => {
            json!({ "table": entries.iter().map(|entry| (entry.name(), save_node(&entry.value))).collect::<Json>() })
        }
    }
}

fn restore_node(saved: &Json) -> Option<Node> {
    let location = Location::in_file("the journal".into(), String::new());
    let content = match (saved, saved.get("table")) {
        (Json::String(source), _) => return Some(Node::string(source, location)),
        (Json::Array(members), _) => {
            Content::List(members.iter().map(restore_node).collect::<Option<_>>()?)
        }
        (_, Some(Json::Object(entries))) => {
            let entry = |(key, value): (&String, &Json)| {
                Some(Entry {
                    key: Node::string(key, location.clone()),
                    value: restore_node(value)?,
                })
            };
            Content::Table(entries.iter().map(entry).collect::<Option<_>>()?)
        }
        _ => Content::Constant(restore_value(saved)?),
    };
    Some(Node { content, location })
}
