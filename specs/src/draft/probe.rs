//! Builds the probe for one bounded value from the document alone: a whole request, with `value` in its place.

use super::{
    DraftOptions,
    api::OperationId,
    bounds::Bounds,
    fill::{Fill, Keys, keys},
    names::names_an_id,
    operation::{ApiOperation, InputPlace},
    parents::{Parents, documented_whereabouts},
    record::{ApiRecord, CREATED, RemovalProof, captures},
    request::Requests,
    sample::{Sampler, format_of, must_exist},
    schema::{Schema, SchemaType},
    security::{Credential, credentials},
    sites::ValueSlot,
};

pub(super) struct BoundProbe {
    /// Its keys, apart from the name.
    pub keys: Keys,
    /// Why it cannot run as it is drafted.
    pub gaps: Vec<String>,
    pub footprint: Footprint,
    /// The variables that its credentials come from.
    pub variables: Vec<String>,
    pub needs_bearer: bool,
}

/// What a probe leaves in the target.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Footprint {
    Nothing,
    Data,
}

pub(super) fn of<'d>(
    requests: &Requests<'_, 'd>,
    (id, operation): (OperationId, &ApiOperation<'d>),
    site: &ValueSlot<'_, 'd>,
    bounds: Bounds,
    options: &DraftOptions,
) -> BoundProbe {
    let mut sampler = Sampler::new(operation.document, options);
    sampler.gaps.extend(bounds.gaps);
    let mut keys = bounds.keys;
    keys.extend(answers(operation, site, &mut sampler));

    let mut parents = Parents::new(requests, options);
    let mut request = parents.request(id, Some(site.place), &mut sampler);
    let value = parents.sample(&mut sampler, |sampler| site.around_value(None, sampler));
    request.set(site.place, value);
    let is_address = |(field, _): &(String, Fill)| field == site.field;
    if operation.writes()
        && parents
            .address_fields(operation.path)
            .iter()
            .any(is_address)
    {
        sampler.gap("it renames the record, so its `undo` needs the new name".to_owned());
    }
    let mut send = requests.step(operation, &request);
    sampler.gaps.extend(send.gaps);

    let whereabouts = documented_whereabouts(requests, id, &request);
    let created = ApiRecord {
        name: CREATED,
        creation: &request,
        whereabouts: &whereabouts,
    };
    let undo = created.undo(requests, RemovalProof::Proved);
    let is_removed = undo.is_some() || parents.enclose(operation.path);
    let read = match &whereabouts.read {
        Some(address) => requests
            .api
            .find("get", address.path)
            .zip(created.read(requests)),
        None if operation.method == "post" => None,
        None => (requests.api.find("get", operation.path)).zip(requests.to_member(
            "get",
            operation.path,
            &request.path(operation),
        )),
    };
    let stored = stored(operation, site, read);
    if undo.is_some() || stored.as_ref().is_some_and(|it| it.len() > 1) {
        send.keys.extend(captures(CREATED, whereabouts.own_keys()));
    }
    send.keys.extend(undo.into_iter().flatten());

    let (creators, before): (Vec<_>, Vec<_>) = parents
        .steps()
        .map(|(it, step)| (it, Fill::Table(step)))
        .unzip();
    keys.extend((!before.is_empty()).then(|| ("before".to_owned(), Fill::List(before))));
    keys.push(("send".to_owned(), Fill::Table(send.keys)));
    keys.extend(stored.map(|stored| ("stored".to_owned(), Fill::Table(stored))));
    let members = whereabouts
        .read
        .iter()
        .map(|it| ("get", it))
        .chain(whereabouts.remove.iter().map(|it| ("delete", it)));
    let members = members.filter_map(|(method, address)| requests.api.find(method, address.path));
    let credentials: Vec<_> = creators
        .into_iter()
        .chain(members)
        .chain([operation])
        .flat_map(credentials)
        .collect();
    let leaves_data = operation.writes() && !is_removed || !parents.are_removed();
    BoundProbe {
        keys,
        gaps: sampler.gaps.into_iter().collect(),
        footprint: if leaves_data {
            Footprint::Data
        } else {
            Footprint::Nothing
        },
        needs_bearer: credentials.iter().any(|(it, _)| *it == Credential::Bearer),
        variables: credentials
            .into_iter()
            .map(|(_, variable)| variable)
            .collect(),
    }
}

/// The `stored` of a probe, if the step that `read`s the record or else the reply documents the same field.
fn stored<'d>(
    operation: &ApiOperation<'d>,
    site: &ValueSlot<'_, 'd>,
    read: Option<(&ApiOperation<'d>, Keys)>,
) -> Option<Keys> {
    let (document, route) = (operation.document, site.json_route());
    // An address may be tidied, a password hashed, and equal items merged.
    let is_kept_as_sent = match site.schema.kind {
        SchemaType::Text => format_of(&site.schema, site.field).is_empty(),
        SchemaType::List => site.has_distinct_items(document),
        _ => false,
    };
    let is_sent = operation.writes() && site.input.place.is_body() && !route.0.is_empty();
    let shows = |reply: &Schema<'d>| {
        let found = route.0.iter().try_fold(reply.clone(), |schema, key| {
            let key = key
                .as_deref()
                .filter(|key| schema.properties.contains_key(key))?;
            Some(schema.property(document, key))
        });
        found.is_some_and(|it| it.kind == site.schema.kind && !it.is_write_only)
    };
    let step = match read {
        _ if !is_kept_as_sent || !is_sent || site.schema.is_write_only => return None,
        Some((get, step)) if shows(&get.reply) => step,
        _ => shows(&operation.reply).then(Keys::new)?,
    };
    Some([step, keys([("pick", Fill::text(route.to_string()))])].concat())
}

/// The `accepted` and `refused` of a probe, where the defaults would misread the operation.
pub(super) fn answers(
    operation: &ApiOperation<'_>,
    site: &ValueSlot<'_, '_>,
    sampler: &mut Sampler<'_, '_>,
) -> Keys {
    let statuses: Vec<_> = operation.responses().map(|(status, _)| status).collect();
    let mut accepted: Vec<_> = statuses
        .iter()
        .copied()
        .filter(|status| [301, 302, 303].contains(status))
        .collect();
    let is_id = names_an_id(site.field)
        && site.schema.kind != SchemaType::List
        && !site.field.contains('-');
    let validates = statuses.contains(&422) || statuses.contains(&400);
    match site.input.place {
        // A path within its bounds may name nothing. That 404 still differs from a refusal.
        InputPlace::Path if validates && !operation.writes() => accepted.push(404),
        InputPlace::Path if is_id || ["put", "patch"].contains(&operation.method) => {
            drop(sampler.gap(must_exist(site.field)))
        }
        InputPlace::Path if validates => accepted.push(404),
        InputPlace::Path => {
            let refusals = [400, 404, 414, 422].map(Fill::token).into();
            return keys([("refused", Fill::table([("status", Fill::List(refusals))]))]);
        }
        // So may a page number or an id in a query.
        InputPlace::Query
            if !operation.writes() && (is_id || validates && statuses.contains(&404)) =>
        {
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
