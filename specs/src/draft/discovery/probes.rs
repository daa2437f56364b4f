//! Puts the steps of a probe together, and those of the set-up that it needs.

use std::{collections::HashSet, time::Duration};

use itertools::Itertools;

use super::{
    attempt::GoodValue,
    explorer::{ApiCall, Explorer, ParentId, Tenure},
};
use crate::draft::{
    fill::{Fill, Keys, keys},
    record::{ApiRecord, CREATED, PathKey, RemovalProof, captures},
    sample::Sampler,
    sites::ValueSlot,
};

/// The variable that lists the statuses which are a clean no.
pub(super) const REFUSALS: &str = "refusals";

/// What a probe is there to find.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ProbeGoal {
    /// A limit that is not declared.
    Size,
    /// Whether a page is cut where it was seen to be.
    Clamp,
    Declared,
    OddValues,
}

#[derive(Clone)]
pub(super) struct DraftedProbe {
    pub name: String,
    pub purpose: ProbeGoal,
    pub keys: Keys,
    /// The size to start from, if the largest one has been accepted and kept already.
    pub shortcut: Option<u64>,
    /// The records that make a list long enough for it.
    pub filler: Option<ParentId>,
    /// How long one of its cases takes.
    pub cycle: Duration,
}

/// A step of the set-up.
pub(super) struct SetUpStep {
    pub record: String,
    pub stamp: String,
    /// The request.
    pub step: Keys,
    /// All that could be captured from it.
    pub captures: Keys,
    pub undo: Keys,
}

impl DraftedProbe {
    /// About how long it will run.
    pub fn cost(&self) -> Duration {
        self.cycle * if self.shortcut.is_some() { 5 } else { 18 }
    }
}

/// Each word of `keys` that could be a variable.
pub(super) fn mentions(keys: &Keys) -> HashSet<String> {
    let text = Fill::Table(keys.clone()).to_string();
    let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    words.map(str::to_owned).collect()
}

impl SetUpStep {
    pub fn is_mentioned(&self, words: &HashSet<String>) -> bool {
        words.contains(&self.stamp) || self.captures.iter().any(|(name, _)| words.contains(name))
    }

    /// The step, with the captures that are among `words` or that its undo needs.
    pub fn keys(&self, words: &HashSet<String>) -> Keys {
        let own = mentions(&self.undo);
        let used = self
            .captures
            .iter()
            .filter(|(name, _)| words.contains(name) || own.contains(name));
        let used = Some(used.cloned().collect_vec()).filter(|it| !it.is_empty());
        let capture = used.map(|it| keys([("capture", Fill::Table(it))]));
        [
            self.step.clone(),
            capture.unwrap_or_default(),
            self.undo.clone(),
        ]
        .concat()
    }
}

/// The places in `steps` of those that `probes` need, and every word that they all mention.
pub(super) fn needs<'p>(
    steps: &[SetUpStep],
    probes: impl Iterator<Item = &'p DraftedProbe> + Clone,
) -> (Vec<usize>, HashSet<String>) {
    let mut words: HashSet<_> = probes.clone().flat_map(|it| mentions(&it.keys)).collect();
    let fillers: HashSet<_> = probes.filter_map(|it| it.filler).collect();
    let mut needed = Vec::new();
    // A mend may point a record at one that was made after it, so this goes on until nothing is added.
    let is_new = |place: &usize, needed: &[usize], words: &HashSet<String>| {
        !needed.contains(place) && (fillers.contains(place) || steps[*place].is_mentioned(words))
    };
    while let Some(place) = (0..steps.len())
        .rev()
        .find(|it| is_new(it, &needed, &words))
    {
        words.extend(mentions(&steps[place].step));
        needed.push(place);
    }
    needed.sort_unstable();
    (needed, words)
}

impl<'e, 'd> Explorer<'e, 'd> {
    pub fn set_up_step(&self, id: ParentId) -> SetUpStep {
        let parent = &self.parents[id];
        let mut step = self
            .requests
            .step(self.operation(parent.creator), &parent.creation)
            .keys;
        let removal = match parent.tenure {
            _ if self.is_removed(parent.container) => RemovalProof::Enclosed,
            Tenure::Filler(_) => RemovalProof::Assumed,
            Tenure::Shared | Tenure::Dedicated => RemovalProof::Proved,
        };
        if let Tenure::Filler(count) = parent.tenure {
            step.extend(keys([("repeat", Fill::token(count))]));
        }
        SetUpStep {
            record: parent.name.clone(),
            stamp: parent.stamp(),
            step,
            captures: match captures(&parent.name, parent.keys().iter()).pop() {
                Some((_, Fill::Table(all))) => all,
                _ => Keys::new(),
            },
            undo: parent
                .record()
                .undo(&self.requests, removal)
                .unwrap_or_default(),
        }
    }

    /// The probe that has `own` keys, and sends its value where `good` went.
    pub async fn probe(
        &mut self,
        call: &ApiCall<'d>,
        site: &ValueSlot<'_, 'd>,
        good: &GoodValue<'d>,
        purpose: ProbeGoal,
        mut own: Keys,
        stored: Option<Keys>,
    ) -> DraftedProbe {
        let (operation, effect) = (self.operation(call.id), &good.effect);
        let mut request = call.request.clone();
        let around = |it: &mut Sampler<'e, 'd>| site.around_value(call.request.get(site.place), it);
        request.set(site.place, self.sample(call, 100, around).await);
        let created = ApiRecord {
            name: CREATED,
            creation: &request,
            whereabouts: &effect.created,
        };
        // A record that is named by the value is read at another address each time.
        let is_named_by_it = (effect.created.read.iter().flat_map(|it| &it.keys))
            .any(|key| *key == PathKey::Sent(site.place, site.json_route()));
        let stored = stored.map(|step| match created.read(&self.requests) {
            Some(read) if is_named_by_it && step.len() > 1 => {
                [read, Vec::from_iter(step.last().cloned())].concat()
            }
            _ => step,
        });
        let dedicated = self.dedicated(call);
        let container = match dedicated.filter(|_| effect.has_moved_parent) {
            Some(own) => self.parents[own].container,
            None => self.container_of(call),
        };
        let removal = if self.is_removed(container) {
            RemovalProof::Enclosed
        } else {
            RemovalProof::Assumed
        };
        let undo = created.undo(&self.requests, removal).unwrap_or_default();
        let words = mentions(&[undo.clone(), stored.clone().unwrap_or_default()].concat());
        let used = effect.created.own_keys();
        let used = used.filter(|key| {
            key.capture(CREATED)
                .is_some_and(|(name, _)| words.contains(&name))
        });
        let send = [
            self.requests.step(operation, &request).keys,
            captures(CREATED, used),
            undo,
        ]
        .concat();

        let mut steps = keys([("send", Fill::Table(send))]);
        steps.extend(stored.map(|it| ("stored".to_owned(), Fill::Table(it))));
        if let Some(id) = dedicated.filter(|_| call.uses_up_parent || effect.has_moved_parent) {
            // Each case gets a record of its own, under variables that the set-up does not have.
            let parent = &self.parents[id];
            let removal = if removal == RemovalProof::Enclosed && effect.has_moved_parent {
                removal
            } else {
                RemovalProof::Assumed
            };
            let fresh = SetUpStep {
                undo: parent
                    .record()
                    .undo(&self.requests, removal)
                    .unwrap_or_default(),
                ..self.set_up_step(id)
            };
            let before = fresh.keys(&mentions(&[own.clone(), steps.clone()].concat()));
            steps.insert(0, ("before".to_owned(), Fill::Table(before)));
            let renamed = |(key, it): (String, Fill)| (key, renamed(&it, &fresh.record));
            (own, steps) = (
                own.into_iter().map(renamed).collect(),
                steps.into_iter().map(renamed).collect(),
            );
        }
        if own.iter().all(|(key, _)| key != "accepted")
            && own.iter().all(|(key, _)| key != "refused")
        {
            let by_status = Fill::table([("status", Fill::expression(REFUSALS))]);
            let refused = match effect.reply.flag_with(true) {
                Some(flag) => {
                    let clause = Fill::table([(&format!("$.{flag}"), Fill::token(false))]);
                    Fill::List(vec![by_status, Fill::table([("json", clause)])])
                }
                None => by_status,
            };
            own.extend(keys([("refused", refused)]));
        }
        let suffix = match purpose {
            ProbeGoal::OddValues => " (odd values)",
            ProbeGoal::Declared => " (declared)",
            ProbeGoal::Size | ProbeGoal::Clamp => "",
        };
        DraftedProbe {
            name: format!("{operation} {}{suffix}", site.name),
            purpose,
            keys: [own, steps].concat(),
            shortcut: None,
            filler: None,
            cycle: call.cycle,
        }
    }
}

/// `value` with the variables of `record` renamed to those of a case's own record.
fn renamed(value: &Fill, record: &str) -> Fill {
    match value {
        Fill::Table(entries) => Fill::Table(
            (entries.iter())
                .map(|(key, it)| (key.replace(record, "own"), renamed(it, record)))
                .collect(),
        ),
        Fill::List(members) => Fill::List(members.iter().map(|it| renamed(it, record)).collect()),
        other => other
            .replacing(&format!("{record}_"), "own_")
            .replacing(&format!("{record} }}}}"), "own }}"),
    }
}
