//! Keeps a browser's cookies and its session's jar in step, so that either can do the signing in.

use std::collections::BTreeSet;

use fencepost_specs::Session;
use url::Url;

use super::{
    error::BrowserError,
    protocol::{BrowserProtocol, CookieScope},
};
use crate::{Cookies, http::BrowserCookie};

/// What each side held when they were last compared. Only what has changed since is passed on,
/// as each may hold cookies that the other refuses.
#[derive(Default)]
pub(super) struct CookieSync {
    in_jar: BTreeSet<BrowserCookie>,
    in_browser: BTreeSet<BrowserCookie>,
}

impl CookieSync {
    /// Gives the browser, now at `present`, what HTTP steps have changed for the host of `url`.
    pub async fn push(
        &mut self,
        protocol: &mut dyn BrowserProtocol,
        (jars, session): (&Cookies, &Session),
        present: &str,
        url: &Url,
    ) -> Result<(), BrowserError> {
        let now = jars.browser_cookies(session, url);
        let known = take_where(&mut self.in_jar, |cookie| cookie.is_for_host(url));
        let is_elsewhere =
            !Url::parse(present).is_ok_and(|present| present.origin() == url.origin());
        if now != known && is_elsewhere && protocol.cookie_scope() == CookieScope::PresentPage {
            // WebDriver sets cookies only from a page of their host. This one changes nothing there.
            protocol
                .navigate(&format!(
                    "{}/robots.txt",
                    url.origin().ascii_serialization()
                ))
                .await?;
        }
        let removals = known.difference(&now).map(|cookie| (cookie, Some(1)));
        for (cookie, expiry) in removals.chain(now.difference(&known).map(|cookie| (cookie, None)))
        {
            // A cookie that the browser will not have is one that no visitor would have.
            if let Err(lost @ BrowserError::Lost(_)) =
                protocol.set_cookie(cookie, url, expiry).await
            {
                return Err(lost);
            }
        }
        self.in_jar.extend(now);
        Ok(())
    }

    /// Gives the jar what the browser, now at `url`, has changed for that host.
    pub async fn pull(
        &mut self,
        protocol: &mut dyn BrowserProtocol,
        (jars, session): (&Cookies, &Session),
        url: &Url,
    ) -> Result<(), BrowserError> {
        let sees_every_path = protocol.cookie_scope() == CookieScope::AllPages;
        let is_seen = |cookie: &BrowserCookie| {
            cookie.is_for_host(url) && (sees_every_path || cookie.is_for_path(url))
        };
        let now: BTreeSet<_> = protocol
            .cookies()
            .await?
            .into_iter()
            .filter(is_seen)
            .collect();
        let known = take_where(&mut self.in_browser, is_seen);
        for cookie in known.difference(&now) {
            jars.remove(session, cookie);
            self.in_jar.remove(cookie);
        }
        for cookie in now.difference(&known) {
            jars.insert(session, cookie, url);
            self.in_jar.insert(cookie.clone());
        }
        self.in_browser.extend(now);
        Ok(())
    }

    /// The names and values that the browser holds for `url`.
    pub fn cookies_for(&self, url: &Url) -> Vec<(String, String)> {
        let held = self
            .in_browser
            .iter()
            .filter(|cookie| cookie.is_for_host(url) && cookie.is_for_path(url));
        held.map(|cookie| (cookie.name.clone(), cookie.value.clone()))
            .collect()
    }
}

fn take_where(
    browser_cookies: &mut BTreeSet<BrowserCookie>,
    is_taken: impl Fn(&BrowserCookie) -> bool,
) -> BTreeSet<BrowserCookie> {
    browser_cookies
        .extract_if(.., |cookie| is_taken(cookie))
        .collect()
}
