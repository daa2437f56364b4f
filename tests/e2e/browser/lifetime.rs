//! Finding, starting and ending browsers.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use super::{project, run_in, site::site};
use crate::support::{DeadPort, Project, Server, Signal, eventually};

const OPENS: &str = r#"
[[check]]
name = "opens"
send = { open = "/echo" }
expect = { status = 200 }
control = { send = { open = "/404" } }
"#;

const LINGERS: &str = r#"
setup = [{ open = "/" }, { get = "/opened" }, { wait = "10m" }]
"#;

in_every_browser!(no_browser_outlives_its_run);

/// A project whose runs keep their temporary files in its folder `tmp`.
fn marked(spec: &str) -> Project {
    let project = project(spec).file("tmp/.keep", "");
    let folder = project.path("tmp");
    project.env("TMPDIR", folder.to_str().unwrap())
}

/// How many processes name the project's `tmp` in their arguments or environment.
fn processes(project: &Project) -> usize {
    let mark = project.path("tmp/fencepost-");
    let listing = Command::new("ps")
        .args(["axeww", "-o", "args="])
        .output()
        .unwrap();
    let listing = String::from_utf8_lossy(&listing.stdout);
    listing
        .lines()
        .filter(|line| line.contains(mark.to_str().unwrap()))
        .count()
}

fn no_browser_outlives_its_run(browser: &str) {
    for signal in [Signal::INT, Signal::KILL] {
        let (site, project) = (site("/"), marked(&[LINGERS, OPENS].concat()));
        let mut running = project.spawn(&[
            "run",
            "spec.toml",
            "--url",
            &site.url(),
            "--browser",
            browser,
        ]);
        site.wait_for("/opened");
        assert!(processes(&project) > 1);
        running.signal(signal);
        running.wait();
        eventually("the browser has ended", || processes(&project) == 0);
        if signal == Signal::INT {
            let files = fs::read_dir(project.path("tmp")).unwrap().flatten();
            assert_eq!(
                files
                    .filter(|file| file.path().join("output").exists())
                    .count(),
                0
            );
        }
    }
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn each_tester_has_a_browser_of_its_own() {
    let visit = |name: &str| {
        format!(
            "setup = [{{ open = '/echo' }}, {{ js = 'localStorage.{name} = 1' }}]\n\
             [[check]]\nname = '{name}'\nsend = {{ js = 'Object.keys(localStorage).join()' }}\n\
             expect = {{ text = '{name}' }}\ncontrol = {{ send = {{ js = '0' }} }}"
        )
    };
    let (site, project) = (
        site("/"),
        marked(&visit("ann")).file("other.toml", visit("bob")),
    );
    project
        .run(&["run", "spec.toml", "other.toml", "--url", &site.url()])
        .exits(0);
    eventually("the browsers have ended", || processes(&project) == 0);
}

#[test]
#[ignore = "needs chromedriver; run scripts/test"]
fn a_remote_server_provides_the_browser_and_gets_it_back() {
    let grid = Server::start(|port, _| {
        let mut command = Command::new("chromedriver");
        command.args([
            &format!("--port={port}"),
            "--url-base=/wd/hub",
            "--log-level=INFO",
        ]);
        command.arg("--log-path=log");
        command
    });
    let (site, hub) = (site("/"), grid.url() + "/wd/hub");
    let project = project(OPENS).env("PATH", "");
    project
        .run(&[
            "run",
            "spec.toml",
            "--url",
            &site.url(),
            "--webdriver",
            &hub,
        ])
        .exits(0);
    assert!(
        fs::read_to_string(grid.path("log"))
            .unwrap()
            .contains("COMMAND Quit")
    );
}

#[test]
fn a_remote_server_that_is_down_is_not_tested() {
    let (site, grid) = (site("/"), DeadPort::reserve());
    let run = run_in("firefox", &site.url(), OPENS, &["--webdriver", &grid.url()]);
    run.exits(3)
        .probe("opens")
        .is_not_tested()
        .says("gave no browser");
    run_in("cdp", &site.url(), OPENS, &["--webdriver", &grid.url()]).exits(2);
}

#[test]
fn a_missing_browser_comes_with_the_way_to_get_one() {
    let site = site("/");
    let run = project(OPENS)
        .env("PATH", "")
        .run(&["run", "spec.toml", "--url", &site.url()]);
    run.exits(3)
        .probe("opens")
        .is_not_tested()
        .says("apt install chromium");
}

#[test]
fn a_browser_that_ends_at_once_is_not_tested() {
    let site = site("/");
    let project = project(OPENS).env("FENCEPOST_CHROMIUM", "false");
    let run = project.run(&["run", "spec.toml", "--url", &site.url()]);
    run.exits(3)
        .probe("opens")
        .is_not_tested()
        .says("false ended");
}

#[test]
#[ignore = "needs browsers; run scripts/test"]
fn a_driver_that_finds_its_port_taken_is_started_again() {
    let fails_once = "#!/bin/sh\nmkdir \"$0.tried\" && exit 1\nexec chromedriver \"$@\"\n";
    let project = project(OPENS).file("driver", fails_once);
    let (site, driver) = (site("/"), project.path("driver"));
    fs::set_permissions(&driver, fs::Permissions::from_mode(0o755)).unwrap();
    let project = project.env("FENCEPOST_CHROMEDRIVER", driver.to_str().unwrap());
    let run = project.run(&[
        "run",
        "spec.toml",
        "--url",
        &site.url(),
        "--browser",
        "webdriver",
    ]);
    run.exits(0).probe("opens").passes();
    assert!(project.path("driver.tried").exists());
}

#[test]
fn a_headed_browser_needs_a_display() {
    let site = site("/");
    let project = project(OPENS).env("DISPLAY", "").env("WAYLAND_DISPLAY", "");
    let run = project.run(&["run", "spec.toml", "--url", &site.url(), "--headed"]);
    run.exits(3)
        .probe("opens")
        .is_not_tested()
        .says("needs a display");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Chromium and Xvfb; run scripts/test"]
fn a_headed_browser_shows_itself_on_the_display() {
    use crate::desktop::stage::{Manager, Stage};
    let spec = r#"
        [[check]]
        name = "headed"
        send = [{ open = "/echo" }, { js = "navigator.userAgent" }]
        expect = { contains = " Chrome/" }
        control = { send = { open = "/echo" } }
    "#;
    let (site, stage) = (site("/"), Stage::new(Manager::None));
    let (project, url) = (stage.project(spec), site.url());
    project.run(&["run", "spec.toml", "--url", &url]).exits(1);
    (project.run(&["run", "spec.toml", "--url", &url, "--headed"])).exits(0);
}

#[test]
#[ignore = "needs Firefox; run scripts/test"]
fn the_clean_up_after_a_kill_uses_the_runs_own_browser() {
    let spec = r#"setup = [
        { get = "/echo", undo = { open = "/sign-out" } }, { get = "/opened" }, { wait = "10m" },
    ]
    "#;
    let (site, project) = (site("/"), project(&[spec, OPENS].concat()));
    let url = site.url();
    let mut running = project.spawn(&["run", "spec.toml", "--url", &url, "--browser", "firefox"]);
    site.wait_for("/opened");
    running.signal(Signal::KILL);
    running.wait();
    project.run(&["clean"]).exits(0);
    let undo = &site.requests_to("/sign-out")[0];
    assert!(undo.header("user-agent").unwrap().contains("Firefox"));
}
