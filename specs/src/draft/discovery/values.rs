//! Drafts the probes of one value, from what the server does with a good one.

use std::time::Duration;

use itertools::Itertools;

use super::{
    attempt::{CallResult, GoodValue},
    explorer::{ApiCall, Explorer},
    forms::TextForm,
    probes::{DraftedProbe, ProbeGoal},
};
use crate::draft::{
    api::OperationId,
    bounds,
    fill::{Fill, Keys, keys},
    leaf::JsonRoute,
    names::{outline, parameters, plain},
    operation::{ApiOperation, InputPlace},
    probe::answers,
    record::PathKey,
    sample::{Nth, Sampler},
    schema::SchemaType,
    sites::ValueSlot,
};

const TEXT: u64 = 70_000;
const ITEMS: u64 = 2_000;
const DEPTH: u64 = 20_000;
/// Servers refuse a request line or a header of 8 KiB, whatever the app would say.
const TEXT_IN_HEAD: u64 = 7_000;
const ITEMS_IN_HEAD: u64 = 150;
/// A record with a longer key could not be named in its DELETE.
const TEXT_IN_KEY: u64 = 2_000;
/// The id cannot be read from a reply that nests deeper.
const DEPTH_IN_REPLY: u64 = 4_000;
/// A request that takes longer, with its reading back and removal, is spared what it can be.
const SLOW: Duration = Duration::from_millis(15);
/// A list is made no longer than what the server handles in about this time.
const LONGEST_LIST: Duration = Duration::from_millis(400);

/// Whether discovery has anything to try with this value.
pub(super) fn is_probed(operation: &ApiOperation<'_>, site: &ValueSlot<'_, '_>) -> bool {
    let schema = &site.schema;
    let is_last = outline(operation.path).ends_with("{}")
        && parameters(operation.path).last() == Some(site.field);
    match (schema.kind, site.input.place) {
        _ if schema.variable.is_some() => false,
        (SchemaType::Boolean, _) => false,
        (_, InputPlace::Path) => site.is_bounded() || is_last && operation.method != "patch",
        (SchemaType::Object, place) => {
            let is_typed = schema
                .other_properties
                .iter()
                .any(|it| it.as_object().is_some_and(|it| !it.is_empty()));
            site.is_bounded()
                || matches!(place, InputPlace::Json(_)) && schema.properties.is_empty() && !is_typed
        }
        _ => true,
    }
}

impl<'e, 'd> Explorer<'e, 'd> {
    pub fn is_slow(&self, id: OperationId) -> bool {
        matches!(self.calls.get(&id), Some(Ok(call)) if call.cycle > SLOW)
    }

    /// Its probes, and the reason for each thing that is left out.
    pub async fn probes_of(
        &mut self,
        call: &mut ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
    ) -> Vec<Result<DraftedProbe, String>> {
        let is_typed = matches!(site.input.place, InputPlace::Json(_));
        let is_named_here = call
            .created
            .as_ref()
            .is_some_and(|it| !it.addresses.is_empty());
        let found = match site.schema.kind {
            _ if site.input.place == InputPlace::Path
                && !(is_named_here && site.schema.kind == SchemaType::Text) =>
            {
                return self.path_probes(call, site).await;
            }
            SchemaType::Integer | SchemaType::Number => self.number_probes(call, site).await,
            SchemaType::List => self.list_probes(call, site).await,
            SchemaType::Object | SchemaType::Any if is_typed => self.depth_probes(call, site).await,
            _ => self.text_probes(call, site).await,
        };
        found.unwrap_or_else(|reason| vec![Err(reason)])
    }

    /// Sends the first request with `value` in the place of `site`.
    pub async fn try_value(
        &mut self,
        call: &mut ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
        value: Fill,
    ) -> Result<GoodValue<'d>, String> {
        let mut request = call.request.clone();
        let around =
            |it: &mut Sampler<'e, 'd>| site.around(value.clone(), call.request.get(site.place), it);
        request.set(site.place, self.sample(call, 100, around).await);
        let effect = self.attempt(call, &request).await;
        if let Some(why) = &effect.leftover {
            return Err(format!(
                "a record with this value could not be removed: {why}"
            ));
        }
        if !effect.reply.is_success() {
            return Err(format!(
                "no value was accepted; the first got {}",
                effect.reply.summary
            ));
        }
        Ok(GoodValue {
            text: self.client.text(&value).unwrap_or_default(),
            value,
            effect,
        })
    }

    /// The first value that is accepted: `usual`, that of the first request, a record's key or a guess.
    async fn any_value(
        &mut self,
        call: &mut ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
        usual: Fill,
    ) -> Result<GoodValue<'d>, String> {
        let sent = call
            .request
            .get(site.place)
            .and_then(|it| it.at(&site.json_route()));
        let reason = match self
            .try_value(call, site, sent.cloned().unwrap_or(usual))
            .await
        {
            Ok(good) => return Ok(good),
            Err(reason) => reason,
        };
        let referred = self.referred(call, site.field).await;
        let referred = referred.map(|it| {
            if site.schema.kind == SchemaType::List {
                Fill::List(vec![it])
            } else {
                it
            }
        });
        let guesses = self.guesses(call, site.field, &site.schema, &reason);
        let blank =
            (site.schema.kind == SchemaType::Text && !site.is_required()).then(|| Fill::text(""));
        for value in referred.into_iter().chain(guesses).take(12).chain(blank) {
            match self.try_value(call, site, value).await {
                Ok(good) => return Ok(good),
                Err(_)
                    if self
                        .left_behind
                        .last()
                        .is_some_and(|it| it.contains(&self.stamp())) =>
                {
                    break;
                }
                Err(_) => {}
            }
        }
        Err(reason)
    }

    fn stamp(&self) -> String {
        self.client
            .text(&Fill::expression("stamp"))
            .unwrap_or_default()
    }

    async fn sample_of(&mut self, call: &ApiCall<'d>, site: &ValueSlot<'_, 'd>) -> Fill {
        let make = |it: &mut Sampler<'e, 'd>| it.value(&site.schema, site.field, Nth::Only);
        self.sample(call, 200, make).await
    }

    /// Whether the value is part of the address by which its record is removed.
    fn is_key(&self, call: &ApiCall<'d>, site: &ValueSlot<'_, 'd>, good: &GoodValue<'d>) -> bool {
        let is_it = |key: &PathKey| match key {
            PathKey::Reply(route) => plain(route.name()) == plain(site.field),
            PathKey::Sent(input, route) => (*input, route) == (site.place, &site.json_route()),
            _ => false,
        };
        // With no GET, a rename cannot be seen.
        let unseen = self
            .dedicated(call)
            .map(|it| &self.parents[it].whereabouts)
            .filter(|it| it.read.is_none());
        let addresses = good
            .effect
            .created
            .remove
            .iter()
            .chain(unseen.iter().flat_map(|it| &it.remove));
        addresses.flat_map(|it| it.keys.last()).any(is_it)
            || good.text.len() > 5
                && good
                    .effect
                    .address
                    .iter()
                    .any(|it| it.to_lowercase().contains(&good.text))
    }

    async fn text_probes(
        &mut self,
        call: &mut ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
    ) -> Result<Vec<Result<DraftedProbe, String>>, String> {
        let (operation, schema) = (self.operation(call.id), &site.schema);
        if self.renames_unseen(call, site) {
            return Err("it may rename its record, and no GET shows where that is then".to_owned());
        }
        let most = if site.input.place.is_body() {
            u64::MAX
        } else {
            TEXT_IN_HEAD
        };
        let mut upto = self.upto.unwrap_or(TEXT).min(most);
        let (form, good) = match self.stretching_form(call, site).await {
            Some((form, good)) => (Some(form), good),
            None if site.input.place == InputPlace::Path => {
                return Err("no other name was accepted".to_owned());
            }
            None => {
                let usual = self.sample_of(call, site).await;
                (None, self.any_value(call, site, usual).await?)
            }
        };
        let is_key = self.is_key(call, site, &good);
        upto = upto.min(if is_key { TEXT_IN_KEY } else { u64::MAX });
        let stored = stored(operation, site, &good.effect, |it| {
            it.as_str() == Some(&good.text)
        });
        let mut probes = self.declared(call, site, &good, stored.clone()).await;
        let is_capped = schema.length.max.is_some() && probes.iter().any(Result::is_ok);
        let size = good.text.chars().count() as u64;

        let mut odd = match schema.format {
            "date" | "date-time" => "odd_dates()".to_owned(),
            _ => "odd_text()".to_owned(),
        };
        match form.filter(|_| size < upto) {
            Some(form) if !is_capped => {
                let unit = if schema.is_binary() { "bytes" } else { "chars" };
                let mut own = keys([("upto", Fill::token(upto)), ("unit", Fill::text(unit))]);
                own.extend(form.keys());
                own.extend(keys([
                    ("good", Fill::token(size)),
                    ("skip", texts(&["wide", "newlines"])),
                ]));
                let mut probe = self
                    .probe(call, site, &good, ProbeGoal::Size, own, stored.clone())
                    .await;
                if call.cycle > SLOW {
                    let longest = self
                        .try_value(call, site, form.longer_by(upto - size))
                        .await;
                    let is_whole = |it: &GoodValue<'d>| {
                        stored.is_none()
                            || self::stored(operation, site, &it.effect, |kept| {
                                kept.as_str() == Some(&it.text)
                            }) == stored
                    };
                    probe.shortcut = longest.is_ok_and(|it| is_whole(&it)).then_some(upto - 1);
                }
                probes.push(Ok(probe));
            }
            _ if !is_key => odd += &format!(" + ['a' * {upto}]"),
            _ => {}
        }
        if is_key
            && !self.is_removed(
                self.container_of(call)
                    .filter(|_| !good.effect.has_moved_parent),
            )
        {
            probes.push(Err(
                "odd text in a record's key could keep it from being removed".to_owned(),
            ));
        } else if !schema.is_binary() {
            // An empty name in a path would make it the address of the whole collection.
            let odd = if site.input.place == InputPlace::Path {
                format!("{odd}[1:]")
            } else {
                odd
            };
            probes.push(Ok(self.odd_probe(call, site, &good, &odd).await));
        }
        Ok(probes)
    }

    fn renames_unseen(&self, call: &ApiCall<'d>, site: &ValueSlot<'_, 'd>) -> bool {
        let own = self.dedicated(call).map(|it| &self.parents[it].whereabouts);
        let addresses = own
            .filter(|it| it.read.is_none())
            .and_then(|it| it.remove.as_ref());
        addresses
            .and_then(|it| it.keys.last())
            .is_some_and(|key| match key {
                PathKey::Reply(route) | PathKey::Sent(_, route) => {
                    [plain(route.name()), format!("new{}", plain(route.name()))]
                        .contains(&plain(site.field))
                }
                _ => false,
            })
    }

    /// The first form that is accepted at two sizes in a row, and if there is one, that is kept whole.
    async fn stretching_form(
        &mut self,
        call: &mut ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
    ) -> Option<(TextForm, GoodValue<'d>)> {
        let (operation, mut cut) = (self.operation(call.id), None);
        for form in TextForm::all_for(site, operation, &self.sampler(0)) {
            let Ok(good) = self.try_value(call, site, form.longer_by(0)).await else {
                continue;
            };
            if self.try_value(call, site, form.longer_by(1)).await.is_err() {
                continue;
            }
            let is_start =
                |kept: &str| !kept.is_empty() && kept != good.text && good.text.starts_with(kept);
            if stored(operation, site, &good.effect, |it| {
                it.as_str().is_some_and(is_start)
            })
            .is_none()
            {
                return Some((form, good));
            }
            cut.get_or_insert((form, good));
        }
        cut
    }

    async fn number_probes(
        &mut self,
        call: &mut ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
    ) -> Result<Vec<Result<DraftedProbe, String>>, String> {
        let usual = self.sample_of(call, site).await;
        let good = self.any_value(call, site, usual).await?;
        if self.is_key(call, site, &good) {
            return Err(
                "a number in a record's key could name one that was there before".to_owned(),
            );
        }
        let mut probes = match self.page_size_probe(call, site, &good).await {
            Some(Ok(probe)) if probe.purpose == ProbeGoal::Clamp => vec![Ok(probe)],
            _ if site.schema.maximum.is_some() => self.declared(call, site, &good, None).await,
            page => [
                self.declared(call, site, &good, None).await,
                Vec::from_iter(page),
            ]
            .concat(),
        };
        probes.push(Ok(self.odd_probe(call, site, &good, "odd_numbers()").await));
        Ok(probes)
    }

    async fn list_probes(
        &mut self,
        call: &mut ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
    ) -> Result<Vec<Result<DraftedProbe, String>>, String> {
        let (operation, item) = (self.operation(call.id), site.schema.item(self.api.document));
        let make = |it: &mut Sampler<'e, 'd>| it.value(&item, site.field, Nth::Indexed);
        let mut each = self.sample(call, 300, make).await;
        let least = site.schema.count.min.clamp(1, 100);
        let list = |each: &Fill, count: u64| {
            let nth = |index: u64| {
                each.replacing("{{ index }}", &index.to_string())
                    .replacing("+ index", &format!("+ {index}"))
            };
            Fill::List((0..count).map(nth).collect())
        };
        let good = match self.try_value(call, site, list(&each, least)).await {
            Ok(good) => good,
            Err(reason) => {
                let good = self.any_value(call, site, list(&each, least)).await?;
                each = good.value.inner(None).cloned().ok_or(reason)?;
                good
            }
        };
        let cycle = call.cycle;
        let two = self.try_value(call, site, list(&each, least + 1)).await;
        let has_count =
            |it: &serde_json::Value| it.as_array().is_some_and(|it| it.len() as u64 == least + 1);
        let differs =
            list(&each, 2).inner(None) != Some(&each) && site.has_distinct_items(self.api.document);
        let stored = (two.as_ref().ok().filter(|_| differs))
            .and_then(|it| stored(operation, site, &it.effect, has_count));
        let mut probes = self.declared(call, site, &good, stored.clone()).await;
        if site.schema.count.max.is_some() || !site.schema.tuple.is_empty() || item.is_binary() {
            return Ok(probes);
        }
        // A second item may be refused for being equal or made up, which says nothing about a limit.
        two.map_err(|_| "no list of two items was accepted".to_owned())?;
        let most = if matches!(site.input.place, InputPlace::Json(_) | InputPlace::Form) {
            ITEMS
        } else {
            ITEMS_IN_HEAD
        };
        let mut upto = most.min(self.upto.unwrap_or(most)).max(least + 1);
        if cycle > SLOW
            && self
                .try_value(call, site, list(&each, least + 40))
                .await
                .is_ok()
        {
            let per_item = call.cycle.saturating_sub(cycle) / 40;
            let affordable = LONGEST_LIST.as_micros().checked_div(per_item.as_micros());
            upto = upto.min(affordable.map_or(upto, |it| (it as u64).max(least + 40)));
        }
        let own = [
            ("upto", Fill::token(upto)),
            ("unit", Fill::text("items")),
            ("item", each),
            ("good", Fill::token(least)),
        ];
        probes.push(Ok(self
            .probe(call, site, &good, ProbeGoal::Size, keys(own), stored)
            .await));
        Ok(probes)
    }

    async fn depth_probes(
        &mut self,
        call: &mut ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
    ) -> Result<Vec<Result<DraftedProbe, String>>, String> {
        let nested = Fill::table([("a", Fill::table([("a", Fill::token(1))]))]);
        let good = self.try_value(call, site, nested).await?;
        let mut values = JsonRoute::all_in(&good.effect.reply.json, 4).into_iter();
        let is_echoed = values.any(|(_, it)| it["a"]["a"] == 1);
        let is_captured = good
            .effect
            .created
            .remove
            .iter()
            .flat_map(|it| &it.keys)
            .any(|it| matches!(it, PathKey::Reply(_)));
        let most = if is_echoed && is_captured {
            DEPTH_IN_REPLY
        } else {
            DEPTH
        };
        let own = [
            (
                "upto",
                Fill::token(most.min(self.upto.unwrap_or(most)).max(2)),
            ),
            ("unit", Fill::text("depth")),
        ];
        let mut probes = self.declared(call, site, &good, None).await;
        probes.push(Ok(self
            .probe(call, site, &good, ProbeGoal::Size, keys(own), None)
            .await));
        Ok(probes)
    }

    /// The probes of a path parameter that names a record which exists. Only a read may name others.
    async fn path_probes(
        &mut self,
        call: &mut ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
    ) -> Vec<Result<DraftedProbe, String>> {
        let value = call.request.get(site.place).cloned();
        let Some(value) = value.filter(|_| self.operation(call.id).reads()) else {
            let reason = "another value there may name a record that was there before the run";
            return Vec::from_iter(site.is_bounded().then(|| Err(reason.to_owned())));
        };
        let good = GoodValue {
            value,
            effect: CallResult::default(),
            text: String::new(),
        };
        let mut probes = self.declared(call, site, &good, None).await;
        let odd = match site.schema.kind {
            SchemaType::Integer | SchemaType::Number => "odd_numbers()".to_owned(),
            _ => format!(
                "odd_text()[1:] + ['a' * {}]",
                TEXT_IN_KEY.min(self.upto.unwrap_or(TEXT))
            ),
        };
        probes.push(Ok(self.odd_probe(call, site, &good, &odd).await));
        probes
    }

    async fn odd_probe(
        &mut self,
        call: &ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
        good: &GoodValue<'d>,
        list: &str,
    ) -> DraftedProbe {
        let own = keys([
            ("each", Fill::expression(list)),
            ("good", good.value.clone()),
        ]);
        self.probe(call, site, good, ProbeGoal::OddValues, own, None)
            .await
    }

    /// The probe of the bounds that the document declares, as `init` would draft it.
    async fn declared(
        &mut self,
        call: &ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
        good: &GoodValue<'d>,
        stored: Option<Keys>,
    ) -> Vec<Result<DraftedProbe, String>> {
        if !site.is_bounded() {
            return Vec::new();
        }
        let (operation, mut sampler) = (self.operation(call.id), self.sampler(0));
        let bounds = bounds::of(site, operation, self.options);
        let answers = answers(operation, site, &mut sampler);
        let mut gaps = bounds.gaps.into_iter().chain(sampler.gaps).collect_vec();
        let is_loose = operation.writes() && !self.is_removed(self.container_of(call));
        if is_loose && site.input.place == InputPlace::Path {
            gaps.push("a short name may be that of a record that was there before".to_owned());
        }
        let left_out = bounds
            .left_out
            .into_iter()
            .chain((!gaps.is_empty()).then(|| gaps.join("; ")));
        let mut probes = left_out
            .map(|it| Err(format!("a declared bound is left out: {it}")))
            .collect_vec();
        if gaps.is_empty() && !bounds.keys.is_empty() {
            let stamped =
                |(key, it): (String, Fill)| (key, it.replacing("{{ unique }}", "{{ stamp }}"));
            let own = bounds
                .keys
                .into_iter()
                .map(stamped)
                .chain(answers)
                .collect();
            probes.push(Ok(self
                .probe(call, site, good, ProbeGoal::Declared, own, stored)
                .await));
        }
        probes
    }
}

pub(super) fn texts(texts: &[&str]) -> Fill {
    Fill::List(texts.iter().copied().map(Fill::text).collect())
}

/// The `stored` that finds, under the field's own name, what `is_it`. A GET counts before the reply, which
/// may only echo the request.
fn stored(
    operation: &ApiOperation<'_>,
    site: &ValueSlot<'_, '_>,
    effect: &CallResult<'_>,
    is_it: impl Fn(&serde_json::Value) -> bool,
) -> Option<Keys> {
    let own = site.json_route();
    let name = plain(site.field);
    let read = effect.read.iter().map(|(step, json)| (step.clone(), json));
    let mut places = read
        .chain([(Keys::new(), &effect.reply.json)])
        .filter(|_| operation.writes());
    places.find_map(|(step, json)| {
        let mut values = JsonRoute::all_in(json, own.0.len() + 2).into_iter();
        // The first item of a list may be another one next time, unless the list is the value's alone.
        let is_steady = |route: &JsonRoute| {
            let is_own = route.0.ends_with(&own.0) && route.0.first().is_some_and(Option::is_some);
            is_own && own.enters_a_list() && route.has_no_siblings_in(json)
                || !route.enters_a_list()
        };
        let (route, _) = values
            .find(|(route, it)| plain(route.name()) == name && is_steady(route) && is_it(it))?;
        Some([step, keys([("pick", Fill::text(route.to_string()))])].concat())
    })
}
