use fencepost_specs::ApiDescription;

use super::*;
use crate::testing::{items, outline, reported, step, table};

const DOCUMENT: &str = "openapi: 3.1.0
servers: [{ url: /v1 }]
paths:
  /a:
    get: &described
      responses:
        200: &reply { content: { application/json: { schema: { type: object, properties: { n: { type: integer } } } } } }
        204: *reply
        303: {}
        400: *reply
    head: *described
  /a/{id}: { get: *described }
  /any: { get: { responses: { default: { content: { application/json: { schema: {} } } } } } }
  /text: { get: { responses: { 200: { content: { application/json: { schema: { type: string } } } } } } }
  /odd: { get: { responses: { 200: { content: { application/json: { schema: { $ref: '#/none' } } } } } } }
";

fn exchange(text: &str) -> Option<HttpExchange> {
    HttpExchange::of(&step(&text.replacen(" /", " /v1/", 1)))
}

fn judged(exchanges: &str, dropped: u64, examples: &str) -> String {
    let exchanges = items(exchanges).filter_map(exchange).collect_vec();
    let api = DocumentedApi::new(ApiDescription::parse(DOCUMENT).unwrap());
    let served = ServedApi::new(api, &"http://app.test".parse().unwrap(), &exchanges);
    let example = |item| match item {
        "unanswered" => ExampleOutcome::Unanswered(item.to_owned()),
        "incomplete" => ExampleOutcome::Incomplete(item.to_owned()),
        _ => {
            let exchange = exchange(item).unwrap();
            let operation = operation_of(&served.api, "http://app.test/v1", &exchange);
            ExampleOutcome::Answered(operation.unwrap(), Box::new(exchange))
        }
    };
    let examples = items(examples).map(example).collect_vec();
    let result = reported(judge(&served, &exchanges, dropped, &examples));
    format!(
        "{}; {} bugs; {} lessons",
        outline(&result),
        result.breaches.len(),
        result.lessons.len()
    )
}

#[test]
fn each_reply_must_be_as_the_document_says() {
    table(
        r#"GET /a -> 200 {"n":1}                          | pass: 1 of 6 operations seen
           GET /text -> 200 "x"; content-type: application/json | pass
           GET /b -> 200 {"n":1}                          | not tested: no request of this tester
           GET /a -> 200 {"n":1}; redirects: 1            | not tested: no request of this tester
           GET /a -> 200 {"n":"x"}                        | fail !bodies: at /n
           GET /a -> 200 {"n":1}, GET /a -> 409 {}, GET /a -> 409 [], GET /a -> 500 | fail !statuses: 2 bugs
           GET /a -> 200 {"n":1}, GET /a -> 200 {"n       | fail !bodies: is not valid JSON
           GET /a -> 200 {"n":1}, GET /a -> 200 <p>       | fail !bodies: is not JSON
           GET /a -> 200 {"n":1}, GET /a -> 200; content-type: application/json | fail !bodies: is not JSON
           GET /a -> 200 {"n":1}, GET /a -> 400 []        | fail !bodies
           GET /a -> 200 {"n":1}, GET /a -> 200 {; cut    | not tested ?bodies: too large
           GET /a -> 200 {"n":1}, GET /a -> 200; cut      | not tested ?bodies: too large
           GET /a -> 200 {"n":"\ud800"}                   | fail !bodies: at /n
           # These have no body to judge.
           GET /a -> 200 {"n":1}, HEAD /a -> 200, GET /a -> 204, GET /a -> 400 <p> | pass
           GET /a -> 200 {"n":1}, GET /a -> 400; content-type: application/json | pass
           GET /a -> 204                                  | not tested ?bodies: no reply that was seen
           GET /odd -> 200 {}                             | not tested ?bodies: cannot be used
           GET /any -> 200 {}                             | not tested ?statuses ?bodies: allows any status"#,
        |[exchanges]| judged(exchanges, 0, ""),
    );
    let crowded = judged("GET /a -> 200 {}", 1, "GET /a -> 200 {}");
    assert!(crowded.starts_with("not tested ?statuses ?bodies: 1 exchange did not fit"));
    assert!(
        judged("GET /a -> 409 {}, GET /a -> 200 {}", 1, "").starts_with("fail !statuses ?bodies")
    );
}

#[test]
fn each_example_must_be_accepted() {
    table(
        "GET /a -> 200 {}             | pass: 1 example accepted; 0 bugs; 0 lessons
         GET /a -> 303                | pass
         incomplete                   | pass: no example request to send; 0 bugs; 1 lessons
         unanswered                   | not tested ?examples
         GET /a -> 400 {}             | fail !examples: got status 400
         GET /a/1 -> 400 {}           | fail !examples
         GET /any -> 404 {}           | fail !examples
         GET /a/1 -> 404              | fail !statuses ?examples
         GET /any -> 302 {}           | not tested ?examples: sign-in page
         GET /any -> 401 {}           | not tested ?examples: about the caller
         GET /any -> 403 {}           | not tested ?examples: about the caller
         GET /any -> 503 {}           | not tested ?examples: taking no work
         HEAD /a -> 200               | pass: 1 lessons
         HEAD /a -> 400               | fail !examples: 0 lessons",
        |[examples]| judged("GET /a -> 200 {}", 0, examples),
    );
}
