//! Builds the probe for one bounded value: a whole request, with `value` in that value's place.

use std::ptr;

use itertools::Itertools;

use super::{
    DraftOptions,
    bounds::Bounds,
    document::LONGEST_TEXT,
    fill::{Fill, Keys, keys},
    operation::{Input, Operation, Place},
    sample::{Nth, Sampler, must_exist, names_an_id},
    schema::{Kind, Schema},
    security::{Credential, credentials},
    sites::Site,
    undo,
};
use crate::{Text, template::escape};

pub(super) struct Probe {
    /// The keys that come before `send`.
    pub keys: Keys,
    pub send: Keys,
    /// Why it cannot run as it is drafted.
    pub gaps: Vec<String>,
    pub footprint: Footprint,
    /// The variables that its credentials come from.
    pub variables: Vec<&'static str>,
    pub needs_bearer: bool,
}

/// What a probe leaves in the target.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Footprint {
    Nothing,
    Data,
}

/// The parts of a request, as they are gathered.
#[derive(Default)]
struct Parts {
    path: Keys,
    query: Keys,
    headers: Keys,
    cookies: Keys,
    /// Keys of the step itself.
    rest: Keys,
}

pub(super) fn probe<'d>(
    operation: &Operation<'d>,
    site: &Site<'_, 'd>,
    bounds: Bounds,
    base: &str,
    options: &DraftOptions,
) -> Probe {
    let mut sampler = Sampler::new(operation.document, options);
    sampler.gaps.extend(bounds.gaps);
    let mut keys = bounds.keys;
    keys.extend(answers(operation, site, &mut sampler));
    if operation
        .node
        .get("servers")
        .or(operation.item.get("servers"))
        .is_some()
    {
        sampler.gap("it has a server of its own; write its whole address".to_owned());
    }

    let credentials = credentials(operation);
    let signed = || {
        let mut parts = Parts::default();
        credentials
            .iter()
            .for_each(|credential| parts.sign_in(*credential));
        parts
    };
    let mut parts = signed();
    operation.document.spend(operation.inputs.len());
    for input in &operation.inputs {
        let value = match input.place {
            _ if ptr::eq(input, site.input) => around_value(site, &mut sampler),
            Place::Path => path_value(operation, input, &mut sampler),
            _ if input.is_required => sampler.value(&input.schema, input.name, Nth::Only),
            _ => continue,
        };
        parts.add(operation, input, value, &mut sampler);
    }
    let address = escape(base) + &address(operation.path, &parts.path, &mut sampler);
    let undo = (operation.method == "post")
        .then(|| undo::keys_for(operation, &address, &signed().into_keys()))
        .flatten();
    let footprint = if operation.writes() && undo.is_none() {
        Footprint::Data
    } else {
        Footprint::Nothing
    };
    let verb = vec![(operation.method.to_owned(), Fill::Template(address))];
    Probe {
        keys,
        send: [verb, parts.into_keys(), undo.unwrap_or_default()].concat(),
        gaps: sampler.gaps.into_iter().collect(),
        footprint,
        variables: credentials
            .iter()
            .map(|credential| credential.variable())
            .collect(),
        needs_bearer: credentials.contains(&Credential::Bearer),
    }
}

/// The `accepted` and `refused` of a probe, where the defaults would misread the operation.
fn answers(operation: &Operation<'_>, site: &Site<'_, '_>, sampler: &mut Sampler<'_, '_>) -> Keys {
    let statuses: Vec<_> = operation.responses().map(|(status, _)| status).collect();
    let mut accepted: Vec<_> = statuses
        .iter()
        .copied()
        .filter(|status| [301, 302, 303].contains(status))
        .collect();
    let is_id =
        names_an_id(site.field) && site.schema.kind != Kind::List && !site.field.contains('-');
    let validates = statuses.contains(&422) || statuses.contains(&400);
    match site.input.place {
        // A path within its bounds may name nothing. That 404 still differs from a refusal.
        Place::Path if validates && !operation.writes() => accepted.push(404),
        Place::Path if is_id || ["put", "patch"].contains(&operation.method) => {
            drop(sampler.gap(must_exist(site.field)))
        }
        Place::Path if validates => accepted.push(404),
        Place::Path => {
            let refusals = [400, 404, 414, 422].map(Fill::token).into();
            return keys([("refused", Fill::table([("status", Fill::List(refusals))]))]);
        }
        // So may a page number or an id in a query.
        Place::Query if !operation.writes() && (is_id || validates && statuses.contains(&404)) => {
            accepted.push(404)
        }
        place if place.is_body() && is_id && site.schema.is_numeric() && site.field != "id" => {
            sampler.gap(must_exist(site.field));
        }
        _ => {}
    }
    if accepted.is_empty() {
        return Keys::new();
    }
    let statuses = [Fill::text("2xx")]
        .into_iter()
        .chain(accepted.into_iter().map(Fill::token));
    keys([(
        "accepted",
        Fill::table([("status", Fill::List(statuses.collect()))]),
    )])
}

/// `value`, inside the containers that lead to it.
fn around_value<'d>(site: &Site<'_, 'd>, sampler: &mut Sampler<'_, 'd>) -> Fill {
    let value = match site.input.separator {
        Some(separator) if site.schema.kind == Kind::List => {
            Fill::expression(format_args!("value | join('{separator}')"))
        }
        _ => Fill::expression("value"),
    };
    if site.schema.kind == Kind::List
        && matches!(
            site.input.place,
            Place::Header | Place::Cookie | Place::Path
        )
    {
        sampler.gap("servers disagree on how a list is written there".to_owned());
    }
    site.route
        .iter()
        .rev()
        .fold(value, |inner, hop| match hop.key {
            Some(key) => {
                Fill::Table(sampler.properties(&hop.container, Some((key, inner)), Nth::Only))
            }
            None => Fill::List(sampler.members(&hop.container, site.field, Some(inner))),
        })
}

/// A path parameter that is not under test. Most name a record, which no sample would find.
fn path_value<'d>(
    operation: &Operation<'d>,
    input: &Input<'d>,
    sampler: &mut Sampler<'_, 'd>,
) -> Fill {
    let schema = &input.schema;
    let is_ranged =
        schema.is_numeric() && schema.maximum.is_some() || schema.format.starts_with("date");
    // A PUT or a PATCH would overwrite the record that an example names.
    let overwrites = ["put", "patch"].contains(&operation.method);
    match sampler.example(schema) {
        _ if !schema.choices.is_empty() => sampler.value(schema, input.name, Nth::Only),
        Some(example) if !overwrites => example,
        _ if is_ranged && !overwrites && !names_an_id(input.name) => {
            sampler.value(schema, input.name, Nth::Only)
        }
        _ => sampler.gap(must_exist(input.name)),
    }
}

/// The template of `path`, with `values` in its placeholders.
fn address(path: &str, values: &Keys, sampler: &mut Sampler<'_, '_>) -> String {
    if !path.starts_with('/') || path.len() > LONGEST_TEXT || path.contains('#') {
        sampler.gap("its path cannot be sent as it is written".to_owned());
        return "/".to_owned();
    }
    let (mut address, mut rest, mut placed) = (String::new(), path, Vec::new());
    while let Some((before, inside)) = rest.split_once('{')
        && let Some((name, after)) = inside.split_once('}')
    {
        let value = values
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.clone());
        address += &escape(before);
        address += &match value.unwrap_or_else(|| sampler.gap(must_exist(name))) {
            Fill::Text(text) => Text::from(text).percent_encoded().to_string(),
            other => other.to_template(","),
        };
        placed.push(name);
        rest = after;
    }
    if let Some((name, _)) = values
        .iter()
        .find(|(name, _)| !placed.contains(&name.as_str()))
    {
        sampler.gap(format!("its path has no place for `{name}`"));
    }
    address + &escape(rest)
}

impl Parts {
    fn sign_in(&mut self, credential: Credential<'_>) {
        let (keys, name) = match credential {
            Credential::Bearer => return,
            Credential::Basic => (&mut self.rest, "basic"),
            Credential::Token(_) => (&mut self.headers, "Authorization"),
            Credential::Key(Place::Query, name) => (&mut self.query, name),
            Credential::Cookie(name) => (&mut self.cookies, name),
            Credential::Key(_, name) => (&mut self.headers, name),
        };
        keys.push((name.to_owned(), credential.value()));
    }

    fn add<'d>(
        &mut self,
        operation: &Operation<'d>,
        input: &Input<'d>,
        value: Fill,
        sampler: &mut Sampler<'_, 'd>,
    ) {
        let is_nested = |value: &Fill| match value {
            Fill::List(members) => members
                .iter()
                .any(|member| matches!(member, Fill::List(_) | Fill::Table(_))),
            other => matches!(other, Fill::Table(_)),
        };
        let is_flat = match (&value, input.place) {
            (_, Place::Json(_)) => true,
            (Fill::Table(fields), Place::Form | Place::Multipart) => {
                !fields.iter().any(|(_, field)| is_nested(field))
            }
            (_, Place::Form | Place::Multipart) => false,
            (value, _) => !is_nested(value),
        };
        if !is_flat {
            sampler.gap(format!(
                "the document does not say how to write the structure of `{}` there",
                input.name
            ));
        }
        let value = match (value, input.separator) {
            (list @ Fill::List(_), Some(separator)) => Fill::Template(list.to_template(separator)),
            (value, _) => value,
        };
        let (keys, name) = match input.place {
            Place::Path => (&mut self.path, input.name),
            Place::Query => (&mut self.query, input.name),
            Place::Header => (&mut self.headers, input.name),
            Place::Cookie => (&mut self.cookies, input.name),
            Place::Json(media_type) | Place::Raw(media_type) => {
                if !media_type.is_empty() {
                    self.headers
                        .push(("Content-Type".to_owned(), Fill::text(media_type)));
                }
                (
                    &mut self.rest,
                    if input.place == Place::Raw(media_type) {
                        "body"
                    } else {
                        "json"
                    },
                )
            }
            Place::Form => (&mut self.rest, "form"),
            Place::Multipart => return self.add_multipart(operation, &input.schema, value),
        };
        keys.push((name.to_owned(), value));
    }

    fn add_multipart<'d>(&mut self, operation: &Operation<'d>, schema: &Schema<'d>, body: Fill) {
        let Fill::Table(fields) = body else { return };
        let (mut form, mut files) = (Keys::new(), Keys::new());
        for (name, value) in fields {
            let field = schema.property(operation.document, &name);
            let has_files = field.item(operation.document).is_binary();
            // Unless told otherwise, drf-spectacular describes an upload as the URL that it gets.
            let is_file = field.is_binary() || field.format == "uri" && !field.length.is_bounded();
            match value {
                Fill::List(members) if has_files => files.push((
                    name,
                    Fill::List(members.into_iter().map(Fill::file).collect()),
                )),
                value if has_files => files.push((name, value)),
                value if is_file => files.push((name, Fill::file(value))),
                value => form.push((name, value)),
            }
        }
        if !form.is_empty() {
            self.rest.push(("form".to_owned(), Fill::Table(form)));
        }
        self.rest.push(("files".to_owned(), Fill::Table(files)));
    }

    fn into_keys(mut self) -> Keys {
        if !self.cookies.is_empty() {
            let mut pairs = (self.cookies.iter())
                .map(|(name, value)| format!("{}={}", escape(name), value.to_template(",")));
            self.headers
                .push(("Cookie".to_owned(), Fill::Template(pairs.join("; "))));
        }
        let tables = [("query", self.query), ("headers", self.headers)].into_iter();
        // A parameter may repeat a credential. The later one stays, as it may be under test.
        let last_of_each = |keys: Keys| {
            keys.into_iter()
                .collect::<indexmap::IndexMap<_, _>>()
                .into_iter()
                .collect::<Keys>()
        };
        let tables = tables.filter(|(_, keys)| !keys.is_empty());
        last_of_each(
            tables
                .map(|(key, keys)| (key.to_owned(), Fill::Table(last_of_each(keys))))
                .chain(self.rest)
                .collect(),
        )
    }
}
