//! The built-in exercises: what each asks for, and the faults of the practice app that a script is tried on.

use std::{fmt, time::Duration};

use clap::ValueEnum;
use fencepost_drivers::ReverseProxy;
use fencepost_evidence::Bound;
use fencepost_practice::{App, Fault, Flaw, Limit, Options};
use fencepost_verdicts::grade::{
    AppRecord, CriterionKind, EdgeFlaw, GradedEdge, Leftovers, PlannedFault, Rubric, Weight,
};
use itertools::Itertools;
use url::Url;

const MOST_LISTED: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Exercise {
    Notes,
    Events,
    Upload,
    Logins,
}

/// An exercise, with the size of upload that was set for it.
pub struct Task {
    pub rubric: Rubric,
    limit: Limit,
    options: Options,
    /// The rubric's faults, as the app knows them.
    faults: Vec<Fault>,
}

impl Task {
    pub fn new(exercise: Exercise, max_upload: u64) -> Self {
        let options = Options {
            port: 0,
            max_upload,
            ..Options::default()
        };
        let (limit, unit, seconds) = match exercise {
            Exercise::Notes => (Limit::Notes, " characters", 30),
            Exercise::Events => (Limit::Events, " events", 30),
            Exercise::Upload => (Limit::Upload, " bytes", 180),
            Exercise::Logins => (Limit::Logins, " wrong passwords", 30),
        };
        let (mut rubric, max) = (Rubric::default(), limit.declared(&options));
        rubric.name = exercise.to_string();
        rubric.task = exercise.task(max);
        rubric.timeout = Duration::from_secs(seconds);
        rubric.points = CriterionKind::ALL.map(|kind| (kind, 1.into())).into();
        let edge = GradedEdge::new(&rubric.name, Bound::Max, max.into(), unit);
        let faults;
        (faults, rubric.faults) = (Fault::value_variants().iter())
            .filter_map(|fault| match *fault {
                // These show only after the lock window has passed.
                Fault::Limit(_, Flaw::NeverLifts | Flaw::WorksOnce) => None,
                Fault::Limit(own, flaw) if own == limit => {
                    Some((*fault, planned(&edge, *fault, flaw)))
                }
                _ => None,
            })
            .unzip();
        rubric.edges.push(edge);
        Self {
            rubric,
            limit,
            options,
            faults,
        }
    }

    /// Lets `script` loose on a fresh app with the rubric's fault at `fault`, and says what it did there.
    pub(super) async fn run<T>(
        &self,
        fault: Option<usize>,
        script: impl AsyncFnOnce(&Url) -> T,
    ) -> anyhow::Result<(T, AppRecord)> {
        let faults = Vec::from_iter(fault.and_then(|at| self.faults.get(at)).copied());
        let app = App::start(Options {
            faults,
            ..self.options.clone()
        })
        .await?;
        let proxy = ReverseProxy::before(&app.url().parse()?).await?;
        let (result, requests) = proxy.serve_during(None, script(proxy.url())).await;
        let seen = app.record();
        app.shutdown().await;

        let (seen, mut record, name) = (seen?, AppRecord::default(), &self.rubric.name);
        let sent = seen.sent.iter().filter(|(limit, _)| *limit == self.limit);
        record.requests = requests;
        record
            .sizes
            .insert(name.clone(), sent.map(|(_, size)| (*size).into()).collect());
        if self.limit == Limit::Logins {
            record
                .caller_fields
                .insert(name.clone(), "email".to_owned());
        }
        let users =
            |emails: &[String]| format!("{:.300}", emails.iter().take(MOST_LISTED).join(", "));
        record.leftovers = match seen.users_left.as_slice() {
            [] => Leftovers::None,
            left => Leftovers::Found(format!(
                "the app still has {}, whom DELETE /me removes, given the token and {{password}}",
                users(left)
            )),
        };
        record.in_use = match seen.signed_up.as_slice() {
            [] => Leftovers::Unknown(
                "your script signed up no user of its own, so it had none to remove".to_owned(),
            ),
            own => Leftovers::Found(format!("the app had {}", users(own))),
        };
        record.accounts = seen.signed_up;
        Ok((result, record))
    }
}

/// What an app with `flaw` does wrong, and how a script would see that. Only a flaw that changes the status of below,
/// at or above counts towards the grade.
fn planned(edge: &GradedEdge, fault: Fault, flaw: Flaw) -> PlannedFault {
    let (at, above) = (edge.amount(edge.at), edge.amount(edge.outside()));
    let read_back = "Read back what is stored, and compare it with what was sent";
    let (wrong, hint) = match flaw {
        Flaw::OneLess => return edge.fault(EdgeFlaw::Strict),
        Flaw::OneMore => return edge.fault(EdgeFlaw::Lax),
        Flaw::Unenforced => return edge.fault(EdgeFlaw::Unenforced),
        Flaw::Crash => return edge.fault(EdgeFlaw::Crash),
        Flaw::CountsMib => {
            let wrong = format!("took a MB for a MiB, so it accepted {above},");
            return PlannedFault::new(fault.to_string(), wrong, &edge.fault(EdgeFlaw::Lax).hint);
        }
        Flaw::Cut => (format!("accepted {at} but kept only the start"), read_back),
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
        _ => (format!("had a fault ({})", fault.help()), read_back),
    };
    let mut planned = PlannedFault::new(fault.to_string(), wrong, hint);
    planned.weight = Weight::Advice;
    planned
}

impl Exercise {
    /// What the student is asked to do.
    fn task(self, max: u64) -> String {
        match self {
            Self::Notes => {
                format!(
                    "POST /nights takes {{notes}} of at most {max} characters (201), and refuses more (422)."
                )
            }
            Self::Events => format!(
                "POST /nights/{{id}}/events takes {{events: [{{kind}}, …]}} with at most {max} events (201), and \
                 refuses more (422)."
            ),
            Self::Upload => {
                format!(
                    "POST /files takes a multipart `file` of at most {max} bytes (201), and refuses more (413)."
                )
            }
            Self::Logins => format!(
                "POST /auth/login answers {max} wrong passwords for one email (401), and locks out the next attempt \
                 (429)."
            ),
        }
    }
}

impl fmt::Display for Exercise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
