//! Stops the requests that a sweep must not make, whatever in a page sets them off.
//!
//! The browser holds each request until it is answered, so that is done on a connection of its own.

use fencepost_specs::Site;
use serde_json::{Value as Json, json};
use tokio::task::JoinSet;
use url::Url;

use super::{
    json::text,
    socket::{CommandSocket, Incoming},
};
use crate::browser::error::BrowserError;

pub(in crate::browser) struct Interception {
    /// What the browser said when it was asked to begin.
    pub(super) id: Json,
    /// It ends when it is dropped.
    _task: JoinSet<()>,
}

/// The command that answers an event, if it is about a request that is held.
type Decide = fn(&Site, &str, &Json) -> Option<(&'static str, Json)>;

impl Interception {
    pub(super) async fn over_cdp(address: &str, site: &Site) -> Result<Self, BrowserError> {
        Self::start(
            address,
            site,
            [("Fetch.enable", json!({}))],
            |site, event, params| {
                let (id, is_page) = (&params["requestId"], params["resourceType"] == "Document");
                (event == "Fetch.requestPaused").then(|| {
                    match allows(site, &params["request"], is_page) {
                        true => ("Fetch.continueRequest", json!({ "requestId": id })),
                        // After this error alone, the page that was there stays.
                        false => (
                            "Fetch.failRequest",
                            json!({ "requestId": id, "errorReason": "Aborted" }),
                        ),
                    }
                })
            },
        )
        .await
    }

    pub(super) async fn over_bidi(address: &str, site: &Site) -> Result<Self, BrowserError> {
        let commands = [
            (
                "session.subscribe",
                json!({ "events": ["network.beforeRequestSent"] }),
            ),
            (
                "network.addIntercept",
                json!({ "phases": ["beforeRequestSent"] }),
            ),
        ];
        Self::start(address, site, commands, |site, event, params| {
            let request = &params["request"];
            let command = match allows(site, request, !params["navigation"].is_null()) {
                true => "network.continueRequest",
                false => "network.failRequest",
            };
            let is_held = event == "network.beforeRequestSent" && params["isBlocked"] == true;
            is_held.then(|| (command, json!({ "request": request["request"] })))
        })
        .await
    }

    async fn start<const N: usize>(
        address: &str,
        site: &Site,
        commands: [(&str, Json); N],
        decide: Decide,
    ) -> Result<Self, BrowserError> {
        let (mut socket, site, mut id) = (
            CommandSocket::connect(address).await?,
            site.clone(),
            Json::Null,
        );
        for (method, params) in commands {
            let awaited = socket.send(method, params, None).await?;
            id = loop {
                match socket.receive().await? {
                    Incoming::Reply { id, result } if id == awaited => break result?,
                    other => answer(&mut socket, other, &site, decide).await?,
                }
            };
        }
        let task = async move {
            while let Ok(incoming) = socket.receive().await
                && answer(&mut socket, incoming, &site, decide).await.is_ok()
            {}
        };
        Ok(Self {
            id,
            _task: JoinSet::from_iter([task]),
        })
    }
}

async fn answer(
    socket: &mut CommandSocket,
    incoming: Incoming,
    site: &Site,
    decide: Decide,
) -> Result<(), BrowserError> {
    if let Incoming::Event { method, params } = incoming
        && let Some((command, params)) = decide(site, &method, &params)
    {
        socket.send(command, params, None).await?;
    }
    Ok(())
}

/// A page's own script may use any method, as it does for a visitor. A page is only ever got, from the site itself.
fn allows(site: &Site, request: &Json, is_page: bool) -> bool {
    let Ok(url) = Url::parse(text(&request["url"])) else {
        return false;
    };
    let is_own = url.origin() == site.from.origin();
    let is_on_the_web = matches!(url.scheme(), "http" | "https");
    !is_on_the_web || !site.avoids(&url) && (!is_page || is_own && request["method"] == "GET")
}
