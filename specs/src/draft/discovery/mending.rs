//! Changes a refused first request until it is accepted.
//!
//! A change that brings an error which has not been seen yet is progress, and is built on first. The words of
//! an error only decide the order of the changes.

use std::{
    collections::{HashSet, VecDeque},
    time::Duration,
};

use itertools::Itertools;
use serde_json::Value as Json;

use super::{
    client::ApiReply,
    explorer::{ApiCall, Explorer, Tenure},
    field::Field,
    guesses, safety,
};
use crate::draft::{
    fill::Fill,
    leaf::{Leaf, ParameterRole, Wanted},
    names::{is_identifying, member_paths, plain, words},
    record::PathKey,
    request::DraftRequest,
    sample::{Nth, SAMPLE_YEAR, Sampler},
    schema::{Schema, SchemaType},
};

const MOST_REQUESTS: usize = 100;
const LONGEST_SEARCH: Duration = Duration::from_secs(5);
/// Once the first requests have taken so long in all, each search gets a tenth of its time.
const HURRY_AFTER: Duration = Duration::from_secs(90);
const MOST_FLAGS: usize = 6;

/// A request, and the request that makes its parent if that is not the usual one.
#[derive(Clone, PartialEq)]
struct Candidate {
    request: DraftRequest,
    parent: Option<DraftRequest>,
}

#[derive(Clone)]
enum Mend {
    Nothing,
    /// Gives these fields their usual samples.
    Add(Vec<usize>),
    Set(usize, Fill),
    /// Points a field at a record.
    Refer(usize),
    /// Puts this in place of the whole request.
    Replace(DraftRequest),
    /// Makes the parent from this request.
    Parent(DraftRequest),
}

impl<'e, 'd> Explorer<'e, 'd> {
    /// `call` with a request that is accepted.
    pub async fn mend(&mut self, mut call: ApiCall<'d>) -> Result<ApiCall<'d>, String> {
        self.sampler(0);
        let operation = self.operation(call.id);
        let fields = Field::all_of(operation);
        let start = Candidate {
            request: call.request.clone(),
            parent: None,
        };
        let usual = call.parent.map(|id| self.parents[id].template.clone());
        let mut pending = VecDeque::from([(start.clone(), Mend::Nothing)]);
        // A record is known for this run's own by the stamp in it.
        let is_a_name = |it: &Field<'_>| {
            it.schema.kind == SchemaType::Text
                && operation.inputs[it.input].place.is_body()
                && it.schema.choices.is_empty()
                && it.has_place(&start.request)
        };
        let names = fields.iter().enumerate().filter(|(_, it)| is_a_name(it));
        let name = names.min_by_key(|(_, it)| {
            (
                !["name", "title"].contains(&it.name),
                !is_identifying(it.name),
            )
        });
        let has_stamp =
            (start.request.values()).any(|(_, it)| it.to_template("").contains("{{ stamp"));
        if let Some((name, _)) = name.filter(|_| !has_stamp && operation.method == "post") {
            pending.push_front((start.clone(), Mend::Add(vec![name])));
        }

        let (mut tried, mut errors, mut first) = (Vec::new(), HashSet::new(), None);
        let started = self.client.spent.get();
        let allowed = LONGEST_SEARCH / if started > HURRY_AFTER { 10 } else { 1 };
        while let Some((candidate, mend)) = pending.pop_front()
            && tried.len() < MOST_REQUESTS
            && (tried.len() < 2 || self.client.spent.get() - started < allowed)
        {
            let Some(candidate) = self
                .apply(&mut call, &fields, candidate, &mend, usual.as_ref())
                .await
            else {
                continue;
            };
            if tried.contains(&candidate) {
                continue;
            }
            let effect = self.attempt(&mut call, &candidate.request).await;
            let reply = effect.reply;
            if let Some(why) = effect.leftover {
                return Err(format!("what it makes could not be removed: {why}"));
            }
            if reply.is_success() {
                call.uses_up_parent = effect.has_moved_parent;
                let mut call = self.settle(call, candidate, &reply).await;
                self.avoid_conflicts(&mut call, &fields).await;
                return Ok(call);
            }
            first.get_or_insert_with(|| reply.summary.clone());
            if matches!(reply.status, None | Some(401 | 405 | 429 | 501..)) {
                break;
            }
            let error = error_text(&reply);
            if errors.insert((
                reply.status,
                self.without_values(&error, &candidate.request),
            )) {
                let (likely, others) = self.mends(&call, &fields, &candidate, &error, reply.status);
                // An error about an optional field that was added on a guess is no progress.
                let is_detour =
                    matches!(&mend, Mend::Add(added) if !tried.is_empty() && added.len() > 1);
                let with_candidate = |mend| (candidate.clone(), mend);
                pending.extend(others.into_iter().map(with_candidate));
                for next in likely.into_iter().map(with_candidate).rev() {
                    pending.insert(if is_detour { pending.len() } else { 0 }, next);
                }
            }
            tried.push(candidate);
        }
        if let Some(own) = self.dedicated(&call) {
            self.remove(own).await;
        }
        Err(format!(
            "its first request got {}",
            first.unwrap_or_default()
        ))
    }

    /// Keeps what the accepted `candidate` has taught.
    async fn settle(
        &mut self,
        mut call: ApiCall<'d>,
        candidate: Candidate,
        reply: &ApiReply,
    ) -> ApiCall<'d> {
        call.request = candidate.request;
        if let Some((parent, template)) = call.parent.zip(candidate.parent)
            && let Some(Ok(creator)) = self.calls.get_mut(&self.parents[parent].creator)
        {
            creator.request = template;
        }
        if self.dedicated(&call).is_some() && !call.uses_up_parent {
            let request = call.request.clone();
            call.uses_up_parent = !self.attempt(&mut call, &request).await.reply.is_success();
        }
        let has_made = reply.status == Some(201)
            || call
                .created
                .as_ref()
                .is_some_and(|it| !it.addresses.is_empty());
        let is_removed = call.created.as_ref().is_some_and(|it| it.remove.is_some());
        if has_made && !is_removed && !self.is_removed(self.container_of(&call)) {
            self.left_behind.push(format!(
                "the records that `{}` made, as the API offers no way to delete them; their texts start with {}",
                self.operation(call.id),
                self.client.marker
            ));
        }
        call
    }

    async fn apply(
        &mut self,
        call: &mut ApiCall<'d>,
        fields: &[Field<'d>],
        mut candidate: Candidate,
        mend: &Mend,
        usual: Option<&DraftRequest>,
    ) -> Option<Candidate> {
        match mend {
            Mend::Nothing => {}
            Mend::Add(added) => {
                for (number, field) in added.iter().map(|it| (*it, &fields[*it])) {
                    let make =
                        |it: &mut Sampler<'e, 'd>| it.value(&field.schema, field.name, Nth::Only);
                    let value = self.sample(call, 10 + number as u32, make).await;
                    field.set(&mut candidate.request, value);
                }
            }
            Mend::Set(field, value) => fields[*field].set(&mut candidate.request, value.clone()),
            Mend::Refer(field) => {
                let (field, value) = (
                    &fields[*field],
                    self.referred(call, fields[*field].name).await?,
                );
                let value = if field.schema.kind == SchemaType::List {
                    Fill::List(vec![value])
                } else {
                    value
                };
                field.set(&mut candidate.request, value);
            }
            Mend::Replace(request) => candidate.request = request.clone(),
            Mend::Parent(template) => candidate.parent = Some(template.clone()),
        }
        let Some((parent, template)) = call.parent.zip(candidate.parent.as_ref().or(usual)) else {
            return Some(candidate);
        };
        if self.parents[parent].tenure == Tenure::Dedicated {
            if self.parents[parent].template != *template {
                self.remove(parent).await;
                self.parents[parent].set_template(template.clone());
            }
            return (self.parents[parent].is_live || self.create(parent).await.is_success())
                .then_some(candidate);
        }
        let creator = self
            .calls
            .get(&self.parents[parent].creator)?
            .clone()
            .ok()?;
        let parent = self
            .make(&creator, template.clone(), Tenure::Shared)
            .await?;
        let operation = self.operation(call.id);
        // The path of a record that its caller names is not its parent's.
        let members = member_paths(operation.path).rev();
        let values = members.filter_map(|it| self.values_at(parent, it)).next()?;
        candidate.request.set_path(operation, &values);
        call.parent = Some(parent);
        Some(candidate)
    }

    /// The changes that `error` points to, and then the others.
    fn mends(
        &self,
        call: &ApiCall<'d>,
        fields: &[Field<'d>],
        candidate: &Candidate,
        error: &str,
        status: Option<i32>,
    ) -> (Vec<Mend>, Vec<Mend>) {
        let (request, said) = (&candidate.request, plain(error));
        let (mut named, mut present, mut absent) = (Vec::new(), Vec::new(), Vec::new());
        let mut optional = Vec::new();
        // A read that finds nothing is not helped by narrowing it.
        let wants_fields = self.operation(call.id).writes() || !matches!(status, Some(403 | 404));
        for (number, field) in fields
            .iter()
            .enumerate()
            .filter(|(_, it)| it.has_place(request))
        {
            let (is_named, is_present) = (
                said.contains(&plain(field.name)),
                field.value(request).is_some(),
            );
            let list = match () {
                () if is_named => &mut named,
                () if is_present => &mut present,
                () if wants_fields => &mut absent,
                () => continue,
            };
            if field.schema.kind == SchemaType::Boolean {
                list.extend(
                    field
                        .is_flag()
                        .then(|| Mend::Set(number, field.flipped(request))),
                );
                continue;
            }
            if !is_present {
                list.push(Mend::Add(vec![number]));
                optional.push(number);
            }
            if is_present || is_named {
                let values = self.guesses(call, field.name, &field.schema, error);
                list.push(Mend::Refer(number));
                list.extend(values.into_iter().map(|value| Mend::Set(number, value)));
            }
        }
        let mut wide = self.parent_mends(call, candidate);
        // Several fields may be taken already or lie in the past, so that no single change shows progress.
        if self.operation(call.id).writes() {
            let fresh = self.freshened(request, fields).pop();
            let whole = [in_the_future(request, fields)].into_iter().chain(fresh);
            wide.extend(whole.map(Mend::Replace));
        }
        let all = (optional.len() > 1).then_some(Mend::Add(optional));
        if named.is_empty() {
            (
                [wide, absent].concat(),
                present.into_iter().chain(all).collect(),
            )
        } else {
            (
                named,
                [wide, absent, present]
                    .concat()
                    .into_iter()
                    .chain(all)
                    .collect(),
            )
        }
    }

    /// Values that may suit a field: those of its parent that have a like name, and then made-up ones.
    pub fn guesses(
        &self,
        call: &ApiCall<'d>,
        name: &str,
        schema: &Schema<'d>,
        error: &str,
    ) -> Vec<Fill> {
        let is_telling =
            |word: &String| !["name", "id", "url", "type", "at", "new"].contains(&word.as_str());
        let own = words(name).into_iter().filter(is_telling).collect_vec();
        let is_alike = |leaf: &str| words(leaf).iter().any(|word| own.contains(word));
        let mut values = self.in_parent(call.parent, is_alike);
        values.truncate(3);
        if let Some(parent) = call.parent.map(|id| &self.parents[id]) {
            let wanted = Wanted {
                name,
                kind: schema.kind,
                role: ParameterRole::Parent,
                noun: "",
            };
            let leaves = Leaf::all_in(&parent.reply);
            let keys = wanted
                .among(&leaves)
                .take(2)
                .map(|it| PathKey::Reply(it.route.clone()));
            values.extend(keys.filter_map(|key| parent.record().value(&key)));
        }
        // At the top, a fixed name may be that of a record that is there already.
        let is_loose = self.operation(call.id).writes() && call.parent.is_none();
        let made_up = guesses::of(self.api.document, schema, name, error).into_iter();
        values
            .extend(made_up.filter(|it| {
                !is_loose || !is_identifying(name) || matches!(it, Fill::Template(_))
            }));
        if self.operation(call.id).writes() {
            values.extend(self.sampler(0).fresh_values(schema, name));
        }
        values
    }

    /// The parent with each of its flags turned over.
    fn parent_mends(&self, call: &ApiCall<'d>, candidate: &Candidate) -> Vec<Mend> {
        let Some(parent) = call.parent.map(|id| &self.parents[id]) else {
            return Vec::new();
        };
        let template = candidate.parent.as_ref().unwrap_or(&parent.template);
        let flags = Field::all_of(self.operation(parent.creator)).into_iter();
        let flags = flags
            .filter(|it| it.is_flag() && it.has_place(template))
            .take(MOST_FLAGS)
            .collect_vec();
        // A record for each flag and each operation would take long, and a flag that has helped is set by now.
        let has_flag = flags.iter().any(|it| it.value(template).is_some());
        let is_settled =
            parent.tenure == Tenure::Dedicated && has_flag && self.is_slow(parent.creator);
        if is_settled
            || candidate.parent.is_some()
            || safety::leaves_data(self.api, parent.creator) && has_flag
        {
            return Vec::new();
        }
        let flipped = flags.iter().map(|flag| {
            let mut request = template.clone();
            flag.set(&mut request, flag.flipped(template));
            Mend::Parent(request)
        });
        flipped.collect()
    }

    /// `error` without what differs between two requests that are refused for the same reason.
    fn without_values(&self, error: &str, request: &DraftRequest) -> String {
        let leaves = request.values().flat_map(|(_, value)| value.leaves());
        let sent: HashSet<_> = leaves
            .filter_map(|(_, it)| self.client.text(it))
            .flat_map(|it| words(&it))
            .collect();
        let is_fixed = |word: &String| {
            !sent.contains(word)
                && !word.contains(char::is_numeric)
                && !word.contains(&self.client.marker)
        };
        words(error).into_iter().filter(is_fixed).join(" ")
    }
}

/// `request` with the dates that were made up for it moved to a later year.
fn in_the_future(request: &DraftRequest, fields: &[Field<'_>]) -> DraftRequest {
    let mut later = request.clone();
    for field in fields
        .iter()
        .filter(|it| it.schema.format.starts_with("date"))
    {
        if let Some(Fill::Text(date)) = field.value(request) {
            field.set(
                &mut later,
                Fill::text(date.replacen(SAMPLE_YEAR, "2036", 1)),
            );
        }
    }
    later
}

/// The keys and texts of an error, without the request that some validators repeat in it.
fn error_text(reply: &ApiReply) -> String {
    let (mut pending, mut texts) = (vec![&reply.json], Vec::new());
    while let Some(value) = pending.pop() {
        match value {
            Json::String(text) => texts.push(text.as_str()),
            Json::Array(items) => pending.extend(items),
            Json::Object(entries) => {
                let envelope = [
                    "input", "url", "type", "message", "code", "status", "title", "name",
                ];
                texts.extend(
                    entries
                        .keys()
                        .map(String::as_str)
                        .filter(|it| !envelope.contains(it)),
                );
                let own = entries
                    .iter()
                    .filter(|(key, it)| *key != "input" && !(*key == "url" && it.is_string()));
                pending.extend(own.map(|(_, it)| it));
                // As in `{"name": ["is required"]}`.
                texts.extend(
                    entries
                        .iter()
                        .filter(|(_, it)| it.is_array())
                        .map(|(key, _)| key.as_str()),
                );
            }
            _ => {}
        }
    }
    let text = if reply.json.is_null() {
        reply.text.clone()
    } else {
        texts.join("\n")
    };
    format!("{text:.2000}")
}
