//! `fencepost init`: the starter, and drafts from the documents that real frameworks generate.

use crate::support::{Mock, Project, Reply, Run, Server, python, repository};

const YAML: &str = "openapi: 3.0.3
servers: [{ url: /v1 }]
paths:
  /search:
    get:
      parameters:
        - { in: query, name: n, schema: { type: integer, maximum: 5, exclusiveMaximum: true } }
      responses: { 200: { description: found } }
";

fn draft(project: &Project, source: &str) -> Run {
    project.run(&["init", "api.toml", "--openapi", source])
}

#[test]
fn the_starter_runs_and_nothing_is_overwritten() {
    let (app, project) = (Server::practice(&[]), Project::new());
    project.run(&["init", "specs/first.toml"]).exits(0);
    project
        .run(&["run", "specs/first.toml", "--url", &app.url()])
        .exits(0)
        .probe("notes")
        .passes();

    let project = project.file("mine.toml", "mine");
    project
        .run(&["init", "mine.toml"])
        .exits(2)
        .prints("exists");
    assert_eq!(project.read("mine.toml"), "mine");
}

#[test]
fn a_relative_server_is_kept_under_the_url_given() {
    let mock = Mock::start(
        |request| match request.target.strip_prefix("/v1/search?n=") {
            Some(n) if n.parse::<i64>().is_ok_and(|n| n < 5) => Reply::status(200),
            Some(_) => Reply::status(400),
            None => Reply::status(404),
        },
    );
    let project = Project::new().file("api.yaml", YAML);
    draft(&project, "api.yaml").exits(0).prints("--url");
    let run = project.run(&["run", "api.toml", "--url", &mock.url()]);
    run.exits(0).probe("GET /search query n").passes();
}

#[test]
fn a_document_that_cannot_be_read_is_named_and_leaves_no_file() {
    for (document, reason) in [
        ("{ \"openapi\": ", "not valid"),
        ("swagger: '1.2'", "Swagger 1.2"),
        ("<html>", "not an OpenAPI"),
    ] {
        let project = Project::new().file("document", document);
        draft(&project, "document").exits(2).prints(reason);
        assert!(!project.path("api.toml").exists());
    }
    let mock = Mock::start(|_| Reply::status(404));
    draft(&Project::new(), &mock.url()).exits(2).prints("404");
}

#[test]
fn a_document_is_fetched_only_from_an_allowed_host() {
    let mock = Mock::start(|_| Reply::status(200));
    // This leads to the same mock, and is not a loopback address.
    let elsewhere = format!("http://0.0.0.0:{}/", mock.port());
    draft(&Project::new(), &elsewhere)
        .exits(2)
        .prints("--allow-host");
    let redirector = Mock::start(move |_| Reply::status(302).header("location", &elsewhere));
    draft(&Project::new(), &redirector.url())
        .exits(2)
        .prints("--allow-host");
    assert_eq!(mock.connections(), 0);
}

/// Drafts from the healthy app, which must pass; then exactly the drifted bounds must fail.
fn draft_holds_until_the_app_drifts(
    app: fn(&str) -> Server,
    document: &str,
    drifts: &[(&str, &str)],
) -> (Run, Run) {
    let (healthy, project) = (app(""), Project::new());
    let init = draft(&project, &(healthy.url() + document));
    init.exits(0);
    let run = ["run", "api.toml", "--var", "token=open-sesame"];
    let passing = project.run(&run);
    passing.exits(0).report().has(0, "left_behind");

    let drifted = app(&drifts
        .iter()
        .map(|(bound, _)| *bound)
        .collect::<Vec<_>>()
        .join(" "));
    let failing = project.run(&[&run[..], &["--url", &drifted.url()]].concat());
    for (_, probe) in drifts {
        passing.probe(probe).passes();
        failing.probe(probe).fails();
    }
    failing.exits(1).report().has(drifts.len(), "bugs");
    (init, passing)
}

#[test]
#[ignore = "needs FastAPI; run scripts/test"]
fn a_draft_from_fastapi_holds_until_the_app_drifts() {
    let shop = |drift: &str| {
        Server::start(|port, _| {
            let mut command = python();
            command.args(["-m", "uvicorn", "shop:app", "--port", &port.to_string()]);
            command
                .args(["--app-dir", &repository("tests/apps/fastapi")])
                .env("DRIFT", drift);
            command
        })
    };
    let drifts = [
        ("name", "POST /products name"),
        ("price", "POST /products price"),
        ("tags", "POST /products tags"),
        ("label", "POST /products part.label"),
        ("label", "POST /products part.parts[].label"),
        ("limit", "GET /products query limit"),
        ("client", "GET /products header x-client"),
        ("month", "GET /sales/{month} path month"),
        ("text", "POST /reviews text"),
        ("photo", "POST /photos photo"),
    ];
    let (init, run) = draft_holds_until_the_app_drifts(shop, "/openapi.json", &drifts);
    init.prints("  POST /reviews text")
        .never_prints("POST /products")
        .prints("--var token=");
    run.probe("POST /products code").passes();
    run.probe("PUT /products/{product_id} query name").passes();
    run.probe("DELETE /products/{product_id} query why (left out)")
        .is_not_tested();
}

#[test]
#[ignore = "needs drf-spectacular; run scripts/test"]
fn a_draft_from_drf_spectacular_holds_until_the_app_drifts() {
    let library = |drift: &str| {
        Server::start(|port, _| {
            let mut command = python();
            command.arg(repository("tests/apps/django/library.py"));
            command.arg(port.to_string()).env("DRIFT", drift);
            command
        })
    };
    let drifts = [
        ("name", "POST /authors/ name"),
        ("rank", "POST /authors/ rank"),
        ("name", "PUT /authors/{id}/ name"),
        ("rank", "PUT /authors/{id}/ rank"),
        ("name", "PATCH /authors/{id}/ name"),
        ("rank", "PATCH /authors/{id}/ rank"),
    ];
    let (_, run) = draft_holds_until_the_app_drifts(library, "/schema", &drifts);
    run.probe("POST /authors/ email").passes();
    run.probe("POST /books/ title").passes();
}
