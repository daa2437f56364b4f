//! The further cases of a limit and a budget, each against an app that gets it right and one that does not.

use std::io::Read;

use serde_json::json;

use crate::support::{Mock, Reply, Request, Run, run_spec};

fn limit(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static, keys: &str) -> Run {
    let send = if keys.contains("send") {
        ""
    } else {
        "send = { post = '/', json.v = '{{ value }}' }"
    };
    run_spec(
        &Mock::start(answer).url(),
        &format!("[[limit]]\nname = 'it'\n{send}\n{keys}"),
    )
}

#[test]
fn a_letter_that_is_split_between_two_reads_is_found_at_any_offset() {
    for first_read in 101..=104 {
        // No two-byte letter reaches that far, so only the longest letters can show it.
        let mut kept = String::new();
        let mock = Mock::stateful(move |request| {
            if request.method == "POST" {
                let (one, two) = request.body.split_at(first_read.min(request.body.len()));
                kept = [one, two].map(String::from_utf8_lossy).concat();
            }
            Reply::text(
                if request.text().chars().count() <= 40 {
                    200
                } else {
                    422
                },
                kept.clone(),
            )
        });
        let spec = "[[limit]]\nname = 'it'\nmax = 40\nunit = 'chars'\nskip = ['newlines', \
             'packed']\nsend = { post = '/', body = '{{ value }}' }\nstored.get = '/'";
        let run = run_spec(&mock.url(), spec);
        run.exits(1).probe("it").says("characters lost");
    }
}

#[test]
fn combining_marks_count_as_characters() {
    let counting = |counts: fn(&char) -> bool| {
        limit(
            move |request| {
                Reply::accept_if(request.string("v").chars().filter(counts).count() <= 20)
            },
            "max = 20\nunit = 'chars'",
        )
    };
    counting(|_| true)
        .exits(0)
        .probe("it")
        .has_case("wide above (combining)", "pass");
    counting(|c| *c != '\u{301}')
        .exits(1)
        .probe("it")
        .says("counts graphemes");
}

#[test]
fn an_exact_length_shows_the_unit_that_is_counted() {
    let exactly_six = |count: fn(&str) -> usize| {
        limit(
            move |request| Reply::accept_if(count(&request.string("v")) == 6),
            "min = 6\nmax = 6\nunit = 'chars'",
        )
    };
    exactly_six(|it| it.chars().count()).exits(0);
    exactly_six(|it| if it.is_ascii() { it.len() } else { 0 }).exits(0);
    exactly_six(|it| it.encode_utf16().count())
        .exits(1)
        .probe("it")
        .says("counts UTF-16 units");
}

#[test]
fn a_line_break_in_a_form_is_sent_as_crlf_and_counts_once() {
    let form = |line_break: &'static str| {
        let length = move |request: &Request| {
            request
                .form("v")
                .unwrap()
                .replace("\r\n", line_break)
                .chars()
                .count()
        };
        limit(
            move |request| Reply::accept_if(length(request) <= 50),
            "max = 50\nunit = 'chars'\nsend = { post = '/', form.v = '{{ value }}' }",
        )
    };
    form("\n")
        .exits(0)
        .probe("it")
        .has_case("newlines at (CRLF)", "pass");
    form("\r\n")
        .exits(1)
        .probe("it")
        .says("each line break twice");
}

#[test]
fn the_open_side_of_a_number_may_get_any_answer_but_a_crash() {
    let past_32_bits = |status: u16| {
        let answer = move |request: &Request| match request.json()["v"].as_f64().unwrap() {
            ..1.0 => Reply::status(422),
            ..2147483648.0 => Reply::status(200),
            _ => Reply::status(status),
        };
        limit(answer, "min = 1\nunit = 'number'")
    };
    past_32_bits(200).exits(0);
    past_32_bits(400).exits(0);
    past_32_bits(500)
        .exits(1)
        .probe("it")
        .says("answers 500 from 2147483648");
}

#[test]
fn a_page_size_of_zero_or_less_must_not_list_everything() {
    let page = |unlimited: usize| {
        let list = move |request: &Request| {
            let asked: f64 = request.query("n").unwrap().parse().unwrap();
            Reply::json(
                200,
                json!(vec![
                    0;
                    if asked > 0.0 {
                        asked.min(10.0) as usize
                    } else {
                        unlimited
                    }
                ]),
            )
        };
        limit(
            list,
            "max = 10\nunit = 'number'\nover = 'clamp'\nstored.pick = '$'\nsend = { \
                 get = '/', query.n = '{{ value }}' }",
        )
    };
    page(5).exits(0).probe("it").has_claim("clamp", "assumed");
    page(50)
        .exits(1)
        .probe("it")
        .says("does not bring 0 within the bound");
}

#[test]
fn depth_is_also_tried_in_arrays() {
    let nesting = |request: &Request, brackets: &[char]| request.text().matches(brackets).count();
    let keys = "max = 8\nunit = 'depth'\nsend = { post = '/', json = '{{ value }}' }";
    limit(
        move |it| Reply::accept_if(nesting(it, &['{', '[']) <= 8),
        keys,
    )
    .exits(0);
    limit(move |it| Reply::accept_if(nesting(it, &['{']) <= 8), keys)
        .exits(1)
        .probe("it")
        .says("nested arrays");
    let crashes =
        move |it: &Request| Reply::status(if nesting(it, &['[']) > 99 { 500 } else { 200 });
    limit(crashes, &keys.replace("max = 8", "upto = 500"))
        .exits(1)
        .probe("it")
        .has_edge(100);
}

#[test]
fn a_packed_body_is_tried_where_the_app_unpacks_one() {
    fn unpacked(request: &Request) -> usize {
        let mut body = Vec::new();
        let read = flate2::read::GzDecoder::new(&request.body[..]).read_to_end(&mut body);
        read.unwrap_or(request.body.len())
    }
    let as_sent = |request: &Request| request.body.len();
    let app = |measured: fn(&Request) -> usize, kept: fn(&Request) -> usize| {
        let keys =
            "max = '1 kB'\nstored.pick = '$.size'\nsend = { put = '/', body = '{{ value }}' }";
        limit(
            move |it| {
                Reply::json(
                    if measured(it) <= 1000 { 200 } else { 413 },
                    json!({ "size": kept(it) }),
                )
            },
            keys,
        )
    };
    app(unpacked, unpacked)
        .exits(0)
        .probe("it")
        .has_case("packed above", "pass");
    app(as_sent, as_sent)
        .exits(0)
        .probe("it")
        .has_case("packed", "not applicable");
    app(as_sent, unpacked)
        .exits(1)
        .probe("it")
        .says("packed with gzip");
}

#[test]
fn a_budget_with_upto_must_lock_somewhere_and_says_where() {
    let allowing = |most: usize| {
        let mut used = 0;
        let mock = Mock::stateful(move |_| {
            used += 1;
            Reply::status(if used <= most { 200 } else { 429 })
        });
        run_spec(
            &mock.url(),
            "[[budget]]\nname = 'it'\nupto = 20\nsend.post = '/'",
        )
    };
    allowing(7).exits(0).probe("it").has_edge(7);
    allowing(20).exits(0).probe("it").has_edge(20);
    allowing(99).exits(1).probe("it").says("does not lock");
}

#[test]
fn a_race_that_shows_only_now_and_then_is_found() {
    let (mut budgets, mut used) = (0, 0);
    let mock = Mock::stateful(move |request| {
        (budgets, used) = if request.path() == "/new" {
            (budgets + 1, 0)
        } else {
            (budgets, used + 1)
        };
        Reply::status(if used <= if budgets == 6 { 4 } else { 3 } {
            200
        } else {
            429
        })
    });
    let spec =
        "[[budget]]\nname = 'it'\nmax = 3\nrace = true\nbefore.post = '/new'\nsend.post = '/'";
    run_spec(&mock.url(), spec)
        .exits(1)
        .probe("it")
        .has_claim("race", "broken");
}

#[test]
fn a_traceback_is_no_refusal() {
    let script = |ending: &str| {
        let send = format!(
            "send = {{ run = ['python3', '-c', 'import sys; len(sys.stdin.read()) > \
                 5 and {ending}'], stdin = '{{{{ value }}}}' }}"
        );
        limit(
            |_| Reply::status(200),
            &format!("max = 5\nunit = 'chars'\nrefused = 1\nskip = ['wide', 'newlines']\n{send}"),
        )
    };
    script("sys.exit(1)").exits(0);
    script("1 / 0").exits(1).probe("it").says("crashes from 6");
}
