//! The part of the small app that has users: tickets, sessions, links, a password and a log.

use std::{
    collections::HashMap,
    fs::File,
    io::Write,
    time::{Duration, Instant},
};

use serde_json::json;

use super::app::Bug;
use crate::support::{Reply, Request};

const LINK_LIFETIME: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Desk {
    /// All belong to the owner.
    tickets: Vec<String>,
    /// When each session or link was made, until it is ended.
    passes: HashMap<String, Instant>,
    made: usize,
    password: String,
}

impl Desk {
    pub fn answer(&mut self, bug: Bug, request: &Request) -> Option<Reply> {
        let (method, path) = request.route();
        let mut segments = path.strip_prefix("/desk/")?.split('/');
        let (noun, id) = (segments.next()?, segments.next());
        let caller = request
            .header("authorization")
            .map(|it| it.replace("Bearer ", ""));
        let caller =
            caller.filter(|it| it == "owner" || it == "stranger" && bug != Bug::ForgetsTheStranger);
        Some(match (method, noun, id) {
            ("GET", "me", _) => Reply::status(if caller.is_some() { 200 } else { 401 }),
            (_, "tickets", _) if caller.is_none() => Reply::status(401),
            ("POST", "tickets", None) => {
                self.tickets.push("new".to_owned());
                Reply::json(201, json!({ "id": self.tickets.len() - 1 }))
            }
            (_, "tickets", Some(id)) => self.ticket(bug, method, id.parse().ok()?, &caller?),
            ("POST", "passes", None) => {
                self.made += 1;
                self.passes.insert(self.made.to_string(), Instant::now());
                Reply::json(201, json!({ "id": self.made }))
            }
            ("DELETE", "passes", Some(id)) => {
                self.passes
                    .retain(|it, _| it != id || bug == Bug::IgnoresTheLogout);
                Reply::status(204)
            }
            ("GET", "passes", Some(id)) => self.use_pass(bug, id),
            (_, "password", None) => {
                self.password(bug, method, request.json()["password"].as_str()?)
            }
            _ => return None,
        })
    }

    fn ticket(&mut self, bug: Bug, method: &str, id: usize, caller: &str) -> Reply {
        let is_let_in = match (method, bug) {
            ("GET", Bug::HidesFromReaders) => caller == "owner",
            ("GET", _) | (_, Bug::AnyoneEdits) => true,
            _ => caller == "owner",
        };
        if method == "PATCH" && (is_let_in || bug == Bug::EditsAndThenRefuses) {
            self.tickets[id] = "edited".to_owned();
        }
        match is_let_in {
            true => Reply::json(200, json!({ "text": self.tickets[id] })),
            false => Reply::status(403),
        }
    }

    fn use_pass(&self, bug: Bug, id: &str) -> Reply {
        let lifetime = match bug {
            Bug::ExpiresEarly => LINK_LIFETIME / 4,
            Bug::ExpiresLate => LINK_LIFETIME * 2,
            _ => LINK_LIFETIME,
        };
        let is_out_of_order = bug == Bug::BreaksAfterThreePasses && self.made > 3;
        let works = self
            .passes
            .get(id)
            .is_some_and(|made| made.elapsed() < lifetime);
        Reply::status(if works && !is_out_of_order { 200 } else { 410 })
    }

    /// A password has at most 20 characters.
    fn password(&mut self, bug: Bug, method: &str, given: &str) -> Reply {
        let heeded = if bug == Bug::Cuts { 12 } else { usize::MAX };
        let start: String = given.chars().take(heeded).collect();
        match method {
            "PUT" if given.chars().count() > 20 => Reply::status(422),
            "PUT" => {
                self.password = start;
                Reply::status(204)
            }
            _ => Reply::status(if start == self.password { 200 } else { 401 }),
        }
    }
}

/// Adds `request` to a log that is named after the app's port.
pub fn log(bug: Bug, request: &Request) {
    let port = request.header("host").unwrap().rsplit(':').next().unwrap();
    let path = format!("{}/claims-{port}.log", env!("CARGO_TARGET_TMPDIR"));
    let more = match (bug, request.header("authorization")) {
        (Bug::LogsNothing, _) => return,
        (Bug::LogsTokens, Some(token)) => token,
        (Bug::LogsTracebacks, _) => "\nTraceback (most recent call last):",
        _ => "",
    };
    let mut file = File::options()
        .create(true)
        .append(true)
        .open(path)
        .unwrap();
    file.write_all(format!("{} {more}\n", request.path()).as_bytes())
        .unwrap();
}
