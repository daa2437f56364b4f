//! The claims that a probe makes. They are known from the spec alone.

use std::fmt;

use fencepost_specs::{
    Access, Budget, Check, Clause, Limit, Log, LoggedSecrets, OpenRequests, Outage, Over,
    Permission, Prelude, Promise, SiteCheck, Step, Steps, Test,
};

use crate::expect::says_only_what_is_absent;

macro_rules! claim_kinds {
    ($($kind:ident = $id:literal: $statement:literal,)*) => {
        /// A sort of claim.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum ClaimKind {
            $(#[doc = $statement] $kind,)*
        }

        impl ClaimKind {
            /// Every sort.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// Its name in reports and under `assume`.
            pub fn id(self) -> &'static str {
                match self { $(Self::$kind => $id,)* }
            }

            /// The claim in words.
            pub fn statement(self) -> &'static str {
                match self { $(Self::$kind => $statement,)* }
            }
        }
    };
}

claim_kinds! {
    Good = "good": "a good value is accepted, first and last",
    Reads = "reads": "the app reads the value",
    Within = "within": "values within the bounds are accepted",
    Min = "min": "values under `min` are refused",
    Max = "max": "values over `max` are refused",
    Clamp = "clamp": "values past the bound are brought within it",
    Stored = "stored": "accepted values are kept whole",
    Works = "works": "an accepted value works, and its last character counts",
    Unchanged = "unchanged": "a refusal changes nothing",
    Clean = "clean": "every value gets a clean yes or no",
    Forged = "forged": "forged tokens are refused",
    Expect = "expect": "the answer meets `expect`",
    Absent = "absent": "each thing that must be absent would have been found",
    Page = "page": "the reply is the page that was meant",
    Spelling = "spelling": "the request's path, headers and fields are spelt right",
    Allows = "allows": "the attempts within the budget are allowed",
    Locks = "locks": "the next attempt is refused",
    Lasts = "lasts": "the lock lasts",
    Bystander = "bystander": "a bystander gets through",
    Locked = "locked": "the lock refuses this step too",
    Resets = "resets": "the budget comes back and locks again",
    Race = "race": "simultaneous attempts cannot overrun the budget",
    Answers = "answers": "the answers to `a` and `b` agree",
    Timing = "timing": "`a` and `b` take the same time",
    Differ = "differ": "`a` and `b` ask about different things",
    Statuses = "statuses": "each status seen is documented",
    Bodies = "bodies": "each JSON reply fits its schema",
    Examples = "examples": "each example request is accepted",
    Arrives = "arrives": "the disturbance arrives",
    Recovers = "recovers": "the service comes back",
    MaxDown = "max_down": "the downtime is within `max_down`",
    During = "during": "every request gets `during` while the service is down",
    Survives = "survives": "no acknowledged write is lost",
    Drains = "drains": "every request sent before the disturbance is answered",
    Marker = "marker": "the log shows what fencepost makes the app write",
    Lacks = "lacks": "the log lacks this text",
    Secrets = "secrets": "the log has no tester's secret in it",
    Links = "links": "links and their fragments lead somewhere",
    Anchors = "anchors": "no header covers the target of a fragment",
    Console = "console": "nothing throws, and no script, style or image fails to load",
    Overflow = "overflow": "each page fits the width of its device",
    Clipped = "clipped": "no button, label or heading has its text cut off",
    NotFound = "not-found": "a made-up path answers 404",
    SignedIn = "signed_in": "each actor is signed in, first and last",
    Allowed = "allowed": "each allowed actor succeeds",
    Denied = "denied": "every other actor is denied",
    Fresh = "fresh": "a fresh one works, first and last",
    Lives = "lives": "it still works shortly before `max`",
    Expires = "expires": "it is refused shortly after `max`",
    Ends = "ends": "the same request is refused after `ends`",
    Undo = "undo": "each undo removes what its step made",
}

impl ClaimKind {
    /// Whether a claim of this sort may rest on an assumption.
    pub fn may_be_assumed(self) -> bool {
        use ClaimKind::*;
        matches!(
            self,
            Reads | Clamp | Absent | Page | Spelling | Bystander | Locked | Differ | MaxDown | Undo
        )
    }

    pub(crate) fn of_site(check: SiteCheck) -> Self {
        match check {
            SiteCheck::Links => Self::Links,
            SiteCheck::Anchors => Self::Anchors,
            SiteCheck::Console => Self::Console,
            SiteCheck::Overflow => Self::Overflow,
            SiteCheck::Clipped => Self::Clipped,
            SiteCheck::NotFound => Self::NotFound,
        }
    }

    /// The claim of this sort that is about the step called `name`.
    pub(crate) fn named(self, name: &str) -> ClaimId {
        ClaimId {
            kind: self,
            name: Some(name.to_owned()),
        }
    }
}

/// One claim of one probe.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClaimId {
    kind: ClaimKind,
    name: Option<String>,
}

impl ClaimId {
    /// Its sort.
    pub fn kind(&self) -> ClaimKind {
        self.kind
    }
}

impl From<ClaimKind> for ClaimId {
    fn from(kind: ClaimKind) -> Self {
        Self { kind, name: None }
    }
}

impl fmt::Display for ClaimId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.id())?;
        self.name.iter().try_for_each(|name| write!(f, ":{name}"))
    }
}

/// The claims of a probe, in the order in which they are reported.
pub fn claims_of(prelude: &Prelude, promise: &Promise) -> Vec<ClaimId> {
    use ClaimKind::*;
    let mut claims = match promise {
        Promise::Limit(limit) => of_limit(limit),
        Promise::Input(input) => {
            let forges = input.each.names().contains("forged");
            those([(Good, true), (Reads, true), (Clean, true), (Forged, forges)])
        }
        Promise::Check(check) => of_check(check),
        Promise::Budget(budget) => of_budget(budget),
        Promise::Alike(_) => [Answers, Timing, Differ].map(ClaimId::from).into(),
        Promise::Contract(_) => [Statuses, Bodies, Examples].map(ClaimId::from).into(),
        Promise::Outage(outage) => of_outage(outage),
        Promise::Log(log) => of_log(log),
        Promise::Site(site) => site
            .checks
            .iter()
            .map(|it| ClaimKind::of_site(*it).into())
            .collect(),
        Promise::Access(access) => of_access(access),
        Promise::Lifetime(lifetime) => those([
            (Lives, lifetime.max.is_some()),
            (Expires, lifetime.max.is_some()),
            (Ends, lifetime.ends.is_some()),
            (Fresh, true),
        ]),
    };
    claims.extend(
        unchecked_undos(prelude, promise)
            .next()
            .map(|_| Undo.into()),
    );
    claims
}

fn those<const N: usize>(claims: [(ClaimKind, bool); N]) -> Vec<ClaimId> {
    let made = claims.into_iter().filter(|(_, is_made)| *is_made);
    made.map(|(kind, _)| kind.into()).collect()
}

pub(crate) fn of_limit(limit: &Limit) -> Vec<ClaimId> {
    use ClaimKind::*;
    // No value lies under a `min` of nothing.
    let has_min = limit.min.is_some_and(|min| min > limit.unit.least());
    let (has_max, clamps) = (limit.max.is_some(), limit.over == Over::Clamp);
    let is_bounded = has_min || has_max;
    those([
        (Good, true),
        (Reads, !is_bounded && limit.upto.is_some()),
        (Within, has_max || limit.min.is_some()),
        (Min, has_min && !clamps),
        (Max, has_max && !clamps),
        (Clamp, is_bounded && clamps),
        (Stored, limit.stored.is_some()),
        (Works, limit.works.is_some()),
        (Unchanged, limit.unchanged.is_some()),
        (Clean, true),
    ])
}

pub(crate) fn of_check(check: &Check) -> Vec<ClaimId> {
    use ClaimKind::*;
    let expect = check.expect.outline();
    let clauses = || expect.iter().flat_map(|expect| expect.clauses());
    let content = clauses().filter(|it| matches!(it, Clause::Content(..)));
    let may_ride_on_another = content.count() > 1 && clauses().any(is_search);
    those([
        (Expect, true),
        (Absent, may_ride_on_another),
        (Page, expect.as_ref().is_some_and(says_only_what_is_absent)),
        (Spelling, check.send.last().is_some_and(Step::has_route)),
        (Unchanged, check.unchanged.is_some()),
    ])
}

/// Whether `clause` names something that must not be found. A typo in that name always holds.
pub(crate) fn is_search(clause: &Clause) -> bool {
    matches!(clause, Clause::Content(_, Test::Lacks(_) | Test::Absent))
}

fn of_budget(budget: &Budget) -> Vec<ClaimId> {
    use ClaimKind::*;
    let resets = budget.resets.is_some();
    let first = [
        (Allows, true),
        (Locks, true),
        (Lasts, resets),
        (Bystander, budget.bystander.is_some()),
    ];
    let locked = budget.locked.iter().map(|(name, _)| Locked.named(name));
    let last = [
        (Resets, resets),
        (Race, budget.race == fencepost_specs::Race::Run),
    ];
    those(first)
        .into_iter()
        .chain(locked)
        .chain(those(last))
        .collect()
}

fn of_outage(outage: &Outage) -> Vec<ClaimId> {
    use ClaimKind::*;
    those([
        (Arrives, true),
        (Recovers, true),
        (MaxDown, outage.max_down.is_some()),
        (During, outage.during.is_some()),
        (Survives, outage.durability.is_some()),
        (Drains, outage.open_requests == OpenRequests::Drained),
    ])
}

fn of_log(log: &Log) -> Vec<ClaimId> {
    use ClaimKind::*;
    let lacks = log.lacks.iter().map(|text| Lacks.named(text));
    let secrets = those([(Secrets, log.secrets == LoggedSecrets::Forbidden)]);
    [Marker.into()]
        .into_iter()
        .chain(lacks)
        .chain(secrets)
        .collect()
}

fn of_access(access: &Access) -> Vec<ClaimId> {
    use ClaimKind::*;
    let mut requests = access.routes.iter().flat_map(|route| &route.requests);
    let allows = requests.clone().any(|(it, _)| *it == Permission::Allowed);
    let denies = requests.any(|(it, _)| *it == Permission::Denied);
    those([
        (SignedIn, true),
        (Allowed, allows),
        (Denied, denies),
        (Unchanged, denies && access.unchanged.is_some()),
    ])
}

/// The steps of a probe whose removal nothing checks.
pub(crate) fn unchecked_undos<'p>(
    prelude: &'p Prelude,
    promise: &'p Promise,
) -> impl Iterator<Item = &'p Step> {
    let lists: Vec<&Steps> = match promise {
        Promise::Limit(limit) => {
            let lookups = limit.stored.iter().chain(&limit.unchanged);
            lookups
                .flat_map(|it| &it.steps)
                .chain(&limit.works)
                .chain([&limit.send])
                .collect()
        }
        Promise::Input(input) => vec![&input.send],
        Promise::Check(check) => vec![
            &check.send,
            &check.control.prelude.before,
            &check.control.send,
        ],
        Promise::Budget(budget) => {
            let locked = budget.locked.iter().map(|(_, steps)| steps);
            locked
                .chain(&budget.bystander)
                .chain([&budget.send])
                .collect()
        }
        Promise::Alike(alike) => vec![&alike.a, &alike.b, &alike.control],
        Promise::Contract(_) => Vec::new(),
        // The watch shows that the undo of `disturb` worked.
        Promise::Outage(outage) => outage.durability.iter().map(|it| &it.write).collect(),
        Promise::Log(log) => vec![&log.marker],
        Promise::Site(_) => Vec::new(),
        Promise::Access(access) => {
            let requests = access.routes.iter().filter_map(|it| it.requests.first());
            requests.map(|(_, steps)| steps).collect()
        }
        Promise::Lifetime(lifetime) => lifetime.ends.iter().chain([&lifetime.send]).collect(),
    };
    let steps = lists
        .into_iter()
        .chain([&prelude.before])
        .flat_map(Steps::iter);
    steps.filter(|step| step.has_unchecked_undo())
}

#[cfg(test)]
mod tests;
