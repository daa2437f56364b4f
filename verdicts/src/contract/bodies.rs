//! The claim that each JSON reply fits its schema.

use std::{borrow::Cow, collections::HashMap};

use fencepost_evidence::{Extent, NotJson};
use fencepost_specs::{DocumentedApi, is_json};
use itertools::Itertools;
use jsonschema::{Draft, Validator};
use serde_json::{Value as Json, json};

use super::{ContractFinding, DocumentedCall, bugs};
use crate::{
    proof::{Breach, ClaimVerdict, ControlEvidence, TestResult, decide},
    words::counted,
};

/// How many fields of a reply are altered in search of a control.
const ALTERED_FIELDS: usize = 8;

/// What the document says of one sort of reply.
enum ReplySchema {
    Usable(Box<Validator>),
    /// It cannot be applied, for this reason.
    Unusable(String),
}

struct BodyCase<'a> {
    call: DocumentedCall<'a>,
    schema: &'a ReplySchema,
    body: ReplyBody<'a>,
    /// What was done to the body to make it a control.
    alteration: Option<String>,
}

enum ReplyBody<'a> {
    Json(Cow<'a, Json>),
    /// A success that is not JSON. Only a schema that allows any text allows it.
    Other(Json),
    /// It says that it is JSON, and is not.
    Malformed,
    /// It is too large, too deep or packed.
    Unread,
}

pub(super) fn judge(api: &DocumentedApi, calls: &[DocumentedCall<'_>]) -> ContractFinding {
    let sort = |call: &DocumentedCall<'_>| {
        (
            call.operation.to_string(),
            call.exchange.status,
            media_type(call),
        )
    };
    let with_body = calls.iter().filter(|call| has_body(call));
    let schemas: HashMap<_, _> = with_body
        .clone()
        .unique_by(|call| sort(call))
        .map(|call| (sort(call), schema(api, call)))
        .collect();
    let cases = with_body.filter_map(|call| {
        Some(BodyCase {
            call: *call,
            schema: schemas.get(&sort(call))?.as_ref()?,
            body: body(call),
            alteration: None,
        })
    });
    let cases = cases.collect_vec();

    let sorts = cases.iter().unique_by(|case| sort(&case.call));
    let controls =
        sorts.filter_map(|case| altered(case).find(|it| matches!(test(it), TestResult::No(_))));
    let controls = controls.collect_vec();
    let checked = controls
        .iter()
        .map(|case| case.call.operation)
        .unique()
        .count();
    let breach = |case: &BodyCase<'_>, seen: String| Breach {
        expected: format!("{} fits its schema", subject(case)),
        actual: seen.clone(),
        summary: seen,
        exchange: Some(case.call.exchange.line),
    };
    let control = ControlEvidence::or_missing(
        controls.first(),
        "the schemas of the replies that were seen allow anything; describe the replies in the document",
    );
    let verdict = if cases.is_empty() {
        let reason =
            "no reply that was seen has a JSON schema in the document; add a probe that gets one";
        ClaimVerdict::NotTested(reason.to_owned())
    } else {
        decide(test, &cases, control).or_broken(breach)
    };
    ContractFinding {
        verdict,
        bugs: bugs(&cases, test, breach),
        held: format!(
            "the replies of {} fit their schemas",
            counted(checked as u64, "operation")
        ),
    }
}

fn test(case: &BodyCase<'_>) -> TestResult {
    let validator = match case.schema {
        ReplySchema::Usable(validator) => validator,
        ReplySchema::Unusable(reason) => {
            return TestResult::Unknown(format!(
                "the schema for {} cannot be used: {reason}",
                subject(case)
            ));
        }
    };
    let fault = match &case.body {
        ReplyBody::Json(value) => validator.validate(value).err().map(|error| {
            let place = match error.instance_path().as_str() {
                "" => "the body".to_owned(),
                pointer => pointer.to_owned(),
            };
            let problem = error.masked_with("the value");
            format!("does not fit its schema: at {place}, {problem}")
        }),
        ReplyBody::Other(text) => {
            (!validator.is_valid(text)).then(|| "is not JSON, and is documented as JSON".to_owned())
        }
        ReplyBody::Malformed => {
            Some("has the media type of JSON, and is not valid JSON".to_owned())
        }
        ReplyBody::Unread => {
            return TestResult::Unknown(format!(
                "{} is too large, too deep or packed",
                subject(case)
            ));
        }
    };
    let altered = case
        .alteration
        .as_ref()
        .map_or(String::new(), |how| format!(", with {how},"));
    fault.map_or(TestResult::Yes, |fault| {
        TestResult::No(format!("{}{altered} {fault}", subject(case)))
    })
}

fn subject(case: &BodyCase<'_>) -> String {
    format!(
        "the {} reply of {}",
        case.call.exchange.status, case.call.operation
    )
}

fn media_type(call: &DocumentedCall<'_>) -> String {
    call.exchange.answer.media_type().unwrap_or_default()
}

/// An error page that is not JSON may be a proxy's, so only a success must be what the document says.
fn has_body(call: &DocumentedCall<'_>) -> bool {
    let (exchange, is_json) = (call.exchange, is_json(&media_type(call)));
    match exchange.status {
        _ if exchange.method == "HEAD" => false,
        204..=206 | 304 => false,
        200..=299 => true,
        _ => is_json && !exchange.answer.text.is_empty(),
    }
}

fn schema(api: &DocumentedApi, call: &DocumentedCall<'_>) -> Option<ReplySchema> {
    let response = api.response(call.operation, call.exchange.status)?;
    let options = jsonschema::options()
        .with_draft(Draft::Draft202012)
        .offline();
    Some(match response.schema(&media_type(call)).transpose()? {
        Ok(schema) => match options.build(&schema) {
            Ok(validator) => ReplySchema::Usable(Box::new(validator)),
            Err(error) => ReplySchema::Unusable(format!("{:.300}", error.to_string())),
        },
        Err(error) => ReplySchema::Unusable(error.to_string()),
    })
}

fn body<'a>(call: &DocumentedCall<'a>) -> ReplyBody<'a> {
    let answer = &call.exchange.answer;
    match answer.json() {
        Ok(value) => ReplyBody::Json(Cow::Borrowed(value)),
        _ if answer.extent == Extent::Head && answer.text.is_empty() => ReplyBody::Unread,
        _ if !is_json(&media_type(call)) || answer.text.is_empty() => {
            ReplyBody::Other(answer.text.as_str().into())
        }
        Err(NotJson::PastLimit) => ReplyBody::Unread,
        Err(NotJson::Invalid) => ReplyBody::Malformed,
    }
}

/// The reply of `case` with one field, and then the whole, replaced by a value of another type.
fn altered<'a>(case: &BodyCase<'a>) -> impl Iterator<Item = BodyCase<'a>> {
    let value = match &case.body {
        ReplyBody::Json(value) => Some(&**value),
        _ => None,
    };
    let other = |value: &Json| {
        if value.is_string() {
            json!([])
        } else {
            json!("?")
        }
    };
    let fields = value
        .and_then(Json::as_object)
        .into_iter()
        .flatten()
        .take(ALTERED_FIELDS);
    let in_field = fields.filter_map(move |(name, field)| {
        let mut copy = value?.clone();
        *copy.get_mut(name)? = other(field);
        Some((format!("`{name}` altered to {}", other(field)), copy))
    });
    let whole = value.map(|value| {
        (
            format!("its body altered to {}", other(value)),
            other(value),
        )
    });
    in_field.chain(whole).map(|(how, value)| BodyCase {
        call: case.call,
        schema: case.schema,
        body: ReplyBody::Json(Cow::Owned(value)),
        alteration: Some(how),
    })
}
