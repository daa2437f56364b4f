//! Finds the installed browsers and their drivers.

use std::{env, path::PathBuf};

use super::error::NoBrowser;
use crate::sys;

/// A program that may be installed.
pub(super) struct Executable {
    title: &'static str,
    /// The environment variable that says where it is.
    variable: &'static str,
    /// Its names on the `PATH`.
    names: &'static [&'static str],
    /// Where its installers for macOS and Windows put it, below a folder for programs.
    places: &'static [&'static str],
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
    ],
    places: &[
        "Chromium.app/Contents/MacOS/Chromium",
        "Google Chrome.app/Contents/MacOS/Google Chrome",
        "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        "Chromium/Application/chrome.exe",
        "Google/Chrome/Application/chrome.exe",
        "Microsoft/Edge/Application/msedge.exe",
    ],
    how_to_get: "apt install chromium",
};

pub(super) const CHROMEDRIVER: Executable = Executable {
    title: "chromedriver",
    variable: "FENCEPOST_CHROMEDRIVER",
    names: &["chromedriver", "chromium.chromedriver"],
    places: &[],
    how_to_get: "apt install chromium-driver",
};

pub(super) const FIREFOX: Executable = Executable {
    title: "Firefox",
    variable: "FENCEPOST_FIREFOX",
    names: &["firefox", "firefox-esr"],
    places: &[
        "Firefox.app/Contents/MacOS/firefox",
        "Mozilla Firefox/firefox.exe",
    ],
    how_to_get: "apt install firefox-esr",
};

pub(super) const GECKODRIVER: Executable = Executable {
    title: "geckodriver",
    variable: "FENCEPOST_GECKODRIVER",
    names: &["geckodriver"],
    places: &[],
    how_to_get: "cargo install geckodriver",
};

impl Executable {
    pub fn find(&self) -> Result<PathBuf, NoBrowser> {
        let Self {
            title,
            variable,
            names,
            places,
            how_to_get,
        } = *self;
        if let Some(path) = env::var_os(variable).filter(|path| !path.is_empty()) {
            return which::which(&path).map_err(|_| NoBrowser::WrongPath {
                variable,
                path: path.display().to_string(),
            });
        }
        let folders = sys::program_folders();
        let installed = places
            .iter()
            .flat_map(|place| folders.iter().map(move |it| it.join(place)));
        let mut paths = names.iter().map(PathBuf::from).chain(installed);
        let found = paths.find_map(|path| which::which(path).ok());
        found.ok_or(NoBrowser::NotInstalled {
            title,
            how_to_get,
            variable,
        })
    }
}
