//! The operations of a document, and how their paths hang together.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::{
    DraftError,
    document::Document,
    names::{literals, member_paths, noun, outline, parameters, plain, singular},
    operation::ApiOperation,
};

/// Of the paths that are only alike, this many are considered for one operation.
const MOST_RELATIVES: usize = 12;

/// An operation's place in [`Api::operations`].
pub(super) type OperationId = usize;

pub(super) struct Api<'d> {
    pub document: &'d Document,
    pub operations: Vec<ApiOperation<'d>>,
    /// The paths whose `$ref` could not be followed.
    pub unread: Vec<&'d str>,
    by_route: HashMap<(&'d str, String), OperationId>,
    /// For each operation, the member paths at which what it creates may be found, the most likely first.
    addresses: Vec<Vec<(Kinship, &'d str)>>,
    /// The operations that may create what is at a member path, by its outline.
    creators: HashMap<String, Vec<(Kinship, OperationId)>>,
    by_noun: HashMap<String, Vec<OperationId>>,
}

/// Why a member path may hold what an operation creates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Kinship {
    /// It is one step below the operation's path, as `/books/{id}` is below `/books`.
    Child,
    /// Its GET returns the schema that the operation returns.
    SameSchema,
    /// It is the operation's own path, so the caller chooses the name.
    Same,
    /// Both are named after the same thing.
    SameNoun,
}

impl<'d> Api<'d> {
    /// Reads the operations whose name, as in `POST /books`, `is_wanted`.
    pub fn of(
        document: &'d Document,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Self, DraftError> {
        let (operations, unread, by_route, addresses, creators, by_noun) = Default::default();
        let mut api = Self {
            document,
            operations,
            unread,
            by_route,
            addresses,
            creators,
            by_noun,
        };
        for (path, item) in document.paths() {
            let Some(item) = document.resolve(item) else {
                api.unread.push(path);
                continue;
            };
            for (method, node) in ApiOperation::all_of(item) {
                document.renew_allowance()?;
                let operation = ApiOperation::read(document, method, path, item, node);
                if is_wanted(&operation.to_string()) {
                    api.by_route
                        .entry((method, outline(path)))
                        .or_insert(api.operations.len());
                    api.operations.push(operation);
                }
            }
        }
        api.link();
        Ok(api)
    }

    fn link(&mut self) {
        let paths = self.operations.iter().flat_map(|it| member_paths(it.path));
        let mut members = IndexMap::new();
        paths.for_each(|path| _ = members.entry(outline(path)).or_insert(path));
        let mut relatives: HashMap<(Kinship, String), Vec<&'d str>> = HashMap::new();
        for (own, path) in members {
            let model = self.find("get", path).and_then(|get| get.reply.model);
            let collection = collection_of(path);
            let ties = [
                (Kinship::Child, Some(outline(collection))),
                (Kinship::SameSchema, model.map(str::to_owned)),
                (Kinship::Same, Some(own)),
                (Kinship::SameNoun, Some(noun(collection))),
            ];
            for (kinship, key) in ties {
                key.into_iter()
                    .for_each(|key| relatives.entry((kinship, key)).or_default().push(path));
            }
        }
        for (id, operation) in self.operations.iter().enumerate() {
            let own = outline(operation.path);
            let mut ties = match operation.method {
                _ if own.ends_with("{}") && ["post", "put"].contains(&operation.method) => {
                    vec![(Kinship::Same, own)]
                }
                "post" => vec![
                    (Kinship::Child, own),
                    (Kinship::SameNoun, noun(operation.path)),
                ],
                _ => Vec::new(),
            };
            if operation.method == "post" {
                ties.extend(
                    operation
                        .reply
                        .model
                        .map(|model| (Kinship::SameSchema, model.to_owned())),
                );
                // As in `/pages/new`.
                let mut segments = operation.path.trim_end_matches('/').rsplit('/');
                let outer = segments.nth(1).filter(|segment| !segment.contains('{'));
                ties.extend(outer.map(|segment| (Kinship::SameNoun, singular(&plain(segment)))));
            }
            ties.sort();
            let mut seen = IndexSet::new();
            let found = ties.iter().flat_map(|tie| {
                let paths = relatives.get(tie).into_iter().flatten();
                paths.take(MOST_RELATIVES).map(|path| (tie.0, *path))
            });
            let found: Vec<_> = found.filter(|(_, path)| seen.insert(*path)).collect();
            for (kinship, path) in &found {
                self.creators
                    .entry(outline(path))
                    .or_default()
                    .push((*kinship, id));
            }
            if operation.method == "post" {
                self.by_noun
                    .entry(noun(operation.path))
                    .or_default()
                    .push(id);
            }
            self.addresses.push(found);
        }
        // The fewer parents a creator needs, the sooner it is tried.
        let needs = |id: &OperationId| {
            self.operations
                .get(*id)
                .map(|it| parameters(it.path).count())
        };
        (self.creators.values_mut())
            .for_each(|ids| ids.sort_by_key(|(kinship, id)| (*kinship, needs(id))));
        (self.by_noun.values_mut()).for_each(|ids| ids.sort_by_key(needs));
    }

    pub fn find(&self, method: &'d str, path: &str) -> Option<&ApiOperation<'d>> {
        self.operations.get(self.id_of(method, path)?)
    }

    pub fn id_of(&self, method: &'d str, path: &str) -> Option<OperationId> {
        self.by_route.get(&(method, outline(path))).copied()
    }

    /// The member paths at which what the operation creates may be found.
    pub fn addresses_of(&self, id: OperationId) -> &[(Kinship, &'d str)] {
        self.addresses.get(id).map_or(&[], Vec::as_slice)
    }

    /// The operations that may create what is at the member path `path`.
    pub fn creators_of(&self, path: &str) -> &[(Kinship, OperationId)] {
        self.creators.get(&outline(path)).map_or(&[], Vec::as_slice)
    }

    /// The POSTs to collections of `noun`.
    pub fn creators_named(&self, noun: &str) -> &[OperationId] {
        self.by_noun.get(noun).map_or(&[], Vec::as_slice)
    }

    /// Whether the document has a DELETE for what the operation may create.
    pub fn offers_delete(&self, id: OperationId) -> bool {
        let mut addresses = self.addresses_of(id).iter();
        addresses.any(|(kinship, path)| {
            *kinship != Kinship::SameNoun && self.find("delete", path).is_some()
        })
    }
}

/// The collection that a member path is in: `/books` for `/books/{id}`, and for `/books/isbn/{isbn}`.
pub(super) fn collection_of(member: &str) -> &str {
    let up = |path: &'_ str| path.trim_end_matches('/').rfind('/').unwrap_or_default();
    let collection = member.get(..up(member)).unwrap_or_default();
    let names_the_key = literals(collection)
        .next_back()
        .zip(parameters(member).last());
    match names_the_key {
        Some((segment, key)) if segment == key && ["id", "uid", "name", "slug"].contains(&key) => {
            collection.get(..up(collection)).unwrap_or_default()
        }
        _ => collection,
    }
}
