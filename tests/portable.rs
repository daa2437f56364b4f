//! The tests of the real binary that need no other program, and so run on every system.

#![cfg(test)]

use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpStream,
    path::Path,
    process::{Child, Command, Output, Stdio},
    thread::sleep,
    time::Duration,
};

use serde_json::Value;
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_fencepost");

const SIGNED_UP: &str = r#"
target.bearer = "{{ token }}"
vars.password = "{{ random(20) }}"

[[setup]]
post = "/auth/register"
json = { email = "{{ prefix }}@example.com", password = "{{ password }}" }
capture.token = "$.access_token"
undo = { delete = "/me", json.password = "{{ password }}" }
gone = { get = "/me", expect = 401 }
"#;

const WAITS: &str = r#"
[[check]]
name = "waits"
before.wait = "50s"
send.get = "/me"
expect = 200
control.send.get = "/nothing"
"#;

/// Kills its process when the test ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn folder_with(spec: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("spec.toml"), spec).unwrap();
    folder
}

fn fencepost(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(PROGRAM);
    command.current_dir(folder).args(arguments);
    command
}

#[track_caller]
fn finished(command: &mut Command, code: i32) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(status.code(), Some(code), "{stdout}{stderr}");
    stdout
}

/// The practice app, and its address.
fn practice(folder: &Path, arguments: &[&str]) -> (Running, String) {
    let mut command = fencepost(folder, &["practice", "--port", "0"]);
    let mut app = Running(
        command
            .args(arguments)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut line = String::new();
    BufReader::new(app.0.stdout.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    let url = line.split_whitespace().find(|it| it.starts_with("http://"));
    (app, url.unwrap().to_owned())
}

#[track_caller]
fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let found = (0..600).find_map(|_| {
        sleep(Duration::from_millis(50));
        look()
    });
    found.expect("it did not happen within 30 s")
}

/// The text of a file in the one run's folder.
fn evidence(folder: &Path, name: &str) -> Option<String> {
    let run = fs::read_dir(folder.join("test-results/spec"))
        .ok()?
        .next()?;
    fs::read_to_string(run.ok()?.path().join(name)).ok()
}

#[test]
fn a_bug_is_found_and_its_evidence_is_named_with_forward_slashes() {
    let limit = "[[limit]]\nname = 'notes'\nmax = 5000\nunit = 'chars'\n\
        send = { post = '/nights', json.notes = '{{ value }}' }";
    let folder = folder_with(&format!("{SIGNED_UP}{limit}").replace('\n', "\r\n"));
    let (_app, url) = practice(folder.path(), &["--fault", "notes-one-less"]);
    let arguments = ["run", "spec.toml", "--url", &url, "--format", "json"];
    let output: Value =
        serde_json::from_str(&finished(&mut fencepost(folder.path(), &arguments), 1)).unwrap();
    let report = &output["testers"][0];
    assert_eq!(report["tested"][0]["edge"], 4999);
    assert_eq!(report["bugs"][0]["evidence"][0], "bugs/1.txt");
    assert!(
        evidence(folder.path(), "bugs/1.txt")
            .unwrap()
            .contains("4999")
    );

    let shown = finished(&mut fencepost(folder.path(), &arguments[..4]), 1);
    assert!(shown.contains("evidence  test-results/spec/"), "{shown}");
    assert!(!shown.contains('\\'), "{shown}");
}

#[test]
fn a_program_gets_its_arguments_unchanged() {
    // fencepost repeats a command that it does not know.
    let odd = r#"/data "a b" %PATH% $HOME & ^ \"#;
    let folder = folder_with(&format!(
        "[[check]]\nname = 'echo'\nvars.word = '{odd}'\nsend.run = ['{PROGRAM}', '{{{{ word }}}}']\n\
         expect = {{ status = 2, contains = '{odd}' }}\ncontrol.vars.word = '--version'"
    ));
    finished(&mut fencepost(folder.path(), &["run", "spec.toml"]), 0);
}

#[test]
fn what_a_killed_run_made_is_removed_from_its_journal() {
    let folder = folder_with(&format!("{SIGNED_UP}{WAITS}"));
    let (_app, url) = practice(folder.path(), &[]);
    let run = Running(
        fencepost(folder.path(), &["run", "spec.toml", "--url", &url])
            .spawn()
            .unwrap(),
    );
    // The second line is that of the control of `gone`, which is sent once the undo is on record.
    eventually(|| evidence(folder.path(), "exchanges.jsonl").filter(|it| it.lines().count() > 1));
    sleep(Duration::from_millis(500));
    drop(run);
    assert!(evidence(folder.path(), "journal.jsonl").is_some());
    finished(&mut fencepost(folder.path(), &["clean"]), 0);
    assert!(evidence(folder.path(), "journal.jsonl").is_none());
}

#[test]
fn a_started_target_ends_with_a_run_that_is_killed() {
    let start = format!("target.start = ['{PROGRAM}', 'practice', '--port', '{{{{ port }}}}']");
    let folder = folder_with(&format!("{start}{SIGNED_UP}{WAITS}"));
    let run = Running(
        fencepost(folder.path(), &["run", "spec.toml"])
            .spawn()
            .unwrap(),
    );
    let address = eventually(|| {
        let log = evidence(folder.path(), "exchanges.jsonl")?;
        Some(log.split_once("http://")?.1.split_once('/')?.0.to_owned())
    });
    assert!(TcpStream::connect(&address).is_ok());
    drop(run);
    eventually(|| TcpStream::connect(&address).err());
}

#[test]
fn a_guard_is_removed_from_a_copy_and_never_from_the_original() {
    // The app is a spec, whose probe `fencepost plan` names.
    let app = "[[limit]]\nname = 'guarded'\nmax = 1\nunit = 'chars'\nsend.get = 'http://127.0.0.1:1/{{ value }}'";
    let folder = folder_with("");
    let file = dunce::canonicalize(folder.path()).unwrap().join("app.toml");
    let spec = format!(
        "[[check]]\nname = 'loads'\nsend.run = ['{PROGRAM}', 'plan', '{}']\nexpect.contains = 'guarded'\n\
         control.send.run = ['{PROGRAM}', '--version']\n\
         guard = {{ file = 'app.toml', find = 'guarded', replace = 'open' }}",
        file.display()
    );
    fs::write(&file, app).unwrap();
    fs::write(folder.path().join("spec.toml"), spec).unwrap();
    let shown = finished(&mut fencepost(folder.path(), &["guards", "spec.toml"]), 0);
    assert!(shown.contains("1 caught"), "{shown}");
    assert_eq!(fs::read_to_string(file).unwrap(), app);
}
