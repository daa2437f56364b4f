//! Who runs beside whom, as the server sees it, in one process and in two.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

use crate::support::{Gate, Mock, NOTES, Project, Reply, Request, Running, Signal, eventually};

/// A harmless tester, whose requests all go to `/notes/NAME`.
fn harmless(name: &str) -> String {
    NOTES.replace("/notes", &format!("/notes/{name}"))
}

/// A disturbing tester, whose requests all go to `/lock/NAME`.
fn disturbing(name: &str) -> String {
    format!(
        "[[budget]]\nname = 'lock {name}'\nmax = 3\n\
         send = {{ get = '/lock/{name}?attempt={{{{ attempt }}}}' }}\n"
    )
}

/// Keeps the promises of both kinds of tester.
fn healthy(request: &Request) -> Reply {
    match request.query("attempt").map(|n| n.parse::<u32>().unwrap()) {
        Some(4..) => Reply::status(429),
        _ => Reply::accept_if(request.note_length() <= 50),
    }
}

/// Answers no tester until `count` of them have a request waiting, and crashes if they never do.
fn meeting_of(count: usize) -> Mock {
    let everyone = Gate::opening_after(count);
    Mock::start(move |request| {
        everyone.knock();
        if everyone.wait() {
            healthy(request)
        } else {
            Reply::Die
        }
    })
}

/// The paths requested, with repeats in a row counted once.
fn turns(mock: &Mock) -> Vec<String> {
    let mut paths: Vec<String> = mock.requests().iter().map(|r| r.path().into()).collect();
    paths.dedup();
    paths
}

fn start(spec: &str, mock: &Mock) -> Running {
    Project::with_spec(spec).spawn(&["run", "spec.toml", "--url", &mock.url()])
}

/// Holds the first process in mid-request until the second says that it is waiting.
fn turns_of_two_processes(first: &str, second: &str) -> Vec<String> {
    let release = Gate::opening_after(1);
    let held = release.clone();
    let mock = Mock::start(move |request| {
        held.wait();
        healthy(request)
    });
    let first = start(first, &mock);
    eventually("the first one probes", || !mock.requests().is_empty());
    let second = start(second, &mock);
    eventually("the second one waits", || {
        second.stderr().contains("waiting for")
    });
    release.knock();
    first.wait().exits(0);
    second.wait().exits(0);
    turns(&mock)
}

#[test]
fn harmless_testers_overlap() {
    let project = Project::new()
        .file("team/a.toml", harmless("a"))
        .file("team/b.toml", harmless("b"))
        .file("team/c.toml", harmless("c"));
    let run = project.run(&["run", "team", "--jobs", "3", "--url", &meeting_of(3).url()]);
    assert_eq!(run.exits(0).reports.len(), 3);
}

#[test]
fn one_job_runs_them_in_turn() {
    let mock = Mock::start(healthy);
    let project = Project::new()
        .file("team/a.toml", harmless("a"))
        .file("team/b.toml", harmless("b"));
    let run = project.run(&["run", "team", "--jobs", "1", "--url", &mock.url()]);
    run.exits(0);
    assert_eq!(turns(&mock).len(), 2);
}

#[test]
fn phases_come_in_order_and_a_disturbing_probe_runs_alone() {
    let tester = |name: &str| {
        let setup = "[[setup]]\npost = '/setup'\nundo = { delete = '/undo' }\n";
        [setup, &disturbing(name), NOTES].concat()
    };
    let in_flight = AtomicUsize::new(0);
    let mock = Mock::start(move |request| {
        let company = in_flight.fetch_add(1, SeqCst);
        // Time for anyone who would intrude to do so.
        sleep(Duration::from_millis(10));
        in_flight.fetch_sub(1, SeqCst);
        let disturbed = company > 0 && request.path().starts_with("/lock");
        if disturbed {
            Reply::status(500)
        } else {
            healthy(request)
        }
    });
    let project = Project::new()
        .file("team/a.toml", harmless("last") + "phase = 'last'")
        .file("team/b.toml", tester("b"))
        .file("team/c.toml", tester("c"));
    let run = project.run(&["run", "team", "--jobs", "4", "--url", &mock.url()]);
    run.exits(0);
    let expected = [
        "/setup",
        "/notes",
        "/lock/b",
        "/lock/c",
        "/notes/last",
        "/undo",
    ];
    assert_eq!(turns(&mock), expected);
}

#[test]
fn harmless_processes_overlap() {
    let mock = meeting_of(2);
    for running in [start(&harmless("a"), &mock), start(&harmless("b"), &mock)] {
        running.wait().exits(0).never_prints("waiting for");
    }
}

#[test]
fn a_harmless_process_waits_for_a_disturbing_one() {
    let turns = turns_of_two_processes(&disturbing("a"), &harmless("b"));
    assert_eq!(turns, ["/lock/a", "/notes/b"]);
}

#[test]
fn a_disturbing_process_waits_for_a_harmless_one() {
    let turns = turns_of_two_processes(&harmless("a"), &disturbing("b"));
    assert_eq!(turns, ["/notes/a", "/lock/b"]);
}

#[test]
fn a_set_up_waits_for_a_disturbing_process_too() {
    let second = format!("[[setup]]\npost = '/setup'\n{}", disturbing("b"));
    let turns = turns_of_two_processes(&disturbing("a"), &second);
    assert_eq!(turns, ["/lock/a", "/setup", "/lock/b"]);
}

#[test]
fn a_lock_covers_one_target_and_ends_with_its_process() {
    let mock = Mock::start(|request| match request.path() {
        "/lock/stuck" => Reply::Silence,
        _ => healthy(request),
    });
    let mut stuck = start(&disturbing("stuck"), &mock);
    mock.wait_for("/lock/stuck");
    let other_target = Mock::start(healthy);
    let elsewhere = start(&disturbing("a"), &other_target).wait();
    elsewhere.exits(0).never_prints("waiting for");

    stuck.signal(Signal::KILL);
    stuck.wait();
    start(&disturbing("b"), &mock).wait().exits(0);
}

#[test]
fn each_tester_has_its_own_prefix_cookies_and_folder() {
    let mock = Mock::start(|request| match request.query("as") {
        Some(prefix) => Reply::status(200).header("Set-Cookie", &format!("user={prefix}; Path=/")),
        None => healthy(request),
    });
    let login = "[[setup]]\npost = '/login'\nquery = { as = '{{ prefix }}' }";
    let tester = |name| format!("include = ['../login.toml']\n{}", harmless(name));
    let project = Project::new()
        .file("login.toml", login)
        .file("team/a.toml", tester("a"))
        .file("team/b.toml", tester("b"));
    let run = project.run(&["run", "team", "--url", &mock.url()]);

    for name in ["a", "b"] {
        let report = run.exits(0).tester(name);
        let id = report.json["run"].as_str().unwrap();
        assert_eq!(
            report.folder,
            project.path(&format!("test-results/{name}/{id}"))
        );
        let requests = mock.requests_to(&format!("/notes/{name}"));
        let cookies: HashSet<_> = requests.iter().map(|r| r.header("cookie")).collect();
        assert_eq!(cookies, [Some(&*format!("user={name}-{id}"))].into());
    }
}

#[test]
fn two_testers_with_one_name_are_refused() {
    let project = Project::new()
        .file("team/a.toml", NOTES)
        .file("team/b.toml", format!("tester = 'a'\n{NOTES}"));
    let run = project.run(&["run", "team", "--url", &Mock::notes(50).url()]);
    run.exits(2).prints("a.toml").prints("b.toml");
}

#[test]
fn phase_and_only_choose_what_runs() {
    let project = Project::with_spec(&(disturbing("a") + &harmless("a")));
    for (filter, path) in [
        (["--phase", "harmless"], "/notes/a"),
        (["--phase", "security"], "/lock/a"),
        (["--only", "notes"], "/notes/a"),
        (["--only", "lock*"], "/lock/a"),
    ] {
        let mock = Mock::start(healthy);
        let args = [
            "run",
            "spec.toml",
            "--url",
            &mock.url(),
            filter[0],
            filter[1],
        ];
        project.run(&args).exits(0);
        assert_eq!(turns(&mock), [path]);
    }
}
