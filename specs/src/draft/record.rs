//! A record that a request creates: where it is found afterwards, and the steps that read and remove it.

use itertools::Itertools;

use super::{
    api::{Api, collection_of},
    fill::{Fill, Keys, keys},
    leaf::{JsonRoute, Leaf, ParameterRole, Wanted},
    names::{noun, outline, parameters, variable},
    operation::{ApiOperation, InputPlace},
    request::{DraftRequest, Requests},
    schema::SchemaType,
};

/// The name of the record that a probe's own request creates.
pub(super) const CREATED: &str = "created";

/// Where the value of a path parameter comes from.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum PathKey {
    /// From the reply to the creation.
    Reply(JsonRoute),
    /// From the end of that reply's `Location`.
    Location,
    /// From this input of the creating request.
    Sent(usize, JsonRoute),
    /// From the address that the record had before it was moved.
    Known(Fill),
}

/// A member path, with a key for each of its parameters.
#[derive(Clone, Debug)]
pub(super) struct MemberPath<'d> {
    pub path: &'d str,
    pub keys: Vec<PathKey>,
}

/// What is known about the records that one operation creates.
#[derive(Clone, Debug, Default)]
pub(super) struct Whereabouts<'d> {
    pub addresses: Vec<MemberPath<'d>>,
    /// The one whose GET shows the record.
    pub read: Option<MemberPath<'d>>,
    /// The one whose DELETE removes it.
    pub remove: Option<MemberPath<'d>>,
    /// Whether the GET says afterwards that it is gone.
    pub shows_removal: bool,
    /// The key by which a field refers to it.
    pub id: Option<PathKey>,
}

/// One record, as the steps of a spec know it.
#[derive(Clone, Copy)]
pub(super) struct ApiRecord<'r, 'd> {
    /// What the names of its variables start with.
    pub name: &'r str,
    pub creation: &'r DraftRequest,
    pub whereabouts: &'r Whereabouts<'d>,
}

impl PathKey {
    /// The variable that it is captured as, and the capture.
    pub fn capture(&self, record: &str) -> Option<(String, Fill)> {
        let (ending, source) = match self {
            Self::Reply(route) => (
                route.0.iter().flatten().join("_"),
                Fill::text(route.to_string()),
            ),
            Self::Location => {
                let source = [
                    ("header", Fill::text("location")),
                    ("regex", Fill::text("([^/?]+)/?(?:[?]|$)")),
                ];
                ("location".to_owned(), Fill::table(source))
            }
            Self::Sent(..) | Self::Known(_) => return None,
        };
        Some((variable(&format!("{record}_{ending}")), source))
    }
}

impl<'d> MemberPath<'d> {
    /// For each parameter of `path`, the keys that may fill it once `creator` has answered with `leaves`.
    pub fn options(
        api: &Api<'d>,
        creator: &ApiOperation<'d>,
        path: &'d str,
        leaves: &[Leaf],
    ) -> Vec<Vec<PathKey>> {
        let (ours, theirs) = (outline(creator.path), outline(path));
        let shared = ours
            .split('/')
            .zip(theirs.split('/'))
            .take_while(|(ours, theirs)| ours == theirs);
        let inherited: usize = shared
            .map(|(segment, _)| segment.matches("{}").count())
            .sum();
        let sent = |name: &str| {
            Some(PathKey::Sent(
                creator.path_input(name)?,
                JsonRoute::default(),
            ))
        };
        let declaring = ["get", "delete", "patch", "put"]
            .into_iter()
            .find_map(|method| api.find(method, path));
        let (count, noun) = (parameters(path).count(), noun(collection_of(path)));
        let options = |(place, name): (usize, &str)| {
            if place < inherited {
                return Vec::from_iter(parameters(creator.path).nth(place).and_then(sent));
            }
            let declared = declaring.and_then(|it| {
                it.inputs
                    .get(it.path_input(parameters(it.path).nth(place)?)?)
            });
            let role = if place + 1 == count {
                ParameterRole::Record
            } else {
                ParameterRole::Parent
            };
            let kind = declared.map_or(SchemaType::Any, |input| input.schema.kind);
            let found = Wanted {
                name,
                kind,
                role,
                noun: &noun,
            }
            .among(leaves);
            let found = found.map(|leaf| PathKey::Reply(leaf.route.clone()));
            found
                .chain(sent(name).filter(|_| role == ParameterRole::Parent))
                .collect()
        };
        parameters(path).enumerate().map(options).collect()
    }
}

impl<'d> Whereabouts<'d> {
    pub fn at(&self, path: &str) -> Option<&MemberPath<'d>> {
        let wanted = outline(path);
        self.addresses
            .iter()
            .find(|address| outline(address.path) == wanted)
    }

    /// Each key that a step may need.
    pub fn keys(&self) -> impl Iterator<Item = &PathKey> {
        self.addresses
            .iter()
            .flat_map(|address| &address.keys)
            .chain(&self.id)
    }

    /// The keys that reading and removing need.
    pub fn own_keys(&self) -> impl Iterator<Item = &PathKey> {
        self.read
            .iter()
            .chain(&self.remove)
            .flat_map(|address| &address.keys)
    }
}

/// The `capture` of `keys`, as a key of the step that creates the record `name`.
pub(super) fn captures<'k>(name: &str, wanted: impl Iterator<Item = &'k PathKey>) -> Keys {
    let captures: Keys = wanted
        .filter_map(|key| key.capture(name))
        .unique_by(|(name, _)| name.clone())
        .collect();
    if captures.is_empty() {
        captures
    } else {
        keys([("capture", Fill::Table(captures))])
    }
}

/// Whether an undo is followed by a look at what is left.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RemovalProof {
    Proved,
    /// For values that may keep the record from being read, so that `gone` could have no control.
    Assumed,
    /// For a record that goes with the one that it lies in, whatever its own DELETE says.
    Enclosed,
}

impl<'d> ApiRecord<'_, 'd> {
    pub fn value(&self, key: &PathKey) -> Option<Fill> {
        match key {
            PathKey::Sent(input, route) => self.creation.get(*input)?.at(route).cloned(),
            PathKey::Known(value) => Some(value.clone()),
            _ => key
                .capture(self.name)
                .map(|(name, _)| Fill::expression(name)),
        }
    }

    pub fn values(&self, address: &MemberPath<'_>) -> Option<Vec<Fill>> {
        address.keys.iter().map(|key| self.value(key)).collect()
    }

    /// The step that reads it.
    pub fn read(&self, requests: &Requests<'_, 'd>) -> Option<Keys> {
        let address = self.whereabouts.read.as_ref()?;
        requests.to_member("get", address.path, &self.values(address)?)
    }

    /// The step that removes it.
    pub fn removal(&self, requests: &Requests<'_, 'd>) -> Option<Keys> {
        let address = self.whereabouts.remove.as_ref()?;
        requests.to_member("delete", address.path, &self.values(address)?)
    }

    /// The `undo` and the `gone` of the step that creates it.
    pub fn undo(&self, requests: &Requests<'_, 'd>, removal: RemovalProof) -> Option<Keys> {
        let mut undo = self.removal(requests)?;
        let expect = |statuses: Vec<Fill>| {
            (
                "expect".to_owned(),
                Fill::table([("status", Fill::List(statuses))]),
            )
        };
        let missing = [404, 410].map(Fill::token).to_vec();
        let is_proved = removal == RemovalProof::Proved && self.whereabouts.shows_removal;
        Some(match self.read(requests).filter(|_| is_proved) {
            Some(mut gone) => {
                gone.push(expect(missing));
                keys([("undo", Fill::Table(undo)), ("gone", Fill::Table(gone))])
            }
            None => {
                // It may have gone with its parent, or under another name.
                undo.push(expect(match removal {
                    RemovalProof::Enclosed => ["2xx", "3xx", "4xx", "5xx"].map(Fill::text).into(),
                    _ => [vec![Fill::text("2xx")], missing].concat(),
                }));
                keys([("undo", Fill::Table(undo))])
            }
        })
    }

    /// The whole step that creates it, for others to build on.
    pub fn creation_step(&self, requests: &Requests<'_, 'd>, creator: &ApiOperation<'d>) -> Keys {
        let step = requests.step(creator, self.creation).keys;
        let undo = self
            .undo(requests, RemovalProof::Proved)
            .unwrap_or_default();
        [step, captures(self.name, self.whereabouts.keys()), undo].concat()
    }
}

impl ApiOperation<'_> {
    /// The place among its inputs of the path parameter `name`.
    pub fn path_input(&self, name: &str) -> Option<usize> {
        self.inputs
            .iter()
            .position(|input| input.place == InputPlace::Path && input.name == name)
    }
}
