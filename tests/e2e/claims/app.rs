//! A small app that keeps every sort of promise, unless a bug is planted in it.

use std::{
    collections::HashMap,
    sync::Mutex,
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{
    desk::{Desk, log},
    website,
};
use crate::support::{Mock, Reply, Request};

/// How long a lock lasts, and how long a restart takes.
const WINDOW: Duration = Duration::from_secs(2);
const RESTART: Duration = Duration::from_millis(600);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    None,
    RefusesEverything,
    IgnoresTheBody,
    OneLess,
    NoMin,
    NoMax,
    NoClamp,
    KeepsThePreviousValue,
    Cuts,
    KeepsWhatItRefuses,
    Crashes,
    TakesAnyToken,
    ShowsTheSalary,
    CrashesForStaff,
    LocksEarly,
    NeverLocks,
    LocksForOneRequest,
    LocksEverybody,
    RightPasswordPasses,
    NeverUnlocks,
    CountsLate,
    TellsWhoHasAnAccount,
    IsSlowForMembers,
    IgnoresTheRestart,
    StaysDown,
    StartsSlowly,
    CrashesWhileDown,
    ForgetsWrites,
    DropsRequests,
    ForgetsTheStranger,
    HidesFromReaders,
    AnyoneEdits,
    EditsAndThenRefuses,
    BreaksAfterThreePasses,
    ExpiresEarly,
    ExpiresLate,
    IgnoresTheLogout,
    LogsNothing,
    LogsTracebacks,
    LogsTokens,
    LinksToNothing,
    CoversItsHeadings,
    Throws,
    ScrollsSideways,
    ClipsAButton,
    HasAPageForEveryPath,
    DocumentsAnotherStatus,
    DocumentsAnotherType,
    DocumentsABadExample,
}

#[derive(Default)]
struct State {
    title: String,
    nickname: String,
    /// The failed logins of each user, and when the latest attempt came.
    failures: HashMap<String, (usize, Instant)>,
    invites: HashMap<String, usize>,
    writes: Vec<String>,
    down_until: Option<Instant>,
    desk: Desk,
}

pub fn app(bug: Bug) -> Mock {
    let state = Mutex::new(State::default());
    Mock::start(move |request| answer(&state, bug, request))
}

fn answer(state: &Mutex<State>, bug: Bug, request: &Request) -> Reply {
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let text = |key: &str| body[key].as_str().map(str::to_owned);
    log(bug, request);
    // These routes take their time, and must not hold up the others meanwhile.
    match request.route() {
        ("POST", "/invites") => return invite(state, bug, text("user").unwrap_or_default()),
        ("GET", "/slow") => return slow(state, bug),
        ("POST", "/reset") => return reset(bug, text("email")),
        _ => {}
    }
    let state = &mut *state.lock().unwrap();
    if state.down_until.is_some_and(|until| Instant::now() < until) {
        return Reply::status(if bug == Bug::CrashesWhileDown {
            500
        } else {
            503
        });
    }
    match request.route() {
        ("POST", "/title") => save_title(state, bug, text("title")),
        ("GET", "/title") => Reply::json(200, json!({ "title": state.title })),
        ("POST", "/nickname") => save_nickname(state, bug, text("nickname").unwrap_or_default()),
        ("GET", "/me") => profile(bug, request.header("authorization")),
        ("POST", "/login") => log_in(
            state,
            bug,
            text("user").unwrap_or_default(),
            text("password"),
        ),
        ("POST", "/restart") => restart(state, bug),
        ("POST", "/writes") => {
            state.writes.extend(text("text"));
            sleep(Duration::from_millis(5));
            Reply::status(201)
        }
        ("GET", "/writes") => {
            Reply::status(if state.writes.contains(&request.query("text").unwrap()) {
                200
            } else {
                404
            })
        }
        ("DELETE", "/title") => Reply::status(204),
        ("GET", "/openapi.json") => Reply::json(200, document(bug)),
        _ => (state.desk.answer(bug, request))
            .or_else(|| website::page(&[bug], request))
            .unwrap_or(Reply::status(404)),
    }
}

fn document(bug: Bug) -> Value {
    let either = |planted, wrong, right| if bug == planted { wrong } else { right };
    let title = json!({ "type": either(Bug::DocumentsAnotherType, "integer", "string") });
    let schema =
        json!({ "type": "object", "required": ["title"], "properties": { "title": title } });
    let example = json!({ "title": either(Bug::DocumentsABadExample, "far too long", "short") });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Titles", "version": "1" },
        "paths": { "/title": {
            "get": { "responses": {
                either(Bug::DocumentsAnotherStatus, "203", "200"): {
                    "description": "", "content": { "application/json": { "schema": schema } },
                },
            } },
            "post": {
                "requestBody": { "content": { "application/json": { "schema": { "type": "object" }, "example": example } } },
                "responses": { "2XX": { "description": "" }, "4XX": { "description": "" } },
            },
        } },
    })
}

/// A title has 2 to 8 characters.
fn save_title(state: &mut State, bug: Bug, title: Option<String>) -> Reply {
    let length = title.as_ref().map_or(0, |it| it.chars().count());
    let title = title.unwrap_or_default();
    let fits = match bug {
        Bug::RefusesEverything => false,
        Bug::IgnoresTheBody => return Reply::status(200),
        Bug::Crashes if length > 8 => return Reply::status(500),
        Bug::OneLess => (2..8).contains(&length),
        Bug::NoMin => length <= 8,
        Bug::NoMax => length >= 2,
        _ => (2..=8).contains(&length),
    };
    match bug {
        Bug::KeepsThePreviousValue if !state.title.is_empty() => {}
        Bug::Cuts if fits => state.title = title.chars().take(5).collect(),
        _ if fits || bug == Bug::KeepsWhatItRefuses => state.title = title,
        _ => {}
    }
    Reply::accept_if(fits)
}

/// A nickname is cut to 8 characters.
fn save_nickname(state: &mut State, bug: Bug, nickname: String) -> Reply {
    state.nickname = match bug {
        Bug::NoClamp => nickname,
        Bug::KeepsThePreviousValue if nickname.chars().count() > 8 => state.nickname.clone(),
        _ => nickname.chars().take(8).collect(),
    };
    Reply::json(200, json!({ "nickname": state.nickname }))
}

fn profile(bug: Bug, authorization: Option<&str>) -> Reply {
    let staff = json!({ "role": "staff", "salary": 100 });
    match (authorization, bug) {
        (Some("Bearer staff-token"), Bug::CrashesForStaff) => Reply::status(500),
        (Some("Bearer staff-token"), _) | (Some(_), Bug::ShowsTheSalary) => Reply::json(200, staff),
        (Some("Bearer member-token"), _) | (_, Bug::TakesAnyToken) => {
            Reply::json(200, json!({ "role": "member" }))
        }
        _ => Reply::status(401),
    }
}

/// Three wrong passwords lock a user out.
fn log_in(state: &mut State, bug: Bug, user: String, password: Option<String>) -> Reply {
    let user = if bug == Bug::LocksEverybody {
        String::new()
    } else {
        user
    };
    let (failures, latest) = state.failures.entry(user).or_insert((0, Instant::now()));
    if std::mem::replace(latest, Instant::now()).elapsed() >= WINDOW && bug != Bug::NeverUnlocks {
        *failures = 0;
    }
    let is_right = password.as_deref() == Some("open sesame");
    let is_locked = match bug {
        Bug::LocksEarly => *failures >= 2,
        Bug::NeverLocks => false,
        Bug::RightPasswordPasses if is_right => false,
        _ => *failures >= 3,
    };
    match (is_locked, is_right) {
        (true, _) if bug == Bug::LocksForOneRequest => *failures = 0,
        (false, false) => *failures += 1,
        _ => {}
    }
    Reply::status(if is_locked {
        429
    } else if is_right {
        200
    } else {
        401
    })
}

/// Each user has three invitations.
fn invite(state: &Mutex<State>, bug: Bug, user: String) -> Reply {
    let count = |more| {
        let mut state = state.lock().unwrap();
        let used = state.invites.entry(user.clone()).or_default();
        std::mem::replace(used, *used + more)
    };
    let used = count(usize::from(bug != Bug::CountsLate));
    if bug == Bug::CountsLate {
        sleep(Duration::from_millis(100));
        count(1);
    }
    Reply::status(if used < 3 { 201 } else { 429 })
}

fn reset(bug: Bug, email: Option<String>) -> Reply {
    match (email.as_deref(), bug) {
        (Some("member@example.com"), Bug::TellsWhoHasAnAccount) => {
            return Reply::status(200).header("Set-Cookie", "reset=1");
        }
        (Some("member@example.com"), Bug::IsSlowForMembers) => sleep(Duration::from_millis(400)),
        _ => {}
    }
    Reply::accept_if(email.is_some_and(|it| it.contains('@')))
}

/// A restart refuses new requests, and lets those that are under way finish.
fn slow(state: &Mutex<State>, bug: Bug) -> Reply {
    let down_until = || state.lock().unwrap().down_until;
    let at_first = down_until();
    if at_first.is_some_and(|until| Instant::now() < until) {
        return Reply::status(503);
    }
    sleep(Duration::from_secs(1));
    Reply::status(if bug == Bug::DropsRequests && down_until() != at_first {
        502
    } else {
        200
    })
}

fn restart(state: &mut State, bug: Bug) -> Reply {
    let takes = match bug {
        Bug::IgnoresTheRestart => Duration::ZERO,
        Bug::StartsSlowly => 8 * RESTART,
        Bug::StaysDown => 100 * RESTART,
        _ => RESTART,
    };
    state.down_until = Some(Instant::now() + takes);
    if bug == Bug::ForgetsWrites {
        state.writes.clear();
    }
    Reply::status(200)
}
