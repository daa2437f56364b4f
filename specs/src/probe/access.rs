//! `[[access]]`: who may do what.

use std::collections::HashMap;

use super::{Answers, Kind, Phase, Prelude, Promise};
use crate::{
    Deferred, Expectation, Lookup, Steps,
    read::{Content, KeySet, Node, Read, Reader, Table, keys},
    step::{ACTOR_KEYS, Actor, without_credentials},
};

/// The most tries that one grid may ask for.
const MOST_CELLS: usize = 10_000;

/// A promise about which actors may use which routes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Access {
    /// The actors' names.
    pub actors: Vec<String>,
    /// `signed_in` as each actor with credentials sends it, with that actor's name.
    pub signed_in: Vec<(String, Steps)>,
    /// `signed_in` with no credentials.
    pub signed_out: Steps,
    /// The routes.
    pub routes: Vec<AccessRoute>,
    /// What counts as let in and as denied.
    pub answers: Answers,
    /// Reads what a denied request must leave as it was.
    pub unchanged: Option<Lookup>,
}

/// One row of the grid.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AccessRoute {
    /// Its method and its path as written. No other route has the same name.
    pub name: String,
    /// The route as each actor sends it, in the order of the actors.
    pub requests: Vec<(Permission, Steps)>,
}

/// What is promised to one actor on one route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    /// The request succeeds.
    Allowed,
    /// It is denied.
    Denied,
}

const KEYS: KeySet = keys! { "access":
    /// Who tries the routes, each with credentials. An empty table is nobody.
    actors (required): Named(&Table(&ACTOR_KEYS)),
    /// A request at which each actor with credentials succeeds, and nobody else.
    signed_in (required): Steps,
    /// The requests that every actor tries, each with `allow`.
    routes (required): Routes,
    /// What an actor who is not allowed gets. The default is 401, 403 or 404.
    denied: Expectation,
    /// Reads what a denied request must leave as it was.
    unchanged: Lookup,
};

pub(crate) const ROUTE_KEYS: KeySet = keys! { "allow":
    /// In `routes`, the actors who may send this request.
    allow: OneOrMany(&Text),
};

pub(super) const KIND: Kind = Kind {
    about: "Who may do what.",
    keys: &KEYS,
    phase: Phase::Harmless,
    case_names: &[],
    read,
};

fn read(table: &mut Table<'_>, _: &Prelude, reader: &mut Reader) -> Option<Promise> {
    let actors = table.required_node("actors");
    let actors = actors.and_then(|node| read_actors(node, reader));
    let known = actors.as_deref().unwrap_or_default();
    let signed_in = table.required_node("signed_in");
    let signed_in = signed_in.and_then(|node| read_request("`signed_in`", node, known, reader));
    let routes = table.required_node("routes");
    let routes = routes.and_then(|node| read_routes(node, known, reader));
    let denied: Option<Deferred<Expectation>> = table.optional("denied", reader);
    let unchanged = Lookup::read_unchanged(table, reader);

    let (actors, signed_in, routes) = (actors?, signed_in?, routes?);
    let setting = without_credentials(&actors, reader);
    let mut uses = HashMap::<_, usize>::new();
    let routes = routes.into_iter().map(|(steps, allowed)| {
        let line = steps
            .last()
            .map(|step| step.request_line())
            .unwrap_or_default();
        let name = match uses
            .entry(line.clone())
            .and_modify(|it| *it += 1)
            .or_insert(1)
        {
            1 => line,
            number => format!("{line} ({number})"),
        };
        let request = |actor: &Actor| match allowed.contains(&actor.name) {
            true => (Permission::Allowed, steps.sent_by(actor, &setting)),
            false => (Permission::Denied, steps.sent_by(actor, &setting)),
        };
        AccessRoute {
            name,
            requests: actors.iter().map(request).collect(),
        }
    });
    let with_credentials = actors.iter().filter(|actor| actor.has_credentials());
    let usual_denial = Expectation::statuses([401, 403, 404].map(|it| it..=it));
    Some(Promise::Access(Box::new(Access {
        routes: routes.collect(),
        signed_in: with_credentials
            .map(|actor| (actor.name.clone(), signed_in.sent_by(actor, &setting)))
            .collect(),
        signed_out: signed_in.sent_by(&Actor::nobody(table.node), &setting),
        actors: actors.iter().map(|actor| actor.name.clone()).collect(),
        answers: Answers {
            accepted: Expectation::default_yes(Some(200..=299)).into(),
            refused: denied.or(Some(usual_denial.into())),
        },
        unchanged,
    })))
}

fn read_actors(node: &Node, reader: &mut Reader) -> Option<Vec<Actor>> {
    let node = reader.expanded(node)?;
    let actors = node.entries().iter();
    let actors: Vec<_> = actors.map(|entry| Actor::read(entry, reader)).collect();
    let actors: Vec<_> = actors.into_iter().collect::<Option<_>>()?;
    if !actors.iter().any(Actor::has_credentials) {
        reader
            .problem(&node, "`actors` needs an actor with credentials")
            .help(r#"write it as { anonymous = {}, owner = { bearer = "{{ token }}" } }"#);
        return None;
    }
    Some(actors)
}

fn read_request(what: &str, node: &Node, actors: &[Actor], reader: &mut Reader) -> Option<Steps> {
    let times = actors.len() as u64;
    let steps = reader.scoped(|reader| reader.repeated(times, |it| Steps::read(node, it)))?;
    steps.check_for_actors(what, actors, reader);
    Some(steps)
}

/// Each route's steps, and the names under its `allow`.
fn read_routes(
    node: &Node,
    actors: &[Actor],
    reader: &mut Reader,
) -> Option<Vec<(Steps, Vec<String>)>> {
    if !(1..=MOST_CELLS).contains(&(node.members().len() * actors.len().max(1))) {
        let message = format!("routes times actors must be from 1 to {MOST_CELLS}");
        reader.problem(node, message);
        return None;
    }
    let read_route = |route: &Node| {
        if !matches!(route.content, Content::Table(_)) {
            reader
                .problem(route, "a route must be a table")
                .help(r#"write it as { get = "/path", allow = ["owner"] }"#);
            return None;
        }
        let step = route.without(&Vec::from_iter(ROUTE_KEYS.names()));
        let steps = read_request("a route", &step, actors, reader);
        steps.zip(read_allow(route, actors, reader))
    };
    let routes: Vec<_> = node.members().iter().map(read_route).collect();
    routes.into_iter().collect()
}

fn read_allow(route: &Node, actors: &[Actor], reader: &mut Reader) -> Option<Vec<String>> {
    let known: Vec<_> = actors.iter().map(|actor| actor.name.as_str()).collect();
    let Some(node) = route.get("allow") else {
        reader
            .problem(route, "this route needs `allow`")
            .help(r#"list the actors who may use it, as in allow = ["owner"]"#);
        return None;
    };
    let allowed: Vec<String> = reader.now(node)?;
    // With no actor, `actors` itself has been reported.
    let is_unknown = |name: &&String| !known.is_empty() && !known.contains(&name.as_str());
    for name in allowed.iter().filter(is_unknown) {
        reader
            .problem(node, format!("there is no actor called `{name}`"))
            .suggest(name, &known);
    }
    Some(allowed)
}
