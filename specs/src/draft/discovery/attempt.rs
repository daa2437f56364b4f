//! Sends one request, finds what it created or moved, reads that back and removes it.
//!
//! Nothing is deleted at an address until the record there has been recognised as this run's.

use itertools::Itertools;
use serde_json::Value as Json;

use super::{
    client::ApiReply,
    explorer::{ApiCall, Explorer, ParentId, Tenure},
};
use crate::draft::{
    api::Kinship,
    fill::{Fill, Keys},
    leaf::{JsonRoute, Leaf},
    names::{noun, parameters, plain},
    parents::id_among,
    record::{ApiRecord, CREATED, MemberPath, PathKey, Whereabouts},
    request::DraftRequest,
};

/// How many ways to fill one address are tried.
const MOST_GUESSES: usize = 8;

/// What came of a request.
#[derive(Default)]
pub(super) struct CallResult<'d> {
    pub reply: ApiReply,
    /// Where the record was that it created, or the one that it moved.
    pub created: Whereabouts<'d>,
    /// The values of the address at which that was removed.
    pub address: Vec<String>,
    /// The step that shows what it wrote, and that step's reply.
    pub read: Option<(Keys, Json)>,
    /// Whether the record in its path is no longer at its address.
    pub has_moved_parent: bool,
    /// Why a record that it wrote is still there, though the API has a DELETE for it.
    pub leftover: Option<String>,
}

impl<'d> Explorer<'_, 'd> {
    /// The record that `call` changes.
    pub fn dedicated(&self, call: &ApiCall<'d>) -> Option<ParentId> {
        (call.parent).filter(|id| self.parents[*id].tenure == Tenure::Dedicated)
    }

    /// Sends `request` with a new stamp.
    pub async fn attempt(
        &mut self,
        call: &mut ApiCall<'d>,
        request: &DraftRequest,
    ) -> CallResult<'d> {
        let (operation, started) = (self.operation(call.id), self.client.spent.get());
        let (own, mut effect) = (self.dedicated(call), CallResult::default());
        if let Some(own) = own.filter(|id| call.uses_up_parent || !self.parents[*id].is_live) {
            effect.reply = self.create(own).await;
            if !effect.reply.is_success() {
                return effect;
            }
        }
        let (stamp, step) = (
            self.client.renew("stamp"),
            self.requests.step(operation, request),
        );
        effect.reply = match step.gaps.first() {
            _ if self.client.transport.is_stopped() => ApiReply::unsent("the run was stopped"),
            Some(gap) => ApiReply::unsent(gap),
            None => self.client.send(&step.keys).await,
        };
        if effect.reply.is_success() && operation.writes() {
            self.follow_up(call, request, &stamp, &mut effect).await;
        }
        if effect.reply.is_success() {
            call.cycle = self.client.spent.get() - started;
        }
        effect
    }

    async fn follow_up(
        &mut self,
        call: &mut ApiCall<'d>,
        request: &DraftRequest,
        stamp: &str,
        effect: &mut CallResult<'d>,
    ) {
        let (operation, own) = (self.operation(call.id), self.dedicated(call));
        if let Some(own) = own
            && let Some(step) = self.parents[own].record().read(&self.requests)
        {
            let reply = self.client.send(&step).await;
            effect.has_moved_parent = matches!(reply.status, Some(300..=399 | 404 | 410));
            effect.read = reply.is_success().then_some((step, reply.json));
        }
        match own.filter(|_| effect.has_moved_parent) {
            Some(own) => effect.created = self.find_moved(own, request, &effect.reply).await,
            None => {
                if call.created.is_none() {
                    call.created = Some(self.locate(call, request, stamp, &effect.reply).await);
                }
                effect.created = call.created.clone().unwrap_or_default();
            }
        }
        let keys = effect.created.keys().cloned().collect_vec();
        self.client.capture(CREATED, &keys, &effect.reply);
        let created = effect.created.clone();
        let record = ApiRecord {
            name: CREATED,
            creation: request,
            whereabouts: &created,
        };
        let beside = || (self.requests).to_member("get", operation.path, &request.path(operation));
        if let Some(step) = record
            .read(&self.requests)
            .or_else(|| own.and_then(|_| beside()))
        {
            let reply = self.client.send(&step).await;
            effect.read = (reply.is_success().then_some((step, reply.json))).or(effect.read.take());
        }
        let address = created.remove.as_ref().or(created.read.as_ref());
        let values = address.and_then(|it| self.client.texts(&record.values(it)?));
        effect.address = values.unwrap_or_default();

        let is_enclosed = match own.filter(|_| effect.has_moved_parent) {
            Some(own) => self.is_removed(self.parents[own].container),
            None => self.is_removed(self.container_of(call)),
        };
        let mut failure = None;
        match record.removal(&self.requests) {
            // An empty key would make it the address of the whole collection.
            Some(_) if effect.address.is_empty() || effect.address.contains(&String::new()) => {
                failure = Some("the reply does not give its address".to_owned());
            }
            Some(step) => {
                let reply = self.client.send(&step).await;
                failure =
                    (!reply.is_success()).then(|| format!("its DELETE got {}", reply.summary));
                if let Some(known) = call.created.as_mut().filter(|it| !it.shows_removal)
                    && let Some(read) = record.read(&self.requests)
                {
                    known.shows_removal = self.client.send(&read).await.is_missing();
                }
            }
            None if own.is_some_and(|it| effect.has_moved_parent && self.is_removed(Some(it)))
                || own.is_none() && self.api.offers_delete(call.id) =>
            {
                failure = Some("its address could not be found".to_owned());
            }
            None => {}
        }
        if let Some(own) = own.filter(|_| effect.has_moved_parent) {
            self.remove(own).await;
        }
        if let Some(known) = call
            .created
            .as_mut()
            .filter(|_| failure.is_some() && is_enclosed)
        {
            known.remove = None;
        }
        effect.leftover = failure.filter(|_| !is_enclosed);
        let note = |why| format!("what `{operation}` made with the name {stamp}: {why}");
        self.left_behind.extend(effect.leftover.as_ref().map(note));
    }

    /// Each address at which the record is that `request` has just made.
    async fn locate(
        &mut self,
        call: &ApiCall<'d>,
        request: &DraftRequest,
        stamp: &str,
        reply: &ApiReply,
    ) -> Whereabouts<'d> {
        let (api, operation) = (self.api, self.operation(call.id));
        let leaves = Leaf::all_in(&reply.json);
        let stamped = self.stamped(request, stamp);
        let mut found = Whereabouts::default();
        for (kinship, path) in api.addresses_of(call.id) {
            let is_below = matches!(kinship, Kinship::Child | Kinship::Same);
            let mut options = MemberPath::options(api, operation, path, &leaves);
            if let Some(last) = options.last_mut().filter(|_| *kinship != Kinship::Same) {
                let name = plain(parameters(path).last().unwrap_or_default());
                let is_named =
                    |key: &PathKey| matches!(key, PathKey::Sent(_, it) if plain(it.name()) == name);
                let (named, others): (Vec<_>, Vec<_>) =
                    stamped.iter().map(|it| it.0.clone()).partition(is_named);
                let location = reply.location.as_ref().map(|_| PathKey::Location);
                last.truncate(3);
                last.extend(location.into_iter().chain(named).chain(others));
            }
            for keys in options
                .into_iter()
                .multi_cartesian_product()
                .take(MOST_GUESSES)
            {
                let address = MemberPath { path, keys };
                let Some(values) = self.values_of(&address, request, reply) else {
                    continue;
                };
                if self.is_a_parents(path, &values) {
                    continue;
                }
                let agrees =
                    |shown: &Json| is_below && is_same_record(shown, &reply.json, &stamped);
                let is_ours = match self.requests.to_member("get", path, &values) {
                    Some(step) => {
                        let shown = self.client.send(&step).await;
                        let is_ours = shown.is_success()
                            && (shown.text.to_lowercase().contains(stamp)
                                || agrees(&shown.json)
                                || self
                                    .client
                                    .texts(&values)
                                    .is_some_and(|it| it.concat().contains(stamp)));
                        found.read = found.read.or(is_ours.then(|| address.clone()));
                        is_ours
                    }
                    None => agrees(&reply.json) || is_below && !reply.json.is_object(),
                };
                if is_ours {
                    let is_removable = self.requests.to_member("delete", path, &values).is_some();
                    found.remove = found.remove.or(is_removable.then(|| address.clone()));
                    found.addresses.push(address);
                    break;
                }
            }
        }
        found.id = id_among(&leaves, &noun(operation.path)).map(PathKey::Reply);
        found
    }

    /// The places in `request` that have the stamp, each with its text.
    fn stamped(&self, request: &DraftRequest, stamp: &str) -> Vec<(PathKey, String)> {
        let texts = self.sent_texts(request).into_iter();
        texts.filter(|(_, text)| text.contains(stamp)).collect()
    }

    fn sent_texts(&self, request: &DraftRequest) -> Vec<(PathKey, String)> {
        let leaves = request.values().flat_map(|(input, value)| {
            let leaves = value.leaves().into_iter().take(100);
            leaves.filter_map(move |(route, it)| {
                Some((PathKey::Sent(input, route), self.client.text(it)?))
            })
        });
        leaves.collect()
    }

    fn values_of(
        &mut self,
        address: &MemberPath<'d>,
        request: &DraftRequest,
        reply: &ApiReply,
    ) -> Option<Vec<Fill>> {
        self.client.capture(CREATED, &address.keys, reply);
        let record = ApiRecord {
            name: CREATED,
            creation: request,
            whereabouts: &Whereabouts::default(),
        };
        let values = record.values(address)?;
        let texts = self.client.texts(&values)?;
        (!texts.contains(&String::new())).then_some(values)
    }

    /// Whether one of the records that others build on is at this address.
    fn is_a_parents(&self, path: &str, values: &[Fill]) -> bool {
        let texts = self.client.texts(values);
        let mut live = (0..self.parents.len()).filter(|id| self.parents[*id].is_live);
        live.any(|id| (self.values_at(id, path)).is_some_and(|it| self.client.texts(&it) == texts))
    }

    /// Where the record `own` is after `request` has given it another name or owner.
    async fn find_moved(
        &mut self,
        own: ParentId,
        request: &DraftRequest,
        reply: &ApiReply,
    ) -> Whereabouts<'d> {
        let parent = self.parents[own].clone();
        let known = |address: &MemberPath<'d>| {
            let keys = parent
                .record()
                .values(address)?
                .into_iter()
                .map(PathKey::Known);
            Some(MemberPath {
                path: address.path,
                keys: keys.collect(),
            })
        };
        let (old, sent) = (&parent.whereabouts, self.sent_texts(request));
        let Some((read, before)) = old.read.as_ref().and_then(|it| Some((it, known(it)?))) else {
            return Whereabouts::default();
        };
        let text = |this: &Self, key: &PathKey| this.client.text(&parent.record().value(key)?);
        let stamps =
            ["stamp".to_owned(), parent.stamp()].map(|it| self.client.text(&Fill::expression(it)));
        for (place, key) in read.keys.iter().enumerate().rev() {
            let in_reply = matches!(key, PathKey::Reply(_)).then(|| key.clone());
            for new in in_reply
                .into_iter()
                .chain(sent.iter().map(|it| it.0.clone()))
                .take(MOST_GUESSES)
            {
                let mut address = before.clone();
                address.keys[place] = new.clone();
                let values = self.values_of(&address, request, reply);
                let values = values.filter(|it| !self.is_a_parents(read.path, it));
                let Some(step) =
                    values.and_then(|it| self.requests.to_member("get", read.path, &it))
                else {
                    continue;
                };
                let shown = self.client.send(&step).await;
                let is_ours = stamps.iter().flatten().any(|it| shown.text.contains(it))
                    || matches!(new, PathKey::Reply(_)) && shown.json == reply.json;
                if !shown.is_success() || !is_ours {
                    continue;
                }
                let mut remove = old.remove.as_ref().and_then(known);
                let keys = remove.iter_mut().flat_map(|it| &mut it.keys);
                keys.filter(|it| text(self, it) == text(self, key))
                    .for_each(|it| *it = new.clone());
                return Whereabouts {
                    addresses: [address.clone()]
                        .into_iter()
                        .chain(remove.clone())
                        .collect(),
                    read: Some(address),
                    remove,
                    ..Whereabouts::default()
                };
            }
        }
        Whereabouts::default()
    }
}

/// Whether `shown` is the record of `reply`, and not one that was there before under other values.
fn is_same_record(shown: &Json, reply: &Json, stamped: &[(PathKey, String)]) -> bool {
    let scalars = JsonRoute::all_in(reply, 2).into_iter();
    let scalars = scalars.filter(|(_, value)| value.is_string() || value.is_number());
    let (same, other): (Vec<_>, Vec<_>) = scalars
        .filter_map(|(route, value)| Some(route.find(shown)? == value))
        .partition(|is_same| *is_same);
    let is_contradicted = |(key, sent): &(PathKey, String)| match key {
        PathKey::Sent(_, route) => (route.find(shown).and_then(Json::as_str)).is_some_and(|kept| {
            !sent.starts_with(&kept.to_lowercase()) && !kept.to_lowercase().contains(sent)
        }),
        _ => false,
    };
    same.len() > other.len() && (stamped.is_empty() || !stamped.iter().all(is_contradicted))
}

/// A good value, and what came of it.
pub(super) struct GoodValue<'d> {
    pub value: Fill,
    pub effect: CallResult<'d>,
    /// What it came to, if it is text or a number.
    pub text: String,
}
