//! Cookies in the form in which a browser hands them over.

use std::collections::BTreeSet;

use cookie_store::{Cookie, CookieDomain, RawCookie};
use fencepost_specs::Session;
use serde::Deserialize;
use url::Url;

use super::Cookies;

/// A cookie, with the field names that CDP and WebDriver share.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BrowserCookie {
    pub name: String,
    pub value: String,
    /// A host, or with a leading dot, a domain and all that is under it.
    pub domain: String,
    pub path: String,
    pub secure: bool,
    pub http_only: bool,
}

impl BrowserCookie {
    fn of(cookie: &Cookie<'_>) -> Option<Self> {
        Some(Self {
            name: cookie.name().to_owned(),
            value: cookie.value().to_owned(),
            domain: match &cookie.domain {
                CookieDomain::HostOnly(host) => host.clone(),
                CookieDomain::Suffix(domain) => format!(".{domain}"),
                CookieDomain::NotPresent | CookieDomain::Empty => return None,
            },
            path: String::from(&cookie.path),
            secure: cookie.secure().unwrap_or_default(),
            http_only: cookie.http_only().unwrap_or_default(),
        })
    }

    pub fn is_for_host(&self, url: &Url) -> bool {
        let domain = match self.domain.strip_prefix('.') {
            Some(domain) => CookieDomain::Suffix(domain.to_owned()),
            None => CookieDomain::HostOnly(self.domain.clone()),
        };
        domain.matches(url)
    }

    pub fn is_for_path(&self, url: &Url) -> bool {
        cookie_store::CookiePath::parse(&self.path).is_some_and(|path| path.matches(url))
    }
}

impl Cookies {
    /// The session's cookies for the host of `url`, whatever their path.
    pub(crate) fn browser_cookies(&self, session: &Session, url: &Url) -> BTreeSet<BrowserCookie> {
        let Session::Named(name) = session else {
            return BTreeSet::new();
        };
        let jars = self.jars.borrow();
        let cookies = jars
            .get(name)
            .into_iter()
            .flat_map(|jar| jar.iter_unexpired());
        cookies
            .filter_map(BrowserCookie::of)
            .filter(|shared| shared.is_for_host(url))
            .collect()
    }

    /// Keeps a cookie that a browser got from the host of `url`.
    pub(crate) fn insert(&self, session: &Session, shared: &BrowserCookie, url: &Url) {
        let mut cookie = RawCookie::new(shared.name.clone(), shared.value.clone());
        cookie.set_path(shared.path.clone());
        cookie.set_secure(shared.secure);
        cookie.set_http_only(shared.http_only);
        if shared.domain.starts_with('.') {
            cookie.set_domain(shared.domain.clone());
        }
        self.change(session, |jar| drop(jar.insert_raw(&cookie, url)));
    }

    /// Forgets a cookie, unless a reply has given it another value meanwhile.
    pub(crate) fn remove(&self, session: &Session, shared: &BrowserCookie) {
        let (
            domain,
            BrowserCookie {
                name, path, value, ..
            },
        ) = (shared.domain.trim_start_matches('.'), shared);
        self.change(session, |jar| {
            if jar
                .get(domain, path, name)
                .is_some_and(|kept| kept.value() == value)
            {
                jar.remove(domain, path, name);
            }
        });
    }
}
