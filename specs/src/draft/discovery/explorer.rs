//! What a discovery knows while it sends its first requests, and the records that it makes for them.

use std::{collections::HashMap, time::Duration};

use serde_json::Value as Json;

use super::{
    client::{ApiReply, Client},
    safety,
};
use crate::draft::{
    DraftOptions,
    api::{Api, Kinship, OperationId},
    fill::Fill,
    leaf::JsonRoute,
    names::{noun, outline, variable},
    operation::ApiOperation,
    record::{ApiRecord, PathKey, Whereabouts},
    request::{DraftRequest, Requests},
    sample::{Naming, Sampler},
};

/// A record's place in [`Explorer::parents`].
pub(super) type ParentId = usize;

pub(super) struct Explorer<'e, 'd> {
    pub api: &'e Api<'d>,
    pub requests: Requests<'e, 'd>,
    pub options: &'e DraftOptions,
    pub client: Client<'e>,
    pub upto: Option<u64>,
    /// In the order in which they were made, so each comes after those that it needs.
    pub parents: Vec<SetUpRecord<'d>>,
    /// For each operation that has been tried, its first good request, or why it has none.
    pub calls: HashMap<OperationId, Result<ApiCall<'d>, String>>,
    /// The operations whose first request is being looked for.
    pub under_way: Vec<OperationId>,
    pub left_behind: Vec<String>,
}

/// A record that other requests build on, or a list that they take a value from.
#[derive(Clone)]
pub(super) struct SetUpRecord<'d> {
    /// What the names of its variables start with.
    pub name: String,
    pub creator: OperationId,
    /// The request that makes it, with the stamp of a case in it.
    pub template: DraftRequest,
    /// The same, with a stamp of its own.
    pub creation: DraftRequest,
    pub whereabouts: Whereabouts<'d>,
    pub reply: Json,
    pub tenure: Tenure,
    /// The record that it lies in, and goes with.
    pub container: Option<ParentId>,
    pub is_live: bool,
}

/// Who may use a record.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tenure {
    /// Any operation that only reads it or adds to it.
    Shared,
    /// One operation, which changes it.
    Dedicated,
    /// None: so many like it fill a list.
    Filler(u64),
}

/// A request to one operation, and what it is known to do.
#[derive(Clone)]
pub(super) struct ApiCall<'d> {
    pub id: OperationId,
    pub request: DraftRequest,
    /// The innermost record in its path.
    pub parent: Option<ParentId>,
    /// Where the record is that it creates, once that has been looked for.
    pub created: Option<Whereabouts<'d>>,
    /// Whether it can be sent only once to the same record.
    pub uses_up_parent: bool,
    /// How long it takes, with reading back and removing.
    pub cycle: Duration,
}

impl<'d> SetUpRecord<'d> {
    pub fn record(&self) -> ApiRecord<'_, 'd> {
        ApiRecord {
            name: &self.name,
            creation: &self.creation,
            whereabouts: &self.whereabouts,
        }
    }

    pub fn stamp(&self) -> String {
        format!("{}_stamp", self.name)
    }

    /// Each key that its reply has a value for.
    pub fn keys(&self) -> Vec<PathKey> {
        let leaves = JsonRoute::all_in(&self.reply, 3).into_iter();
        let leaves = leaves.filter(|(_, value)| value.is_string() || value.is_number());
        let leaves = leaves.map(|(route, _)| PathKey::Reply(route));
        self.whereabouts.keys().cloned().chain(leaves).collect()
    }

    pub fn set_template(&mut self, template: DraftRequest) {
        let stamp = match self.tenure {
            Tenure::Filler(_) => format!("({}[:6] ~ (10000 + index))", self.stamp()),
            _ => self.stamp(),
        };
        self.creation = template
            .replacing("{{ (stamp ", &format!("{{{{ ({stamp} "))
            .replacing("{{ stamp", &format!("{{{{ {stamp}"));
        self.template = template;
    }
}

impl<'e, 'd> Explorer<'e, 'd> {
    pub fn operation(&self, id: OperationId) -> &'e ApiOperation<'d> {
        &self.api.operations[id]
    }

    /// A sampler whose texts are numbered from `first`.
    pub fn sampler(&self, first: u32) -> Sampler<'e, 'd> {
        // An operation gets its allowance for each request, as the server sets the pace here.
        self.api.document.renew_allowance().ok();
        let mut sampler = Sampler::new(self.api.document, self.options);
        sampler.naming = Naming::Stamp(first);
        sampler
    }

    /// Whether the record is removed at the end, by itself or with one that it lies in.
    pub fn is_removed(&self, parent: Option<ParentId>) -> bool {
        let mut chain = std::iter::successors(parent, |id| self.parents[*id].container);
        chain.any(|id| self.parents[id].whereabouts.remove.is_some())
    }

    /// The record that goes, at its removal, with what `call` writes.
    pub fn container_of(&self, call: &ApiCall<'d>) -> Option<ParentId> {
        let path = self.operation(call.id).path;
        let mut addresses = call.created.iter().flat_map(|it| &it.addresses);
        let outer = self.parents[call.parent?].whereabouts.addresses.iter();
        let outer = outer.filter(|it| safety::is_within(path, it.path));
        let lies_in = |inner: &str| {
            (outer.clone())
                .any(|it| safety::is_within(inner, it.path) && outline(inner) != outline(it.path))
        };
        let is_inside = addresses.clone().next().is_none() || addresses.any(|it| lies_in(it.path));
        call.parent.filter(|_| is_inside)
    }

    /// A record at the member path `member`, and the values of that path's parameters.
    pub async fn parent_at(
        &mut self,
        member: &str,
        tenure: Tenure,
        user: &ApiOperation<'d>,
    ) -> Result<(ParentId, Vec<Fill>), Option<String>> {
        let mut reason = None;
        let is_own = outline(member) == outline(user.path) && user.method == "post";
        for (kinship, id) in self.api.creators_of(member) {
            if is_own && *kinship == Kinship::Same {
                continue;
            }
            match self.creator(*id).await {
                Ok(call)
                    if call
                        .created
                        .as_ref()
                        .is_some_and(|it| it.at(member).is_some()) =>
                {
                    let Some(parent) = self.make(&call, call.request.clone(), tenure).await else {
                        continue;
                    };
                    if let Some(values) = self.values_at(parent, member) {
                        return Ok((parent, values));
                    }
                }
                Err(Some(why)) if *kinship != Kinship::SameNoun => {
                    reason.get_or_insert(format!("{}: {why}", self.operation(*id)));
                }
                _ => {}
            }
        }
        Err(reason)
    }

    pub fn values_at(&self, parent: ParentId, member: &str) -> Option<Vec<Fill>> {
        let record = self.parents[parent].record();
        record.values(record.whereabouts.at(member)?)
    }

    /// The good request of an operation that may create a record for others.
    pub async fn creator(&mut self, id: OperationId) -> Result<ApiCall<'d>, Option<String>> {
        let operation = self.operation(id);
        let is_child = |(kinship, _): &(Kinship, &str)| *kinship == Kinship::Child;
        // A POST that takes nothing, and is only alike in name, is some action.
        let is_likely = operation.inputs.iter().any(|input| input.place.is_body())
            || operation.method == "put"
            || self.api.addresses_of(id).iter().any(is_child);
        if self.under_way.contains(&id) || !is_likely || self.changes_its_parent(id) {
            return Err(None);
        }
        let call = Box::pin(self.call(id)).await?;
        let is_dedicated = |parent: ParentId| self.parents[parent].tenure == Tenure::Dedicated;
        if call.parent.is_some_and(is_dedicated) {
            return Err(None);
        }
        Ok(call)
    }

    /// Whether a POST acts on the record in its path, as opposed to adding one to it.
    pub fn changes_its_parent(&self, id: OperationId) -> bool {
        let operation = self.operation(id);
        let addresses = self.api.addresses_of(id);
        let is_new = |(kinship, path): &(Kinship, &str)| match kinship {
            Kinship::Child | Kinship::Same => true,
            _ => !safety::is_within(operation.path, path),
        };
        let is_parent = |(kinship, path): &(Kinship, &str)| {
            *kinship == Kinship::SameSchema && safety::is_within(operation.path, path)
        };
        let has_child = addresses.iter().any(|(it, _)| *it == Kinship::Child);
        operation.path.contains('{')
            && !has_child
            && (!addresses.iter().any(is_new) || addresses.iter().any(is_parent))
    }

    /// A record that `call` makes from `template`. A shared one is made only once.
    pub async fn make(
        &mut self,
        call: &ApiCall<'d>,
        template: DraftRequest,
        tenure: Tenure,
    ) -> Option<ParentId> {
        let is_same = |it: &SetUpRecord<'d>| {
            (it.creator, it.tenure, &it.template) == (call.id, Tenure::Shared, &template)
        };
        if tenure == Tenure::Shared
            && let Some(id) = self.parents.iter().position(is_same)
        {
            return self.parents[id].is_live.then_some(id);
        }
        let id = self.declare(call, template, tenure);
        self.create(id).await.is_success().then_some(id)
    }

    pub fn declare(
        &mut self,
        call: &ApiCall<'d>,
        template: DraftRequest,
        tenure: Tenure,
    ) -> ParentId {
        let (id, noun) = (self.parents.len(), noun(self.operation(call.id).path));
        let mut parent = SetUpRecord {
            name: variable(&format!("{noun:.30}{}", id + 1)),
            creator: call.id,
            template: DraftRequest::default(),
            creation: DraftRequest::default(),
            whereabouts: call.created.clone().unwrap_or_default(),
            reply: Json::Null,
            tenure,
            container: self.container_of(call),
            is_live: false,
        };
        parent.set_template(template);
        self.parents.push(parent);
        id
    }

    /// Makes the record afresh, under the same variables.
    pub async fn create(&mut self, id: ParentId) -> ApiReply {
        self.remove(id).await;
        if self.client.transport.is_stopped() {
            return ApiReply::unsent("the run was stopped");
        }
        let parent = &self.parents[id];
        self.client.renew(&parent.stamp());
        let step = self
            .requests
            .step(self.operation(parent.creator), &parent.creation);
        let reply = self.client.send(&step.keys).await;
        let parent = &mut self.parents[id];
        if reply.is_success() {
            (parent.reply, parent.is_live) = (reply.json.clone(), true);
            self.client.capture(&parent.name, &parent.keys(), &reply);
        }
        reply
    }

    pub async fn remove(&mut self, id: ParentId) {
        if !std::mem::take(&mut self.parents[id].is_live) {
            return;
        }
        let parent = &self.parents[id];
        let Some(step) = parent.record().removal(&self.requests) else {
            return;
        };
        let reply = self.client.send(&step).await;
        if !reply.is_success() && !reply.is_missing() && !self.is_removed(parent.container) {
            let stamp = self.client.text(&Fill::expression(parent.stamp()));
            self.left_behind.push(format!(
                "what `{}` made with the name {}: its DELETE got {}",
                self.operation(parent.creator),
                stamp.unwrap_or_default(),
                reply.summary
            ));
        }
    }

    pub async fn remove_all(&mut self) {
        for id in (0..self.parents.len()).rev() {
            self.remove(id).await;
        }
    }
}

impl Client<'_> {
    /// Defines the variables that the `keys` of the record `name` are captured as.
    pub fn capture(&mut self, name: &str, keys: &[PathKey], reply: &ApiReply) {
        let location = reply.location.as_deref().and_then(|location| {
            let path = location.split('?').next()?.trim_end_matches('/');
            Some(Json::from(path.rsplit('/').next()?))
        });
        // Of two keys with the same variable, the first counts.
        for key in keys.iter().rev() {
            let value = match key {
                PathKey::Reply(route) => route.find(&reply.json),
                _ => location.as_ref(),
            };
            if let Some((variable, _)) = key.capture(name) {
                self.set(&variable, value.filter(|it| !it.is_null()));
            }
        }
    }
}
