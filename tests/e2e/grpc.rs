//! The manual's gRPC recipe, with grpcurl against grpcio.

use std::fs;

use crate::support::{Project, Run, Server, python, repository};

fn run_recipe(longest: u32) -> Run {
    let server = Server::start(|port, _| {
        let mut command = python();
        command.arg(repository("tests/apps/grpc_notes.py"));
        command.args([port.to_string(), longest.to_string()]);
        command
    });
    let read = |path| fs::read_to_string(repository(path)).unwrap();
    let page = read("docs/how-to/grpc.md");
    let tools = repository("target/test-tools/grpcurl/bin");
    Project::with_spec(&crate::manual::blocks(&page, "toml").concat())
        .file("notes.proto", read("docs/examples/grpc/notes.proto"))
        .env(
            "PATH",
            &format!("{tools}:{}", std::env::var("PATH").unwrap()),
        )
        .run(&[
            "run",
            "spec.toml",
            "--var",
            &format!("server=127.0.0.1:{}", server.port()),
        ])
}

#[test]
#[ignore = "needs grpcurl and grpcio; run scripts/test"]
fn the_recipe_passes_a_right_server_and_finds_the_edge_of_a_wrong_one() {
    run_recipe(500).exits(0).probe("note").passes();
    run_recipe(499).exits(1).probe("note").fails().has_edge(499);
}
