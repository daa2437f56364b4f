//! What a probe's `send` looks like to a proxy: the route, and the place in which the value travels.

use fencepost_specs::{Action, Body, Prelude, Request, Scope, Spec, Step, Steps, Text, Value};
use itertools::Itertools;
use regex::Regex;
use serde_json::Value as Json;

use super::place::{Carrier, RequestPart};

/// Stands for the value under test.
const VALUE: &str = "fencepostvalue";
/// Stands for whatever differs from run to run. It is a number, so that it fits wherever an id does.
const ANYTHING: &str = "7301946528";

/// A method and a path, in which ids and names may be any.
#[derive(Debug)]
pub(super) struct RoutePattern {
    method: String,
    path: Regex,
    /// As a student is told of it: `POST /nights/{id}/events`.
    pub shown: String,
}

/// The last step of a `send`, rendered with stand-ins.
pub(super) struct SendOutline {
    request: Request,
    pub scope: Scope,
    /// Texts that a student's script will have otherwise.
    varying: Vec<String>,
}

impl RoutePattern {
    pub fn matches(&self, method: &str, path: &str) -> bool {
        self.method == method && self.path.is_match(path)
    }
}

impl SendOutline {
    /// `carriers` are the names that hold the value. An error says why a proxy cannot watch these steps.
    pub fn of(
        spec: &Spec,
        prelude: &Prelude,
        send: &Steps,
        carriers: &[&str],
    ) -> Result<Self, String> {
        let (mut scope, anything) = (spec.scope.clone(), Value::number(ANYTHING));
        carriers
            .iter()
            .for_each(|name| scope.set(name, VALUE.into()));
        prelude.vars.outline(&mut scope, &anything);
        let mut actions = send.outline(&scope, &anything);
        let is_last = |step: &Step| send.last().is_some_and(|last| std::ptr::eq(last, step));
        let request = match actions.pop().filter(|(step, _)| is_last(step)) {
            Some((_, Action::Http(request))) => *request,
            Some(_) => return Err("the last step of its `send` is not an HTTP request".to_owned()),
            None => {
                return Err(
                    "its `send` computes with the value; write {{ value }} by itself".to_owned(),
                );
            }
        };
        if spec
            .setting
            .url
            .as_ref()
            .is_none_or(|url| url.origin() != request.address.origin.origin())
        {
            return Err("its `send` does not go to the app that `start` starts".to_owned());
        }
        let mut varying = vec![ANYTHING.to_owned(), spec.prefix.clone()];
        // A short random text would be found in a path by chance.
        varying.extend(spec.scope.randoms().into_iter().filter(|it| it.len() >= 4));
        Ok(Self {
            request,
            scope,
            varying,
        })
    }

    pub fn route(&self) -> Result<RoutePattern, String> {
        let (method, address) = (
            self.request.method.clone(),
            self.request.address.path.to_string(),
        );
        let segments = path_and_query(&address).0.trim_end_matches('/').split('/');
        let (pattern, shown): (Vec<_>, Vec<_>) = segments
            .map(
                |segment| match self.varying.iter().any(|it| segment.contains(it)) {
                    _ if segment.contains(VALUE) => {
                        ("[^/]*".to_owned(), segment.replace(VALUE, "{value}"))
                    }
                    true => ("[^/]+".to_owned(), "{id}".to_owned()),
                    false => (regex::escape(segment), segment.to_owned()),
                },
            )
            .unzip();
        Ok(RoutePattern {
            path: Regex::new(&format!("^{}/?$", pattern.join("/")))
                .map_err(|error| error.to_string())?,
            shown: format!("{method} /{}", shown.iter().skip(1).join("/")),
            method,
        })
    }

    /// The one place in which the value travels.
    pub fn carrier(&self) -> Result<Carrier, String> {
        let mut found = self
            .texts()
            .into_iter()
            .filter(|(_, text)| text.contains(VALUE));
        let (place, text) = match (found.next(), found.next()) {
            (Some(only), None) if only.1.matches(VALUE).count() == 1 => only,
            (Some(_), _) => {
                return Err("its `send` has the value in more than one place".to_owned());
            }
            (None, _) => {
                return Err("the last step of its `send` does not have {{ value }} as it is in its path, query, \
                            headers or body"
                    .to_owned());
            }
        };
        let (before, after) = text.split_once(VALUE).unwrap_or_default();
        if self.varying.iter().any(|it| text.contains(it)) {
            return Err(
                "its value is joined to text that differs from run to run; use `shape` for that"
                    .to_owned(),
            );
        }
        Ok(Carrier {
            place,
            before: before.to_owned(),
            after: after.to_owned(),
        })
    }

    /// Each place of the request, with what stands there.
    fn texts(&self) -> Vec<(RequestPart, String)> {
        let address = self.request.address.path.to_string();
        let (path, query) = path_and_query(&address);
        let segments = path.split('/').enumerate();
        let mut texts: Vec<_> = segments
            .map(|(at, text)| (RequestPart::Segment(at), text.to_owned()))
            .collect();
        let pairs = url::form_urlencoded::parse(query.as_bytes());
        texts.extend(
            pairs.map(|(name, text)| (RequestPart::Query(name.into_owned()), text.into_owned())),
        );
        let headers = self.request.headers.iter();
        texts.extend(
            headers.map(|(name, text)| (RequestPart::Header(name.clone()), text.to_string())),
        );
        let field =
            |(name, text): &(Text, Text)| (RequestPart::Field(name.to_string()), text.to_string());
        match &self.request.body {
            None => {}
            Some(Body::Form(fields)) => texts.extend(fields.iter().map(field)),
            Some(Body::Multipart(fields, files)) => {
                texts.extend(fields.iter().map(field));
                for (name, file) in files {
                    texts.push((
                        RequestPart::Field(name.to_string()),
                        file.content.to_string(),
                    ));
                    texts.push((
                        RequestPart::FileName(name.to_string()),
                        file.name.to_string(),
                    ));
                }
            }
            Some(Body::Json(json)) => add_body(&json.to_json_text().to_string(), &mut texts),
            Some(Body::Raw(text)) => add_body(&text.to_string(), &mut texts),
        }
        texts
    }
}

fn path_and_query(address: &str) -> (&str, &str) {
    address.split_once('?').unwrap_or((address, ""))
}

/// JSON that is written out by hand is JSON all the same: a student's will have other spaces in it.
fn add_body(body: &str, texts: &mut Vec<(RequestPart, String)>) {
    let parsed = serde_json::from_str(body)
        .or_else(|_| serde_json::from_str(&body.replace(VALUE, &format!("{VALUE:?}"))));
    match parsed {
        Ok(json @ (Json::Object(_) | Json::Array(_))) => add_json(&json, String::new(), texts),
        Ok(Json::String(text)) => texts.push((RequestPart::Body, text)),
        _ => texts.push((RequestPart::Body, body.to_owned())),
    }
}

fn add_json(json: &Json, pointer: String, texts: &mut Vec<(RequestPart, String)>) {
    match json {
        Json::String(text) => texts.push((RequestPart::Json(pointer), text.clone())),
        Json::Array(items) => {
            (items.iter().enumerate())
                .for_each(|(at, item)| add_json(item, format!("{pointer}/{at}"), texts));
        }
        Json::Object(members) => members.iter().for_each(|(key, member)| {
            add_json(
                member,
                format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")),
                texts,
            );
        }),
        Json::Null | Json::Bool(_) | Json::Number(_) => {}
    }
}
