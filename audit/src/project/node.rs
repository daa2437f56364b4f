//! Which of JavaScript's runners a package uses, and their settings.

use itertools::Itertools;
use serde_json::Value;

use super::folder::{ProjectFolder, arguments_of, strings};
use super::patterns::Patterns;
use super::script::{SPREAD, config};
use super::settings::{Project, TestSelection};
use crate::words::{Words, words};

const NAMED: &str = "**/*.{test,spec}.*";
/// What is taken as collected when the runner or its settings cannot be told.
const ANY: [&str; 3] = [
    "**/*[._-]{test,spec,cy,e2e}.*",
    "**/{test,tests,spec,__tests__,e2e}/**",
    "**/{test,test-*,spec}.*",
];

/// Nothing stands for settings that cannot be understood.
type Select = fn(&Value, &Package) -> Option<TestSelection>;

struct TestRunner {
    name: &'static str,
    /// The dependencies, and the words of a command, that show it to be in use.
    signs: &'static Words,
    /// Its key in `package.json`, and the start of the names of its files of settings.
    key: &'static str,
    select: Select,
}

static RUNNERS: [TestRunner; 6] = [
    TestRunner {
        name: "Jest",
        signs: words!("jest react-scripts"),
        key: "jest",
        select: jest,
    },
    TestRunner {
        name: "Vitest",
        signs: words!("vitest"),
        key: "vite",
        select: vitest,
    },
    TestRunner {
        name: "Playwright",
        signs: words!("@playwright/test"),
        key: "playwright",
        select: playwright,
    },
    TestRunner {
        name: "Mocha",
        signs: words!("mocha"),
        key: "mocha",
        select: mocha,
    },
    TestRunner {
        name: "node --test",
        signs: words!("--test"),
        key: "node-test",
        select: node_test,
    },
    TestRunner {
        name: OTHER,
        signs: words!("ava tap tape jasmine karma cypress uvu borp bun deno qunit"),
        key: "other",
        select: |_, _| None,
    },
];
const OTHER: &str = "the runner";

struct Package<'a> {
    folder: ProjectFolder<'a>,
    commands: Vec<String>,
}

pub fn read(folder: &ProjectFolder) -> Project {
    let manifests = folder
        .upwards()
        .map(|it| it.data("package.json"))
        .collect_vec();
    let own = manifests.first().unwrap_or(&Value::Null);
    let scripts = own["scripts"]
        .as_object()
        .into_iter()
        .flat_map(|it| it.values());
    let package = Package {
        folder: *folder,
        commands: scripts.flat_map(strings).chain(folder.commands()).collect(),
    };

    let tables = manifests
        .iter()
        .flat_map(|it| [&it["dependencies"], &it["devDependencies"]]);
    let dependencies = tables.filter_map(Value::as_object).flat_map(|it| it.keys());
    let words = package.commands.iter().flat_map(|it| it.split_whitespace());
    let signs = words.chain(dependencies.map(String::as_str)).collect_vec();
    let mut runners = RUNNERS
        .iter()
        .filter(|runner| signs.iter().any(|it| runner.signs.has(it)))
        .collect_vec();
    if runners.is_empty() {
        runners.extend(RUNNERS.last());
    }

    let selections = runners.iter().flat_map(|runner| {
        let configs = runner.configs(&package, own).into_iter();
        configs.map(|config| config.and_then(|config| (runner.select)(&config, &package)))
    });
    let programs = package
        .commands
        .iter()
        .filter(|it| !it.contains("--test"))
        .cloned()
        .collect_vec();
    let started = arguments_of(
        &programs,
        words!("node tsx ts-node bun --require -r --import"),
    );
    let started = started.iter().filter(|path| !path.contains('*'));
    Project {
        runner: runners.iter().map(|runner| runner.name).join(" or "),
        packages: strings(&own["name"]),
        demands_tests: true,
        selections: selections
            .map(|it| it.unwrap_or_else(|| TestSelection::globs(ANY)))
            .collect(),
        named_as_tests: Patterns::globs([NAMED]),
        started: Patterns::globs(started.map(|path| format!("{path}{{,.*}}"))),
        ..Project::default()
    }
}

impl TestRunner {
    /// Its sets of settings. Null stands for the defaults, and nothing for a set that cannot be understood.
    fn configs(&self, package: &Package, manifest: &Value) -> Vec<Option<Value>> {
        let flags = ["--config", " -c ", "--dir", "--root", "--test", "--opts"];
        let mut commands = package.commands.iter().filter(|it| it.contains(self.key));
        if commands.any(|command| flags.iter().any(|flag| command.contains(flag))) {
            return vec![None];
        }
        let files = self.files(package.folder);
        let mut configs = files
            .iter()
            .map(|name| config(package.folder, name))
            .collect_vec();
        configs.extend(manifest.get(self.key).map(|inline| Some(inline.clone())));
        if configs.is_empty() {
            // Settings further up have their own root.
            let has_settings = |above: ProjectFolder| {
                !self.files(above).is_empty() || above.data("package.json").get(self.key).is_some()
            };
            configs
                .push((!package.folder.upwards().skip(1).any(has_settings)).then_some(Value::Null));
        }
        configs
    }

    fn files(&self, folder: ProjectFolder) -> Vec<String> {
        let is_config = |rest: &str| {
            rest.starts_with("rc") || rest.contains("config") || rest.contains("workspace")
        };
        let mut names = folder.names("");
        names.retain(|name| {
            name.trim_start_matches('.')
                .strip_prefix(self.key)
                .is_some_and(is_config)
        });
        names
    }
}

/// The patterns under `key`, or nothing if they may be computed.
fn list(config: &Value, key: &str, default: &[&str]) -> Option<Vec<String>> {
    let given = match &config[key] {
        Value::Null if config.get(SPREAD).is_some() || config.is_boolean() => return None,
        Value::Null => default.iter().map(|it| (*it).to_owned()).collect(),
        Value::Array(items) => items
            .iter()
            .map(|item| item.as_str().map(str::to_owned))
            .collect::<Option<_>>()?,
        other => vec![other.as_str()?.to_owned()],
    };
    (!given.iter().any(|pattern: &String| pattern.contains('!'))).then_some(given)
}

fn below(folders: &[String], globs: &[String]) -> Vec<String> {
    let relative = |path: &str| {
        path.replace("<rootDir>", ".")
            .trim_end_matches('/')
            .to_owned()
    };
    let join = |(folder, glob): (&String, &String)| match glob.starts_with("**") {
        true => format!("{}/{glob}", relative(folder)),
        false => relative(glob),
    };
    folders.iter().cartesian_product(globs).map(join).collect()
}

fn jest(config: &Value, _: &Package) -> Option<TestSelection> {
    if config.get("projects").is_some() || config.get("rootDir").is_some_and(|root| root != ".") {
        return None;
    }
    let regexes = |key| {
        Some(
            list(config, key, &[])?
                .iter()
                .map(|it| it.replace("<rootDir>", "^"))
                .collect_vec(),
        )
    };
    let defaults: &[_] = if config.get("testRegex").is_some() {
        &[]
    } else {
        &["**/__tests__/**", NAMED, "**/{test,spec}.*"]
    };
    let globs = below(
        &list(config, "roots", &["."])?,
        &list(config, "testMatch", defaults)?,
    );
    Some(TestSelection {
        include: Patterns::globs(globs).and_regexes(&regexes("testRegex")?)?,
        exclude: Patterns::default().and_regexes(&regexes("testPathIgnorePatterns")?)?,
    })
}

fn vitest(config: &Value, _: &Package) -> Option<TestSelection> {
    let test = &config["test"];
    if ["projects", "workspace", "dir", "root"]
        .iter()
        .any(|key| test.get(key).or(config.get(key)).is_some())
    {
        return None;
    }
    let exclude = list(test, "exclude", &[]).unwrap_or_default();
    Some(TestSelection {
        include: Patterns::globs(list(test, "include", &[NAMED])?),
        exclude: Patterns::globs(exclude),
    })
}

fn playwright(config: &Value, _: &Package) -> Option<TestSelection> {
    let projects = config["projects"].to_string();
    if projects.contains("testDir") || projects.contains("testMatch") {
        return None;
    }
    let globs = list(config, "testMatch", &[NAMED])?
        .iter()
        .map(|glob| format!("**/{glob}"))
        .collect_vec();
    Some(TestSelection::globs(below(
        &list(config, "testDir", &["."])?,
        &globs,
    )))
}

fn mocha(config: &Value, Package { commands, .. }: &Package) -> Option<TestSelection> {
    let is_recursive = config["recursive"] == true
        || commands
            .iter()
            .any(|command| command.contains("--recursive"));
    let files = if is_recursive { "**/*" } else { "*" };
    let mut paths = list(config, "spec", &[])?;
    paths.extend(arguments_of(commands, words!("mocha _mocha")));
    // A word of a command may be a flag's value, so the default stays unless a pattern replaces it.
    if !paths.iter().any(|path| path.contains('*')) {
        paths.push("test".to_owned());
    }
    Some(TestSelection::globs(paths.iter().flat_map(|path| {
        [
            path.clone(),
            format!("{}/{files}", path.trim_end_matches('/')),
        ]
    })))
}

fn node_test(_: &Value, package: &Package) -> Option<TestSelection> {
    let mut paths = arguments_of(&package.commands, words!("--test"));
    paths.retain(|path| path.contains('*') || package.folder.path.join(path).exists());
    let mut globs = paths.iter().map(|path| format!("{path}/**")).collect_vec();
    if !paths.iter().any(|path| path.contains('*')) {
        globs.extend(["**/*[._-]test.*", "**/{test,test-*}.*", "**/test/**"].map(str::to_owned));
    }
    Some(TestSelection::globs(paths.iter().chain(&globs)))
}
