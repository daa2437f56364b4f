//! `fencepost plan` tells who would do what and when, and does none of it.

use serde_json::{Value, json};

use crate::support::{Mock, NOTES, Project};

const SECURITY: &str = r#"
tester = "sec"

[[setup]]
run = ["touch", "ran"]

[[budget]]
name = "lockout"
max = 10
send = { post = "/login" }

[[check]]
name = "wrong password"
send = { post = "/login", spends = "lockout" }
expect = { status = 401 }
control = { send = { get = "/" } }

[[check]]
name = "log"
phase = "last"
send = { run = ["echo", "yes"] }
expect = { text = "yes" }
control = { send = { run = ["echo", "no"] } }
"#;

fn team(mock: &Mock) -> Project {
    let target = format!("\n[target]\nurl = '{}'", mock.url());
    Project::new()
        .file("team/api.toml", [NOTES, &target].concat())
        .file("team/security.toml", [SECURITY, &target].concat())
}

fn named<'a>(list: &'a Value, key: &str, name: &str) -> &'a Value {
    let found = list.as_array().unwrap().iter().find(|x| x[key] == name);
    found.unwrap_or_else(|| panic!("no {name} in {list:#}"))
}

#[test]
fn it_names_everything_and_touches_nothing() {
    let mock = Mock::notes(50);
    let project = team(&mock);
    let before = project.files_under("");
    let run = project.run(&["plan", "team"]);
    for word in [
        "notes",
        "lockout",
        "harmless",
        "security",
        "test-results/sec",
    ] {
        run.exits(0).prints(word);
    }
    assert_eq!(mock.connections(), 0);
    assert_eq!(project.files_under(""), before);
}

#[test]
fn the_json_gives_each_probes_phase_drivers_and_shared_state() {
    let run = team(&Mock::notes(50)).run(&["plan", "team", "--format", "json"]);
    let testers = &run.exits(0).json()["testers"];
    let (api, sec) = (
        named(testers, "tester", "api"),
        named(testers, "tester", "sec"),
    );
    assert!(sec["prefix"].as_str().unwrap().starts_with("sec-"));
    assert!(sec["folder"].as_str().unwrap().contains("test-results/sec"));

    for (tester, what, kind, phase, driver) in [
        (api, "notes", "limit", "harmless", "http"),
        (sec, "lockout", "budget", "security", "http"),
        (sec, "wrong password", "check", "security", "http"),
        (sec, "log", "check", "last", "command"),
    ] {
        let probe = named(&tester["probes"], "what", what);
        assert_eq!([&probe["kind"], &probe["phase"]], [kind, phase]);
        assert_eq!(probe["drivers"], json!([driver]));
        assert_eq!(probe["shares"] != json!([]), phase == "security", "{probe}");
    }
}

#[test]
fn it_says_when_there_is_nothing_to_run() {
    let run = Project::with_spec("").run(&["plan", "spec.toml"]);
    run.exits(0).prints("no probe to run");
}

#[test]
fn it_refuses_what_a_run_would_refuse() {
    let project = team(&Mock::notes(50)).file("team/bad.toml", "colour = 'red'");
    project.run(&["plan", "team"]).exits(2).prints("colour");
}

#[test]
fn a_phase_cannot_move_a_probe_earlier() {
    let spec = SECURITY.replace("max = 10", "max = 10\nphase = 'harmless'");
    let mock = Mock::notes(50);
    let project = Project::with_spec(&format!("{spec}\n[target]\nurl = '{}'", mock.url()));
    let run = project.run(&["plan", "spec.toml", "--format", "json"]);
    if run.code != Some(2) {
        let plan = run.exits(0).json();
        let lockout = named(&plan["testers"][0]["probes"], "what", "lockout");
        assert_eq!(lockout["phase"], "security");
    }
}

#[test]
fn it_warns_where_two_testers_could_disturb_each_other() {
    let warnings = |first: &str, second: &str| {
        let spec =
            |setup| format!("setup = [{setup}]\n{NOTES}\n[target]\nurl = 'http://127.0.0.1:1'");
        let project = Project::new()
            .file("team/a.toml", spec(first))
            .file("team/b.toml", spec(second));
        let warnings = project
            .run(&["plan", "team", "--format", "json"])
            .exits(0)
            .json()["warnings"]
            .to_string();
        let vouches = project
            .run(&["plan", "team"])
            .stdout
            .contains("What keeps the testers apart");
        assert_eq!(vouches, warnings == "[]");
        warnings
    };
    for (step, warning) in [
        (
            "{ post = '/users', json = { email = 'x@example.com', password = '{{ random(9) }}' } }",
            "a and b each create the email `x@example.com`",
        ),
        (
            "{ post = '/teams', form = { name = 'red' } }",
            "the name `red` with POST /teams",
        ),
        (
            "{ put = '/buckets/b1', undo = { delete = '/buckets/b1' } }",
            "/buckets/b1 with PUT",
        ),
        (
            "{ run = ['./reset'] }",
            "b has a `run` step at team/b.toml:1",
        ),
        (
            "{ post = '/users', json = { email = '{{ prefix }}@example.com', name = 'Tester' } }",
            "[]",
        ),
        (
            "{ post = '/login', json = { email = 'admin@example.com' } }",
            "[]",
        ),
        (
            "{ post = '/teams', capture = { id = '$.id' } }, { post = '/teams/{{ id }}/rooms', json = { name = 'r' } }",
            "[]",
        ),
    ] {
        let found = warnings(step, step);
        assert!(found.contains(warning), "{step}: {found}");
    }
    let user = |name| format!("{{ post = '/users', json = {{ email = '{name}@example.com' }} }}");
    assert_eq!(warnings(&user("a"), &user("b")), "[]");
}
