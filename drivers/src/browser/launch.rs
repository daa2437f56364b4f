//! Starts a browser with the settings that make its answers the target's own.

use std::{path::PathBuf, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use fencepost_specs::{TargetConfig, Trust};
use serde_json::{Value as Json, json};
use url::Url;

use super::{
    error::{NoBrowser, PageError},
    executable::{CHROMEDRIVER, CHROMIUM, FIREFOX, GECKODRIVER},
    host_filter::HostFilter,
    process::BrowserProcess,
    protocol::{BrowserProtocol, Cdp, ChromeDriver, Chromium, Firefox, WebDriver},
};
use crate::{BrowserChoice, BrowserKind, Showing, browser_choice::is_sandbox_disabled, sys};

/// Steps keep their own time, so WebDriver's limits are put out of the way.
const A_DAY_IN_MS: u32 = 24 * 60 * 60 * 1000;

/// chromedriver picks a port that is free for IPv6, and gives up if that one is taken for IPv4.
const MOST_DRIVER_STARTS: u32 = 5;

const CHROMIUM_ARGUMENTS: &[&str] = &[
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-sync",
    "--disable-breakpad",
    "--password-store=basic",
    "--use-mock-keychain",
    "--mute-audio",
    // A container's /dev/shm is too small for a page.
    "--disable-dev-shm-usage",
    // Stillness is counted in frames, so they must go on when the window is out of sight.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    // The error page would otherwise send a request again by itself.
    "--disable-auto-reload",
    // These cost time, or show the user something, and change nothing that a page can see.
    "--disable-features=Translate,MediaRouter,OptimizationHints,PasswordLeakDetection,BackForwardCache,\
        AutofillServerCommunication,RenderDocument,SpareRendererForSitePerProcess,\
        WebUIOmniboxPopup,WebUIOmniboxAimPopup,IsolateSandboxedIframes",
    // A frame in a process of its own is out of its tab's reach.
    "--disable-site-isolation-trials",
    "--window-size=1280,960",
];

/// How long a remote server gets to end a session.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(10);

/// What a browser needs for as long as it runs.
pub(super) struct BrowserResources {
    /// What was started here. A remote browser has nothing.
    process: Option<BrowserProcess>,
    _filter: HostFilter,
}

impl BrowserResources {
    /// Where the browser saves files, if it runs on this machine.
    pub fn downloads(&self) -> Option<PathBuf> {
        self.process.as_ref().map(BrowserProcess::downloads)
    }

    /// Ends the browser that `protocol` drives.
    pub async fn close(self, protocol: &mut dyn BrowserProtocol) {
        match self.process {
            Some(process) => process.stop().await,
            None => drop(tokio::time::timeout(CLOSE_TIMEOUT, protocol.end_session()).await),
        }
    }
}

pub(super) async fn launch(
    choice: &BrowserChoice,
    target: &TargetConfig,
) -> Result<(Box<dyn BrowserProtocol>, BrowserResources), NoBrowser> {
    if choice.showing == Showing::Headed && choice.remote.is_none() && !sys::has_display() {
        return Err(NoBrowser::NoDisplay);
    }
    let filter = HostFilter::new(&target.hosts).map_err(NoBrowser::NoPort)?;
    let started = match choice.kind {
        BrowserKind::Cdp => over_cdp(chromium_arguments(choice, target, &filter)).await,
        BrowserKind::WebDriver | BrowserKind::Firefox => {
            over_webdriver(choice, target, &filter).await
        }
    };
    let (protocol, process) = started.map_err(|error| match error {
        NoBrowser::Ended { .. } | NoBrowser::NoSession { .. }
            if choice.kind != BrowserKind::Firefox && has_sandbox() =>
        {
            NoBrowser::PerhapsSandbox(Box::new(error))
        }
        other => other,
    })?;
    Ok((
        protocol,
        BrowserResources {
            process,
            _filter: filter,
        },
    ))
}

async fn over_cdp(
    mut arguments: Vec<String>,
) -> Result<(Box<dyn BrowserProtocol>, Option<BrowserProcess>), NoBrowser> {
    let mut process = BrowserProcess::start(&CHROMIUM.find()?, |folder| {
        arguments.push(format!("--user-data-dir={}/profile", folder.display()));
        arguments.extend(["--remote-debugging-port=0", "about:blank"].map(str::to_owned));
        arguments
    })?;
    let address = process.wait_for_line("DevTools listening on ").await?;
    let cdp = Cdp::connect(address).await.map_err(PageError::from)?;
    Ok((
        Box::new(Chromium::new(cdp, Some(process.downloads()))),
        Some(process),
    ))
}

async fn over_webdriver(
    choice: &BrowserChoice,
    target: &TargetConfig,
    filter: &HostFilter,
) -> Result<(Box<dyn BrowserProtocol>, Option<BrowserProcess>), NoBrowser> {
    let is_firefox = choice.kind == BrowserKind::Firefox;
    let (name, key, mut options) = if is_firefox {
        (
            "firefox",
            "moz:firefoxOptions",
            firefox_options(choice, filter),
        )
    } else {
        let arguments = chromium_arguments(choice, target, filter);
        ("chrome", "goog:chromeOptions", json!({ "args": arguments }))
    };
    let (server, process) = match &choice.remote {
        Some(server) => (server.clone(), None),
        None => {
            let browser = if is_firefox { FIREFOX } else { CHROMIUM };
            options["binary"] = json!(browser.find()?.to_string_lossy());
            let (server, process) = start_driver(choice.kind).await?;
            if is_firefox {
                options["prefs"]["browser.download.dir"] =
                    json!(process.downloads().to_string_lossy());
            }
            (server, Some(process))
        }
    };
    let mut capabilities = json!({
        "browserName": name,
        key: options,
        "pageLoadStrategy": "eager",
        "unhandledPromptBehavior": "accept",
        "acceptInsecureCerts": target.trust == Trust::Anyone,
        "timeouts": { "script": A_DAY_IN_MS, "pageLoad": A_DAY_IN_MS },
    });
    if is_firefox {
        capabilities["webSocketUrl"] = json!(true);
    } else {
        capabilities["goog:loggingPrefs"] = json!({ "browser": "SEVERE" });
    }
    let webdriver = WebDriver::connect(&server, capabilities).await?;
    if is_firefox {
        Ok((Box::new(Firefox::connect(webdriver).await), process))
    } else {
        let downloads = process.as_ref().map(BrowserProcess::downloads);
        Ok((
            Box::new(Chromium::new(ChromeDriver(webdriver), downloads)),
            process,
        ))
    }
}

async fn start_driver(kind: BrowserKind) -> Result<(Url, BrowserProcess), NoBrowser> {
    let (driver, arguments, announcement): (_, &[&str], _) = match kind {
        BrowserKind::Firefox => (
            GECKODRIVER,
            &["--port=0", "--websocket-port=0"],
            "Listening on 127.0.0.1:",
        ),
        _ => (CHROMEDRIVER, &["--port=0"], "started successfully on port "),
    };
    let program = driver.find()?;
    let mut tries = 1..MOST_DRIVER_STARTS;
    let (process, port) = loop {
        let mut process = BrowserProcess::start(&program, |_| owned(arguments))?;
        match process.wait_for_line(announcement).await {
            Ok(port) => break (process, port),
            Err(reason) => tries.next().ok_or(reason)?,
        };
    };
    let server = Url::parse(&format!("http://127.0.0.1:{}", port.trim_end_matches('.')))
        .map_err(|_| NoBrowser::BadPort(port))?;
    Ok((server, process))
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().copied().map(str::to_owned).collect()
}

fn chromium_arguments(
    choice: &BrowserChoice,
    target: &TargetConfig,
    filter: &HostFilter,
) -> Vec<String> {
    let optional = [
        ("--headless", choice.showing == Showing::Headless),
        ("--disable-gpu", choice.showing == Showing::Headless),
        ("--ignore-certificate-errors", target.trust == Trust::Anyone),
        ("--no-sandbox", !has_sandbox()),
    ];
    let mut arguments = owned(CHROMIUM_ARGUMENTS);
    arguments.extend(filter.chromium_arguments());
    let wanted = optional.into_iter().filter(|(_, is_wanted)| *is_wanted);
    arguments.extend(wanted.map(|(argument, _)| argument.to_owned()));
    arguments
}

/// Chromium's sandbox refuses root.
fn has_sandbox() -> bool {
    !is_sandbox_disabled() && sys::user_id() != Some(0)
}

fn firefox_options(choice: &BrowserChoice, filter: &HostFilter) -> Json {
    let script = STANDARD.encode(filter.script());
    let arguments: &[&str] = match choice.showing {
        Showing::Headless => &["-headless"],
        Showing::Headed => &[],
    };
    json!({
        "args": arguments,
        "prefs": {
            "network.proxy.type": 2,
            "network.proxy.autoconfig_url": format!("data:application/x-ns-proxy-autoconfig;base64,{script}"),
            "network.proxy.allow_hijacking_localhost": true,
            "network.proxy.failover_direct": false,
            "network.proxy.failover_timeout": 0,
            "network.proxy.allow_bypass": false,
            "network.dns.disablePrefetch": true,
            "network.trr.mode": 5,
            "dom.security.https_first": false,
            // A stored copy says nothing about the target.
            "browser.cache.disk.enable": false,
            "browser.cache.memory.enable": false,
            "browser.sessionhistory.max_total_viewers": 0,
            "browser.http.blank_page_with_error_response.enabled": true,
            "browser.download.folderList": 2,
            "browser.download.alwaysOpenPanel": false,
            "devtools.jsonview.enabled": false,
            // As in Chromium, and as for typing, maxlength cuts what is pasted.
            "editor.truncate_user_pastes": true,
            "general.smoothScroll": true,
            "ui.prefersReducedMotion": 0,
            // Each spare process costs a second to start.
            "dom.ipc.processPrelaunch.enabled": false,
            "fission.autostart": false,
        },
    })
}
