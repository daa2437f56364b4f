//! Turns the verdicts on a script into a grade, and words what to try next.

use fencepost_evidence::{CriterionGrade, Grade, Masker, RelayedRequest, Tested, Verdict};
use itertools::Itertools;
use rust_decimal::Decimal;
use serde_json::Number;

use super::{
    AppRecord, CriterionKind, GradeObservations, Leftovers, ScriptExit, Transcript, Weight,
    transcript::Reaction,
};

/// Names that share fewer characters than this share them by chance.
const SHORTEST_PREFIX: usize = 2;
const MOST_LISTED: usize = 5;
const LONGEST_QUOTE: usize = 300;
/// Too Many Requests and Locked, which mean the same in every app.
const LOCK_STATUSES: [u16; 2] = [429, 423];

impl GradeObservations<'_> {
    /// The grade, masked, and a report's entry for each of its criteria.
    pub fn grade(&self, masker: &Masker) -> (Grade, Vec<Tested>) {
        let (mut score, mut max_score) = (Decimal::ZERO, Decimal::ZERO);
        let (mut criteria, mut entries) = (Vec::new(), Vec::new());
        let mut lockout = self.apps().find_map(|app| self.lockout(app));
        for (kind, points) in &self.rubric.points {
            let mut entry = self.judge(*kind);
            let mut criterion =
                CriterionGrade::new(kind.id_and_statement(), entry.result, number(*points));
            max_score += points;
            let mut feedback = match entry.result {
                Verdict::Pass => {
                    score += points;
                    Vec::new()
                }
                Verdict::Fail => self.misses(*kind, masker),
                Verdict::NotTested => vec![entry.note.clone()],
            };
            if !feedback.is_empty()
                && !matches!(kind, CriterionKind::Verdicts | CriterionKind::Faults)
            {
                feedback.extend(lockout.take());
            }
            criterion.feedback = feedback.iter().map(|line| masker.mask(line)).collect();
            entry.note = criterion.feedback.join("; ");
            criteria.push(criterion);
            entries.push(entry);
        }
        let mut grade = Grade::new(&self.rubric.name, criteria, [score, max_score].map(number));
        grade.task = masker.mask(&self.rubric.task);
        grade.advice = self
            .missed_faults(Weight::Advice)
            .iter()
            .map(|line| masker.mask(line))
            .collect();
        grade
            .advice
            .extend(self.no_prefix().into_iter().chain(self.untidy_failure()));
        (grade, entries)
    }

    /// What came of each healthy run and then of each faulty one, in a few words.
    pub fn outcomes(&self) -> Vec<&'static str> {
        let healthy = self
            .healthy
            .iter()
            .map(|run| match run.transcript.is_success() {
                true => "your script succeeded",
                false => "your script did not succeed",
            });
        let faulty = self.faulty.iter().map(|(_, run)| {
            match self.baseline().map(|it| run.transcript.reaction(it)) {
                None => "not counted",
                Some(Reaction::Noticed) => "your script noticed this fault",
                Some(_) => "your script missed this fault",
            }
        });
        healthy.chain(faulty).collect()
    }

    fn misses(&self, criterion: CriterionKind, masker: &Masker) -> Vec<String> {
        let miss = match criterion {
            CriterionKind::Healthy => self.healthy.iter().find_map(|run| self.false_alarm(&run.transcript, masker)),
            CriterionKind::Stable => Some(
                "unstable: two runs on the same healthy app gave different verdicts. Let only the app's answers \
                 decide them"
                    .to_owned(),
            ),
            CriterionKind::Cases => self.apps().find_map(|app| self.unsent_cases(app)),
            CriterionKind::Verdicts => Some(self.no_results().to_owned()),
            CriterionKind::Cleanup => self.apps().find_map(|app| match &app.leftovers {
                Leftovers::Found(what) => Some(format!("your script left data behind: {what}. Remove all that it makes before it ends")),
                Leftovers::None | Leftovers::Unknown(_) => None,
            }),
            CriterionKind::Faults => return self.missed_faults(Weight::Graded),
        };
        Vec::from_iter(miss)
    }

    fn false_alarm(&self, said: &Transcript, masker: &Masker) -> Option<String> {
        let quoted = |line: &String| format!("{:.LONGEST_QUOTE$}", masker.mask(line));
        let last = said.last_line.as_ref().map(quoted);
        let ended = |how: String| match &last {
            Some(last) => format!(
                "nothing was wrong with the app, and your script {how}. Its last line: {last}"
            ),
            None => {
                format!("nothing was wrong with the app, and your script {how}. It printed nothing")
            }
        };
        Some(match (said.exit, &said.reported_fail) {
            (ScriptExit::Hung, _) => format!(
                "your script did not end within {}, and was stopped. Give each request a timeout, and wait for \
                 no input",
                humantime::format_duration(self.rubric.timeout)
            ),
            (ScriptExit::Flooded, _) => {
                "your script printed far too much, and was stopped. Look for a loop that never ends"
                    .to_owned()
            }
            (ScriptExit::NotStarted, _) => {
                format!("your script did not start: {}", last.unwrap_or_default())
            }
            (_, Some(line)) => format!(
                "nothing was wrong with the app, and your script reported a fail: {}. Check what that case \
                 expects. A control that says no, as it must, is a pass",
                quoted(line)
            ),
            (ScriptExit::Code(0), None) => return None,
            (ScriptExit::Code(code), None) => ended(format!("ended with exit code {code}")),
        })
    }

    fn unsent_cases(&self, app: &AppRecord) -> Option<String> {
        let unsent = Some(self.rubric.unsent(app).join(", ")).filter(|it| !it.is_empty())?;
        let sent = app.sizes.values().flatten().sorted().dedup();
        let largest = sent.tail(MOST_LISTED).map(Decimal::normalize).join(", ");
        let last_turned_down = app
            .requests
            .iter()
            .rfind(|it| it.status.is_none_or(|status| status >= 400));
        Some(match last_turned_down.or(app.requests.last()) {
            None => format!(
                "the app never got {unsent}, nor any other request. Take its address from BASE_URL or from an \
                 argument with {{url}}"
            ),
            Some(request) if largest.is_empty() => format!(
                "the app never got {unsent} in a request that it could accept or refuse. Check the route, the \
                 field's name and the sign-in; it gave {}",
                answer_to(request)
            ),
            Some(_) => {
                format!(
                    "the app never got {unsent}; it got {largest}. Only the sizes next to a limit show where it is"
                )
            }
        })
    }

    fn no_results(&self) -> &'static str {
        match self.transcripts().first() {
            Some(said) if said.has_verdicts() => {
                "your script printed the same verdicts whatever was wrong with the app. Let the app's answer decide \
                 between pass and fail"
            }
            Some(said) if said.last_line.is_some() => {
                "nothing that your script prints for a healthy app changed under a fault. Print pass or fail for \
                 each case, and for a negative control"
            }
            _ => {
                "your script printed nothing. Print pass or fail for each case, and for a negative control"
            }
        }
    }

    fn missed_faults(&self, weight: Weight) -> Vec<String> {
        let runs = self
            .faulty
            .iter()
            .filter(|(fault, _)| fault.weight == weight);
        let misses = runs.filter_map(|(fault, run)| {
            let said = match run.transcript.reaction(self.baseline()?) {
                Reaction::Noticed => return None,
                Reaction::SaidPass => "still said pass",
                Reaction::SaidNothing => "reported no fail",
                Reaction::NotTested => "said `not tested`, which is not a fail",
                Reaction::Stopped => "did not end, and was stopped",
            };
            Some(format!(
                "the app {} and your script {said}. {} (fault {})",
                fault.wrong, fault.hint, fault.name
            ))
        });
        misses.collect()
    }

    /// A budget's case above is meant to meet the lock. Any further request that does was not.
    fn lockout(&self, app: &AppRecord) -> Option<String> {
        let is_lock =
            |status: u16| LOCK_STATUSES.contains(&status) || app.lock_statuses.contains(&status);
        let locked: Vec<_> = app
            .requests
            .iter()
            .filter(|it| it.status.is_some_and(is_lock))
            .collect();
        let is_refused_case = |edge: &&super::GradedEdge| {
            app.caller_fields.contains_key(&edge.probe)
                && app
                    .sizes
                    .get(&edge.probe)
                    .is_some_and(|sizes| sizes.contains(&edge.outside()))
        };
        // A script that succeeds may also test a budget that is not being graded.
        let succeeds = self.healthy.iter().all(|run| run.transcript.is_success());
        let meant = self.rubric.edges.iter().filter(is_refused_case).count();
        let meant = meant.max(usize::from(succeeds));
        let last = locked.last().filter(|_| locked.len() > meant)?;
        Some(format!(
            "your script seems to have locked itself out: the app refused {} of its requests as too many attempts, last with {}. \
             Sign in once, before any attempt is used up, and keep the token for what comes after",
            locked.len(),
            answer_to(last)
        ))
    }

    fn no_prefix(&self) -> Option<String> {
        let names = self.apps().flat_map(|app| &app.accounts);
        let mut starts = names.map(|name| name.chars().take(SHORTEST_PREFIX).collect::<String>());
        (!starts.all_equal()).then(|| {
            "your emails have no common prefix. Start each with your tester's name, so that your accounts can be \
             told from others'"
                .to_owned()
        })
    }

    fn untidy_failure(&self) -> Option<String> {
        let has_leftovers = |app: &AppRecord| matches!(app.leftovers, Leftovers::Found(_));
        let only_on_faults = self.faulty.iter().any(|(_, run)| has_leftovers(&run.app))
            && !self.apps().any(has_leftovers);
        only_on_faults.then(|| {
            "when a case fails, your script leaves data behind. Clean up in a `finally`".to_owned()
        })
    }
}

fn answer_to(request: &RelayedRequest) -> String {
    match request.status {
        Some(status) => format!("{status} to {}", request.route),
        None => format!("no answer to {}", request.route),
    }
}

fn number(points: Decimal) -> Number {
    points.normalize().to_string().parse().unwrap_or(0.into())
}
