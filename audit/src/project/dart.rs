//! The settings of `dart test` and `flutter test`.

use super::folder::{ProjectFolder, arguments_of, strings};
use super::patterns::Patterns;
use super::settings::{Project, TestSelection};
use crate::words::words;

pub fn read(folder: &ProjectFolder) -> Project {
    let (pubspec, settings) = (folder.data("pubspec.yaml"), folder.data("dart_test.yaml"));
    let name = settings["filename"].as_str().unwrap_or("*_test.dart");
    let commands = folder.commands();
    // Any other folder is run by naming it, which nobody does with `lib`.
    let selection = TestSelection {
        include: Patterns::globs([format!("**/{name}")]),
        exclude: Patterns::globs(["lib/**"]),
    };
    let drivers = ["**/test_driver/*", "**/flutter_test_config.dart"].map(str::to_owned);
    Project {
        runner: if pubspec["dependencies"].get("flutter").is_some() {
            "flutter test"
        } else {
            "dart test"
        }
        .to_owned(),
        packages: strings(&pubspec["name"]),
        demands_tests: true,
        selections: vec![selection],
        named_as_tests: Patterns::globs([format!("**/{name}")]),
        started: Patterns::globs(
            arguments_of(&commands, words!("dart flutter"))
                .into_iter()
                .chain(drivers),
        ),
        ..Project::default()
    }
}
