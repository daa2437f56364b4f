//! `[[limit]]` against mocks that are right, or wrong in one known way.

use serde_json::{Value, json};

use crate::support::{Mock, NOTES, Project, Reply, Request, Run, run_spec};

/// Runs a limit named `it`, with these keys, that posts its value as `text`.
fn limit(mock: &Mock, keys: &str) -> Run {
    let send = r#"send = { post = "/it", json = { text = "{{ value }}" } }"#;
    let spec = format!("[[limit]]\nname = 'it'\n{send}\n{keys}");
    run_spec(&mock.url(), &spec)
}

fn accepting(rule: impl Fn(&Request) -> bool + Send + Sync + 'static) -> Mock {
    Mock::start(move |request| Reply::accept_if(rule(request)))
}

fn depth(value: &Value) -> usize {
    (value.get("a").or(value.get(0))).map_or(0, |inner| 1 + depth(inner))
}

#[test]
fn the_three_sizes_are_sent_between_two_controls() {
    let mock = Mock::notes(50);
    let run = limit(
        &mock,
        "max = 50\nunit = 'chars'\ngood = 7\nskip = ['wide', 'newlines', 'far']",
    );
    run.exits(0).probe("it").passes();
    let sizes: Vec<_> = mock.requests().iter().map(Request::note_length).collect();
    assert_eq!(sizes, [7, 49, 50, 51, 7]);
}

#[test]
fn a_misplaced_maximum_is_searched_out() {
    for edge in [13, 49, 51, 77] {
        let run = run_spec(&Mock::notes(edge as usize).url(), NOTES);
        let notes = run.exits(1).probe("notes").fails().has_edge(edge);
        notes.says(&format!("the edge is {edge}"));
    }
}

#[test]
fn a_misplaced_minimum_is_searched_out() {
    for edge in [6, 9, 11] {
        let mock = accepting(move |request| request.note_length() >= edge as usize);
        let run = limit(&mock, "min = 10\nunit = 'chars'");
        run.exits(1).probe("it").fails().has_edge(edge);
    }
}

#[test]
fn a_limit_that_is_not_enforced_has_no_edge() {
    let run = run_spec(&Mock::notes(usize::MAX).url(), NOTES);
    let notes = run.exits(1).probe("notes").fails();
    notes.has_no_edge().says("no edge up to");
}

#[test]
fn only_the_unit_that_is_really_counted_passes() {
    type Count = fn(&str) -> usize;
    let counts: [(&str, Count); 3] = [
        ("bytes", str::len),
        ("chars", |text| text.chars().count()),
        ("utf16", |text| text.encode_utf16().count()),
    ];
    for (counted, count) in counts {
        let mock = accepting(move |request| count(&request.string("text")) <= 50);
        for (declared, _) in counts {
            let run = limit(&mock, &format!("max = 50\nunit = '{declared}'"));
            run.exits(i32::from(declared != counted));
            if (counted, declared) == ("bytes", "chars") {
                run.probe("it").says("counts bytes, not characters");
            }
        }
    }
}

#[test]
fn a_field_that_takes_only_ascii_makes_wide_not_applicable() {
    let mock = accepting(|r| r.string("text").is_ascii() && r.note_length() <= 50);
    let run = run_spec(&mock.url(), NOTES);
    let notes = run.exits(0).probe("notes").passes();
    let cases = notes.json["cases"].to_string();
    notes.require(cases.contains("not applicable"), "list the variant");
}

#[test]
fn line_breaks_counted_twice_are_caught() {
    let mock = accepting(|r| r.note_length() + r.string("text").matches('\n').count() <= 50);
    let run = run_spec(&mock.url(), NOTES);
    run.exits(1).probe("notes").fails().has_case("at", "pass");
}

#[test]
fn a_limit_that_trusts_content_length_is_caught() {
    let mock = accepting(|request| request.is_chunked() || request.size <= 1000);
    let spec = r#"
        [[limit]]
        name = "upload"
        max = "1 kB"
        unit = "bytes"
        send = { put = "/file", body = "{{ value }}" }
    "#;
    let run = run_spec(&mock.url(), spec);
    let upload = run.exits(1).probe("upload").fails();
    upload.has_case("above", "pass");
    upload.has_case("chunked above", "fail");
}

#[test]
fn a_number_that_wraps_around_is_caught() {
    let mock = accepting(|r| {
        r.json()["text"]
            .as_u64()
            .is_some_and(|n| (1..=10).contains(&(n as u32)))
    });
    let run = limit(&mock, "min = 1\nmax = 10\nunit = 'number'");
    run.exits(1).probe("it").fails().has_case("above", "pass");
}

#[test]
fn a_decimal_step_is_exact() {
    let mock = accepting(|r| r.json()["text"].as_f64().is_some_and(|n| n <= 0.3));
    let run = limit(&mock, "max = 0.3\nstep = 0.1\nunit = 'number'");
    run.exits(0).probe("it").passes();
    let bodies: Vec<_> = mock.requests().iter().map(Request::text).collect();
    for number in ["0.2", "0.3", "0.4"] {
        let body = format!(r#"{{"text":{number}}}"#);
        assert!(bodies.contains(&body), "{bodies:?}");
    }
}

#[test]
fn depth_one_is_one_object() {
    let mock = accepting(|request| depth(&request.json()["text"]) <= 8);
    limit(&mock, "max = 8\nunit = 'depth'").exits(0);
    let run = limit(&mock, "max = 20\nunit = 'depth'");
    run.probe("it").fails().has_edge(8);
}

#[test]
fn a_shape_is_stretched_to_the_exact_size() {
    let mock = accepting(|r| r.string("text").ends_with("@example.com") && r.note_length() <= 80);
    let keys = "max = 80\nunit = 'chars'\nshape = '{{ unique }}{{ pad }}@example.com'";
    limit(&mock, keys).exits(0).probe("it").passes();
}

#[test]
fn a_shape_that_is_a_table_is_measured_as_compact_json() {
    let mock = accepting(|request| request.json()["text"].to_string().len() <= 200);
    let keys = "max = 200\nunit = 'bytes'\nshape = { id = 7, filler = '{{ pad }}' }";
    limit(&mock, keys).exits(0).probe("it").passes();
}

#[test]
fn a_crash_is_not_a_refusal() {
    let mock = Mock::start(|r| Reply::status(if r.note_length() <= 50 { 200 } else { 500 }));
    let run = run_spec(&mock.url(), NOTES);
    let notes = run.exits(1).probe("notes").fails().has_edge(50);
    notes.has_case("at", "pass").has_case("above", "fail");
}

#[test]
fn a_target_that_dies_of_a_case_fails() {
    let mock = Mock::start(|request| match request.note_length() {
        ..=50 => Reply::status(200),
        _ => Reply::Die,
    });
    run_spec(&mock.url(), NOTES).exits(1).probe("notes").fails();
}

#[test]
fn upto_finds_a_narrow_band_of_crashes() {
    let mock = Mock::start(|request| match request.note_length() {
        ..=1496 => Reply::status(200),
        1497..=1499 => Reply::status(500),
        _ => Reply::status(400),
    });
    let run = limit(&mock, "upto = 5000\nunit = 'chars'");
    run.exits(1).probe("it").fails().has_edge(1496);
}

/// Keeps the first `kept` characters of a note, and refuses one of over `refused_past`.
fn cutting(kept: usize, refused_past: usize) -> Mock {
    Mock::start(move |request| {
        let text: String = request.string("text").chars().take(kept).collect();
        let status = if request.note_length() > refused_past {
            422
        } else {
            201
        };
        Reply::json(status, json!({ "text": text }))
    })
}

#[test]
fn stored_catches_a_silent_cut() {
    let keys = "max = 5000\nunit = 'chars'\nstored = { pick = '$.text' }";
    limit(&cutting(5000, 5000), keys).exits(0);
    let run = limit(&cutting(2048, 5000), keys);
    let cut = run.exits(1).probe("it").fails();
    cut.has_edge(2048).says("cut at 2048");
}

#[test]
fn a_clamp_must_keep_exactly_its_bound() {
    let keys = "max = 50\nunit = 'chars'\nover = 'clamp'\nstored = { pick = '$.text' }";
    for (kept, code) in [(49, 1), (50, 0), (51, 1)] {
        limit(&cutting(kept, usize::MAX), keys).exits(code);
    }
}

#[test]
fn unchanged_catches_half_a_batch() {
    let batches = |kept_when_refused: usize| {
        let mut count = 0;
        Mock::stateful(move |request| match request.json()["text"].as_array() {
            None => Reply::json(200, json!({ "count": count })),
            Some(items) => {
                let fits = items.len() <= 5;
                count += if fits { items.len() } else { kept_when_refused };
                Reply::accept_if(fits)
            }
        })
    };
    let keys = r#"
        max = 5
        unit = "items"
        item = { id = "{{ index }}" }
        unchanged = { get = "/count", pick = "$.count" }
    "#;
    limit(&batches(0), keys).exits(0).probe("it").passes();
    limit(&batches(5), keys).exits(1).probe("it").fails();
}

#[test]
fn a_command_is_probed_like_a_server() {
    let spec = r#"
        [[limit]]
        name = "input"
        max = 20
        unit = "bytes"
        send = { run = ["sh", "-c", "test $(wc -c) -le 21"], stdin = "{{ value }}" }
        refused = { status = 1 }
    "#;
    let run = Project::with_spec(spec).run(&["run", "spec.toml"]);
    run.exits(1).probe("input").fails().has_edge(21);
}
