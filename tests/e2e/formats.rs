//! The HTML, JUnit and Markdown reports and the JSON Schemas, read by the programs they are for.

use std::fs;
use std::path::Path;
use std::process::Command;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

use crate::support::{Mock, NOTES, Project, Reply, Run, output_of, repository, run_spec};

const MARKUP: &str =
    r#"</pre></td>]]>"'><script>alert(1)</script><img id=intruder src=/beacon onerror=alert(1)>"#;
const ONE_PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/// A pass, a fail and an untested probe, with markup and illegal characters wherever they can get.
fn awkward_run() -> Run {
    let mock = Mock::start(|request| match (request.path(), request.note_length()) {
        ("/notes", ..=50) | (_, ..=49) => Reply::status(200),
        _ => Reply::text(422, format!("{MARKUP}\0\x1b\u{ffff}{}", "w".repeat(900))),
    });
    let short = NOTES.replace("notes", "memos");
    let spec = format!("{NOTES}{short}[[untested]]\nname = '''{MARKUP}'''\nreason = \"\\u0001\"");
    let run = run_spec(&mock.url(), &spec);
    run.exits(1);
    run
}

/// Adds what only a browser or a restart would give to a saved run.
fn add_screenshot_and_outage(run: &Run) {
    let (mut report, folder) = (run.report().json.clone(), &run.report().folder);
    fs::write(folder.join("page.png"), STANDARD.decode(ONE_PIXEL).unwrap()).unwrap();
    report["bugs"][0]["evidence"] = json!(["page.png"]);
    let sample = |at, outcome| json!({ "at_ms": at, "latency_ms": 0, "outcome": outcome });
    report["outages"] = json!([{
        "what": "restart", "failed": 2, "down_ms": 500, "longest_stall_ms": 0, "every_ms": 250,
        "samples": [sample(0, "healthy"), sample(250, "dropped"), sample(500, "unreachable")],
    }]);
    fs::write(folder.join("report.json"), report.to_string()).unwrap();
}

/// What Chromium makes of `page` at two widths, and the paths that it asked for.
fn inspect(page: String) -> (Vec<Value>, Vec<String>) {
    let inspector = fs::read(repository("tests/apps/pages/inspect-report.html")).unwrap();
    let mock = Mock::start(move |request| {
        let body = match request.path() {
            "/" => inspector.clone(),
            _ => page.clone().into_bytes(),
        };
        Reply::text(200, body).header("Content-Type", "text/html")
    });
    let profile = tempfile::tempdir().unwrap();
    let dom = output_of(
        Command::new("chromium")
            .args(["--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"])
            .args(["--no-proxy-server", "--disable-background-networking"])
            .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .arg(mock.url()),
    );
    let seen = dom.split(['>', ';']).find(|part| part.starts_with("seen="));
    let (_, seen) = form_urlencoded::parse(seen.expect(&dom).as_bytes())
        .next()
        .unwrap();
    let paths = mock.requests().into_iter().map(|it| it.target).collect();
    (serde_json::from_str(&seen).unwrap(), paths)
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn the_page_shows_everything_in_a_browser_and_a_reply_stays_text() {
    let run = awkward_run();
    add_screenshot_and_outage(&run);
    run.project.run(&["report", "test-results"]).exits(1);
    let (views, paths) = inspect(run.project.read("team-report/report.html"));

    assert_eq!([&views[0]["dark"], &views[1]["dark"]], [false, true]);
    let own = ["/", "/report.html", "/favicon.ico"];
    assert!(
        paths.iter().all(|it| own.contains(&it.as_str())),
        "{paths:?}"
    );
    for view in &views {
        let shows = |part: &str, text: &str| {
            let mut texts = view[part].as_array().unwrap().iter();
            let found = texts.any(|it| it.as_str().unwrap().contains(text));
            assert!(found, "no {text:?} in {part}: {view:#}");
        };
        assert_eq!(
            view["counts"],
            json!(["1 pass", "1 fail", "1 not tested", "3 in total"])
        );
        shows("command", "fencepost run spec.toml");
        shows("contents", "memos");
        shows("contents", MARKUP);
        shows("exchanges", MARKUP);
        shows("flags", "49 below");
        shows("flags", "50 at");
        shows("controls", "Control: a value of 50 characters was accepted");
        let numbers = ["overflow", "intruders", "failed_bars"].map(|it| &view[it]);
        assert_eq!(numbers, [0, 0, 2], "{view:#}");
        assert_eq!(view["pictures"], json!([1]));
        assert_eq!(
            view["filtered"],
            json!([["bug-1"], ["not-tested-1"], ["pass-1"]])
        );
    }
}

fn xpath(file: &Path, path: &str) -> String {
    let schema = repository("target/test-tools/junit-10.xsd");
    output_of(
        Command::new("xmllint")
            .args(["--noout", "--schema", &schema])
            .arg(file),
    );
    let found = output_of(Command::new("xmllint").args(["--xpath", path]).arg(file));
    found.trim_end().to_owned()
}

#[test]
#[ignore = "needs xmllint and the JUnit schema; run scripts/test"]
fn junit_is_valid_and_has_a_case_for_each_probe() {
    let run = awkward_run();
    let (mut report, folder) = (run.report().json.clone(), &run.report().folder);
    let file = folder.join("junit.xml");
    let counts = "concat(count(//testcase), count(//failure), count(//skipped), count(//error))";
    assert_eq!(xpath(&file, counts), "3110");
    assert_eq!(xpath(&file, "string(//testcase[failure]/@name)"), "memos");
    assert_eq!(xpath(&file, "string(//testcase[skipped]/@name)"), MARKUP);

    report["complete"] = json!(false);
    fs::write(folder.join("report.json"), report.to_string()).unwrap();
    run.project.run(&["report", "test-results"]).exits(1);
    assert_eq!(
        xpath(&run.project.path("team-report/junit.xml"), counts),
        "4111"
    );
}

#[test]
fn a_run_lists_every_format_that_it_wrote() {
    let run = awkward_run();
    for file in ["report.html", "report.md", "junit.xml"] {
        assert!(run.report().list("files_added").contains(&json!(file)));
        assert!(run.report().read(file).contains("memos"));
    }
}

/// Prints a line for each document on the command line that does not fit the schema before it.
const VALIDATE: &str = r#"
import json, sys, jsonschema
schema = json.loads(open(sys.argv[1]).read())
kind = jsonschema.validators.validator_for(schema)
kind.check_schema(schema)
for name in sys.argv[2:]:
    document = json.loads(open(name).read())
    if error := jsonschema.exceptions.best_match(kind(schema).iter_errors(document)):
        print(name, error.json_path, error.message[:200])
"#;

fn misfits(schema: &str, files: &[impl AsRef<Path>]) -> Vec<String> {
    let project = Project::new();
    let schema = project.run(&["schema", schema]).exits(0).stdout.clone();
    let project = project.file("schema.json", schema);
    let mut python = Command::new("/usr/bin/python3");
    python
        .args(["-c", VALIDATE])
        .arg(project.path("schema.json"));
    let lines = output_of(python.args(files.iter().map(AsRef::as_ref)));
    lines.lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs Python's jsonschema; run scripts/test"]
fn every_example_fits_the_spec_schema_and_slips_do_not() {
    let found = output_of(
        Command::new("find")
            .arg(repository("specs/examples"))
            .arg(repository("tests/apps"))
            .args(["-name", "*.toml"]),
    );
    let mut project = Project::new();
    for file in found.lines() {
        let spec: toml::Table = fs::read_to_string(file).unwrap().parse().unwrap();
        project = project.file(
            &format!("good/{}.json", file.replace('/', "_")),
            json!(spec).to_string(),
        );
    }
    let examples = project.files_under("good");
    assert!(examples.len() > 10);
    assert_eq!(misfits("spec", &examples), [""; 0]);

    let slips = [
        ("max", "maxx"),
        ("chars", "letters"),
        ("post", "send"),
        ("json", "get"),
        ("name", "#"),
    ];
    for (right, wrong) in slips {
        let spec: toml::Table = NOTES.replace(right, wrong).parse().unwrap();
        project = project.file(&format!("bad/{right}.json"), json!(spec).to_string());
    }
    assert_eq!(
        misfits("spec", &project.files_under("bad")).len(),
        slips.len()
    );
}

#[test]
#[ignore = "needs Python's jsonschema; run scripts/test"]
fn real_reports_fit_the_report_schema() {
    let run = awkward_run();
    let mut wrong = run.report().json.clone();
    wrong["tested"][0]["result"] = json!("fine");
    let project = run.project.clone().file("wrong.json", wrong.to_string());
    project.run(&["report", "test-results"]);
    let files = [
        run.report().folder.join("report.json"),
        project.path("team-report/team.json"),
        project.path("wrong.json"),
    ];
    let misfits = misfits("report", &files);
    assert!(
        misfits.len() == 1 && misfits[0].contains("wrong.json"),
        "{misfits:?}"
    );
}

#[test]
fn bash_completes_a_flag() {
    let project = Project::new();
    let script = project
        .run(&["completions", "bash"])
        .exits(0)
        .stdout
        .clone();
    let ask = "COMP_WORDS=(fencepost run --sha); COMP_CWORD=2; _fencepost fencepost --sha run";
    let project = project.file(
        "ask.bash",
        format!("{script}\n{ask}; echo \"${{COMPREPLY[@]}}\""),
    );
    assert_eq!(
        output_of(Command::new("bash").arg(project.path("ask.bash"))),
        "--shard\n"
    );
}
