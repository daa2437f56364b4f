//! Works out from the document alone which records a request needs, and the steps that make and remove them.

use itertools::Itertools;

use super::{
    DraftOptions,
    api::{Kinship, OperationId},
    fill::{Fill, Keys},
    leaf::{JsonRoute, Leaf, ParameterRole, Wanted},
    names::{member_paths, names_an_id, noun, outline, parameters, referred_noun, variable},
    operation::{ApiOperation, InputPlace, OperationInput},
    record::{ApiRecord, MemberPath, PathKey, Whereabouts},
    request::{DraftRequest, Requests},
    sample::{Nth, Sampler, must_exist},
    schema::SchemaType,
};

/// How many records one probe makes at most.
const MOST_PARENTS: usize = 6;

/// The records that one probe makes before it sends its value.
pub(super) struct Parents<'p, 'd> {
    requests: &'p Requests<'p, 'd>,
    options: &'p DraftOptions,
    made: Vec<Parent<'d>>,
    /// The operations whose requests are being put together.
    under_way: Vec<OperationId>,
}

struct Parent<'d> {
    creator: OperationId,
    name: String,
    creation: DraftRequest,
    whereabouts: Whereabouts<'d>,
}

impl<'d> Parent<'d> {
    fn record(&self) -> ApiRecord<'_, 'd> {
        ApiRecord {
            name: &self.name,
            creation: &self.creation,
            whereabouts: &self.whereabouts,
        }
    }
}

impl<'p, 'd> Parents<'p, 'd> {
    pub fn new(requests: &'p Requests<'p, 'd>, options: &'p DraftOptions) -> Self {
        Self {
            requests,
            options,
            made: Vec::new(),
            under_way: Vec::new(),
        }
    }

    /// The operations that make them, and their steps.
    pub fn steps(&self) -> impl Iterator<Item = (&ApiOperation<'d>, Keys)> {
        self.made.iter().filter_map(|parent| {
            let creator = self.requests.api.operations.get(parent.creator)?;
            Some((
                creator,
                parent.record().creation_step(self.requests, creator),
            ))
        })
    }

    /// Whether each of them is removed, by itself or with a record that it is in.
    pub fn are_removed(&self) -> bool {
        let path = |parent: &Parent<'d>| {
            self.requests
                .api
                .operations
                .get(parent.creator)
                .map(|it| it.path)
        };
        (self.made.iter()).all(|it| {
            it.whereabouts.remove.is_some() || path(it).is_some_and(|it| self.enclose(it))
        })
    }

    /// Whether `path` lies in a record that is removed.
    pub fn enclose(&self, path: &str) -> bool {
        let removed = || {
            self.made
                .iter()
                .filter(|parent| parent.whereabouts.remove.is_some())
        };
        member_paths(path)
            .any(|member| removed().any(|parent| parent.whereabouts.at(member).is_some()))
    }

    /// The fields of the record at `path` that it is addressed by. An update that changes one would move it.
    pub fn address_fields(&self, path: &str) -> Vec<(String, Fill)> {
        let at_path = self
            .made
            .iter()
            .filter_map(|parent| Some((parent, parent.whereabouts.at(path)?)));
        let field = |(parent, address): (&Parent<'d>, &MemberPath<'d>)| match address.keys.last()? {
            key @ PathKey::Reply(route) => {
                Some((route.name().to_owned(), parent.record().value(key)?))
            }
            _ => None,
        };
        at_path.filter_map(field).collect()
    }

    /// A valid request, but for the input `tested`. What cannot be found is a gap of `sampler`.
    pub fn request(
        &mut self,
        id: OperationId,
        tested: Option<usize>,
        sampler: &mut Sampler<'_, 'd>,
    ) -> DraftRequest {
        let mut request = DraftRequest::default();
        let Some(operation) = self.requests.api.operations.get(id) else {
            return request;
        };
        self.under_way.push(id);
        let others = || {
            operation
                .inputs
                .iter()
                .enumerate()
                .filter(|(place, _)| Some(*place) != tested)
        };
        let in_path = || others().filter(|(_, input)| input.place == InputPlace::Path);
        for (place, input) in in_path() {
            path_value(operation, input, sampler)
                .into_iter()
                .for_each(|value| request.set(place, value));
        }
        let open =
            |request: &DraftRequest| in_path().find(|(place, _)| request.get(*place).is_none());
        for member in member_paths(operation.path).rev() {
            let is_tested = parameters(member).any(|name| operation.path_input(name) == tested);
            let is_open =
                open(&request).is_some_and(|(_, input)| parameters(member).contains(&input.name));
            if let Some(values) = (is_open && !is_tested).then(|| self.at(member)).flatten() {
                request.set_path(operation, &values);
            }
        }
        while let Some((place, input)) = open(&request) {
            request.set(place, sampler.gap(must_exist(input.name)));
        }
        sampler.known.extend(self.address_fields(operation.path));
        for (place, input) in
            others().filter(|(_, input)| input.is_required && input.place != InputPlace::Path)
        {
            request.set(
                place,
                self.sample(sampler, |it| it.value(&input.schema, input.name, Nth::Only)),
            );
        }
        self.under_way.pop();
        request
    }

    /// What `make` gives once the records that it refers to are there.
    pub fn sample<'s>(
        &mut self,
        sampler: &mut Sampler<'s, 'd>,
        make: impl Fn(&mut Sampler<'s, 'd>) -> Fill,
    ) -> Fill {
        let mut trial = sampler.clone();
        let value = make(&mut trial);
        let referred = |name: &String| Some((name.clone(), self.referred(name)?));
        let found: Vec<_> = trial
            .missing
            .difference(&sampler.missing)
            .filter_map(referred)
            .collect();
        if found.is_empty() {
            *sampler = trial;
            return value;
        }
        sampler.known.extend(found);
        make(sampler)
    }

    /// The values of the parameters of `member` for a record that is made there.
    fn at(&mut self, member: &str) -> Option<Vec<Fill>> {
        let mut creators = self
            .requests
            .api
            .creators_of(member)
            .iter()
            .map(|(_, id)| *id);
        creators
            .find_map(|id| self.make(id, |record| record.values(record.whereabouts.at(member)?)))
    }

    fn referred(&mut self, field: &str) -> Option<Fill> {
        let mut creators = self
            .requests
            .api
            .creators_named(&referred_noun(field))
            .iter();
        creators
            .find_map(|id| self.make(*id, |record| record.value(record.whereabouts.id.as_ref()?)))
    }

    /// What `take` finds in a record that `id` creates. If it finds nothing, the record is not made.
    fn make<T>(
        &mut self,
        id: OperationId,
        take: impl Fn(ApiRecord<'_, 'd>) -> Option<T>,
    ) -> Option<T> {
        if let Some(parent) = self.made.iter().find(|parent| parent.creator == id) {
            return take(parent.record());
        }
        let (api, before) = (self.requests.api, self.made.len());
        let creator = api.operations.get(id).filter(|it| it.method == "post")?;
        api.document.spend(10);
        if self.under_way.contains(&id)
            || before + self.under_way.len() > MOST_PARENTS
            || api.document.is_spent()
        {
            return None;
        }
        let mut sampler = Sampler::new(api.document, self.options);
        sampler.ending = format!("-{}", self.under_way.len() + before);
        let creation = self.request(id, None, &mut sampler);
        let name = variable(&noun(creator.path));
        let is_taken = name == "created" || self.made.iter().any(|parent| parent.name == name);
        let parent = Parent {
            creator: id,
            name: if is_taken {
                format!("{name}{}", self.made.len())
            } else {
                name
            },
            whereabouts: documented_whereabouts(self.requests, id, &creation),
            creation,
        };
        let is_whole = sampler.gaps.is_empty()
            && self
                .requests
                .step(creator, &parent.creation)
                .gaps
                .is_empty();
        let taken = take(parent.record()).filter(|_| is_whole);
        self.made.push(parent);
        self.made
            .truncate(if taken.is_some() { usize::MAX } else { before });
        taken
    }
}

/// A path parameter that names no record, or one that the document gives an example of.
fn path_value<'d>(
    operation: &ApiOperation<'d>,
    input: &OperationInput<'d>,
    sampler: &mut Sampler<'_, 'd>,
) -> Option<Fill> {
    let schema = &input.schema;
    let is_ranged =
        schema.is_numeric() && schema.maximum.is_some() || schema.format.starts_with("date");
    // A PUT or a PATCH would overwrite the record that an example names.
    let overwrites = ["put", "patch"].contains(&operation.method);
    match sampler.example(schema) {
        _ if !schema.choices.is_empty() => Some(sampler.value(schema, input.name, Nth::Only)),
        _ if overwrites => None,
        None if is_ranged && !names_an_id(input.name) => {
            Some(sampler.value(schema, input.name, Nth::Only))
        }
        example => example,
    }
}

/// Where the document says that the record is which the POST `id` makes from `creation`.
pub(super) fn documented_whereabouts<'d>(
    requests: &Requests<'_, 'd>,
    id: OperationId,
    creation: &DraftRequest,
) -> Whereabouts<'d> {
    let api = requests.api;
    let Some(creator) = api.operations.get(id).filter(|it| it.method == "post") else {
        return Whereabouts::default();
    };
    let mut leaves = Leaf::all_of(&creator.reply, api.document);
    // A key that the request chooses may name a record that was there before, unless it is made up afresh.
    leaves.retain(|leaf| {
        let mut sent = creation
            .values()
            .filter_map(|(_, value)| value.at(&leaf.route));
        sent.all(|value| {
            ["{{ unique }}", "{{ random("]
                .iter()
                .any(|it| value.to_template("").contains(it))
        })
    });
    let address = |(kinship, path): &(Kinship, &'d str)| {
        let is_sure = *kinship == Kinship::Child
            || *kinship == Kinship::SameSchema && noun(path) == noun(creator.path);
        let options = MemberPath::options(api, creator, path, &leaves);
        let keys = options
            .into_iter()
            .map(|keys| keys.into_iter().next())
            .collect::<Option<Vec<_>>>()?;
        (is_sure && matches!(keys.last(), Some(PathKey::Reply(_))))
            .then_some(MemberPath { path, keys })
    };
    let mut addresses: Vec<_> = api.addresses_of(id).iter().filter_map(address).collect();
    // Two collections may share a schema and a name, and number their records apart.
    let has_child = |it: &MemberPath<'_>| outline(it.path).starts_with(&outline(creator.path));
    if addresses.iter().any(has_child) || addresses.len() > 1 {
        addresses.retain(has_child);
    }
    let offering = |method| {
        let stand_ins = |address: &MemberPath<'_>| vec![Fill::token(1); address.keys.len()];
        addresses
            .iter()
            .find(|it| {
                requests
                    .to_member(method, it.path, &stand_ins(it))
                    .is_some()
            })
            .cloned()
    };
    Whereabouts {
        read: offering("get"),
        remove: offering("delete"),
        shows_removal: true,
        id: id_among(&leaves, &noun(creator.path)).map(PathKey::Reply),
        addresses,
    }
}

/// The value of a reply by which other records refer to this one.
pub(super) fn id_among(leaves: &[Leaf], noun: &str) -> Option<JsonRoute> {
    let wanted = Wanted {
        name: "id",
        kind: SchemaType::Any,
        role: ParameterRole::Record,
        noun,
    };
    wanted.among(leaves).next().map(|leaf| leaf.route.clone())
}
