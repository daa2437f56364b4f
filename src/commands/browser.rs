//! The flags that choose a browser.

use anyhow::ensure;
use clap::{Args, ValueEnum};
use fencepost_probes::{BrowserChoice, BrowserKind, Showing};
use url::Url;

#[derive(Args)]
#[command(next_help_heading = "Browser")]
pub struct BrowserArguments {
    /// What carries out page steps [default: cdp, or with --webdriver, webdriver]
    #[arg(long, value_enum)]
    browser: Option<Browser>,
    /// Get the browser from this WebDriver server, such as a Selenium Grid
    #[arg(long, value_name = "URL")]
    webdriver: Option<Url>,
    /// Show the browser's window
    #[arg(long)]
    headed: bool,
    /// Run Chromium without its sandbox, which most containers cannot give it
    #[arg(long)]
    no_browser_sandbox: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Browser {
    /// Chromium, over the DevTools protocol
    Cdp,
    /// Chromium, over WebDriver
    Webdriver,
    /// Firefox, over WebDriver
    Firefox,
}

impl BrowserArguments {
    pub fn choice(self) -> anyhow::Result<BrowserChoice> {
        let kind = match (self.browser, &self.webdriver) {
            (Some(Browser::Cdp), _) | (None, None) => BrowserKind::Cdp,
            (Some(Browser::Webdriver), _) | (None, Some(_)) => BrowserKind::WebDriver,
            (Some(Browser::Firefox), _) => BrowserKind::Firefox,
        };
        if let Some(server) = &self.webdriver {
            ensure!(
                kind != BrowserKind::Cdp,
                "--webdriver goes with --browser webdriver or firefox, not cdp"
            );
            ensure!(
                server.scheme() == "http",
                "--webdriver takes an http:// address; reach any other through a tunnel"
            );
        }
        if self.no_browser_sandbox {
            fencepost_probes::disable_browser_sandbox();
        }
        Ok(BrowserChoice {
            kind,
            remote: self.webdriver,
            showing: if self.headed {
                Showing::Headed
            } else {
                Showing::Headless
            },
        })
    }
}
