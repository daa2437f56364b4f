//! `[[contract]]` against a real framework's own description.

use std::fs;

use crate::manual::blocks;
use crate::support::{Project, Server, python, repository};

#[test]
#[ignore = "needs FastAPI; run scripts/test"]
fn the_example_passes_until_a_status_is_not_documented() {
    let shop = Server::start(|port, _| {
        let mut command = python();
        command.args(["-m", "uvicorn", "shop:app", "--port", &port.to_string()]);
        command.args(["--app-dir", &repository("tests/apps/fastapi")]);
        command
    });
    let page = fs::read_to_string(repository("docs/reference/contract.md")).unwrap();
    let run =
        |spec: &str| Project::with_spec(spec).run(&["run", "spec.toml", "--url", &shop.url()]);
    let [example, more] = blocks(&page, "toml")[..] else {
        panic!("the page has an example, and a probe that breaks it")
    };
    let [passes, fails] = blocks(&page, "text")[..] else {
        panic!("the page shows two runs")
    };
    run(example).exits(0).prints(passes);
    run(&[example, more].concat()).exits(1).prints(fails);
}
