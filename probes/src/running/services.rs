//! What the testers of a run know about the services that they have disturbed.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::{Duration, Instant},
};

use url::Origin;

/// How long a service that was just restored gets to answer the removals that follow.
const TIME_TO_ANSWER: Duration = Duration::from_secs(20);

#[derive(Debug, Default)]
pub(crate) struct Services {
    down: RefCell<Vec<DownService>>,
    last_restored: Cell<Option<Instant>>,
    containers_started: Cell<Option<Instant>>,
    /// Has a clone for each watch that is running.
    watches: Rc<()>,
}

/// A service that could not be brought back.
#[derive(Clone, Debug)]
pub(crate) struct DownService {
    /// Who took it down.
    pub tester: String,
    pub origin: Option<Origin>,
    pub reason: String,
}

impl Services {
    /// While the result lives, the time that a service takes to start is being measured.
    pub fn watch(&self) -> Rc<()> {
        Rc::clone(&self.watches)
    }

    pub fn are_watched(&self) -> bool {
        Rc::strong_count(&self.watches) > 1
    }

    pub(super) fn note_down(&self, service: DownService) {
        self.down.borrow_mut().push(service);
    }

    /// Why the first service for which `matters` holds is down.
    pub fn down(&self, matters: impl Fn(&DownService) -> bool) -> Option<String> {
        let down = self.down.borrow();
        down.iter()
            .find(|it| matters(it))
            .map(|it| it.reason.clone())
    }

    pub fn note_restored(&self) {
        self.last_restored.set(Some(Instant::now()));
    }

    pub(super) fn note_containers_started(&self) {
        self.containers_started.set(Some(Instant::now()));
    }

    /// Whether a failure may come from a container that runs, and whose program is not ready yet.
    pub fn may_have_starting_containers(&self) -> bool {
        (self.containers_started.get()).is_some_and(|at| at.elapsed() < TIME_TO_ANSWER)
    }

    /// Whether a request that gets no answer may have met a service that is still starting.
    pub fn may_be_starting(&self) -> bool {
        let is_recent = |at: Instant| at.elapsed() < TIME_TO_ANSWER;
        self.down.borrow().is_empty() && self.last_restored.get().is_some_and(is_recent)
    }
}
