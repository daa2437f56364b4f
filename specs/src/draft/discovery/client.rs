//! Renders drafted steps, and has the caller send them.

use std::{cell::Cell, pin::Pin, sync::Arc, time::Duration};

use serde_json::Value as Json;

use crate::{
    Action, Location, Problem, Scope, Spec, Steps, TargetConfig, Value,
    draft::{
        fill::{Fill, Keys},
        names::names_an_id,
        nodes::entries,
    },
    random_text,
    read::{Node, Read},
};

/// How many random characters follow the run's marker in a stamp.
pub(super) const STAMP_ENDING: usize = 5;

/// What sends the first requests of a discovery. This crate has no network of its own.
pub trait Transport {
    /// Sends `action`, also after the run has been stopped, since that may be clean-up.
    fn send<'a>(&'a self, action: &'a Action) -> Pin<Box<dyn Future<Output = ApiReply> + 'a>>;

    /// Whether nothing more is to be created.
    fn is_stopped(&self) -> bool;

    /// Says that `operation` is next, after `done` of `total`.
    fn announce(&self, operation: &str, done: usize, total: usize);
}

/// What a first request got.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ApiReply {
    /// Its status, if there was an answer.
    pub status: Option<i32>,
    /// Its body.
    pub text: String,
    /// Its body as JSON, or else null.
    pub json: Json,
    /// Its `Location`.
    pub location: Option<String>,
    /// All that in a line, masked.
    pub summary: String,
    /// How long it took.
    pub elapsed: Duration,
}

impl ApiReply {
    pub(super) fn unsent(reason: &str) -> Self {
        Self {
            summary: format!("no answer, as it was not sent: {reason}"),
            ..Self::default()
        }
    }

    pub(super) fn is_success(&self) -> bool {
        // A record may have a field of such a name too.
        let is_a_record =
            || self.status == Some(201) || entries(&self.json).any(|(key, _)| names_an_id(key));
        matches!(self.status, Some(200..=299)) && (self.flag_with(false).is_none() || is_a_record())
    }

    /// The key by which it says yes or no in its body, if that has this `value`.
    pub(super) fn flag_with(&self, value: bool) -> Option<&'static str> {
        (["ok", "success"].into_iter()).find(|key| self.json.get(key) == Some(&value.into()))
    }

    pub(super) fn is_missing(&self) -> bool {
        matches!(self.status, Some(404 | 410))
    }
}

pub(super) struct Client<'t> {
    pub transport: &'t dyn Transport,
    setting: Arc<TargetConfig>,
    scope: Scope,
    /// What each stamp of this run starts with.
    pub marker: String,
    /// How long all requests have taken.
    pub spent: Cell<Duration>,
}

impl<'t> Client<'t> {
    pub fn new(transport: &'t dyn Transport, target: &Spec, marker: &str) -> Self {
        Self {
            transport,
            setting: Arc::clone(&target.setting),
            scope: target.scope.clone(),
            marker: marker.to_owned(),
            spent: Cell::default(),
        }
    }

    /// Gives the variable `name` a new stamp.
    pub fn renew(&mut self, name: &str) -> String {
        let stamp = format!("{}{}", self.marker, random_text(STAMP_ENDING));
        self.scope.set(name, stamp.as_str().into());
        stamp
    }

    pub fn set(&mut self, name: &str, value: Option<&Json>) {
        match value {
            Some(value) => self.scope.set(name, value.into()),
            None => self.scope.remove(name),
        }
    }

    fn read<T: Read>(&self, value: &Fill) -> Result<T, Problem> {
        let source = Location::in_file("a drafted step".into(), format!("it = {value}"));
        let document = Node::parse(&source)?;
        let node = document.get("it").unwrap_or(&document);
        self.setting.render(&self.scope, node, T::read)
    }

    /// `value` as the text that it comes to now.
    pub fn text(&self, value: &Fill) -> Option<String> {
        Some(self.read::<Value>(value).ok()?.to_text().to_string())
    }

    pub fn texts(&self, values: &[Fill]) -> Option<Vec<String>> {
        values.iter().map(|value| self.text(value)).collect()
    }

    pub async fn send(&self, step: &Keys) -> ApiReply {
        let steps = self.read::<Steps>(&Fill::Table(step.clone()));
        let action = steps.and_then(|it| it.last().map(|it| it.render(&self.scope)).transpose());
        let reply = match action {
            Ok(Some(action)) => self.transport.send(&action).await,
            Ok(None) => ApiReply::unsent("it is empty"),
            Err(problem) => ApiReply::unsent(&problem.message),
        };
        self.spent.set(self.spent.get() + reply.elapsed);
        reply
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_record_that_says_false_is_no_refusal() {
        for (status, json, expected) in [
            (200, json!({ "ok": false }), false),
            (200, json!({ "success": false, "id": 7 }), true),
            (201, json!({ "success": false, "name": "a" }), true),
        ] {
            let status = Some(status);
            let reply = ApiReply {
                status,
                json,
                ..ApiReply::default()
            };
            assert_eq!(reply.is_success(), expected, "{reply:?}");
        }
    }
}
