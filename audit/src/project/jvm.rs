//! Maven picks test classes by their names. Gradle takes all that are in a source set of tests.

use super::folder::ProjectFolder;
use super::patterns::Patterns;
use super::settings::{Project, TestSelection};
use crate::xml;

const ANY: &str = "**/{test,tests,*Test,test[A-Z]*}/**";
const SUREFIRE: &str = "**/{Test*,*Test,*Tests,*TestCase}.*";
const FAILSAFE: &str = "**/{IT*,*IT,*ITCase}.*";

pub fn read(folder: &ProjectFolder) -> Project {
    let poms: Vec<_> = folder
        .upwards()
        .filter_map(|it| it.text("pom.xml"))
        .collect();
    let is_maven = folder.text("pom.xml").is_some()
        && !folder
            .names("")
            .iter()
            .any(|name| name.starts_with("build.gradle"));
    let include = match is_maven {
        true => maven_includes(&poms),
        false => vec![ANY.to_owned(), SUREFIRE.to_owned()],
    };
    Project {
        runner: if is_maven { "Maven" } else { "JUnit" }.to_owned(),
        selections: vec![TestSelection {
            include: Patterns::globs(include),
            exclude: Patterns::globs([
                "**/src/{main,*Main,debug,testFixtures}/**",
                "**/src/*/resources/**",
            ]),
        }],
        named_as_tests: Patterns::globs(["**/*{Test,Tests}.*"]),
        // Whole modules hold tests there, for another module or for a device to run.
        started: Patterns::globs(["**/src/{main,*Main,testFixtures}/**"]),
        ..Project::default()
    }
}

/// The defaults stay beside any includes, since those may belong to another plug-in or profile.
fn maven_includes(poms: &[String]) -> Vec<String> {
    let mut globs = vec![SUREFIRE.to_owned()];
    for pom in poms {
        let mut is_for_tests = false;
        let walked = xml::walk(pom, |open| match open {
            [.., plugin, id] if plugin.is("plugin") && id.is("artifactId") => {
                is_for_tests = id.text.contains("surefire") || id.text.contains("failsafe");
            }
            [.., plugin] if plugin.is("plugin") => is_for_tests = false,
            [.., include] if is_for_tests && include.is("include") => {
                globs.push(glob(&include.text))
            }
            _ => {}
        });
        globs.extend(walked.err().map(|_| ANY.to_owned()));
    }
    // A parent that is not here may add the plug-in for integration tests.
    if poms.iter().any(|pom| pom.contains("failsafe"))
        || poms.last().is_some_and(|pom| pom.contains("<parent>"))
    {
        globs.push(FAILSAFE.to_owned());
    }
    globs
}

fn glob(include: &str) -> String {
    if include.contains(['%', '$']) {
        return ANY.to_owned();
    }
    let stem = [".java", ".class", ".kt", ".*"]
        .iter()
        .find_map(|ending| include.strip_suffix(ending));
    format!("**/{}.*", stem.unwrap_or(include))
}
