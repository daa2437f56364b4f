//! For every sort of claim, a spec that makes it, and an app against which it must not pass.

use fencepost_verdicts::ClaimKind::{self, *};

use super::{
    app::{Bug, app},
    website::SWEEP,
};
use crate::support::{Project, Run, run_spec};

pub const TITLE: &str = r#"
[[limit]]
name = "it"
min = 2
max = 8
unit = "chars"
send = { post = "/title", json.title = "{{ value }}" }
stored = { get = "/title", pick = "$.title" }
unchanged.get = "/title"
"#;
pub const NICKNAME: &str = r#"
[[limit]]
name = "it"
max = 8
unit = "chars"
over = "clamp"
send = { post = "/nickname", json.nickname = "{{ value }}" }
stored.pick = "$.nickname"
"#;
pub const ANY_LENGTH: &str = r#"
[[limit]]
name = "it"
upto = 64
good = 4
send = { post = "/title", json.title = "{{ value }}" }
"#;
pub const ODD_TITLES: &str = r#"
[[input]]
name = "it"
each = "{{ odd_text() }}"
good = "title"
send = { post = "/title", json.title = "{{ value }}" }
"#;
pub const FORGERIES: &str = r#"
[[input]]
name = "it"
each = "{{ forged('member-token') | map('trim') | list }}"
good = "member-token"
send = { get = "/me", bearer = "{{ value }}" }
refused = 401
"#;
pub const SALARY: &str = r#"
[[check]]
name = "it"
vars.asker = "member-token"
send = { get = "/me", bearer = "{{ asker }}" }
expect.json = { "$.role" = "member", "$.salary".exists = false }
control.vars.asker = "staff-token"
"#;
const NO_SALARY: &str = r#"
[[check]]
name = "it"
vars.sought = "salary"
send = { get = "/me", bearer = "member-token" }
expect.lacks = "{{ sought }}"
control.vars.sought = "role"
"#;
pub const STRANGER: &str = r#"
[[check]]
name = "it"
send.get = "/me"
expect = 401
control.send = { get = "/me", bearer = "staff-token" }
"#;
pub const LOGINS: &str = r#"
[[budget]]
name = "it"
max = 3
resets = "2s"
allowed = 401
send = { post = "/login", json = { user = "{{ unique }}", password = "wrong" } }
locked.right = { post = "/login", json = { user = "{{ unique }}", password = "open sesame" } }
bystander = { post = "/login", json = { user = "other-{{ unique }}", password = "wrong" } }
"#;
pub const INVITES: &str = r#"
[[budget]]
name = "it"
max = 3
race = true
before.get = "/title"
send = { post = "/invites", json.user = "{{ unique }}" }
"#;
pub const RESET: &str = r#"
[[alike]]
name = "it"
assume = ["differ"]
samples = 12
tolerance = "150ms"
a = { post = "/reset", json.email = "member@example.com" }
b = { post = "/reset", json.email = "nobody@example.com" }
control = { post = "/reset", json.email = "no address" }
"#;
pub const RESTART: &str = r#"
[[outage]]
name = "it"
watch.get = "/title"
every = "100ms"
disturb.post = "/restart"
patience = "8s"
max_down = "3s"
during = 503
write = { post = "/writes", json.text = "{{ unique }}" }
survives = { get = "/writes", query.text = "{{ unique }}" }
"#;
const TICKETS: &str = r#"
[[access]]
name = "it"
actors = { anonymous = {}, stranger.bearer = "stranger", owner.bearer = "owner" }
signed_in.get = "/desk/me"
before = { post = "/desk/tickets", bearer = "owner", capture.id = "$.id" }
unchanged = { get = "/desk/tickets/{{ id }}", bearer = "owner" }
routes = [
  { get = "/desk/tickets/{{ id }}", allow = ["stranger", "owner"] },
  { patch = "/desk/tickets/{{ id }}", allow = ["owner"] },
]
"#;
const EDIT: &str = r#"
[[check]]
name = "it"
vars.asker = "stranger"
before = { post = "/desk/tickets", bearer = "owner", capture.id = "$.id" }
send = { patch = "/desk/tickets/{{ id }}", bearer = "{{ asker }}" }
expect = 403
unchanged = { get = "/desk/tickets/{{ id }}", bearer = "owner" }
control.vars.asker = "owner"
"#;
const LINK: &str = r#"
[[lifetime]]
name = "it"
before = { post = "/desk/passes", capture.id = "$.id" }
send.get = "/desk/passes/{{ id }}"
max = "2s"
"#;
const LOGOUT: &str = r#"
[[lifetime]]
name = "it"
before = { post = "/desk/passes", capture.id = "$.id" }
send.get = "/desk/passes/{{ id }}"
ends.delete = "/desk/passes/{{ id }}"
"#;
const PASSWORD: &str = r#"
[[limit]]
name = "it"
max = 20
good = 8
unit = "chars"
send = { put = "/desk/password", json.password = "{{ value }}" }
works = { post = "/desk/password", json.password = "{{ value }}" }
"#;
const LOG: &str = concat!(
    "target.logs.file = '",
    env!("CARGO_TARGET_TMPDIR"),
    r#"/claims-{{ port }}.log'
[[log]]
name = "it"
before = { get = "/me", bearer = "member-token" }
lacks = "Traceback"
secrets = true
"#
);
const DRAINS: &str = r#"
[[outage]]
name = "it"
watch.get = "/slow"
disturb.post = "/restart"
patience = "10s"
drains = true
"#;
const CONTRACT: &str = r#"
[[contract]]
name = "it"
openapi = "/openapi.json"
try = ["POST /title"]

[[setup]]
get = "/title"
"#;

/// Every spec above that passes strictly against the healthy app.
pub const SPECS: &[&str] = &[
    TITLE, NICKNAME, ANY_LENGTH, ODD_TITLES, FORGERIES, SALARY, NO_SALARY, STRANGER, LOGINS,
    INVITES, RESET, RESTART, TICKETS, EDIT, LINK, LOGOUT, PASSWORD, LOG, DRAINS, CONTRACT,
];

/// How a claim is made to go wrong.
enum Sabotage {
    /// With this bug the claim is broken.
    Breaks(Bug),
    /// The claim is about the probe and not the app, so with this bug it is not tested.
    Voids(Bug),
    /// With the first text of the spec replaced by the second, it rests on an assumption.
    Edit(&'static str, &'static str),
}
use Sabotage::{Breaks, Edit, Voids};

const ROWS: &[(ClaimKind, &str, Sabotage)] = &[
    (Good, TITLE, Voids(Bug::RefusesEverything)),
    (Reads, ODD_TITLES, Voids(Bug::IgnoresTheBody)),
    (Reads, ANY_LENGTH, Voids(Bug::IgnoresTheBody)),
    (Within, TITLE, Breaks(Bug::OneLess)),
    (Min, TITLE, Breaks(Bug::NoMin)),
    (Max, TITLE, Breaks(Bug::NoMax)),
    (Clamp, NICKNAME, Breaks(Bug::NoClamp)),
    (Clamp, NICKNAME, Voids(Bug::KeepsThePreviousValue)),
    (Stored, TITLE, Breaks(Bug::Cuts)),
    (Unchanged, TITLE, Breaks(Bug::KeepsWhatItRefuses)),
    (Clean, TITLE, Breaks(Bug::Crashes)),
    (Clean, ODD_TITLES, Breaks(Bug::Crashes)),
    (Forged, FORGERIES, Breaks(Bug::TakesAnyToken)),
    (Expect, SALARY, Breaks(Bug::ShowsTheSalary)),
    (Expect, STRANGER, Voids(Bug::CrashesForStaff)),
    (Absent, SALARY, Edit("$.salary", "$.slary")),
    (
        Page,
        NO_SALARY,
        Edit(
            r#"control.vars.sought = "role""#,
            r#"control.send = { get = "/me", bearer = "staff-token" }"#,
        ),
    ),
    (
        Spelling,
        STRANGER,
        Edit("\"/me\"\nexpect = 401", "\"/em\"\nexpect = 404"),
    ),
    (Allows, LOGINS, Breaks(Bug::LocksEarly)),
    (Locks, LOGINS, Breaks(Bug::NeverLocks)),
    (Lasts, LOGINS, Breaks(Bug::LocksForOneRequest)),
    (Bystander, LOGINS, Breaks(Bug::LocksEverybody)),
    (
        Bystander,
        LOGINS,
        Edit("bystander = {", "bystander = { get = '/title' } # {"),
    ),
    (Locked, LOGINS, Breaks(Bug::RightPasswordPasses)),
    (Locked, LOGINS, Edit("sesame", "seasme")),
    (Resets, LOGINS, Breaks(Bug::NeverUnlocks)),
    (Race, INVITES, Breaks(Bug::CountsLate)),
    (Answers, RESET, Breaks(Bug::TellsWhoHasAnAccount)),
    (Timing, RESET, Breaks(Bug::IsSlowForMembers)),
    (Differ, RESET, Edit(r#"assume = ["differ"]"#, "")),
    (Arrives, RESTART, Voids(Bug::IgnoresTheRestart)),
    (Recovers, RESTART, Breaks(Bug::StaysDown)),
    (MaxDown, RESTART, Breaks(Bug::StartsSlowly)),
    (During, RESTART, Breaks(Bug::CrashesWhileDown)),
    (Survives, RESTART, Breaks(Bug::ForgetsWrites)),
    (Drains, DRAINS, Breaks(Bug::DropsRequests)),
    (Works, PASSWORD, Breaks(Bug::Cuts)),
    (Marker, LOG, Voids(Bug::LogsNothing)),
    (Lacks, LOG, Breaks(Bug::LogsTracebacks)),
    (Secrets, LOG, Breaks(Bug::LogsTokens)),
    (SignedIn, TICKETS, Voids(Bug::ForgetsTheStranger)),
    (Allowed, TICKETS, Breaks(Bug::HidesFromReaders)),
    (Denied, TICKETS, Breaks(Bug::AnyoneEdits)),
    (Unchanged, TICKETS, Breaks(Bug::EditsAndThenRefuses)),
    (Unchanged, EDIT, Breaks(Bug::EditsAndThenRefuses)),
    (Fresh, LOGOUT, Voids(Bug::BreaksAfterThreePasses)),
    (Lives, LINK, Breaks(Bug::ExpiresEarly)),
    (Expires, LINK, Breaks(Bug::ExpiresLate)),
    (Ends, LOGOUT, Breaks(Bug::IgnoresTheLogout)),
    (Statuses, CONTRACT, Breaks(Bug::DocumentsAnotherStatus)),
    (Bodies, CONTRACT, Breaks(Bug::DocumentsAnotherType)),
    (Examples, CONTRACT, Breaks(Bug::DocumentsABadExample)),
    (
        Undo,
        ANY_LENGTH,
        Edit("post = ", "undo.delete = '/title', post = "),
    ),
];

/// The rows that need a browser.
const PAGE_ROWS: &[(ClaimKind, &str, Sabotage)] = &[
    (Links, SWEEP, Breaks(Bug::LinksToNothing)),
    (Anchors, SWEEP, Breaks(Bug::CoversItsHeadings)),
    (Console, SWEEP, Breaks(Bug::Throws)),
    (Overflow, SWEEP, Breaks(Bug::ScrollsSideways)),
    (Clipped, SWEEP, Breaks(Bug::ClipsAButton)),
    (NotFound, SWEEP, Breaks(Bug::HasAPageForEveryPath)),
];

pub fn run_strictly(url: &str, spec: &str) -> Run {
    Project::with_spec(spec).run(&["run", "spec.toml", "--strict", "--url", url])
}

/// Runs `check` on all of `items` at once. They mostly wait.
pub fn side_by_side<T: Sync>(items: &[T], check: impl Fn(&T) + Sync) {
    std::thread::scope(|scope| {
        for item in items {
            scope.spawn(|| check(item));
        }
    });
}

#[test]
fn every_sort_of_claim_has_a_row() {
    let has_row = |kind: &&ClaimKind| {
        ROWS.iter()
            .chain(PAGE_ROWS)
            .any(|(claim, ..)| claim == *kind)
    };
    let missing: Vec<_> = ClaimKind::ALL
        .iter()
        .filter(|kind| !has_row(kind))
        .collect();
    assert!(
        missing.is_empty(),
        "add a row that makes each of these go wrong: {missing:?}"
    );
}

#[test]
fn the_healthy_app_passes_every_spec_strictly() {
    side_by_side(SPECS, |spec| {
        let run = run_strictly(&app(Bug::None).url(), spec);
        let entry = run.exits(0).probe("it").passes();
        // `plan` knows the same claims without sending anything.
        let ids = |probe: &serde_json::Value| {
            Vec::from_iter(
                probe["claims"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|it| it["id"].clone()),
            )
        };
        let plan = run
            .project
            .run(&[
                "plan",
                "spec.toml",
                "--url",
                "http://127.0.0.1:1",
                "--format",
                "json",
            ])
            .json();
        assert_eq!(ids(&plan["testers"][0]["probes"][0]), ids(entry.json));
    });
}

#[test]
fn every_claim_can_go_wrong() {
    go_wrong(ROWS, 9);
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn every_claim_about_a_site_can_go_wrong() {
    go_wrong(PAGE_ROWS, 1);
}

fn go_wrong(rows: &[(ClaimKind, &str, Sabotage)], at_once: usize) {
    for rows in rows.chunks(at_once) {
        side_by_side(rows, |(claim, spec, sabotage)| {
            let id = match claim {
                Locked => "locked:right",
                Lacks => "lacks:Traceback",
                _ => claim.id(),
            };
            let (bug, spec, result, code) = match sabotage {
                Breaks(bug) => (*bug, spec.to_string(), "broken", 1),
                Voids(bug) => (*bug, spec.to_string(), "not tested", 3),
                Edit(from, to) => (Bug::None, spec.replace(from, to), "not tested", 3),
            };
            run_strictly(&app(bug).url(), &spec)
                .exits(code)
                .probe("it")
                .has_claim(id, result);
            if matches!(sabotage, Edit(..)) {
                let lenient = run_spec(&app(bug).url(), &spec);
                lenient
                    .exits(0)
                    .probe("it")
                    .passes()
                    .has_claim(id, "assumed");
            }
        });
    }
}
