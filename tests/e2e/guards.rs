//! `fencepost guards`: caught, survived and could not tell, with the user's files left alone.

use std::{env, fs, os::unix::fs::symlink, path::PathBuf};

use crate::support::{Mock, Project, Reply, Run, Signal, eventually, is_alive, repository};

/// Its second check is the same as the first, so either alone keeps the promise.
const APP: &str = r#"echo used >>log
[ ${#1} -le 5 ] || exit 2
[ ${#2} -le 3 ] || exit 2
[ ${#2} -le 3 ] || exit 2
"#;

const CAUGHT: &str = r#"{ file = "app.sh", find = "-le 5", replace = "-le 6" }"#;
const BROKEN: &str = r#"{ file = "app.sh", find = "echo used", replace = "if" }"#;

fn limit(max: u32, arguments: &str, guard: &str) -> String {
    format!(
        "[[limit]]\nname = 'up to {max}'\nmax = {max}\nunit = 'bytes'\nskip = ['wide']\n\
         send = {{ run = ['sh', {arguments}] }}\nrefused = {{ status = 2 }}\nguard = {guard}\n"
    )
}

fn first_word(guard: &str) -> String {
    limit(5, "'app.sh', '{{ value }}'", guard)
}

fn snapshot(project: &Project) -> Vec<(PathBuf, Vec<u8>)> {
    let files = project.files_under("").into_iter();
    files
        .map(|file| (file.clone(), fs::read(file).unwrap()))
        .collect()
}

/// Runs `fencepost guards ARGS`, which must leave the project as it was, and no copy of it.
#[track_caller]
fn guards(project: Project, args: &[&str]) -> Run {
    let scratch = Project::new();
    let project = project.env("TMPDIR", scratch.path("").to_str().unwrap());
    let before = snapshot(&project);
    let run = project.run(&[&["guards"], args].concat());
    assert_eq!(snapshot(&project), before, "{}", run.transcript);
    assert!(
        !scratch
            .files_under("")
            .iter()
            .any(|file| file.ends_with("app.sh"))
    );
    run
}

fn with_app(spec: &str, command: &[&str]) -> Run {
    guards(
        Project::with_spec(spec).file("app.sh", APP),
        &[&["spec.toml"], command].concat(),
    )
}

#[test]
fn caught_survived_and_broken_are_told_apart() {
    let caught = first_word(CAUGHT);
    with_app(&caught, &[]).exits(0).prints("caught  app.sh:2");
    with_app(&first_word(BROKEN), &[])
        .exits(3)
        .prints("could not tell  app.sh:1");

    let twin = r#"{ file = "app.sh", find = "-le 3", replace = "-le 9", line = 4 }"#;
    let run = with_app(
        &(caught + &limit(3, "'app.sh', '', '{{ value }}'", twin)),
        &["--format", "json"],
    );
    let removals = &run.exits(1).json()["guards"];
    assert_eq!(removals[0]["result"], "caught");
    assert_eq!(
        (&removals[1]["result"], &removals[1]["line"]),
        (&"survived".into(), &4.into())
    );
}

#[test]
fn a_probe_that_fails_anyway_catches_nothing() {
    let spec = limit(4, "'app.sh', '{{ value }}'", CAUGHT);
    with_app(&spec, &[]).exits(3).prints("even with the guard");
}

#[test]
fn a_guard_that_is_not_one_place_in_the_source_is_refused() {
    for (guard, reason) in [
        (r#"{ file = "app.sh", find = "-le 7" }"#, "matches nowhere"),
        (r#"{ file = "app.sh", find = "-le 3" }"#, "lines 3, 4"),
        (r#"{ file = "absent.sh", find = "-le 5" }"#, "cannot read"),
        ("[]", "none of the probes"),
    ] {
        with_app(&first_word(guard), &[]).exits(2).prints(reason);
    }
    let outside = Project::new()
        .file("app.sh", APP)
        .file("in/spec.toml", first_word(CAUGHT));
    symlink("../app.sh", outside.path("in/app.sh")).unwrap();
    guards(outside, &["in/spec.toml"])
        .exits(2)
        .prints("outside");
}

#[test]
fn a_test_command_stands_in_for_the_probes() {
    let suite = ["--", "sh", "-c", "sh app.sh 12345 && ! sh app.sh 123456"];
    with_app(&first_word(CAUGHT), &suite)
        .exits(0)
        .prints("app.sh:2");
    with_app(&first_word(CAUGHT), &["--", "sh", "app.sh"])
        .exits(1)
        .prints("SURVIVED");
    with_app(&first_word(CAUGHT), &["--", "false"]).exits(3);
    let killed = ["--", "sh", "-c", "! sh app.sh 123456 || kill -9 $$"];
    with_app(&first_word(CAUGHT), &killed).exits(3);
    let outside = Project::new();
    let state = outside.path("state").display().to_string();
    with_app(&first_word(CAUGHT), &["--", "mkdir", &state])
        .exits(3)
        .prints("also with it");

    let built = format!(
        "[target]\nbuild = ['sh', '-n', 'app.sh']\n{}",
        first_word(BROKEN)
    );
    with_app(&built, &suite).exits(3).prints("the build ended");
    with_app(&built, &["--no-commands"])
        .exits(2)
        .prints("`build`");
}

#[test]
fn the_copy_runs_however_the_spec_reaches_the_source() {
    for path in ["../src/app.sh", "{{ env.SOURCE }}/app.sh", "link.sh"] {
        let limit = limit(5, &format!("'{path}', '{{{{ value }}}}'"), CAUGHT);
        let build = "build = ['sh', '-c', 'test ! -e ../src/.git -a -e ../src/node_modules/x']";
        let project = Project::new()
            .file("src/app.sh", APP)
            .file("src/.git/HEAD", "")
            .file("src/node_modules/x", "")
            .file(
                "specs/spec.toml",
                format!("[target]\nsource = '../src'\n{build}\n{limit}"),
            );
        let source = project.path("src").canonicalize().unwrap();
        symlink(source.join("app.sh"), project.path("specs/link.sh")).unwrap();
        guards(
            project.env("SOURCE", source.to_str().unwrap()),
            &["specs/spec.toml"],
        )
        .exits(0);
    }
}

#[test]
fn ctrl_c_leaves_the_files_and_removes_the_copy() {
    let notes = Project::new();
    let project = Project::with_spec(&first_word(CAUGHT)).file("app.sh", APP);
    let project = project.env("NOTES", notes.path("").to_str().unwrap());
    let before = snapshot(&project);
    let suite = r#"grep -q -- '-le 5' app.sh && exit; echo $$ $PWD >"$NOTES/a"; mv "$NOTES/a" "$NOTES/edited"; exec sleep 600"#;
    let mut running = project.spawn(&["guards", "spec.toml", "--", "sh", "-c", suite]);
    eventually("the edited copy runs", || notes.path("edited").exists());
    running.signal(Signal::INT);
    running.wait().exits(130).never_prints("caught  ");

    let edited = notes.read("edited");
    let (id, copy) = edited.trim().split_once(' ').unwrap();
    eventually("the suite has ended", || !is_alive(id.parse().unwrap()));
    assert!(!fs::exists(copy).unwrap());
    assert_eq!(snapshot(&project), before);
}

/// The example of the manual, with `edit` made to its spec.
fn fastapi(edit: (&str, &str), command: &[&str]) -> Run {
    let example =
        |name| fs::read_to_string(repository(&format!("docs/examples/guards/{name}"))).unwrap();
    let path = format!(
        "{}:{}",
        repository("target/test-tools/venv/bin"),
        env::var("PATH").unwrap()
    );
    let project = Project::with_spec(&example("spec.toml").replace(edit.0, edit.1))
        .file("app.py", example("app.py"))
        .file("test_app.py", example("test_app.py"));
    guards(
        project.env("PATH", &path),
        &[&["spec.toml"], command].concat(),
    )
}

#[test]
#[ignore = "needs FastAPI; run scripts/test"]
fn the_manuals_example_is_caught_by_its_probes_and_not_by_its_tests() {
    fastapi(("", ""), &[])
        .exits(0)
        .prints("caught  app.py:10")
        .prints("caught  app.py:11");
    let tests = fastapi(("", ""), &["--", "python3", "-m", "unittest"]);
    tests
        .exits(1)
        .prints("caught  app.py:10")
        .prints("SURVIVED  app.py:11");
}

#[test]
#[ignore = "needs FastAPI; run scripts/test"]
fn an_edited_app_that_does_not_start_proves_nothing() {
    fastapi(("le=25", "le=undefined"), &["--only", "hours"])
        .exits(3)
        .prints("did not start");
}

#[test]
fn a_target_that_is_not_started_from_the_copy_is_refused() {
    let mock = Mock::start(|_| Reply::status(200));
    let running_elsewhere = format!("url = '{}' # ", mock.url());
    fastapi(("start = ", &running_elsewhere), &[])
        .exits(2)
        .prints("nothing starts");
    assert_eq!(mock.connections(), 0);
}
