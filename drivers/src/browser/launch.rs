//! Starts a browser with the settings that make its answers the target's own.

use std::{env, path::Path};

use base64::{Engine, engine::general_purpose::STANDARD};
use fencepost_specs::{TargetConfig, Trust};
use serde_json::{Value as Json, json};
use url::Url;

use super::{
    cdp::Cdp,
    fence::Fence,
    link::{Link, Protocol},
    program::{CHROMEDRIVER, CHROMIUM, FIREFOX, GECKODRIVER, Running},
    webdriver::WebDriver,
};
use crate::{BrowserChoice, BrowserKind, Showing};

/// Steps keep their own time, so WebDriver's limits are put out of the way.
const A_DAY_IN_MS: u32 = 24 * 60 * 60 * 1000;

/// chromedriver picks a port that is free for IPv6, and gives up if that one is taken for IPv4.
const MOST_STARTS: u32 = 5;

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
        AutofillServerCommunication,RenderDocument,SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
    "--window-size=1280,960",
];

pub(super) async fn launch(choice: &BrowserChoice, setting: &TargetConfig) -> Result<Link, String> {
    let has_display = cfg!(target_os = "macos")
        || ["DISPLAY", "WAYLAND_DISPLAY"]
            .iter()
            .any(|name| env::var_os(name).is_some_and(|display| !display.is_empty()));
    if choice.showing == Showing::Headed && choice.remote.is_none() && !has_display {
        return Err("--headed needs a display, and DISPLAY is not set".to_owned());
    }
    let fence = Fence::new(&setting.hosts).map_err(|error| format!("no port is free: {error}"))?;
    let (protocol, running) = match choice.kind {
        BrowserKind::Cdp => over_cdp(chromium_arguments(choice, setting, &fence)).await?,
        BrowserKind::WebDriver | BrowserKind::Firefox => {
            over_webdriver(choice, setting, &fence).await?
        }
    };
    Ok(Link::new(choice.kind, protocol, running, fence))
}

async fn over_cdp(mut arguments: Vec<String>) -> Result<(Protocol, Option<Running>), String> {
    let mut running = Running::start(&CHROMIUM.find()?, |folder| {
        arguments.push(format!("--user-data-dir={}/profile", folder.display()));
        arguments.extend(["--remote-debugging-port=0", "about:blank"].map(str::to_owned));
        arguments
    })?;
    let address = running.announced("DevTools listening on ").await?;
    let cdp = Cdp::connect(&address).await?;
    Ok((Protocol::Cdp(Box::new(cdp)), Some(running)))
}

async fn over_webdriver(
    choice: &BrowserChoice,
    setting: &TargetConfig,
    fence: &Fence,
) -> Result<(Protocol, Option<Running>), String> {
    let is_firefox = choice.kind == BrowserKind::Firefox;
    let (name, key, mut options) = if is_firefox {
        (
            "firefox",
            "moz:firefoxOptions",
            firefox_options(choice, fence),
        )
    } else {
        let arguments = chromium_arguments(choice, setting, fence);
        ("chrome", "goog:chromeOptions", json!({ "args": arguments }))
    };
    let (server, running) = match &choice.remote {
        Some(server) => (server.clone(), None),
        None => {
            let browser = if is_firefox { FIREFOX } else { CHROMIUM };
            options["binary"] = json!(browser.find()?.to_string_lossy());
            let (server, running) = start_driver(choice.kind).await?;
            (server, Some(running))
        }
    };
    let mut capabilities = json!({
        "browserName": name,
        key: options,
        "pageLoadStrategy": "eager",
        "unhandledPromptBehavior": "accept",
        "acceptInsecureCerts": setting.trust == Trust::Anyone,
        "timeouts": { "script": A_DAY_IN_MS, "pageLoad": A_DAY_IN_MS },
    });
    if is_firefox {
        capabilities["webSocketUrl"] = json!(true);
    } else {
        capabilities["goog:loggingPrefs"] = json!({ "browser": "SEVERE" });
    }
    let webdriver = WebDriver::connect(&server, capabilities).await?;
    Ok((Protocol::WebDriver(webdriver), running))
}

async fn start_driver(kind: BrowserKind) -> Result<(Url, Running), String> {
    let (driver, arguments, announcement): (_, &[&str], _) = match kind {
        BrowserKind::Firefox => (
            GECKODRIVER,
            &["--port=0", "--websocket-port=0"],
            "Listening on 127.0.0.1:",
        ),
        _ => (CHROMEDRIVER, &["--port=0"], "started successfully on port "),
    };
    let program = driver.find()?;
    let mut tries = 1..MOST_STARTS;
    let (running, port) = loop {
        let mut running = Running::start(&program, |_| owned(arguments))?;
        match running.announced(announcement).await {
            Ok(port) => break (running, port),
            Err(reason) => tries.next().ok_or(reason)?,
        };
    };
    let server = Url::parse(&format!("http://127.0.0.1:{}", port.trim_end_matches('.')))
        .map_err(|_| format!("the browser's driver announced `{port}` as its port"))?;
    Ok((server, running))
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().copied().map(str::to_owned).collect()
}

fn chromium_arguments(
    choice: &BrowserChoice,
    setting: &TargetConfig,
    fence: &Fence,
) -> Vec<String> {
    let optional = [
        ("--headless", choice.showing == Showing::Headless),
        ("--disable-gpu", choice.showing == Showing::Headless),
        (
            "--ignore-certificate-errors",
            setting.trust == Trust::Anyone,
        ),
        ("--no-sandbox", cannot_sandbox()),
    ];
    let mut arguments = owned(CHROMIUM_ARGUMENTS);
    arguments.extend(fence.chromium_arguments());
    let wanted = optional.into_iter().filter(|(_, is_wanted)| *is_wanted);
    arguments.extend(wanted.map(|(argument, _)| argument.to_owned()));
    arguments
}

/// Chromium's sandbox refuses root, and needs namespaces that containers withhold.
fn cannot_sandbox() -> bool {
    rustix::process::geteuid().is_root()
        || env::var_os("KUBERNETES_SERVICE_HOST").is_some()
        || ["/.dockerenv", "/run/.containerenv"]
            .iter()
            .any(|marker| Path::new(marker).exists())
}

fn firefox_options(choice: &BrowserChoice, fence: &Fence) -> Json {
    let script = STANDARD.encode(fence.script());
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
