//! What the unit tests share: specs, steps and results, each written as a line of text.

use std::time::Duration;

use fencepost_evidence::{
    Answer, ClaimResult, Excerpt, Exchange, Extent, Masker, Observation, Outcome, ResponseClass,
    Route, Sent, Silence, Tested,
};
use fencepost_specs::{Expectation, LoadOptions, Path, Prelude, Promise, Scope, Value};
use itertools::Itertools;
use url::Url;

use crate::{Attempt, Cause, Criteria, Judgement, ProbeResult, StepError, StepResult};

/// Runs each row of `rows`, whose cells are parted by `|`. The last cell is what `run` must give for the
/// others. Of what follows its first colon, a part is enough. A line that starts with `#` is a comment.
#[track_caller]
pub(crate) fn table<const N: usize>(rows: &str, run: impl Fn([&str; N]) -> String) {
    let rows = rows.lines().map(str::trim);
    let rows = rows.filter(|row| !row.is_empty() && !row.starts_with('#'));
    let wrong = rows.filter_map(|row| {
        let mut cells = row.split('|').map(str::trim).collect_vec();
        let wanted = cells.pop().unwrap();
        let got = run(cells.try_into().expect(row));
        let [wanted, found] = [wanted, &got].map(|it| it.split_once(": ").unwrap_or((it, "")));
        (wanted.0 != found.0 || !found.1.contains(wanted.1)).then(|| format!("{row}\n  gave {got}"))
    });
    let wrong = wrong.collect_vec();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The items of a cell, which are parted by commas.
pub(crate) fn items(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(", ").filter(|item| !item.is_empty())
}

/// The names of the `flags` that are set.
pub(crate) fn flags<const N: usize>(flags: [(&str, bool); N]) -> String {
    let set = flags.iter().filter(|(_, is_set)| *is_set);
    set.map(|(name, _)| name).join(" ")
}

/// The one probe in `spec`, in which `; ` stands for a line break.
pub(crate) fn probe(spec: &str) -> (Prelude, Promise) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("spec.toml");
    let text = format!("target.url = 'http://127.0.0.1:1'\n{spec}").replace("; ", "\n");
    std::fs::write(&path, text).unwrap();
    let specs = fencepost_specs::load(&[path], &LoadOptions::default()).expect(spec);
    specs[0].probes[0].render(&Scope::default()).expect(spec)
}

/// The promise of the one probe in `spec`.
pub(crate) fn promise(spec: &str) -> Promise {
    probe(spec).1
}

pub(crate) fn expectation(toml: &str) -> Expectation {
    let spec =
        format!("[[check]]\nname = 'c'\nsend.get = '/a'\ncontrol.send.get = '/b'\nexpect = {toml}");
    let Promise::Check(check) = promise(&spec) else {
        panic!("not a check")
    };
    check.expect.render(&Default::default()).unwrap()
}

/// The JSONPath in `cell`, unless that is empty.
pub(crate) fn path(cell: &str) -> Option<Path> {
    items(cell).next()?;
    let spec = "[[alike]]; name = 'a'; a.get = '/a'; b.get = '/b'; control.get = '/c'";
    let Promise::Alike(alike) = promise(&format!("{spec}; ignore = ['{cell}']")) else {
        panic!("not an alike")
    };
    alike.ignore.first().cloned()
}

/// The criteria of an HTTP limit with these `keys`.
pub(crate) fn criteria(keys: &str) -> Criteria {
    let spec = "[[limit]]; name = 'l'; max = 1; unit = 'chars'; send.get = '/{{ value }}'";
    let Promise::Limit(limit) = promise(&format!("{spec}; {keys}")) else {
        panic!("not a limit")
    };
    Criteria::render(&limit.answers, &Scope::default()).unwrap()
}

pub(crate) fn observed(answer: Answer) -> Observation {
    Observation::new(
        Sent::default(),
        Outcome::Answer(answer),
        Duration::from_millis(10),
    )
}

pub(crate) fn reply(status: i32, text: &str) -> Observation {
    observed(Answer::new(class_of(status), Some(status), text.to_owned()))
}

/// The class of an exit code or of an HTTP status.
fn class_of(status: i32) -> ResponseClass {
    use ResponseClass::*;
    match status {
        1 => Negative,
        2..100 => Errored,
        202 => Queued,
        ..300 => Succeeded,
        300..400 => Redirected,
        401 => Unauthenticated,
        403 => Forbidden,
        404 => NotFound,
        429 => Throttled,
        400..=499 => Refused,
        501 => Unsupported,
        502..=504 => Unavailable,
        _ => Crashed,
    }
}

/// The step that `text` describes, such as `PUT /a {"n":1}; x-key: 7 -> 404 gone; retry-after: 5`.
///
/// The request is `POST /a` unless one is given, and `$ grep x -> 1` runs a program. In place of an answer
/// there may be `timeout`, `unreachable`, `dropped`, `disturbed` or `unsent`. A body that starts with `{`, `[`
/// or `<` has the media type that this suggests. Besides headers, an answer may have `expect: TOML`, `ms: N`,
/// `line: N`, `stderr: TEXT`, `redirects: N`, `traceback`, and `cut` if only its start was kept.
pub(crate) fn step(text: &str) -> StepResult {
    let (request, response) = text.split_once(" -> ").unwrap_or(("POST /a", text));
    let (sent, route) = sent(request);
    let ((status, body), mut headers) = message(response);
    let mut take = |name: &str| {
        let place = headers.iter().position(|(it, _)| it == name)?;
        Some(headers.remove(place).1)
    };
    let [ms, line, redirects] =
        ["ms", "line", "redirects"].map(|name| take(name).map(|it| it.parse::<u64>().unwrap()));
    let [expect, stderr, traceback, cut] = ["expect", "stderr", "traceback", "cut"].map(take);
    let silence = |silence| Outcome::NoAnswer(silence, status.to_owned());
    let outcome = match status {
        "timeout" => silence(Silence::TimedOut),
        "unreachable" => silence(Silence::Unreachable),
        "dropped" => silence(Silence::Broken),
        "disturbed" => silence(Silence::Disturbed),
        "unsent" => Outcome::NotSent(status.to_owned()),
        _ => {
            let status = status.parse().expect(text);
            let class = match status {
                _ if traceback.is_some() => ResponseClass::Traceback,
                503 if response.contains("retry-after") => ResponseClass::RetryLater,
                _ => class_of(status),
            };
            let output = body.to_owned() + &stderr.unwrap_or_default();
            let mut answer = Answer::new(class, Some(status), output);
            (answer.route, answer.result_end) = (Some(route), body.len());
            answer.redirects = redirects.unwrap_or(0) as usize;
            answer.extent = cut.map_or(Extent::Whole, |_| Extent::Head);
            answer.headers = headers.into_iter().chain(media_type(body)).collect();
            answer.location = answer.header("location").map(|it| url(&it));
            Outcome::Answer(answer)
        }
    };
    let observation = Observation::new(sent, outcome, Duration::from_millis(ms.unwrap_or(10)));
    let mut exchange = Exchange::of(&observation, "probe", "case", &mut Masker::default());
    exchange.line = line.unwrap_or(0);
    StepResult {
        expected: expect.map(|toml| expectation(&toml)),
        ..StepResult::new(observation, exchange)
    }
}

fn sent(request: &str) -> (Sent, Route) {
    let ((method, rest), headers) = message(request);
    let mut sent = Sent::action(request.split("; ").next().unwrap());
    if method == "$" {
        let words = rest.split(' ').map(str::to_owned);
        return (sent, Route::Program(words.collect()));
    }
    let (path, body) = rest.split_once(' ').unwrap_or((rest, ""));
    let excerpt = Excerpt {
        head: body.to_owned(),
        bytes: body.len() as u64,
        ..Excerpt::default()
    };
    sent.action = format!("{method} {path}");
    sent.headers = headers.into_iter().chain(media_type(body)).collect();
    sent.body = Some(excerpt).filter(|it| it.bytes > 0);
    let (method, url) = (method.to_owned(), url(path));
    (sent, Route::Request { method, url })
}

type Header = (String, String);

/// The first word of `text`, what follows it, and the headers.
fn message(text: &str) -> ((&str, &str), Vec<Header>) {
    let mut parts = text.split("; ");
    let first = parts.next().unwrap();
    let headers = parts.map(|it| it.split_once(": ").unwrap_or((it, "")));
    let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned()));
    let words = first.split_once(' ').unwrap_or((first, ""));
    (words, headers.collect())
}

fn media_type(body: &str) -> Option<Header> {
    let media = match body.chars().next()? {
        '{' | '[' => "application/json",
        '<' => "text/html",
        _ if body.contains('=') => "application/x-www-form-urlencoded",
        _ => return None,
    };
    Some(("content-type".to_owned(), media.to_owned()))
}

fn url(path: &str) -> Url {
    Url::parse("http://app.test").unwrap().join(path).unwrap()
}

/// The attempt in which [`step`] sent `value`. It may also be `unreached`, `turned down` or `died`.
pub(crate) fn attempt(criteria: &Criteria, value: Option<&Value>, text: &str) -> Attempt {
    match text {
        "unreached" => StepError::new(Cause::NoAnswer, text).into(),
        "turned down" => StepError::new(Cause::TurnedDown, text).into(),
        "died" => {
            let mut silent = attempt(criteria, value, "dropped");
            silent.explain_silence(&silent.clone());
            silent
        }
        _ => Attempt::of(&step(text), criteria.clone(), value, &Masker::default()),
    }
}

/// What `judgement` adds to the report of a run that is not strict.
pub(crate) fn reported(judgement: Judgement) -> ProbeResult {
    judgement.result(&Tested::default(), &Default::default())
}

/// A probe's result, each claim that is broken (`!`), not tested (`?`) or assumed (`~`), its edge, and its
/// note: `fail ?within !max edge 11: the edge is 11`. A claim that is listed apart follows a `+`.
pub(crate) fn outline(result: &ProbeResult) -> String {
    let entries = result.entries.iter().map(|entry| {
        let claims = entry.claims.iter().filter_map(|claim| {
            let mark = match claim.result {
                ClaimResult::Proved => return None,
                ClaimResult::Broken => '!',
                ClaimResult::Assumed => '~',
                _ => '?',
            };
            Some(format!(" {mark}{}", claim.id))
        });
        let edge = entry.edge.iter().map(|edge| format!(" edge {edge}"));
        entry.result.to_string() + &claims.chain(edge).join("")
    });
    let notes = result.entries.iter().map(|entry| &entry.note);
    format!("{}: {}", entries.format(" + "), notes.format("; "))
}

/// Each case of a probe with its result: `at pass, above fail`.
pub(crate) fn cases(result: &ProbeResult) -> String {
    let cases = result.entries[0].cases.iter();
    cases
        .map(|it| format!("{} {}", it.case, it.result))
        .join(", ")
}
