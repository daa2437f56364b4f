//! Words the feedback on each criterion.

use fencepost_evidence::{Tested, Verdict};
use fencepost_practice::{Fault, Flaw};
use fencepost_verdicts::grade::{CriterionKind, GradeObservations, Reaction};
use itertools::Itertools;
use serde::Serialize;

use super::{Attempt, Attempts, Task, exercise::is_graded};

/// Emails that share fewer characters than this share them by chance.
const SHORTEST_PREFIX: usize = 2;
const MOST_LISTED: usize = 5;
const UNSTABLE: &str = "unstable: two runs on the same healthy app gave different verdicts. Let only the \
     app's answers decide them";

/// What `--format json` prints.
#[derive(Serialize)]
pub struct Grade {
    pub exercise: String,
    pub result: Verdict,
    pub criteria: Vec<Criterion>,
    /// What would make the script better, and does not change the result.
    pub advice: Vec<String>,
}

#[derive(Serialize)]
pub struct Criterion {
    /// A name that stays the same between versions.
    pub id: &'static str,
    pub what: &'static str,
    pub result: Verdict,
    /// For each miss, what went wrong and what to do.
    pub feedback: Vec<String>,
    #[serde(skip)]
    pub entry: Tested,
}

impl Criterion {
    /// `misses` word what is wrong, if the judge finds that something is.
    fn new(
        kind: CriterionKind,
        seen: &GradeObservations<'_>,
        misses: impl IntoIterator<Item = String>,
    ) -> Self {
        let ((id, what), entry) = (kind.id_and_statement(), seen.judge(kind));
        let feedback = match entry.result {
            Verdict::Pass => Vec::new(),
            Verdict::Fail => misses.into_iter().collect(),
            Verdict::NotTested => vec![entry.note.clone()],
        };
        Self {
            id,
            what,
            result: entry.result,
            feedback,
            entry,
        }
    }
}

impl Grade {
    pub fn of(task: &Task, attempts: &Attempts) -> Self {
        let healthy = &attempts.healthy;
        let (graded, further): (Vec<_>, Vec<_>) =
            missed_faults(task, attempts).partition(|(flaw, _)| is_graded(*flaw));
        let faulty = attempts.faulty.iter().filter(|(flaw, _)| is_graded(*flaw));
        let seen = GradeObservations::new(
            task.cases().map(|(_, size)| size),
            healthy.iter().map(|attempt| &attempt.run).collect(),
            faulty.map(|(_, attempt)| &attempt.run).collect(),
        );
        let unsent = healthy
            .iter()
            .find_map(|attempt| unsent_cases(task, attempt));
        let criteria = vec![
            Criterion::new(
                CriterionKind::Healthy,
                &seen,
                healthy.iter().find_map(false_alarm),
            ),
            Criterion::new(CriterionKind::Stable, &seen, [UNSTABLE.to_owned()]),
            Criterion::new(CriterionKind::Cases, &seen, unsent),
            Criterion::new(
                CriterionKind::Cleanup,
                &seen,
                healthy.iter().find_map(users_left),
            ),
            Criterion::new(
                CriterionKind::Faults,
                &seen,
                graded.into_iter().map(|(_, miss)| miss),
            ),
        ];
        let is_met = criteria
            .iter()
            .all(|criterion| criterion.result == Verdict::Pass);
        let further = further.into_iter().map(|(_, miss)| miss);
        Self {
            exercise: task.exercise.to_string(),
            result: if is_met { Verdict::Pass } else { Verdict::Fail },
            criteria,
            advice: further
                .chain(no_prefix(healthy))
                .chain(untidy_failure(attempts))
                .collect(),
        }
    }
}

fn false_alarm(attempt: &Attempt) -> Option<String> {
    let last = attempt.process.last_line();
    match attempt.process.status {
        Some(status) if status.success() => None,
        Some(status) => Some(format!(
            "nothing was wrong with the app, and your script ended with {status}. Its \
             last line: {last:.300}"
        )),
        None => Some(
            "your script did not end in time, and was stopped. Give each request a \
             timeout, and wait for no input"
                .to_owned(),
        ),
    }
}

fn unsent_cases(task: &Task, attempt: &Attempt) -> Option<String> {
    let sent = attempt
        .record
        .sent
        .iter()
        .filter(|(limit, _)| *limit == task.limit());
    let sent: Vec<_> = sent.map(|(_, size)| *size).collect();
    let unsent = task
        .cases()
        .into_iter()
        .filter(|(_, size)| !sent.contains(size));
    let unsent = unsent
        .map(|(case, size)| format!("{case} ({})", task.amount(size)))
        .join(", ");
    let largest = sent.iter().rev().take(MOST_LISTED).rev().join(", ");
    match (unsent.is_empty(), sent.is_empty()) {
        (true, _) => None,
        (_, true) => Some(format!(
            "the app never got {unsent}, nor any other size. Take its address from \
                 BASE_URL or from an argument with {{url}}"
        )),
        _ => Some(format!(
            "the app never got {unsent}; it got {largest}. Only the sizes next to a \
                 limit show where it is"
        )),
    }
}

fn users_left(attempt: &Attempt) -> Option<String> {
    let left = attempt
        .record
        .users_left
        .iter()
        .take(MOST_LISTED)
        .join(", ");
    (!left.is_empty()).then(|| {
        format!(
            "the app still has {left:.300}. End with DELETE /me, with the token and {{password}}"
        )
    })
}

fn missed_faults<'a>(
    task: &'a Task,
    attempts: &'a Attempts,
) -> impl Iterator<Item = (Flaw, String)> + 'a {
    attempts.faulty.iter().filter_map(|(flaw, attempt)| {
        let said = match attempt.run.transcript.reaction(attempts.baseline()?) {
            Reaction::Missed => "still said pass",
            Reaction::NotTested => "said `not tested`, which is not a fail",
            Reaction::Hung => "hung, and was stopped",
            _ => return None,
        };
        let (wrong, hint) = task.explain(*flaw);
        let fault = Fault::Limit(task.limit(), *flaw);
        Some((
            *flaw,
            format!("{wrong} and your script {said}. {hint} (--fault {fault})"),
        ))
    })
}

fn no_prefix(healthy: &[Attempt]) -> Option<String> {
    let emails = healthy.iter().flat_map(|attempt| &attempt.record.signed_up);
    let starts = emails.map(|email| email.chars().take(SHORTEST_PREFIX).collect::<String>());
    (starts.unique().count() > 1).then(|| {
        "your emails have no common prefix. Start each with your tester's name, so that \
         your accounts can be told from others'"
            .to_owned()
    })
}

fn untidy_failure(attempts: &Attempts) -> Option<String> {
    let leaves_users = |attempt: &Attempt| !attempt.record.users_left.is_empty();
    let only_on_faults = attempts
        .faulty
        .iter()
        .any(|(_, attempt)| leaves_users(attempt))
        && !attempts.healthy.iter().any(leaves_users);
    only_on_faults.then(|| {
        "when a case fails, your script leaves its user behind. Clean up in a `finally`".to_owned()
    })
}
