//! What a lock must refuse, and whom it must leave alone.

use fencepost_specs::Steps;

use super::series::Series;
use crate::{
    finding::Conclusion,
    judge::{Reading, Rubric},
    running::{Case, How, Seen},
};

async fn ask(
    case: &Case<'_>,
    name: &str,
    steps: &Steps,
    series: &Series,
    judge: impl FnOnce(&Case<'_>, &Seen, &Rubric) -> Conclusion,
) -> Conclusion {
    let Some((_, rubric)) = series.lock_proof() else {
        return Conclusion::NotTested(format!("{name}: there was no lock"));
    };
    // What it captures, such as another user's token, must not reach the series that follows.
    let mut case = case.clone();
    case.label = name.to_owned();
    match case.send(steps, &How::default()).await {
        Ok(seen) => judge(&case, &seen, rubric),
        Err(obstacle) => Conclusion::NotTested(format!("{name}: {}", obstacle.reason)),
    }
}

/// Whether `seen` has the method of the series' attempts, and a path that ends as theirs does.
fn is_like_an_attempt(seen: &Seen, series: &Series) -> bool {
    fn route(request_line: &str) -> Option<(&str, &str)> {
        let (method, url) = request_line.split('?').next()?.split_once(' ')?;
        Some((method, url.trim_end_matches('/').rsplit('/').next()?))
    }
    let attempt = series.lock_proof().map(|(proof, _)| &proof.exchange.sent);
    attempt.is_some_and(|attempt| route(&attempt.action) == route(&seen.exchange.sent.action))
}

/// `steps` must be refused, with the lock's own status.
pub(super) async fn must_be_refused(
    case: &Case<'_>,
    name: &str,
    steps: &Steps,
    series: &Series,
) -> Conclusion {
    let judge = |case: &Case<'_>, seen: &Seen, rubric: &Rubric| {
        let (reply, outcome) = (&seen.exchange.reply, &seen.observation.outcome);
        let expected = format!(
            "\"{name}\" is refused as the lock refuses: {}",
            series.last.note
        );
        let is_lost = matches!(seen.observation.status(), Some(404 | 405))
            && !is_like_an_attempt(seen, series);
        match rubric.read(&seen.observation) {
            Reading::Refused if seen.observation.status() == series.last.status => {
                Conclusion::Pass(format!("refused with {outcome}"))
            }
            Reading::OtherRefusal if is_lost => {
                Conclusion::NotTested(format!("{name}: {reply}; check its method and its path"))
            }
            Reading::Refused | Reading::OtherRefusal | Reading::Crashed => Conclusion::fail(
                format!(
                    "while locked, \"{name}\" gets {outcome}, which tells it from any other attempt"
                ),
                expected,
                case.proof(seen),
            ),
            Reading::Accepted | Reading::OtherSuccess => Conclusion::fail(
                format!("\"{name}\" gets past the lock, with {outcome}"),
                expected,
                case.proof(seen),
            ),
            Reading::Both
            | Reading::Denied
            | Reading::Unknown
            | Reading::NoAnswer
            | Reading::NotSent => Conclusion::NotTested(format!("{name}: {reply}")),
        }
    };
    ask(case, name, steps, series, judge).await
}

/// `steps` must not be refused. Only an answer that shows them getting through is a pass.
pub(super) async fn must_get_through(
    case: &Case<'_>,
    steps: &Steps,
    series: &Series,
) -> Conclusion {
    let judge = |case: &Case<'_>, seen: &Seen, rubric: &Rubric| match rubric.read(&seen.observation)
    {
        Reading::Refused => Conclusion::fail(
            "the lock also refuses the bystander",
            "the bystander is not refused",
            case.proof(seen),
        ),
        // `allowed = 401` describes a failed login. Elsewhere a 401 never got as far as the lock.
        Reading::Accepted
            if seen.expected.is_none()
                && matches!(seen.observation.status(), Some(401 | 403))
                && !is_like_an_attempt(seen, series) =>
        {
            Conclusion::NotTested(format!(
                "the bystander got {}; if that shows it getting through, give it an `expect`",
                seen.exchange.reply
            ))
        }
        reading if seen.went_well() || reading == Reading::Accepted && seen.expected.is_none() => {
            Conclusion::Pass(format!("got through with {}", seen.observation.outcome))
        }
        _ => Conclusion::NotTested(format!(
            "the bystander got {}, which is neither the lock nor a success",
            seen.exchange.reply
        )),
    };
    ask(case, "bystander", steps, series, judge).await
}
