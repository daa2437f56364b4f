//! Where testers that run side by side could disturb each other, as far as their specs show it.

use std::{collections::BTreeMap, fmt};

use fencepost_specs::{Action, Body, Driver, Phase, Promise, Request, Spec, Step, Value};
use itertools::Itertools;

use super::Plan;

/// Fields whose value an app seldom lets two records share.
const IDENTITIES: [&str; 8] = [
    "email",
    "mail",
    "emailaddress",
    "username",
    "user",
    "login",
    "handle",
    "slug",
];
/// Fields that name a record if nothing else in the request tells one tester's from another's.
const NAMES: [&str; 4] = ["name", "id", "key", "code"];
/// Routes that take an identity, and create none.
const SIGN_INS: [&str; 7] = [
    "login",
    "signin",
    "token",
    "tokens",
    "session",
    "sessions",
    "authenticate",
];

/// Something that keeps a plan from vouching for its testers.
#[derive(Debug)]
#[non_exhaustive]
pub enum Hazard {
    /// These testers all create this.
    SameIdentity(Vec<String>, String),
    /// This tester runs a program in the step at this place.
    UnknownEffect(String, String),
}

impl Plan {
    /// What could go wrong between the set-ups and the harmless probes of its testers.
    pub fn hazards(&self) -> Vec<Hazard> {
        let busy = self
            .testers()
            .filter(|spec| self.of(spec).next().is_some())
            .collect_vec();
        let (mut creators, mut programs) = (BTreeMap::<_, Vec<String>>::new(), Vec::new());
        for spec in busy.iter().filter(|_| busy.len() > 1) {
            let mut identities = Vec::new();
            self.visit_side_by_side(spec, &mut |step, action| match action {
                Action::Http(request) => {
                    let origin = request.address.origin.to_string();
                    identities.extend(identity(spec, step, &request).map(|it| (origin, it)));
                }
                _ if step.driver() == Driver::Command => {
                    programs.push((spec.tester.clone(), step.location().to_string()))
                }
                _ => {}
            });
            (identities.into_iter().unique())
                .for_each(|it| creators.entry(it).or_default().push(spec.tester.clone()));
        }
        let shared = creators
            .into_iter()
            .filter(|(_, testers)| testers.len() > 1);
        let shared = shared.map(|((_, identity), testers)| Hazard::SameIdentity(testers, identity));
        let programs = programs.into_iter().unique_by(|(_, place)| place.clone());
        shared
            .chain(programs.map(|(tester, place)| Hazard::UnknownEffect(tester, place)))
            .collect()
    }

    /// What only a run can give is written as the tester's prefix, so that it differs between testers.
    fn visit_side_by_side(&self, spec: &Spec, visit: &mut dyn FnMut(&Step, Action)) {
        let own = Value::from(spec.prefix.as_str());
        (spec.setup.outline(&spec.scope, &own).into_iter())
            .for_each(|(step, action)| visit(step, action));
        let harmless = self.of(spec).filter(|it| it.phase == Phase::Harmless);
        for (prelude, promise) in harmless.filter_map(|it| it.probe.outline(&spec.scope)) {
            let send = match &promise {
                Promise::Limit(limit) => Some(&limit.send),
                Promise::Input(input) => Some(&input.send),
                Promise::Check(check) => Some(&check.send),
                _ => None,
            };
            let mut scope = spec.scope.clone();
            prelude.vars.outline(&mut scope, &own);
            let steps = [&prelude.before]
                .into_iter()
                .chain(send)
                .flat_map(|steps| steps.outline(&scope, &own));
            steps.for_each(|(step, action)| visit(step, action));
        }
    }
}

/// What `request` creates, in words, if the spec spells that out.
fn identity(spec: &Spec, step: &Step, request: &Request) -> Option<String> {
    let (method, address) = (request.method.as_str(), request.address.path.to_string());
    let path = address
        .split('?')
        .next()
        .unwrap_or_default()
        .trim_end_matches('/');
    let bare = |name: &str| name.to_lowercase().replace(['-', '_'], "");
    let signs_in = step.undo.is_none()
        && path
            .rsplit('/')
            .next()
            .is_some_and(|it| SIGN_INS.contains(&&*bare(it)));
    if !["POST", "PUT"].contains(&method) || signs_in {
        return None;
    }
    let mut fields = Vec::new();
    match &request.body {
        Some(Body::Json(json)) => json.visit_fields("", &mut |name, text| {
            fields.push((name.to_owned(), text.head(200)))
        }),
        Some(Body::Form(form) | Body::Multipart(form, _)) => {
            fields.extend(
                form.iter()
                    .map(|(name, text)| (name.to_string(), text.head(200))),
            );
        }
        Some(Body::Raw(_)) | None => {}
    }
    let fields = fields
        .iter()
        .map(|(name, text)| (name, String::from_utf8_lossy(text)))
        .collect_vec();
    let named = |names: &[&str]| {
        fields
            .iter()
            .find(|(name, text)| names.contains(&&*bare(name)) && !text.is_empty())
    };
    let is_told_apart = fields.iter().any(|(_, text)| text.contains(&spec.prefix));
    match named(&IDENTITIES).or(named(&NAMES).filter(|_| !is_told_apart)) {
        Some((name, text)) => Some(format!("the {name} `{text}` with {method} {path}")),
        None => (method == "PUT" && step.undo.is_some() && path.matches('/').count() > 1)
            .then(|| format!("{path} with PUT")),
    }
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SameIdentity(testers, identity) => write!(
                f,
                "{} each create {identity}, so one may find it taken, or remove it under the other. Put \
                 {{{{ prefix }}}} in it",
                testers.join(" and ")
            ),
            Self::UnknownEffect(tester, place) => write!(
                f,
                "{tester} has a `run` step at {place}, and fencepost cannot see what that program changes. If it \
                 changes what others use, move it to a probe with a later `phase`"
            ),
        }
    }
}
