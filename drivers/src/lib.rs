//! Drivers: each performs one rendered step and says what it saw. None of them judges.

mod capture;
mod command;
mod http;
mod process;
mod started;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, Instant},
};

use fencepost_evidence::{Answer, Class, Observation, Outcome, Sent};
use fencepost_specs::{Action, Gesture, Setting};

pub use capture::hash;
pub use http::{Clients, Cookies, Gate};
pub use process::Process;
pub use started::StartedTarget;

/// How to perform a step, beyond what the spec says.
#[derive(Clone, Debug, Default)]
pub struct Manner {
    /// How long to wait for the answer.
    pub timeout: Duration,
    /// How a body's end is marked.
    pub framing: Framing,
    /// Which connection to use.
    pub connection: Connection,
    /// What the answer is expected to give back.
    pub echo: Echo,
}

/// How a body's end is marked.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Framing {
    /// Its length is stated first.
    #[default]
    Length,
    /// It is sent in chunks.
    Chunked,
}

/// Which connection a step uses.
#[derive(Clone, Debug, Default)]
pub enum Connection {
    /// One that is open already, if there is one.
    #[default]
    Reused,
    /// A new one.
    Fresh,
    /// A new one, on which the last byte is held back until everyone at the gate is ready.
    Racing(Gate),
}

/// The size of a value that an answer is expected to give back, which makes room for it.
#[derive(Clone, Copy, Debug, Default)]
pub enum Echo {
    /// None.
    #[default]
    None,
    /// The answer is the value, so its hash will do.
    Whole(u64),
    /// The value is somewhere inside the answer, which must be kept.
    Inside(u64),
}

/// What was opened last, and so takes the keys and the mouse.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Surface {
    #[default]
    None,
}

/// One tester's drivers, with its cookies.
pub struct Drivers {
    http: http::Http,
    surface: Cell<Surface>,
    tools: RefCell<BTreeSet<String>>,
}

impl Drivers {
    /// The drivers for a spec with this `setting`.
    pub fn new(setting: &Arc<Setting>, clients: &Clients) -> Self {
        Self {
            http: http::Http::new(setting, clients),
            surface: Cell::default(),
            tools: RefCell::default(),
        }
    }

    /// Performs `action`. Dropping the future stops it, and any program that it started.
    pub async fn perform(&self, action: &Action, manner: &Manner) -> Observation {
        match action {
            Action::Http(request) => {
                self.note_tool("http");
                self.http.send(request, manner).await
            }
            Action::Command(command) => {
                self.note_tool("command");
                command
                    .argv
                    .first()
                    .into_iter()
                    .for_each(|program| self.note_tool(&program.to_string()));
                // The program may restart the target, or be a second client of a server that takes one.
                self.http.close_connections();
                command::run(command, manner).await
            }
            Action::Gesture(gesture) => self.gesture(gesture, manner).await,
            Action::Wait(duration) => wait(*duration).await,
        }
    }

    async fn gesture(&self, gesture: &Gesture, _manner: &Manner) -> Observation {
        match self.surface.get() {
            Surface::None => Observation::not_sent(
                Sent::action(gesture.to_string()),
                "there is no page or window yet; put an `open` or a `launch` step first",
            ),
        }
    }

    /// The tester's cookies.
    pub fn cookies(&self) -> &Cookies {
        &self.http.cookies
    }

    /// The drivers and programs used so far.
    pub fn tools_used(&self) -> Vec<String> {
        self.tools.borrow().iter().cloned().collect()
    }

    /// Adds to [`Self::tools_used`].
    pub fn note_tool(&self, name: &str) {
        if !self.tools.borrow().contains(name) {
            self.tools.borrow_mut().insert(name.to_owned());
        }
    }
}

async fn wait(duration: Duration) -> Observation {
    let started = Instant::now();
    tokio::time::sleep(duration).await;
    let sent = Sent::action(format!("wait {}", humantime::format_duration(duration)));
    Observation::new(
        sent,
        Outcome::Answer(Answer::new(Class::Succeeded, None, String::new())),
        started.elapsed(),
    )
}
