//! Cargo's targets. Any other file is compiled only if a `mod` leads to it.

use super::folder::{ProjectFolder, strings};
use super::patterns::Patterns;
use super::settings::{Project, TestSelection};

pub fn read(folder: &ProjectFolder) -> Project {
    let manifest = folder.data("Cargo.toml");
    let targets = |kind: &str| manifest[kind].as_array().into_iter().flatten();
    let paths =
        |target: &serde_json::Value| match (target["path"].as_str(), target["name"].as_str()) {
            (Some(path), _) => path.to_owned(),
            (None, name) => format!("tests/{}{{.rs,/main.rs}}", name.unwrap_or_default()),
        };
    let mut tests: Vec<_> = targets("test").map(paths).collect();
    if manifest["package"]["autotests"] != false {
        tests.extend(["**/tests/*.rs", "**/tests/*/main.rs"].map(str::to_owned));
    }
    let programs = [
        "**/{lib,main}.rs",
        "build.rs",
        "{src/bin,examples,benches}/*.rs",
    ]
    .map(str::to_owned);
    let own_harness = targets("test")
        .filter(|target| target["harness"] == false)
        .map(paths);
    let others = ["bin", "example", "bench"]
        .into_iter()
        .flat_map(targets)
        .chain([&manifest["lib"]])
        .flat_map(|it| strings(&it["path"]));
    let names = [&manifest["package"]["name"], &manifest["lib"]["name"]]
        .into_iter()
        .flat_map(strings);
    // The other crates of a workspace are the app too, and a path can name them with no `use`.
    let dependencies = ["dependencies", "dev-dependencies"]
        .into_iter()
        .filter_map(|kind| manifest[kind].as_object())
        .flatten();
    let siblings =
        dependencies.filter(|(_, source)| source.get("path").or(source.get("workspace")).is_some());
    let names = names.chain(siblings.map(|(name, _)| name.clone()));
    Project {
        runner: "cargo test".to_owned(),
        packages: names.map(|name| name.replace('-', "_")).collect(),
        selections: vec![TestSelection {
            include: Patterns::globs(&tests),
            exclude: Patterns::globs(["src/**"]),
        }],
        named_as_tests: Patterns::globs(&tests),
        started: Patterns::globs(own_harness.chain(others).chain(programs)),
        ..Project::default()
    }
}
