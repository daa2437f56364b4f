//! Page steps in real browsers: Chromium over CDP, and Chromium and Firefox over WebDriver.

/// Makes a test of each function for each browser. A function takes the value of `--browser`.
macro_rules! in_every_browser {
    ($($test:ident),+) => {
        in_every_browser!(@in cdp: $($test),+);
        in_every_browser!(@in webdriver: $($test),+);
        in_every_browser!(@in firefox: $($test),+);
    };
    (@in $browser:ident: $($test:ident),+) => {
        mod $browser {
            $(
                #[test]
                #[ignore = "needs browsers; run scripts/test"]
                fn $test() {
                    super::$test(stringify!($browser));
                }
            )+
        }
    };
}

mod django;
mod elements;
mod lifetime;
mod manual;
mod practice;
mod site;
mod steps;
mod sweeps;
mod traps;

use crate::support::{Project, Run, repository};

/// A project in which fencepost finds every browser and driver.
fn project(spec: &str) -> Project {
    let geckodriver = repository("target/test-tools/gecko/bin/geckodriver");
    Project::with_spec(spec).env("FENCEPOST_GECKODRIVER", &geckodriver)
}

fn run_in(browser: &str, url: &str, spec: &str, more: &[&str]) -> Run {
    let args = ["run", "spec.toml", "--url", url, "--browser", browser];
    project(spec).run(&[&args, more].concat())
}

/// All that the run's steps put into their console logs.
fn console(run: &Run) -> String {
    let files = run.project.files_under("test-results").into_iter();
    let logs = files.filter(|file| file.to_string_lossy().ends_with("console.log"));
    logs.map(|log| std::fs::read_to_string(log).unwrap())
        .collect()
}
