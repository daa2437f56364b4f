//! `repeat` and `throughout`.

use serde_json::json;

use crate::support::{Mock, Project, Reply, run_spec};

#[test]
fn each_round_of_a_repeat_has_its_index_and_its_undo() {
    let mock = Mock::start(|request| match request.route() {
        ("POST", "/things") => Reply::json(201, json!({ "id": request.json()["n"] })),
        (_, "/missing") => Reply::status(404),
        _ => Reply::status(200),
    });
    let spec = r#"
        steps.visit = [{ get = "/one/{{ index }}" }, { get = "/two/{{ place }}" }]
        [[setup]]
        post = "/things"
        json.n = "{{ index }}"
        repeat = "3"
        capture.id = "$.id"
        undo.delete = "/things/{{ id }}"
        [[check]]
        name = "last"
        before = [{ use = "visit", repeat = 2, vars.place = "{{ index }}" }, { get = "/missing", repeat = 0 }]
        send.get = "/things/{{ id }}"
        expect.status = 200
        control = { before.get = "/", send.get = "/missing" }
    "#;
    run_spec(&mock.url(), spec).exits(0);
    let sent = mock
        .requests()
        .into_iter()
        .map(|it| format!("{} {}", it.method, it.target));
    let sent = sent.collect::<Vec<_>>().join(", ");
    let end = "GET /one/0, GET /two/0, GET /one/1, GET /two/1, GET /things/2, \
               DELETE /things/2, DELETE /things/1, DELETE /things/0";
    assert!(sent.ends_with(end), "{sent}");
}

/// An app whose `/state` is wrong at its third answer only, if it `lapses`.
fn flickering(lapses: bool) -> Mock {
    let mut asked = 0;
    Mock::stateful(move |request| {
        asked += usize::from(request.path() == "/state");
        let is_wrong = request.path() == "/other" || lapses && asked == 3;
        Reply::json(200, json!({ "state": if is_wrong { "off" } else { "on" } }))
    })
}

#[test]
fn one_lapse_in_the_middle_of_throughout_is_the_answer_that_is_judged() {
    // The second is made from a capture, and so is not known when `send` begins.
    for wanted in ["on", "{{ first }}"] {
        let spec = |time| {
            format!(
                r#"
                [[check]]
                name = "stays on"
                vars.path = "state"
                send = [{{ get = "/", capture.first = "$.state" }}, {{ get = "/{{{{ path }}}}", throughout = "{time}" }}]
                expect.json."$.state" = "{wanted}"
                control.vars.path = "other"
                "#
            )
        };
        run_spec(&flickering(true).url(), &spec("60s"))
            .exits(1)
            .probe("stays on")
            .fails();
        let steady = flickering(false);
        run_spec(&steady.url(), &spec("300ms")).exits(0);
        assert!(steady.requests_to("/state").len() > 1);
    }
}

#[test]
fn a_program_is_watched_throughout_too() {
    let spec = r#"
        [[check]]
        name = "stays short"
        send = { run = ["sh", "-c", "echo >>lines; test $(wc -l <lines) != 3"], throughout = "60s" }
        expect.status = 0
        control.send.run = ["false"]
    "#;
    let project = Project::with_spec(spec);
    project.run(&["run", "spec.toml"]).exits(1);
    assert_eq!(project.read("lines"), "\n\n\n");
}

#[test]
fn repetition_that_makes_no_sense_is_refused_at_load() {
    for (options, complaint) in [
        ("until = '1s', throughout = '1s'", "opposite of `until`"),
        ("repeat = 100001", "at most"),
        ("repeat = -1", "whole number"),
        ("repeat = 2", "one attempt"),
    ] {
        let spec = format!("[[budget]]\nname = 'it'\nmax = 2\nsend = {{ get = '/', {options} }}");
        run_spec(&Mock::notes(1).url(), &spec)
            .exits(2)
            .prints(complaint);
    }
}
