//! A tester's cookie jars, one for each session.

use std::{
    cell::{Cell, RefCell},
    cmp::Reverse,
    collections::BTreeMap,
};

use cookie_store::{Cookie, CookieExpiration, CookieStore};
use fencepost_specs::Session;
use serde_json::Value as Json;
use url::Url;

use super::set_cookie;

/// Cookie jars by the name of their session.
#[derive(Debug, Default)]
pub struct Cookies {
    pub(super) jars: RefCell<BTreeMap<String, CookieStore>>,
    changes: Cell<u64>,
}

impl Cookies {
    pub(super) fn for_url(&self, session: &Session, url: &Url) -> Vec<(String, String)> {
        let Session::Named(name) = session else {
            return Vec::new();
        };
        let jars = self.jars.borrow();
        let jar = jars.get(name);
        let mut cookies = jar.map(|jar| jar.matches(url)).unwrap_or_default();
        // Of two cookies with one name a server reads the first, which must be the more specific.
        cookies.sort_by_key(|cookie| Reverse(cookie.path.len()));
        let pair = |cookie: &Cookie<'_>| (cookie.name().to_owned(), cookie.value().to_owned());
        cookies.into_iter().map(pair).collect()
    }

    /// Keeps what a reply from `url` sets, and gives the cookies that apply there afterwards.
    pub(super) fn store(
        &self,
        session: &Session,
        url: &Url,
        headers: &[(String, String)],
    ) -> Vec<(String, String)> {
        let set = headers
            .iter()
            .filter(|(name, _)| name == "set-cookie")
            .filter_map(|(_, value)| set_cookie::parse(value, url));
        let mut cookies: Vec<(String, String)> = Vec::new();
        for cookie in set {
            cookies.retain(|(name, _)| name != cookie.name());
            if !cookie.is_expired() {
                cookies.insert(0, (cookie.name().to_owned(), cookie.value().to_owned()));
            }
            self.change(session, |jar| drop(jar.insert(cookie, url)));
        }
        cookies.append(&mut self.for_url(session, url));
        cookies
    }

    pub(super) fn change(&self, session: &Session, change: impl FnOnce(&mut CookieStore)) {
        if let Session::Named(name) = session {
            change(self.jars.borrow_mut().entry(name.clone()).or_default());
            self.changes.set(self.changes.get() + 1);
        }
    }

    /// A number that changes whenever a jar does.
    pub fn version(&self) -> u64 {
        self.changes.get()
    }

    /// Every jar, for a journal.
    pub fn to_saved(&self) -> Json {
        let save = |jar: &CookieStore| {
            serde_json::to_value(jar.iter_unexpired().collect::<Vec<_>>()).unwrap_or_default()
        };
        self.jars
            .borrow()
            .iter()
            .map(|(name, jar)| (name, save(jar)))
            .collect()
    }

    /// The same, as someone would keep it who ignores how long a cookie is meant to last.
    pub fn to_saved_without_expiry(&self) -> Json {
        let mut saved = self.to_saved();
        let jars = saved
            .as_object_mut()
            .into_iter()
            .flat_map(|it| it.values_mut());
        for cookie in jars.filter_map(Json::as_array_mut).flatten() {
            cookie["expires"] = serde_json::json!(CookieExpiration::SessionEnd);
        }
        saved
    }

    /// Puts the cookies of [`Self::to_saved`] back, and keeps those that have other names.
    pub fn overlay(&self, saved: &Json) {
        let mut jars = self.to_saved();
        for (name, older) in saved.as_object().into_iter().flatten() {
            let cookies = [&jars[name], older]
                .into_iter()
                .filter_map(Json::as_array)
                .flatten();
            jars[name] = cookies.cloned().collect();
        }
        self.restore(&jars);
    }

    /// Replaces the jars with those of [`Self::to_saved`].
    pub fn restore(&self, saved: &Json) {
        let restore = |(name, jar): (&String, &Json)| {
            let cookies: Vec<Cookie<'static>> = serde_json::from_value(jar.clone()).ok()?;
            Some((
                name.clone(),
                CookieStore::from_cookies(cookies.into_iter().map(Ok::<_, ()>), false).ok()?,
            ))
        };
        self.jars.replace(
            saved
                .as_object()
                .into_iter()
                .flatten()
                .filter_map(restore)
                .collect(),
        );
        self.changes.set(self.changes.get() + 1);
    }
}
