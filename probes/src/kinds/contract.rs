//! `[[contract]]`: gets the API's description, sends its examples, and hands over the tester's exchanges.

use fencepost_evidence::Extent;
use fencepost_specs::{
    ApiDescription, Contract, DocumentPlace, DocumentedApi, DocumentedOperation, Steps,
};
use fencepost_verdicts::{
    Cause, Judgement, StepError, StepResult,
    contract::{self, ExampleOutcome, HttpExchange, ServedApi},
};
use serde_json::Value as Json;
use url::Url;

use super::context::ProbeContext;
use crate::running::{CaseRun, History, StepOptions};

const MOST_EXAMPLES: usize = 5000;

pub(super) async fn run(context: ProbeContext<'_>, contract: &Contract) -> Judgement {
    // Taken out meanwhile, so that the requests for the document are not added to it.
    let history = context.runner.history.take().unwrap_or_default();
    let mut case = context.case("document");
    let description = match case.prepare(context.prelude, None).await {
        Ok(()) => describe(contract, &case).await,
        Err(error) => Err(error),
    };
    let judgement = match description {
        Ok(description) => judge(context, contract, &case, description, &history).await,
        Err(error) => Judgement::not_tested(error.reason),
    };
    case.end().await;
    context.runner.history.replace(Some(history));
    judgement
}

async fn judge(
    context: ProbeContext<'_>,
    contract: &Contract,
    case: &CaseRun<'_>,
    description: ApiDescription,
    history: &History,
) -> Judgement {
    let served = ServedApi::new(
        DocumentedApi::new(description),
        &contract.target,
        &history.exchanges,
    );
    let operations = served.api.operations();
    let unused = contract
        .tried
        .iter()
        .filter(|glob| !operations.iter().any(|it| it.matches(glob)));
    let unused = unused.map(|glob| {
        format!("`try` has {glob:?}, which is no operation; write it as \"POST /path\"")
    });
    let mut outcomes: Vec<_> = unused.map(ExampleOutcome::Unanswered).collect();
    for operation in operations {
        let is_named = contract.tried.iter().any(|glob| operation.matches(glob));
        if !is_named && !operation.is_get() {
            continue;
        }
        let unsent = |why: &dyn std::fmt::Display| {
            format!("no example of {operation} was sent, because {why}")
        };
        match served.api.examples(operation, served.base()) {
            Ok(requests)
                if requests.is_empty() && contract.tried.contains(&operation.to_string()) =>
            {
                outcomes.push(ExampleOutcome::Unanswered(unsent(&"the document has none")));
            }
            Ok(requests) if outcomes.len() + requests.len() > MOST_EXAMPLES => {
                let why = format!("the document has more than {MOST_EXAMPLES}");
                outcomes.push(ExampleOutcome::Unanswered(unsent(&why)));
            }
            Ok(requests) => {
                for request in &requests {
                    outcomes.push(try_example(context, contract, case, operation, request).await);
                }
            }
            Err(missing) if is_named => outcomes.push(ExampleOutcome::Unanswered(unsent(&missing))),
            Err(missing) => outcomes.push(ExampleOutcome::Incomplete(unsent(&missing))),
        }
    }
    let judgement = contract::judge(&served, &history.exchanges, history.dropped, &outcomes);
    let shown = judgement
        .exchanges()
        .filter_map(|line| history.evidence.get(&line));
    shown.for_each(|evidence| context.notes.keep(evidence.clone()));
    judgement
}

async fn try_example<'a>(
    context: ProbeContext<'_>,
    contract: &Contract,
    case: &CaseRun<'_>,
    operation: &'a DocumentedOperation,
    request: &Json,
) -> ExampleOutcome<'a> {
    let mut case = case.clone();
    case.label = format!("example of {operation}");
    context.runner.announce(context.name, &case.label);
    let steps = contract.step(request, &case.scope);
    let reason = match send(&mut case, steps.map_err(StepError::from)).await {
        Ok(result) => match HttpExchange::of(&result) {
            Some(exchange) => {
                context.notes.keep(case.evidence(&result));
                return ExampleOutcome::Answered(operation, Box::new(exchange));
            }
            None => result.exchange.reply.to_string(),
        },
        Err(error) => error.reason,
    };
    ExampleOutcome::Unanswered(format!(
        "an example of {operation} could not be tried: {reason}"
    ))
}

async fn send(
    case: &mut CaseRun<'_>,
    steps: Result<Steps, StepError>,
) -> Result<StepResult, StepError> {
    case.send(&steps?, &StepOptions::default()).await
}

async fn describe(contract: &Contract, case: &CaseRun<'_>) -> Result<ApiDescription, StepError> {
    match &contract.document {
        DocumentPlace::File(path) => {
            Contract::read_document(path).map_err(|error| unusable(&path.display(), &error))
        }
        DocumentPlace::Target(url) => {
            let text = fetch(contract, case, url).await?;
            let mut description =
                ApiDescription::parse(&text).map_err(|error| unusable(url, &error))?;
            while let Some(name) = description.missing_file() {
                let text = match url.join(&format!("./{name}")) {
                    Ok(beside) => fetch(contract, case, &beside).await.ok(),
                    Err(_) => None,
                };
                description
                    .add_file(text.as_deref())
                    .map_err(|error| unusable(url, &error))?;
            }
            Ok(description)
        }
    }
}

async fn fetch(contract: &Contract, case: &CaseRun<'_>, url: &Url) -> Result<String, StepError> {
    let steps = contract.fetching(url, &case.scope);
    let result = send(&mut case.clone(), steps.map_err(StepError::from)).await?;
    match result.observation.answer().filter(|_| result.went_well()) {
        Some(answer) if answer.extent == Extent::Whole => Ok(answer.text.clone()),
        Some(_) => Err(unusable(
            url,
            &"it is too large for a reply; save it as a file beside the spec",
        )),
        None => Err(unusable(
            url,
            &format!("the request got {}", result.exchange.reply),
        )),
    }
}

fn unusable(place: &dyn std::fmt::Display, why: &dyn std::fmt::Display) -> StepError {
    let reason = format!("cannot read the document at {place}: {why}");
    StepError::new(Cause::WrongAnswer, reason)
}
