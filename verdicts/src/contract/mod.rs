//! `[[contract]]`: holds a tester's exchanges against the API's description.
//!
//! Each control is a real exchange, altered.

mod bodies;
mod examples;
mod statuses;

use fencepost_evidence::{Answer, Route};
use fencepost_specs::{DocumentedApi, DocumentedOperation};
use itertools::Itertools;
use url::Url;

use crate::{
    ClaimKind, Judgement, StepResult,
    proof::{Breach, ClaimVerdict, TestResult},
    words::counted,
};
pub use examples::ExampleOutcome;

/// A request, and the whole of its reply.
#[derive(Debug)]
pub struct HttpExchange {
    method: String,
    url: Url,
    status: i32,
    answer: Answer,
    /// Its line in the evidence.
    line: u64,
}

impl HttpExchange {
    /// The exchange of `result`, if that is a request with a reply of its own.
    pub fn of(result: &StepResult) -> Option<Self> {
        // The reply at the end of a redirect is another operation's.
        let seen = result.observation.answer().filter(|it| it.redirects == 0)?;
        let Some(Route::Request { method, url }) = &seen.route else {
            return None;
        };
        let text = seen.text.trim_start_matches('\u{feff}').to_owned();
        let mut answer = Answer::new(seen.response_class, seen.status, text);
        (answer.headers, answer.extent) = (seen.headers.clone(), seen.extent);
        Some(Self {
            method: method.clone(),
            url: url.clone(),
            status: seen.status?,
            answer,
            line: result.exchange.line,
        })
    }

    /// Exchanges with the same fingerprint get the same verdict.
    pub fn fingerprint(&self) -> blake3::Hash {
        let place = &self.url[..url::Position::AfterPath];
        let parts = (
            &self.method,
            place,
            self.status,
            self.answer.media_type(),
            self.answer.hash,
        );
        blake3::hash(format!("{parts:?}").as_bytes())
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        self.answer.text.len() + self.url.as_str().len()
    }
}

/// An API description, placed on its target.
pub struct ServedApi {
    /// The description.
    pub api: DocumentedApi,
    /// The target's origin, and whatever else stands before the document's paths.
    base: String,
}

impl ServedApi {
    /// Places `api` on `target`, at the first of its possible bases that one of `exchanges` bears out.
    pub fn new(api: DocumentedApi, target: &Url, exchanges: &[HttpExchange]) -> Self {
        let origin = target.origin().ascii_serialization();
        let bases = api
            .bases(target)
            .into_iter()
            .map(|base| format!("{origin}{base}"));
        let base = bases.find_or_first(|base| {
            exchanges
                .iter()
                .any(|it| operation_of(&api, base, it).is_some())
        });
        Self {
            base: base.unwrap_or_default(),
            api,
        }
    }

    /// The address that stands before the document's paths.
    pub fn base(&self) -> &str {
        &self.base
    }
}

fn operation_of<'a>(
    api: &'a DocumentedApi,
    base: &str,
    exchange: &HttpExchange,
) -> Option<&'a DocumentedOperation> {
    let path = exchange.url[..url::Position::AfterPath].strip_prefix(base)?;
    api.find(&exchange.method, path)
}

/// An exchange with one of the document's operations.
#[derive(Clone, Copy)]
struct DocumentedCall<'a> {
    operation: &'a DocumentedOperation,
    exchange: &'a HttpExchange,
}

/// What one claim came to.
struct ContractFinding {
    verdict: ClaimVerdict,
    /// One for each operation and status that breaks it.
    bugs: Vec<Breach>,
    /// What a pass says of it.
    held: String,
}

/// Judges a tester's `exchanges`, of which `dropped` more could not be kept, and what came of the `examples`.
pub fn judge(
    served: &ServedApi,
    exchanges: &[HttpExchange],
    dropped: u64,
    examples: &[ExampleOutcome<'_>],
) -> Judgement {
    let api = &served.api;
    let exchanges = exchanges
        .iter()
        .chain(examples.iter().filter_map(ExampleOutcome::exchange));
    let calls = exchanges.filter_map(|exchange| {
        let operation = operation_of(api, &served.base, exchange)?;
        Some(DocumentedCall {
            operation,
            exchange,
        })
    });
    let calls = calls.collect_vec();
    let seen = calls.iter().map(|call| call.operation).unique().count();
    let coverage = format!(
        "{seen} of {} seen",
        counted(api.operations().len() as u64, "operation")
    );
    let of_examples = examples::judge(api, examples);
    if seen == 0 && of_examples.as_ref().is_none_or(|it| it.bugs.is_empty()) {
        return Judgement::not_tested(format!(
            "{coverage}: no request of this tester went to a path of the document below {}; \
             run it with the probes that call the API",
            served.base
        ));
    }

    let mut judgement = Judgement {
        moot: of_examples.is_none().then_some(ClaimKind::Examples),
        ..Judgement::default()
    };
    let mut notes = vec![coverage.clone()];
    let of_replies = [
        (ClaimKind::Statuses, statuses::judge(api, &calls)),
        (ClaimKind::Bodies, bodies::judge(api, &calls)),
    ];
    for (claim, mut finding) in of_replies
        .into_iter()
        .chain(of_examples.map(|it| (ClaimKind::Examples, it)))
    {
        if dropped > 0 && finding.verdict.is_proved() && claim != ClaimKind::Examples {
            let reason = format!(
                "{} did not fit in memory; split the spec",
                counted(dropped, "exchange")
            );
            finding.verdict = ClaimVerdict::NotTested(reason);
        }
        let (result, note) = finding.verdict.as_case(&finding.held);
        let note = format!("{note} ({coverage})");
        judgement
            .cases
            .push(crate::judgement::case(claim.id(), result, &note));
        judgement.add(claim, finding.verdict);
        judgement.bugs.extend(finding.bugs);
        notes.push(finding.held);
    }
    notes.extend(
        judgement
            .moot
            .map(|_| "there is no example request to send".to_owned()),
    );
    judgement.summary = notes.join("; ");
    judgement.lessons = examples
        .iter()
        .filter_map(ExampleOutcome::lesson)
        .unique()
        .collect();
    judgement
}

/// The bugs among `cases`: one for each thing that `test` sees, as `breach` words it.
fn bugs<E>(
    cases: &[E],
    test: impl Fn(&E) -> TestResult,
    breach: impl Fn(&E, String) -> Breach,
) -> Vec<Breach> {
    let refuted = cases.iter().filter_map(|case| match test(case) {
        TestResult::No(seen) => Some(breach(case, seen)),
        _ => None,
    });
    refuted
        .unique_by(|breach| breach.expected.clone())
        .collect()
}

#[cfg(test)]
mod tests;
