//! Apps and specs that look as if they keep a promise and do not, or the other way round.

use std::io::Write;
use std::time::{Duration, Instant};

use flate2::{Compression, write::GzEncoder};
use serde_json::json;

use crate::support::{Mock, NOTES, Reply, run_spec};

#[test]
fn a_refused_write_that_equals_the_last_accepted_one_is_seen() {
    let mut kept = String::new();
    let mock = Mock::stateful(move |request| {
        if request.method == "GET" {
            return Reply::text(200, kept.clone());
        }
        kept = request.string("text").chars().take(50).collect();
        Reply::accept_if(request.note_length() <= 50)
    });
    let spec =
        format!("{NOTES}unchanged = {{ get = '/notes' }}\nskip = ['wide', 'newlines', 'far']");
    run_spec(&mock.url(), &spec)
        .exits(1)
        .probe("notes")
        .fails()
        .has_case("above", "fail");
}

#[test]
fn a_narrow_range_that_counts_bytes_is_not_blamed_on_its_minimum() {
    let mock =
        Mock::start(|request| Reply::accept_if((8..=12).contains(&request.string("text").len())));
    let run = run_spec(&mock.url(), &NOTES.replace("max = 50", "min = 8\nmax = 12"));
    run.exits(1)
        .probe("notes")
        .fails()
        .says("counts bytes, not characters");
}

#[test]
fn text_in_a_gzip_reply_is_found() {
    let mock = Mock::start(|request| {
        let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
        packer
            .write_all(format!("a needle in {}", request.path()).as_bytes())
            .unwrap();
        Reply::text(200, packer.finish().unwrap()).header("Content-Encoding", "gzip")
    });
    let spec = "[[check]]\nname = 'leak'\nsend.get = '/page'\nexpect.lacks = \
         'needle'\ncontrol.send.get = '/known'";
    run_spec(&mock.url(), spec)
        .exits(1)
        .probe("leak")
        .fails()
        .says("a needle in /page");
}

#[test]
fn a_capture_cannot_replace_the_value_under_test() {
    let spec = format!("{NOTES}before = {{ get = '/', capture = {{ value = '$.value' }} }}");
    run_spec(&Mock::notes(50).url(), &spec)
        .exits(2)
        .prints("would replace the `value`");
}

#[test]
fn a_rate_limit_on_gone_does_not_prove_a_removal() {
    let mut undone = false;
    let mock = Mock::stateful(move |request| match request.route() {
        ("DELETE", _) => {
            undone = true;
            Reply::status(403)
        }
        ("GET", _) if undone => Reply::status(429),
        (_, "/things") => Reply::text(200, "a thing"),
        _ => Reply::accept_if(request.note_length() <= 50),
    });
    let setup = "[[setup]]\npost = '/things'\nundo.delete = '/things'\ngone = { get = \
         '/things', expect.lacks = 'thing' }";
    run_spec(&mock.url(), &[setup, NOTES].concat())
        .exits(3)
        .report()
        .has(1, "left_behind");
}

#[test]
fn a_bucket_that_refills_during_the_series_is_no_bug() {
    // Four tokens come back for every ten attempts, and one after any pause.
    let (mut tokens, mut last) = (10.0, Instant::now());
    let mock = Mock::stateful(move |_| {
        tokens += if tokens < 0.0 && last.elapsed() > Duration::from_millis(5) {
            2.0
        } else {
            0.4
        } - 1.0;
        std::thread::sleep(Duration::from_millis(5));
        last = Instant::now();
        Reply::status(if tokens >= 0.0 { 200 } else { 429 })
    });
    let run = run_spec(
        &mock.url(),
        "[[budget]]\nname = 'rate'\nmax = 10\nsend.get = '/'",
    );
    run.exits(3).probe("rate").is_not_tested().says("refills");
}

#[test]
fn a_redirect_to_another_page_tells_two_answers_apart() {
    let mock = Mock::start(|request| match request.path() {
        "/malformed" => Reply::status(422),
        path => Reply::status(302).header("Location", &format!("/after{path}")),
    });
    let spec = "[[alike]]\nname = 'reset'\na.post = '/known'\nb.post = \
         '/unknown'\ncontrol.post = '/malformed'";
    run_spec(&mock.url(), spec)
        .exits(1)
        .probe("reset")
        .fails()
        .says("redirect");
}

#[test]
fn secrets_are_masked_where_their_name_is_not_their_key() {
    let reply = json!({ "tokens": { "access": "SECRET-in-a-table" }, "echo": r#"{"password":"SECRET-in-text"}"# });
    let mock = Mock::start(move |_| Reply::json(200, reply.clone()));
    let spec = r#"
        [[check]]
        name = "profile"
        before = { run = ["true", "--password", "SECRET-in-argv"] }
        send.get = "/"
        expect.json = { "$.echo" = "", "$.token" = "SECRET-expected" }
        control.send.get = "/other"
    "#;
    let run = run_spec(&mock.url(), spec);
    run.exits(1).never_prints("SECRET-");
    for file in run.project.files_under("test-results") {
        assert!(
            !std::fs::read_to_string(&file).unwrap().contains("SECRET-"),
            "{file:?}"
        );
    }
}

#[test]
fn a_login_page_at_the_end_of_a_redirect_lacks_anything() {
    let mock = Mock::start(|request| match request.path() {
        "/leaky" => Reply::text(200, "hash"),
        "/profile" => Reply::status(302).header("Location", "/login"),
        _ => Reply::text(200, "Sign in"),
    });
    let spec = |expect: &str| {
        format!(
            "[[check]]\nname = 'c'\nsend = {{ get = '/profile', follow = true }}\n\
             control.send.get = '/leaky'\nexpect = {{ {expect} }}"
        )
    };
    let run = run_spec(&mock.url(), &spec("lacks = 'hash'"));
    run.probe("c").is_not_tested();
    let run = run_spec(&mock.url(), &spec("lacks = 'hash', contains = 'Sign in'"));
    run.probe("c").passes();
}

#[test]
fn a_pattern_does_not_run_from_one_cookie_into_the_next() {
    let mock = Mock::start(|request| {
        let reply = Reply::status(200).header("Set-Cookie", "sid=1");
        match request.path() {
            "/login" => reply.header("Set-Cookie", "theme=dark; HttpOnly"),
            _ => reply,
        }
    });
    let spec = "[[check]]\nname = 'c'\nsend.get = '/login'\ncontrol.send.get = '/'\n\
                expect.headers.set-cookie.matches = 'sid=.*HttpOnly'";
    run_spec(&mock.url(), spec).probe("c").fails();
}

#[test]
fn a_field_that_the_app_ignores_is_not_tested() {
    let mock = Mock::start(|_| Reply::status(200));
    let send = "send = { post = '/', json.typo = '{{ value }}' }";
    let spec = format!(
        "[[input]]\nname = 'odd'\neach = ['x']\ngood = 'y'\n{send}\n[[limit]]\nname \
             = 'long'\nupto = 64\n{send}"
    );
    let run = run_spec(&mock.url(), &spec);
    for probe in ["odd", "long"] {
        run.exits(3).probe(probe).is_not_tested().says("wrong type");
    }
}

#[test]
fn an_undo_that_is_sent_to_sign_in_has_not_been_done() {
    let left_behind = |location: &'static str| {
        let mock = Mock::start(move |request| match request.path() {
            "/things/7/delete" => Reply::status(302).header("Location", location),
            _ => Reply::status(200),
        });
        let spec = "[[setup]]\npost = '/things'\nundo.post = '/things/7/delete'\n\
                    [[check]]\nname = 'c'\nsend.get = '/'\ncontrol.send.get = '/other'\nexpect = 200";
        let run = run_spec(&mock.url(), spec);
        ["left_behind", "lessons"].map(|field| run.report().list(field).len())
    };
    assert_eq!(left_behind("/things?deleted=7&next=/things"), [0, 1]);
    assert_eq!(left_behind("/login?next=%2Fthings%2F7%2Fdelete"), [1, 0]);
    assert_eq!(left_behind("/users/sign_in"), [0, 1]);
}

#[test]
fn a_creation_is_undone_wherever_its_redirect_ends() {
    // 0.0.0.0 is not allowed, so that redirect is not followed.
    for location in ["/absent", "http://0.0.0.0:1/"] {
        let mock = Mock::start(move |request| match request.route() {
            ("POST", "/things") => Reply::status(303).header("Location", location),
            ("DELETE", _) => Reply::status(204),
            _ => Reply::status(404),
        });
        let spec = "[[check]]\nname = 'c'\nexpect = 200\ncontrol.send.get = '/other'\n\
                    send = { post = '/things', follow = true, undo.delete = '/things/7' }";
        run_spec(&mock.url(), spec).report().has(0, "left_behind");
        assert_eq!(mock.requests_to("/things/7").len(), 1, "{location}");
    }
}

#[test]
fn a_creation_that_is_refused_at_its_new_address_is_not_undone() {
    let mock = Mock::start(|request| match request.route() {
        ("POST", "/things") => Reply::status(307).header("Location", "/things/"),
        ("POST", _) => Reply::status(409),
        _ => Reply::status(200),
    });
    let spec = "[[check]]\nname = 'c'\nexpect = 409\ncontrol.send.get = '/other'\n\
                send = { post = '/things', follow = true, undo.delete = '/things/taken' }";
    run_spec(&mock.url(), spec).probe("c").passes();
    assert_eq!(mock.requests_to("/things/taken").len(), 0);
}

#[test]
fn an_answer_to_head_cannot_show_what_a_page_lacks() {
    let mock = Mock::start(|request| match request.route() {
        ("HEAD", _) => Reply::status(200),
        _ => Reply::text(200, "Traceback"),
    });
    let spec = "[[check]]\nname = 'c'\nsend.head = '/'\ncontrol.send.get = '/'\nexpect.lacks = \
         'Traceback'";
    let run = run_spec(&mock.url(), spec);
    run.probe("c").is_not_tested().says("HEAD");
}

#[test]
fn a_short_limit_is_tried_in_wide_text_if_the_app_takes_any() {
    let spec = "[[limit]]\nname = 'l'\nunit = 'chars'\nmax = 2\nsend = { post = '/', json.v = \
         '{{ value }}' }";
    let counting = |count: fn(&str) -> usize| {
        let mock = Mock::start(move |request| Reply::accept_if(count(&request.string("v")) <= 2));
        run_spec(&mock.url(), spec)
    };
    let run = counting(|text| text.encode_utf16().count());
    run.probe("l").fails().says("UTF-16");
    let run = counting(|text| text.chars().count());
    run.probe("l").passes().has_case("wide at (astral)", "pass");
}

#[test]
fn text_that_is_accepted_and_lost_is_a_fail() {
    let keeping = |keep: fn(&str) -> Option<String>, keys: &str| {
        let mock = Mock::start(move |request| match keep(&request.string("v")) {
            Some(kept) => Reply::json(200, json!({ "v": kept })),
            None => Reply::status(422),
        });
        let spec = "[[limit]]\nname = 'l'\nunit = 'chars'\nmax = 9\nstored.pick = '$.v'\n\
                    send = { post = '/', json.v = '{{ value }}' }\n";
        run_spec(&mock.url(), &[spec, keys].concat())
    };
    let up_to_astral = |text: &str| {
        let kept = text.chars().take_while(|c| c.len_utf16() == 1);
        (text.chars().count() <= 9).then(|| kept.collect())
    };
    let run = keeping(up_to_astral, "");
    run.probe("l").fails().says("astral");

    let all_or_nothing =
        |text: &str| Some(if text.chars().count() <= 9 { text } else { "" }.to_owned());
    let run = keeping(all_or_nothing, "over = 'clamp'");
    run.probe("l").fails().says("does not keep the start");
}
