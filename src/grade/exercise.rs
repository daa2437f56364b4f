//! The exercises: what each asks for, and the faults that a script is tried on.

use std::fmt;

use clap::ValueEnum;
use fencepost_practice::{Fault, Flaw, Limit, Options};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Exercise {
    Notes,
    Events,
    Upload,
    Logins,
}

/// An exercise, with the size of upload that was set for it.
pub struct Task {
    pub exercise: Exercise,
    pub max_upload: u64,
}

/// Whether a flaw changes the status of below, at or above, and so counts towards the grade.
pub(super) fn is_graded(flaw: Flaw) -> bool {
    matches!(
        flaw,
        Flaw::OneLess | Flaw::OneMore | Flaw::Unenforced | Flaw::Crash | Flaw::CountsMib
    )
}

impl Task {
    pub(super) fn limit(&self) -> Limit {
        match self.exercise {
            Exercise::Notes => Limit::Notes,
            Exercise::Events => Limit::Events,
            Exercise::Upload => Limit::Upload,
            Exercise::Logins => Limit::Logins,
        }
    }

    pub(super) fn options(&self) -> Options {
        Options {
            port: 0,
            max_upload: self.max_upload,
            ..Options::default()
        }
    }

    /// The sizes of the three cases, by name.
    pub(super) fn cases(&self) -> [(&'static str, u64); 3] {
        let max = self.limit().declared(&self.options());
        [
            ("below", max.saturating_sub(1)),
            ("at", max),
            ("above", max.saturating_add(1)),
        ]
    }

    /// The flaws of the limit, but for those that show only after the lock window has passed.
    pub(super) fn flaws(&self) -> impl Iterator<Item = Flaw> {
        Fault::value_variants()
            .iter()
            .filter_map(|fault| match *fault {
                Fault::Limit(_, Flaw::NeverLifts | Flaw::WorksOnce) => None,
                Fault::Limit(limit, flaw) if limit == self.limit() => Some(flaw),
                _ => None,
            })
    }

    /// What the student is asked to do.
    pub fn text(&self) -> String {
        let [_, (_, max), _] = self.cases();
        match self.exercise {
            Exercise::Notes => format!(
                "POST /nights takes {{notes}} of at most {max} characters (201), and refuses more (422)."
            ),
            Exercise::Events => format!(
                "POST /nights/{{id}}/events takes {{events: [{{kind}}, …]}} with at most {max} events (201), and refuses more (422)."
            ),
            Exercise::Upload => format!(
                "POST /files takes a multipart `file` of at most {max} bytes (201), and refuses more (413)."
            ),
            Exercise::Logins => format!(
                "POST /auth/login answers {max} wrong passwords for one email (401), and locks out the next attempt (429)."
            ),
        }
    }

    pub(super) fn amount(&self, size: u64) -> String {
        match self.exercise {
            Exercise::Notes => format!("{size} characters"),
            Exercise::Events => format!("{size} events"),
            Exercise::Upload => format!("{size} bytes"),
            Exercise::Logins => format!("{size} wrong passwords"),
        }
    }

    /// What an app with `flaw` does wrong, and how a script would see that.
    pub(super) fn explain(&self, flaw: Flaw) -> (String, &'static str) {
        let [_, at, above] = self.cases().map(|(_, size)| self.amount(size));
        let verb = if self.exercise == Exercise::Logins {
            "allowed"
        } else {
            "accepted"
        };
        let compare = "Send exactly one more than the limit, and fail unless that is refused";
        let read_back = "Read back what is stored, and compare it with what was sent";
        let (wrong, hint) = match flaw {
            Flaw::OneLess => (
                format!("refused {at}"),
                "Send exactly the limit, and fail unless that gets through",
            ),
            Flaw::OneMore => (format!("{verb} {above}"), compare),
            Flaw::Unenforced => (format!("{verb} {above}, with no limit at all,"), compare),
            Flaw::CountsMib => (
                format!("took a MB for a MiB, so it {verb} {above},"),
                compare,
            ),
            Flaw::Crash => (
                format!("answered 500 to {above}"),
                "Expect the exact status of a refusal: a crash is not one",
            ),
            Flaw::Cut => (format!("{verb} {at} but kept only the start"), read_back),
            Flaw::CountsBytes => (
                "counted bytes instead of characters".to_owned(),
                "Send the limit in `é` too",
            ),
            Flaw::CountsUtf16 => (
                "counted UTF-16 units instead of characters".to_owned(),
                "Send the limit in emoji too",
            ),
            Flaw::HalfBatch | Flaw::HalfFile => (
                format!("refused {above} but kept a part"),
                "Check that a refusal stores nothing",
            ),
            Flaw::TrustsLength => (
                "did not check an upload without Content-Length".to_owned(),
                "Send a chunked upload too",
            ),
            Flaw::RightPasswordPasses => (
                "let the right password past the lock".to_owned(),
                "Try the right password while locked",
            ),
            Flaw::CaseSensitive => (
                "let another letter case past the lock".to_owned(),
                "Try the email in capitals while locked",
            ),
            Flaw::LocksEverybody => (
                "locked out every user at once".to_owned(),
                "Sign in as a second user while the first is locked",
            ),
            other => (
                format!("had a fault ({})", Fault::Limit(self.limit(), other).help()),
                read_back,
            ),
        };
        (format!("the app {wrong}"), hint)
    }
}

impl fmt::Display for Exercise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
