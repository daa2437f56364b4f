//! The claim that each example request is accepted.

use fencepost_evidence::ResponseClass;
use fencepost_specs::{DocumentedApi, DocumentedOperation};
use itertools::Itertools;

use super::{ContractFinding, HttpExchange, bugs};
use crate::{
    proof::{Breach, ControlEvidence, TestResult, decide},
    words::counted,
};

/// What came of one example request.
#[non_exhaustive]
pub enum ExampleOutcome<'a> {
    /// This operation answered it.
    Answered(&'a DocumentedOperation, Box<HttpExchange>),
    /// It should have been sent, and was not or got no answer, for this reason.
    Unanswered(String),
    /// The examples of a GET make no whole request, for this reason.
    Incomplete(String),
}

impl ExampleOutcome<'_> {
    pub(super) fn exchange(&self) -> Option<&HttpExchange> {
        match self {
            Self::Answered(_, exchange) => Some(exchange),
            _ => None,
        }
    }

    pub(super) fn lesson(&self) -> Option<String> {
        match self {
            Self::Answered(operation, exchange) if !operation.is_get() && exchange.status < 400 => {
                Some(format!(
                    "an example of {operation} was sent, as `try` asks; what it changed is not undone"
                ))
            }
            Self::Incomplete(reason) => Some(reason.clone()),
            _ => None,
        }
    }
}

/// An example, and the class and status that its reply is given if it is the control.
type ExampleCase<'a> = (&'a ExampleOutcome<'a>, Option<(ResponseClass, i32)>);

/// With no example to send, there is no such claim.
pub(super) fn judge(
    api: &DocumentedApi,
    examples: &[ExampleOutcome<'_>],
) -> Option<ContractFinding> {
    let sent = examples
        .iter()
        .filter(|it| !matches!(it, ExampleOutcome::Incomplete(_)));
    let cases = sent.map(|example| (example, None)).collect_vec();
    let control = (cases.first()?.0, Some((ResponseClass::Refused, 400)));
    let test = |case: &ExampleCase<'_>| test(api, case);
    let breach = |(example, _): &ExampleCase<'_>, seen: String| Breach {
        expected: match example {
            ExampleOutcome::Answered(operation, _) => {
                format!("{operation} accepts its documented examples")
            }
            _ => String::new(),
        },
        actual: seen.clone(),
        summary: seen,
        exchange: example.exchange().map(|it| it.line),
    };
    Some(ContractFinding {
        verdict: decide(test, &cases, ControlEvidence::Observed(&control)).or_broken(breach),
        bugs: bugs(&cases, test, breach),
        held: format!("{} accepted", counted(cases.len() as u64, "example")),
    })
}

fn test(api: &DocumentedApi, (example, altered): &ExampleCase<'_>) -> TestResult {
    let (operation, exchange) = match example {
        ExampleOutcome::Answered(operation, exchange) => (operation, exchange),
        ExampleOutcome::Unanswered(reason) | ExampleOutcome::Incomplete(reason) => {
            return TestResult::Unknown(reason.clone());
        }
    };
    let (class, status) = altered.unwrap_or((exchange.answer.response_class, exchange.status));
    let seen = match altered {
        Some(_) => format!(
            "an example of {operation}, with its reply altered to status {status}, is not accepted"
        ),
        None => format!("an example of {operation} got status {status}"),
    };
    let unclear = |meaning: &str| TestResult::Unknown(format!("{seen}, {meaning}"));
    match class {
        ResponseClass::Redirected
            if !api
                .statuses(operation)
                .contains(&status.to_string().as_str()) =>
        {
            unclear("which may lead to a sign-in page; check the credentials under [target]")
        }
        _ if class.is_success() => TestResult::Yes,
        _ if class.is_about_the_caller() || class == ResponseClass::Forbidden => {
            unclear("which is about the caller; check the credentials under [target]")
        }
        _ if class.is_busy() => unclear("so the target was taking no work; run it again"),
        _ if status == 404 && operation.has_path_parameter() => {
            unclear("so the record that it names may not exist; make that in the set-up")
        }
        _ => TestResult::No(seen),
    }
}
