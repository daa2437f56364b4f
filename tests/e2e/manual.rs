//! The manual's examples run, its commands exist and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Project, Run, Server, repository};

const SIGNED_IN: &str = "specs/examples/team/shared/account.toml";

fn page(name: &str) -> String {
    fs::read_to_string(repository(name)).unwrap()
}

fn all_pages() -> Vec<PathBuf> {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten();
    entries(repository("docs").into())
        .flat_map(|section| entries(section.unwrap().path()))
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain(["README.md", "docs/README.md"].map(|name| repository(name).into()))
        .collect()
}

/// What a link calls each heading of `page`.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let headings = text
        .lines()
        .filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    let is_dropped = |c: char| !c.is_alphanumeric() && !" -_".contains(c);
    headings
        .map(|(_, words)| words.replace(is_dropped, "").replace(' ', "-"))
        .collect()
}

/// The contents of a page's code blocks in `language`.
pub fn blocks<'p>(page: &'p str, language: &str) -> Vec<&'p str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

/// Runs a page's TOML blocks as one spec, after `preamble`.
fn run_page(name: &str, preamble: &str, faults: &[&str]) -> Run {
    let app = Server::practice(&[&["--data", "data"], faults].concat());
    let spec = preamble.to_owned() + &blocks(&page(name), "toml").join("\n");
    let data = format!("data={}", app.path("data").display());
    Project::with_spec(&spec).run(&["run", "spec.toml", "--url", &app.url(), "--var", &data])
}

fn signed_in() -> String {
    format!("include = [{:?}]\n", repository(SIGNED_IN))
}

#[test]
fn the_tutorial_prints_what_it_shows() {
    let tutorial = page("docs/start/first-spec.md");
    let [healthy, broken] = blocks(&tutorial, "text")[..] else {
        panic!("the tutorial shows two runs")
    };
    run_page("docs/start/first-spec.md", "", &[])
        .exits(0)
        .prints(healthy);
    run_page(
        "docs/start/first-spec.md",
        "",
        &["--fault", "notes-one-less"],
    )
    .exits(1)
    .prints(broken);

    let app = Server::practice(&[]);
    let stale = blocks(&tutorial, "toml")
        .join("\n")
        .replace("{{ token }}", "stale");
    let run = crate::support::run_spec(&app.url(), &stale);
    run.exits(3).probe("notes").is_not_tested();
    run.report().has(1, "left_behind");
}

#[test]
fn the_readme_prints_what_it_shows() {
    let run = run_page("README.md", "", &["--fault", "password-counts-bytes"]);
    run.exits(1).prints(blocks(&page("README.md"), "text")[0]);
}

#[test]
fn the_spec_for_your_own_app_passes() {
    run_page("docs/start/your-own-app.md", "", &[]).exits(0);
}

#[test]
fn each_page_prints_what_it_shows() {
    for (name, fault) in [
        ("start/reading-a-result", "notes-one-less"),
        ("reference/limit", "events-one-less"),
        ("reference/input", "token-unsigned"),
        ("reference/check", "notes-one-less"),
        ("reference/alike", "reset-status"),
        ("reference/budget", "logins-one-more"),
        ("reference/access", "edit-any-owner"),
        ("reference/lifetime", "logout-keeps-token"),
        ("reference/log", "log-passwords"),
    ] {
        let name = format!("docs/{name}.md");
        let (run, text) = (
            run_page(&name, &signed_in(), &["--fault", fault]),
            page(&name),
        );
        assert!(!blocks(&text, "text").is_empty(), "{name}");
        for shown in blocks(&text, "text") {
            run.prints(shown);
        }
    }
}

#[test]
fn the_page_on_controls_shows_real_output_and_every_claim() {
    let text = page("docs/concepts/controls.md");
    let run = run_page("docs/concepts/controls.md", &signed_in(), &[]);
    for shown in blocks(&text, "text") {
        run.prints(shown);
    }
    for claim in fencepost_verdicts::ClaimKind::ALL {
        assert!(
            text.contains(&format!("| `{}", claim.id())),
            "{claim:?} is missing"
        );
    }
}

#[test]
fn the_examples_of_the_reference_pages_pass() {
    for name in [
        "reference/spec",
        "reference/steps",
        "reference/http",
        "reference/expectations",
        "reference/limit",
        "reference/input",
        "reference/check",
        "reference/alike",
        "reference/budget",
        "reference/access",
        "reference/lifetime",
        "reference/log",
        "reference/templates",
        "concepts/cleanup",
        "concepts/controls",
    ] {
        run_page(&format!("docs/{name}.md"), &signed_in(), &[]).exits(0);
    }
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn the_security_page_passes_and_can_fail() {
    let run = |faults: &[&str]| {
        let flags: String = faults
            .iter()
            .map(|it| format!(r#" "--fault", "{it}","#))
            .collect();
        let start = format!(
            r#"[{:?}, "practice",{flags}"#,
            env!("CARGO_BIN_EXE_fencepost")
        );
        let spec = blocks(&page("docs/how-to/security.md"), "toml").join("\n");
        Project::with_spec(&spec.replace(r#"["fencepost", "practice","#, &start))
            .run(&["run", "spec.toml"])
    };
    let rounds: [&[(&str, &str)]; 3] = [
        &[],
        &[
            ("edit-any-owner", "nights"),
            ("logout-keeps-token", "logout"),
            ("password-change-keeps-tokens", "password change"),
            ("code-race", "one-time code"),
            ("logins-case-sensitive", "logins"),
            ("address-trusts-forwarded", "address"),
            ("mass-assignment", "mass assignment"),
            ("delete-keeps-rows", "rows gone"),
            ("log-passwords", "clean log"),
        ],
        &[
            ("edit-refused-too-late", "nights"),
            ("restart-forgets-logouts", "logout and restart"),
            ("token-never-expires", "expired token"),
            ("token-unsigned", "forged tokens"),
            ("code-reusable", "one-time code"),
            ("password-cut", "long passwords"),
            ("files-traversal", "file names"),
            ("delete-keeps-files", "files gone"),
            ("log-tracebacks", "clean log"),
        ],
    ];
    crate::claims::side_by_side(&rounds, |planted| {
        let run = run(&Vec::from_iter(planted.iter().map(|(fault, _)| *fault)));
        run.exits(i32::from(!planted.is_empty()));
        for (_, probe) in *planted {
            run.probe(probe).fails();
        }
    });
}

#[test]
fn every_command_in_the_manual_has_the_flags_that_it_uses() {
    let project = Project::new();
    for path in all_pages() {
        let text = fs::read_to_string(&path).unwrap();
        let lines = blocks(&text, "sh").into_iter().flat_map(str::lines);
        for line in lines.filter_map(|line| line.strip_prefix("fencepost ")) {
            let mut words = line
                .split_whitespace()
                .take_while(|word| !["--", "#", "|", "&&"].contains(word));
            let help = project.run(&[words.next().unwrap(), "--help"]);
            help.exits(0);
            for flag in words.filter(|word| word.starts_with("--")) {
                help.prints(flag.split('=').next().unwrap());
            }
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_the_index_lists_every_page() {
    let index = page("docs/README.md");
    for path in all_pages() {
        let text = fs::read_to_string(&path).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        let targets = prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in targets.filter(|target| !target.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            let is_there = file.exists()
                && (heading.is_empty() || anchors(&file).contains(&heading.to_owned()));
            assert!(is_there, "{} links to {link}", path.display());
        }
        let listed = path.strip_prefix(repository("docs")).unwrap_or(&path);
        assert!(
            path.ends_with("README.md") || index.contains(listed.to_str().unwrap()),
            "the index omits {listed:?}"
        );
    }
}

#[test]
fn every_key_of_a_spec_is_in_the_manual() {
    fn keys(schema: &Value) -> Vec<&String> {
        let own = schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|it| it.keys());
        let members = schema.as_object().into_iter().flat_map(|it| it.values());
        let members = members.chain(schema.as_array().into_iter().flatten());
        own.chain(members.flat_map(keys)).collect()
    }
    let manual: String = all_pages()
        .iter()
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    let schema = Project::new().run(&["schema", "spec"]).json();
    let is_missing = |key: &&String| {
        let forms = [
            format!("`{key}`"),
            format!("{key} = "),
            format!("[{key}]"),
            format!("[{key}."),
        ];
        !forms.iter().any(|form| manual.contains(form))
    };
    let keys = keys(&schema);
    assert!(keys.len() > 100);
    let missing: Vec<_> = keys.into_iter().filter(is_missing).collect();
    assert!(missing.is_empty(), "the manual omits {missing:?}");
}
