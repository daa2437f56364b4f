//! Nothing is left behind, however a run ends; and what is left is named.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::support::{Mock, NOTES, Project, Reply, Request, Running, Signal, run_spec};

const TOKEN: &str = "token-that-only-the-journal-holds";

const TWO_USERS: &str = r#"
[target]
bearer = "{{ token }}"

[[steps.register]]
post = "/users"
capture = { id = "$.id", token = "$.token" }
undo = { delete = "/users/{{ id }}" }
gone = { get = "/users/{{ id }}", expect = { status = 404 } }

[[setup]]
use = "register"

[[setup]]
use = "register"
"#;

/// A service of users, who are numbered from 1.
struct Service {
    mock: Mock,
    users: Arc<Mutex<BTreeSet<String>>>,
}

impl Service {
    /// Works as it should, except where `quirk` has a reply.
    fn with(quirk: impl Fn(&Request) -> Option<Reply> + Send + 'static) -> Self {
        let users = Arc::new(Mutex::new(BTreeSet::new()));
        let (shared, mut id) = (users.clone(), 0);
        let mock = Mock::stateful(move |request| {
            let mut users = shared.lock().unwrap();
            let authorised = request.header("authorization") == Some(&format!("Bearer {TOKEN}"));
            quirk(request).unwrap_or_else(|| match request.route() {
                ("POST", "/users") => {
                    id += 1;
                    users.insert(format!("/users/{id}"));
                    Reply::json(201, json!({ "id": id, "token": TOKEN }))
                }
                _ if !authorised => Reply::status(401),
                ("POST", _) => Reply::accept_if(request.note_length() <= 50),
                ("DELETE", user) if users.remove(user) => Reply::status(200),
                ("GET", user) if users.contains(user) => Reply::status(200),
                _ => Reply::status(404),
            })
        });
        Self { mock, users }
    }

    fn users(&self) -> usize {
        self.users.lock().unwrap().len()
    }

    fn deletions(&self) -> Vec<String> {
        let requests = self.mock.requests().into_iter();
        let deletions = requests.filter(|request| request.method == "DELETE");
        deletions.map(|request| request.target).collect()
    }
}

fn spec() -> String {
    [TWO_USERS, NOTES].concat()
}

/// A run that has made its two users and is stuck in its first probe.
fn stuck_run() -> (Service, Running) {
    let service = Service::with(|r| (r.path() == "/notes").then_some(Reply::Silence));
    let url = service.mock.url();
    let running = Project::with_spec(&spec()).spawn(&["run", "spec.toml", "--url", &url]);
    service.mock.wait_for("/notes");
    assert_eq!(service.users(), 2);
    (service, running)
}

fn files_with_the_token(project: &Project) -> Vec<PathBuf> {
    let mut files = project.files_under("test-results");
    files.retain(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(TOKEN));
    files
}

#[test]
fn undos_run_newest_first_with_the_variables_of_their_own_moment() {
    let service = Service::with(|_| None);
    let run = run_spec(&service.mock.url(), &spec());
    run.exits(0).report().has(0, "left_behind");
    assert_eq!(service.deletions(), ["/users/2", "/users/1"]);
}

#[test]
fn a_wrongly_accepted_case_is_undone_too() {
    let limit = r#"
        [[limit]]
        name = "name"
        max = 5
        unit = "chars"
        send = {
            post = "/users", json = { name = "{{ value }}" }, capture = { made = "$.id" },
            undo = { delete = "/users/{{ made }}" },
        }
    "#;
    let service = Service::with(|_| None);
    run_spec(&service.mock.url(), &[TWO_USERS, limit].concat()).exits(1);
    assert_eq!(service.users(), 0);
}

#[test]
fn a_set_up_that_fails_half_way_is_undone() {
    let service = Service::with(|_| None);
    let spec = format!("{TWO_USERS}\n[[setup]]\nget = '/absent'\n{NOTES}");
    run_spec(&service.mock.url(), &spec).exits(3);
    assert_eq!(service.deletions().len(), 2);
}

#[test]
fn a_step_that_crashes_is_undone_in_case_it_took_effect() {
    let service = Service::with(|r| (r.method == "PUT").then(|| Reply::status(500)));
    let setup = "[[setup]]\nput = '/draft'\nundo = { delete = '/draft' }";
    run_spec(&service.mock.url(), &[setup, NOTES].concat()).exits(3);
    assert_eq!(service.deletions(), ["/draft"]);
}

#[test]
fn an_undo_that_fails_or_only_pretends_is_named() {
    for status in [500, 200] {
        let service = Service::with(move |request| {
            (request.route() == ("DELETE", "/users/2")).then(|| Reply::status(status))
        });
        let run = run_spec(&service.mock.url(), &spec());
        run.exits(3).probe("notes").passes();
        run.prints("/users/2").report().has(1, "left_behind");
        assert_eq!(service.users(), 1);
    }
}

#[test]
fn a_gone_that_holds_from_the_start_proves_nothing() {
    let service = Service::with(|r| (r.method == "GET").then(|| Reply::status(404)));
    let run = run_spec(&service.mock.url(), &spec());
    run.exits(3).report().has(2, "left_behind");
}

#[test]
fn a_failed_undo_is_forgiven_if_gone_holds_unless_both_are_401() {
    for (status, code) in [(404, 0), (401, 3)] {
        let mut removed = false;
        let mock = Mock::stateful(move |request| {
            removed |= request.method == "DELETE";
            match removed {
                true => Reply::status(status),
                false => Reply::accept_if(request.note_length() <= 50),
            }
        });
        let setup = format!(
            "[[setup]]\npost = '/me'\nundo = {{ delete = '/me' }}\n\
             gone = {{ get = '/me', expect = {{ status = {status} }} }}"
        );
        run_spec(&mock.url(), &(setup + NOTES)).exits(code);
    }
}

#[test]
fn an_interrupted_run_cleans_up_and_exits_130() {
    for signal in [Signal::INT, Signal::TERM] {
        let (service, mut running) = stuck_run();
        running.signal(signal);
        let run = running.wait();
        let report = run.exits(130).report().has(0, "left_behind").has(0, "bugs");
        assert_eq!(report.json["complete"], false);
        assert_eq!(report.json["counts"]["pass"], 0);
        assert_eq!(service.users(), 0);
        assert_eq!(files_with_the_token(&run.project), [] as [PathBuf; 0]);
    }
}

#[test]
fn clean_finishes_for_a_run_that_was_killed() {
    let (service, mut running) = stuck_run();
    running.signal(Signal::KILL);
    let project = running.wait().project;
    assert_eq!(service.users(), 2);

    let journals = files_with_the_token(&project);
    assert!(!journals.is_empty());
    for journal in journals {
        let mode = fs::metadata(journal).unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "others can read the journal");
    }

    project.run(&["clean"]).exits(0).never_prints(TOKEN);
    assert_eq!(service.users(), 0);
    assert_eq!(files_with_the_token(&project), [] as [PathBuf; 0]);

    project.run(&["clean", "test-results"]).exits(0);
    assert_eq!(service.deletions(), ["/users/2", "/users/1"]);
}

#[test]
fn clean_keeps_the_journal_while_it_cannot_finish() {
    let service = Service::with(|request| match request.route() {
        ("DELETE", _) => Some(Reply::status(503)),
        (_, "/notes") => Some(Reply::Silence),
        _ => None,
    });
    let project = Project::with_spec(&spec());
    let mut running = project.spawn(&["run", "spec.toml", "--url", &service.mock.url()]);
    service.mock.wait_for("/notes");
    running.signal(Signal::KILL);
    running.wait();

    project.run(&["clean"]).exits(3).prints("/users/1");
    assert!(!files_with_the_token(&project).is_empty());
}

#[test]
fn clean_leaves_a_living_run_alone() {
    let (service, running) = stuck_run();
    running.project.run(&["clean"]);
    assert_eq!(service.users(), 2);
}

#[test]
fn a_killed_run_has_already_logged_its_exchanges() {
    let (_service, mut running) = stuck_run();
    running.signal(Signal::KILL);
    let run = running.wait();
    let files = run.project.files_under("test-results");
    let log = files.iter().find(|file| file.ends_with("exchanges.jsonl"));
    let log = fs::read_to_string(log.unwrap()).unwrap();
    assert!(log.contains("/users/2"), "{log}");
}
