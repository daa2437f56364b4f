//! Puts an operation's first request together: its path from records, and its fields from samples.

use serde_json::Value as Json;

use super::{
    explorer::{ApiCall, Explorer, ParentId, Tenure},
    safety,
};
use crate::draft::{
    api::{Kinship, OperationId, collection_of},
    fill::Fill,
    leaf::{JsonRoute, Leaf, ParameterRole, Wanted},
    names::{member_paths, names_an_id, noun, outline, parameters, plain, referred_noun},
    operation::{ApiOperation, InputPlace, OperationInput},
    record::PathKey,
    request::DraftRequest,
    sample::{Nth, Sampler},
    schema::SchemaType,
};

/// How many requests may wait for one another's records.
const DEEPEST: usize = 8;

impl<'e, 'd> Explorer<'e, 'd> {
    /// A request that the operation accepts, or why none was found.
    pub async fn call(&mut self, id: OperationId) -> Result<ApiCall<'d>, String> {
        if let Some(known) = self.calls.get(&id) {
            return known.clone();
        }
        if self.under_way.len() > DEEPEST {
            return Err("it needs too long a chain of records".to_owned());
        }
        self.under_way.push(id);
        let call = match safety::objection(self.api, id) {
            Some(objection) => Err(objection.to_owned()),
            None => match self.draft_call(id).await {
                Ok(call) => self.mend(call).await,
                Err(reason) => Err(reason),
            },
        };
        self.under_way.pop();
        self.calls.insert(id, call.clone());
        call
    }

    async fn draft_call(&mut self, id: OperationId) -> Result<ApiCall<'d>, String> {
        let operation = self.operation(id);
        let mut call = ApiCall {
            id,
            request: DraftRequest::default(),
            parent: None,
            created: None,
            uses_up_parent: false,
            cycle: Default::default(),
        };
        self.fill_path(&mut call).await?;
        for (place, input) in operation.inputs.iter().enumerate() {
            if input.is_required && input.place != InputPlace::Path {
                let make =
                    |it: &mut Sampler<'e, 'd>| it.value(&input.schema, input.name, Nth::Only);
                let value = self.sample(&call, 0, make).await;
                call.request.set(place, value);
            }
        }
        Ok(call)
    }

    async fn fill_path(&mut self, call: &mut ApiCall<'d>) -> Result<(), String> {
        let (operation, mut reason) = (self.operation(call.id), None);
        let addresses = self.api.addresses_of(call.id);
        let may_name = addresses
            .iter()
            .any(|(kinship, _)| *kinship == Kinship::Same);
        let mut names_it = false;
        for (outward, member) in member_paths(operation.path).rev().enumerate() {
            let changes = match operation.method {
                _ if operation.reads() || may_name && outward > 0 => false,
                "post" => may_name || self.changes_its_parent(call.id),
                _ => true,
            };
            let tenure = if changes {
                Tenure::Dedicated
            } else {
                Tenure::Shared
            };
            match self.parent_at(member, tenure, operation).await {
                Ok((parent, values)) => {
                    call.request.set_path(operation, &values);
                    call.parent = Some(parent);
                    break;
                }
                Err(why) => reason = reason.or(why),
            }
            names_it = may_name;
        }
        if !names_it && may_name || operation.method != "post" && !may_name {
            call.created = Some(Default::default());
        }
        for (place, name) in parameters(operation.path).enumerate() {
            let Some(at) = operation
                .path_input(name)
                .filter(|it| call.request.get(*it).is_none())
            else {
                continue;
            };
            let (input, is_last) = (
                &operation.inputs[at],
                place + 1 == parameters(operation.path).count(),
            );
            let is_ours = call.parent.is_some() || operation.method == "post" && !may_name;
            let schema = &input.schema;
            let value = match () {
                () if !schema.choices.is_empty() && (operation.reads() || is_ours) => {
                    Some(self.sampler(0).value(schema, name, Nth::Only))
                }
                () if operation.reads() => self.existing(call, input).await,
                () if names_it && is_last && schema.choices.is_empty() => {
                    self.new_name(call, input)
                }
                () => None,
            };
            call.request.set(
                at,
                value.ok_or_else(|| match &reason {
                    Some(reason) => format!("no record could be made for `{name}`; {reason}"),
                    None => format!("no operation makes a record for `{name}`"),
                })?,
            );
        }
        let is_loose = operation.writes() && call.parent.is_none();
        if is_loose && names_it && !self.api.offers_delete(call.id) {
            return Err("it may change what was there before the run".to_owned());
        }
        Ok(())
    }

    /// A name that no record has, for one that its caller names.
    fn new_name(&self, call: &ApiCall<'d>, input: &OperationInput<'d>) -> Option<Fill> {
        let mut sampler = self.sampler(0);
        let value = match input.schema.kind {
            SchemaType::Integer if input.schema.maximum.is_none() => {
                Fill::token(fastrand::u32(1 << 30..1 << 31))
            }
            _ => sampler.value(&input.schema, "name", Nth::Only),
        };
        let is_new = matches!(value, Fill::Template(_)) && sampler.has_made_only_new_texts()
            || input.schema.format == "uuid"
            || input.schema.kind == SchemaType::Integer && input.schema.maximum.is_none();
        (sampler.gaps.is_empty() && (is_new || call.parent.is_some())).then_some(value)
    }

    /// A value for a read's path parameter, from the list that it is in or else from the document.
    async fn existing(&mut self, call: &ApiCall<'d>, input: &OperationInput<'d>) -> Option<Fill> {
        let operation = self.operation(call.id);
        let member =
            member_paths(operation.path).find(|it| parameters(it).any(|it| it == input.name))?;
        let listed = match self.api.id_of("get", collection_of(member)) {
            Some(list) => self.listed(list, input.name, input.schema.kind).await,
            None => None,
        };
        let (mut sampler, schema) = (self.sampler(0), &input.schema);
        listed.or_else(|| sampler.example(schema)).or_else(|| {
            let is_a_record = names_an_id(input.name) || !self.api.creators_of(member).is_empty();
            (!is_a_record).then(|| sampler.value(schema, input.name, Nth::Only))
        })
    }

    /// The value called `name`, or else the key, of the first item that the GET `list` gives.
    async fn listed(&mut self, list: OperationId, name: &str, kind: SchemaType) -> Option<Fill> {
        if self.under_way.contains(&list) {
            return None;
        }
        let call = Box::pin(self.call(list)).await.ok()?;
        let id = self
            .make(&call, call.request.clone(), Tenure::Shared)
            .await?;
        let (parent, noun) = (&self.parents[id], noun(self.operation(list).path));
        let (route, items) = list_in(&parent.reply)?;
        let wanted = Wanted {
            name,
            kind,
            role: ParameterRole::Record,
            noun: &noun,
        };
        let leaves = Leaf::all_in(items.first()?);
        let inner = wanted.among(&leaves).next()?.route.0.clone();
        let route = JsonRoute([route.to(None).0, inner].concat());
        let key = Some(PathKey::Reply(route)).filter(|it| parent.keys().contains(it))?;
        parent.record().value(&key)
    }

    /// What `make` gives once the records that it refers to are there. Its texts are numbered from `first`.
    pub async fn sample(
        &mut self,
        call: &ApiCall<'d>,
        first: u32,
        make: impl Fn(&mut Sampler<'e, 'd>) -> Fill,
    ) -> Fill {
        let mut sampler = self.sampler(first);
        // An update must name its record as it is, or it would move it.
        if let Some(own) = self
            .dedicated(call)
            .filter(|_| self.operation(call.id).method != "post")
        {
            let record = self.parents[own].record();
            let keys = record
                .whereabouts
                .addresses
                .iter()
                .filter_map(|it| it.keys.last());
            sampler.known.extend(
                keys.chain(&record.whereabouts.id)
                    .filter_map(|key| match key {
                        PathKey::Reply(route) | PathKey::Sent(_, route) => {
                            Some((route.name().to_owned(), record.value(key)?))
                        }
                        _ => None,
                    }),
            );
        }
        let mut trial = sampler.clone();
        make(&mut trial);
        for name in trial.missing {
            let value = self.referred(call, &name).await;
            sampler.known.extend(value.map(|value| (name, value)));
        }
        make(&mut sampler)
    }

    /// A value for a field that may name another record.
    pub async fn referred(&mut self, call: &ApiCall<'d>, field: &str) -> Option<Fill> {
        let operation = self.operation(call.id);
        let same_name = |leaf: &str| plain(leaf) == plain(field);
        if let Some(value) = self.in_parent(call.parent, same_name).into_iter().next() {
            return Some(value);
        }
        let by_name = ["name", "slug", "code", "key"].into_iter().find_map(|key| {
            let noun = plain(field).strip_suffix(key)?.to_owned();
            (!noun.is_empty()).then_some((noun, key))
        });
        let (sort, key) = by_name.unwrap_or((referred_noun(field), "id"));
        // A record's own name is not a reference, and another's would have it overwritten.
        if operation.writes()
            && sort == noun(operation.path)
            && (key != "id" || call.parent.is_none())
        {
            return None;
        }
        for id in self.api.creators_named(&sort) {
            if !safety::leaves_data(self.api, *id) || self.list_of(&sort, operation).is_none() {
                let Ok(creator) = self.creator(*id).await else {
                    continue;
                };
                let made = self
                    .make(&creator, creator.request.clone(), Tenure::Shared)
                    .await;
                let own_id = |id: ParentId| {
                    let record = self.parents[id].record();
                    record.value(record.whereabouts.id.as_ref()?)
                };
                let named = self.in_parent(made, |leaf| key != "id" && plain(leaf).ends_with(key));
                if let Some(value) = named.into_iter().next().or(made.and_then(own_id)) {
                    return Some(value);
                }
            }
        }
        // An action on its own may change the record that it is pointed at.
        let only_refers = operation.reads()
            || call.parent.is_some()
            || !self.api.addresses_of(call.id).is_empty()
            || operation.responses().any(|(status, _)| status == 201);
        let list = self.list_of(&sort, operation).filter(|_| only_refers)?;
        self.listed(list, key, SchemaType::Any).await
    }

    /// The GET that lists records of `sort`, at the top or in a record that `user` is in.
    fn list_of(&self, sort: &str, user: &ApiOperation<'d>) -> Option<OperationId> {
        self.api.operations.iter().position(|it| {
            let container = member_paths(it.path).next_back();
            it.method == "get"
                && noun(it.path) == sort
                && !outline(it.path).ends_with("{}")
                && container.is_none_or(|member| safety::is_within(user.path, member))
        })
    }

    /// The values near the top of a record's reply whose names are `wanted`.
    pub fn in_parent(&self, parent: Option<ParentId>, wanted: impl Fn(&str) -> bool) -> Vec<Fill> {
        let Some(parent) = parent.map(|id| &self.parents[id]) else {
            return Vec::new();
        };
        let leaves = Leaf::all_in(&parent.reply).into_iter().filter(|leaf| {
            let text = leaf.route.find(&parent.reply).and_then(Json::as_str);
            let is_own =
                leaf.route.0.len() == 1 || leaf.route.0.first() == Some(&Some("data".to_owned()));
            is_own && wanted(leaf.route.name()) && text.is_none_or(|it| !it.contains("://"))
        });
        leaves
            .filter_map(|leaf| parent.record().value(&PathKey::Reply(leaf.route)))
            .collect()
    }
}

/// The list that a reply is, or the longest one near its top.
pub(super) fn list_in(reply: &Json) -> Option<(JsonRoute, &Vec<Json>)> {
    let near = JsonRoute::all_in(reply, 2).into_iter().rev();
    let lists = near.filter(|(route, _)| !route.enters_a_list());
    lists
        .filter_map(|(route, value)| Some((route, value.as_array()?)))
        .max_by_key(|(_, items)| items.len())
}
