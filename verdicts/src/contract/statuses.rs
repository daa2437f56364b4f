//! The claim that each status seen is documented.

use fencepost_specs::DocumentedApi;
use itertools::Itertools;

use super::{ContractFinding, DocumentedCall, bugs};
use crate::proof::{Breach, ControlEvidence, TestResult, decide};

/// A call, and the status that it had or is given.
type StatusCase<'a> = (DocumentedCall<'a>, i32);

pub(super) fn judge(api: &DocumentedApi, calls: &[DocumentedCall<'_>]) -> ContractFinding {
    let cases = calls.iter().map(|call| (*call, call.exchange.status));
    let cases = cases
        .unique_by(|(call, status)| (call.operation, *status))
        .collect_vec();
    let test = |(call, status): &StatusCase<'_>| {
        let altered = if *status == call.exchange.status {
            ""
        } else {
            ", once its reply is altered to have that"
        };
        TestResult::of(api.response(call.operation, *status).is_some(), || {
            format!(
                "{} does not document status {status}{altered}",
                call.operation
            )
        })
    };
    let breach = |(
        DocumentedCall {
            operation,
            exchange,
        },
        status,
    ): &StatusCase<'_>,
                  _| Breach {
        summary: format!("{operation} answered with status {status}, which is not documented"),
        expected: format!(
            "{operation} has one of its documented statuses ({}), or the document lists {status}",
            api.statuses(operation).join(", ")
        ),
        actual: format!("status {status}"),
        exchange: Some(exchange.line),
    };
    let altered = cases
        .iter()
        .flat_map(|(call, _)| [418, 599, 399, 299].map(|status| (*call, status)));
    let control = altered
        .into_iter()
        .find(|case| test(case) != TestResult::Yes);
    let control = ControlEvidence::or_missing(
        control.as_ref(),
        "every operation that was seen allows any status, as `default` does, so none could be wrong",
    );
    ContractFinding {
        verdict: decide(test, &cases, control).or_broken(breach),
        bugs: bugs(&cases, test, breach),
        held: "each status is documented".to_owned(),
    }
}
