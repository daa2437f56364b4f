//! pytest's settings, wherever a project keeps them.

use configparser::ini::Ini;
use serde_json::Value;

use super::folder::{ProjectFolder, arguments_of, strings};
use super::patterns::{Patterns, glob_set};
use super::settings::{Project, TestSelection};
use crate::language::TestNaming;
use crate::words::words;

pub fn read(folder: &ProjectFolder) -> Project {
    let found = folder.upwards().find_map(|it| Some((it, settings(it)?)));
    let settings = found
        .as_ref()
        .map_or(&Value::Null, |(_, settings)| settings);
    let option = |key: &str, default: &[&str]| -> Vec<String> {
        match strings(&settings[key]).join(" ") {
            given if given.trim().is_empty() => default.iter().map(|it| (*it).to_owned()).collect(),
            given => given.split_whitespace().map(str::to_owned).collect(),
        }
    };
    let requirements = folder
        .names("")
        .into_iter()
        .filter(|name| name.starts_with("requirements"));
    let mut manifests = requirements
        .chain(["pyproject.toml", "setup.py", "setup.cfg", "tox.ini"].map(str::to_owned));
    let is_pytest = found.is_some()
        || folder.text("manage.py").is_none()
            && manifests.any(|name| {
                folder
                    .text(&name)
                    .is_some_and(|text| text.contains("pytest"))
            });

    let files = option(
        "python_files",
        &[
            if is_pytest { "test_*.py" } else { "test*.py" },
            "*_test.py",
        ],
    );
    let commands = folder.commands();
    let mut paths = option("testpaths", &["."]);
    // `testpaths` holds only for a bare `pytest` in the folder of the settings.
    if found
        .as_ref()
        .is_some_and(|(place, _)| place.path != folder.path)
    {
        paths = vec![".".to_owned()];
    }
    paths.extend(arguments_of(&commands, words!("pytest py.test")));
    let globs = paths.iter().flat_map(|path| {
        let below = files.iter().map(move |file| {
            format!(
                "{}/**/{file}",
                if file.contains('/') {
                    "."
                } else {
                    path.trim_end_matches('/')
                }
            )
        });
        below.chain(path.ends_with(".py").then(|| path.clone()))
    });
    let ignored = option("addopts", &[])
        .into_iter()
        .filter_map(|flag| Some(flag.strip_prefix("--ignore=")?.to_owned()));
    let unvisited = option("norecursedirs", &[])
        .into_iter()
        .map(|folder| format!("**/{folder}"));
    let excluded = ignored
        .chain(unvisited)
        .flat_map(|path| [format!("{}/**", path.trim_end_matches('/')), path]);
    let prefixes = |key, default| {
        glob_set(option(key, &[default]).iter().map(|it| {
            if it.contains(['*', '?', '[']) {
                it.clone()
            } else {
                format!("{it}*")
            }
        }))
    };
    Project {
        runner: if is_pytest {
            "pytest"
        } else {
            "pytest or unittest"
        }
        .to_owned(),
        naming: TestNaming {
            functions: prefixes("python_functions", "test"),
            classes: prefixes("python_classes", "Test"),
        },
        packages: strings(&folder.data("pyproject.toml")["project"]["name"]),
        selections: vec![TestSelection {
            include: Patterns::globs(globs),
            exclude: Patterns::globs(excluded),
        }],
        named_as_tests: Patterns::globs(
            option("python_files", &["test_*.py", "*_test.py", "tests.py"])
                .iter()
                .map(|file| format!("**/{file}")),
        ),
        started: Patterns::globs(arguments_of(&commands, words!("python python3 run"))),
        ..Project::default()
    }
}

fn settings(folder: ProjectFolder) -> Option<Value> {
    let ini = |name, section: &str| {
        let mut parser = Ini::new();
        parser.set_multiline(true);
        let sections = parser.read(folder.text(name)?).ok()?;
        serde_json::to_value(sections.get(section)?).ok()
    };
    let toml = |name, pointer| folder.data(name).pointer(pointer).cloned();
    (toml("pytest.toml", "/pytest"))
        .or_else(|| {
            folder
                .text("pytest.ini")
                .map(|_| ini("pytest.ini", "pytest").unwrap_or_default())
        })
        .or_else(|| toml("pyproject.toml", "/tool/pytest/ini_options"))
        .or_else(|| toml("pyproject.toml", "/tool/pytest"))
        .or_else(|| ini("tox.ini", "pytest"))
        .or_else(|| ini("setup.cfg", "tool:pytest"))
}
