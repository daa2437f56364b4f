//! `[[budget]]`: counting, resets, races, and budgets that spend one another.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Instant;

use crate::support::{Gate, Mock, Project, Reply, run_spec};

const QUOTA: &str = r#"
[[budget]]
name = "quota"
max = 5
send = { post = "/use" }
"#;

const RACE: &str = "race = true\nbefore = { post = '/refill' }";

const PER_EMAIL: &str = r#"
[[budget]]
name = "per email"
max = 10
send = { post = "/login", json = { email = "{{ prefix }}" }, spends = "per address" }
allowed = { status = 401 }
"#;

const PER_ADDRESS: &str = r#"
[[budget]]
name = "per address"
max = 30
send = { post = "/login", json = { email = "{{ prefix }}-{{ attempt }}" } }
allowed = { status = 401 }
"#;

fn allow_if(allowed: bool) -> Reply {
    Reply::status(if allowed { 200 } else { 429 })
}

/// Allows `max` uses after each `/refill`.
fn quota(max: usize) -> Mock {
    let mut used = 0;
    Mock::stateful(move |request| {
        used = if request.path() == "/refill" {
            0
        } else {
            used + 1
        };
        allow_if(used <= max)
    })
}

/// Locks an email after 10 failures, and everyone after `per_address`.
fn logins(per_address: usize) -> Mock {
    let mut failures = HashMap::<String, usize>::new();
    Mock::stateful(move |request| {
        let in_all: usize = failures.values().sum();
        let of_email = failures.entry(request.string("email")).or_default();
        if *of_email >= 10 || in_all >= per_address {
            return Reply::status(429);
        }
        *of_email += 1;
        Reply::status(401)
    })
}

#[test]
fn a_true_budget_costs_one_attempt_more_than_it_allows() {
    let mock = quota(5);
    run_spec(&mock.url(), QUOTA)
        .exits(0)
        .probe("quota")
        .passes();
    assert_eq!(mock.requests().len(), 6);
}

#[test]
fn a_miss_is_searched_out() {
    for edge in [1, 4, 6, 9] {
        let run = run_spec(&quota(edge as usize).url(), QUOTA);
        let quota = run.exits(1).probe("quota").fails().has_edge(edge);
        quota.says(&format!("locks after {edge}, not 5"));
    }
    let run = run_spec(&quota(usize::MAX).url(), QUOTA);
    run.exits(1).probe("quota").fails().has_no_edge();
}

#[test]
fn a_budget_that_is_already_spent_is_not_tested() {
    let run = run_spec(&quota(0).url(), QUOTA);
    run.exits(3).probe("quota").is_not_tested();
}

#[test]
fn a_locked_step_needs_the_locks_own_status() {
    for (status, code) in [(429, 0), (200, 1), (403, 1)] {
        let mut used = 0;
        let mock = Mock::stateful(move |request| match request.path() {
            "/side" => Reply::status(if used > 5 { status } else { 200 }),
            _ => {
                used += 1;
                allow_if(used <= 5)
            }
        });
        let locked =
            "locked = { 'side door' = { post = '/side' } }\nrefused = { status = [403, 429] }";
        run_spec(&mock.url(), &[QUOTA, locked].concat()).exits(code);
    }
}

/// The mock lifts the lock once it has been left alone for a while.
#[test]
fn a_reset_must_bring_back_the_whole_budget_and_the_lock() {
    for (second_budget, code) in [(5, 0), (0, 1), (2, 1), (usize::MAX, 1)] {
        let (mut left, mut refused_at) = (5, None::<Instant>);
        let mock = Mock::stateful(move |request| {
            if refused_at
                .take()
                .is_some_and(|at| (request.arrived - at).as_millis() >= 1000)
            {
                left = second_budget;
            }
            let is_allowed = left > 0;
            (left, refused_at) = (
                left.saturating_sub(1),
                (!is_allowed).then_some(request.arrived),
            );
            allow_if(is_allowed)
        });
        run_spec(&mock.url(), &format!("{QUOTA}resets = '1s'")).exits(code);
    }
}

#[test]
fn a_reset_past_the_longest_wait_is_its_own_entry() {
    for (resets, flags) in [("15m", &[][..]), ("2s", &["--max-wait", "1s"])] {
        let mock = quota(5);
        let project = Project::with_spec(&format!("{QUOTA}resets = '{resets}'"));
        let run = project.run(&[&["run", "spec.toml", "--url", &mock.url()], flags].concat());
        run.exits(3).probe("quota").passes();
        run.probe("quota (resets)").is_not_tested();
    }
}

#[test]
fn an_atomic_quota_survives_the_race() {
    let run = run_spec(&quota(5).url(), &[QUOTA, RACE].concat());
    run.exits(0).probe("quota").passes();
}

/// In the second series the mock answers nobody until six requests are waiting together.
#[test]
fn the_race_is_simultaneous_and_catches_an_overshoot() {
    let (used, series) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let crowd = Gate::opening_after(6);
    let mock = Mock::start(move |request| {
        if request.path() == "/refill" {
            used.store(0, SeqCst);
            series.fetch_add(1, SeqCst);
            return Reply::status(200);
        }
        let allowed = used.load(SeqCst) < 5;
        if series.load(SeqCst) == 2 {
            crowd.knock();
            crowd.wait();
        }
        used.fetch_add(1, SeqCst);
        allow_if(allowed)
    });
    let run = run_spec(&mock.url(), &[QUOTA, RACE].concat());
    run.exits(1)
        .probe("quota")
        .fails()
        .has_case("above", "pass");

    let racers = &mock.requests_to("/use")[6..];
    let connections: HashSet<_> = racers.iter().map(|request| request.connection).collect();
    assert_eq!(connections.len(), racers.len());
}

#[test]
fn both_lockouts_get_true_verdicts_in_any_order_or_files() {
    let layouts = [
        Project::new().file("team/a.toml", [PER_EMAIL, PER_ADDRESS].concat()),
        Project::new().file("team/a.toml", [PER_ADDRESS, PER_EMAIL].concat()),
        (Project::new().file("team/a.toml", PER_EMAIL)).file("team/b.toml", PER_ADDRESS),
        (Project::new().file("team/a.toml", PER_ADDRESS)).file("team/b.toml", PER_EMAIL),
    ];
    for project in layouts {
        let healthy = project.run(&["run", "team", "--url", &logins(30).url()]);
        healthy.exits(0).probe("per email").passes();
        healthy.probe("per address").passes();

        let late = project.run(&["run", "team", "--url", &logins(31).url()]);
        late.exits(1).probe("per email").passes();
        late.probe("per address").fails().has_edge(31);
    }
}

#[test]
fn a_plan_that_must_overspend_is_refused() {
    let mock = logins(30);
    let spec = [PER_EMAIL, &PER_ADDRESS.replace("30", "8")].concat();
    run_spec(&mock.url(), &spec).exits(2).prints("per address");
    assert_eq!(mock.connections(), 0);
}

#[test]
fn a_step_that_never_reached_the_lock_says_nothing_about_it() {
    let verdict = |more: &str| {
        let mut failures = 0;
        let mock = Mock::stateful(
            move |request| match (request.path(), request.text().as_str()) {
                ("/login", "ann") => {
                    failures += 1;
                    Reply::status(if failures <= 3 { 401 } else { 429 })
                }
                ("/login", "bob") | ("/me", _) => Reply::status(401),
                _ => Reply::status(404),
            },
        );
        let spec = format!(
            "[[budget]]\nname = 'logins'\nmax = 3\nallowed = 401\nsend = {{ post = \
                 '/login', body = 'ann' }}\n{more}"
        );
        run_spec(&mock.url(), &spec)
            .probe("logins")
            .result()
            .to_owned()
    };
    assert_eq!(
        verdict("bystander = { post = '/login', body = 'bob' }"),
        "pass"
    );
    assert_eq!(verdict("bystander.get = '/me'"), "not tested");
    assert_eq!(
        verdict("locked.other = { post = '/login', body = 'ANN' }"),
        "fail"
    );
    assert_eq!(
        verdict("locked.other = { post = '/logni', body = 'ann' }"),
        "not tested"
    );
}
