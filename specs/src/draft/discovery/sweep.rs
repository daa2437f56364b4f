//! Removes the records that a crash has left without giving their address. They are known by the run's marker.

use serde_json::Value as Json;

use super::{
    client::{Client, STAMP_ENDING},
    explorer::Explorer,
    first_request::list_in,
};
use crate::draft::{
    api::collection_of,
    fill::Keys,
    leaf::JsonRoute,
    names::{literals, noun, outline, plain, singular},
    record::{ApiRecord, CREATED, PathKey},
    request::DraftRequest,
};

/// A page of a list may hold only some of them, and one may keep another from being removed.
const MOST_ROUNDS: usize = 20;

/// One way to find records of one sort, and to remove them.
#[derive(PartialEq)]
pub(super) struct LeftoverSearch {
    list: Keys,
    /// The variables of its address, and where an item has them.
    keys: Vec<(String, JsonRoute)>,
    read: Option<Keys>,
    remove: Keys,
}

impl Explorer<'_, '_> {
    pub fn sweeps(&self) -> Vec<LeftoverSearch> {
        let mut sweeps = Vec::new();
        for call in self.calls.values().flatten() {
            let Some((whereabouts, address)) = call
                .created
                .as_ref()
                .and_then(|it| Some((it, it.remove.as_ref()?)))
            else {
                continue;
            };
            let record = ApiRecord {
                name: CREATED,
                creation: &DraftRequest::default(),
                whereabouts,
            };
            let key = |key: &PathKey| match key {
                PathKey::Reply(route) => Some((key.capture(CREATED)?.0, route.clone())),
                _ => None,
            };
            let keys: Option<Vec<_>> = whereabouts.own_keys().map(key).collect();
            let (sort, own) = (noun(address.path), outline(collection_of(address.path)));
            let lists = self.api.operations.iter().filter(|it| {
                // Another list may number its items apart, which only a look at the record itself would show.
                let is_alike = whereabouts.read.is_some()
                    && literals(it.path).any(|it| singular(&plain(it)) == sort);
                it.method == "get"
                    && !it.path.contains('{')
                    && (is_alike || outline(it.path) == own)
            });
            let lists = lists.filter(|it| {
                self.api
                    .id_of("get", it.path)
                    .is_some_and(|id| super::safety::objection(self.api, id).is_none())
            });
            for list in lists.filter_map(|it| self.requests.to_member("get", it.path, &[])) {
                let sweep =
                    (keys.clone().zip(record.removal(&self.requests))).map(|(keys, remove)| {
                        LeftoverSearch {
                            list,
                            keys,
                            read: record.read(&self.requests),
                            remove,
                        }
                    });
                sweeps.extend(
                    sweep
                        .filter(|it| !sweeps.contains(it))
                        .into_iter()
                        .collect::<Vec<_>>(),
                );
            }
        }
        sweeps
    }
}

/// The stamps of this run that the texts at the top of `item` start with.
fn stamps(item: &Json, marker: &str) -> Vec<String> {
    let texts = item
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(_, it)| it.as_str());
    let stamps = texts.filter_map(|text| text.get(..marker.len() + STAMP_ENDING));
    stamps
        .filter(|it| it.starts_with(marker))
        .map(str::to_owned)
        .collect()
}

/// Gives the stamps of the records that it has removed, and a note on each that it could not.
pub(super) async fn run(
    sweeps: &[LeftoverSearch],
    client: &mut Client<'_>,
) -> (Vec<String>, Vec<String>) {
    let (mut removed, mut left) = (Vec::new(), Vec::new());
    for _ in 0..MOST_ROUNDS {
        let before = removed.len();
        left.clear();
        for sweep in sweeps {
            let list = client.send(&sweep.list).await.json;
            for item in list_in(&list).into_iter().flat_map(|(_, items)| items) {
                let own = stamps(item, &client.marker);
                // The reply to a creation may be wrapped, where an item of a list is not.
                let find = |route: &JsonRoute| {
                    route
                        .find(item)
                        .or(JsonRoute(route.0.get(1..)?.into()).find(item))
                };
                let is_usable = |it: &&Json| {
                    it.is_number() || it.as_str().is_some_and(|it| !it.trim().is_empty())
                };
                let values: Option<Vec<_>> = sweep
                    .keys
                    .iter()
                    .map(|(_, it)| find(it).filter(is_usable))
                    .collect();
                let Some((stamp, values)) =
                    own.first().filter(|it| !removed.contains(*it)).zip(values)
                else {
                    continue;
                };
                sweep
                    .keys
                    .iter()
                    .zip(values)
                    .for_each(|((name, _), it)| client.set(name, Some(it)));
                if let Some(read) = &sweep.read
                    && !client.send(read).await.text.contains(stamp)
                {
                    continue;
                }
                let reply = client.send(&sweep.remove).await;
                if reply.is_success() {
                    removed.extend(own);
                } else if !reply.is_missing() {
                    left.push(format!(
                        "the record with the name {stamp}: its DELETE got {}",
                        reply.summary
                    ));
                }
            }
        }
        if removed.len() == before {
            break;
        }
    }
    (removed, left)
}
