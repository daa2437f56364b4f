//! Finds the installed browsers and their drivers.

use std::{env, path::PathBuf};

use super::error::NoBrowser;

/// A program that may be installed.
pub(super) struct Executable {
    title: &'static str,
    /// The environment variable that says where it is.
    variable: &'static str,
    names: &'static [&'static str],
    how_to_get: &'static str,
}

pub(super) const CHROMIUM: Executable = Executable {
    title: "Chromium, Chrome or Edge",
    variable: "FENCEPOST_CHROMIUM",
    names: &[
        "chromium",
        "chromium-browser",
        "google-chrome",
        "google-chrome-stable",
        "chrome",
        "microsoft-edge",
        "/Applications/Chromium.app/Contents/MacOS/Chromium",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ],
    how_to_get: "apt install chromium",
};

pub(super) const CHROMEDRIVER: Executable = Executable {
    title: "chromedriver",
    variable: "FENCEPOST_CHROMEDRIVER",
    names: &["chromedriver", "chromium.chromedriver"],
    how_to_get: "apt install chromium-driver",
};

pub(super) const FIREFOX: Executable = Executable {
    title: "Firefox",
    variable: "FENCEPOST_FIREFOX",
    names: &[
        "firefox",
        "firefox-esr",
        "/Applications/Firefox.app/Contents/MacOS/firefox",
    ],
    how_to_get: "apt install firefox-esr",
};

pub(super) const GECKODRIVER: Executable = Executable {
    title: "geckodriver",
    variable: "FENCEPOST_GECKODRIVER",
    names: &["geckodriver"],
    how_to_get: "cargo install geckodriver",
};

impl Executable {
    pub fn find(&self) -> Result<PathBuf, NoBrowser> {
        let Self {
            title,
            variable,
            names,
            how_to_get,
        } = *self;
        if let Some(path) = env::var_os(variable).filter(|path| !path.is_empty()) {
            return which::which(&path).map_err(|_| NoBrowser::WrongPath {
                variable,
                path: path.display().to_string(),
            });
        }
        let found = names.iter().find_map(|name| which::which(name).ok());
        found.ok_or(NoBrowser::NotInstalled {
            title,
            how_to_get,
            variable,
        })
    }
}
