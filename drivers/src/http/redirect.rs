//! Follows a redirect as the Fetch standard says.

use fencepost_evidence::Answer;
use fencepost_specs::Address;
use url::Url;

use super::message::Message;

/// As many as browsers follow.
pub(super) const MOST: usize = 20;

/// The headers that describe a body, and go wherever it goes.
const ABOUT_THE_BODY: &[&str] = &[
    "content-type",
    "content-length",
    "content-encoding",
    "content-language",
    "content-location",
    "transfer-encoding",
];
/// The others that another origin gets. Any more could be a credential.
const HARMLESS: &[&str] = &[
    "accept",
    "accept-encoding",
    "accept-language",
    "range",
    "user-agent",
];

/// Where `answer` points. A `Location` may be repeated, but of two that differ neither counts.
pub(super) fn location(answer: &Answer, from: &Url) -> Option<Url> {
    let headers = answer.headers.iter().filter(|(name, _)| name == "location");
    let mut locations = headers.map(|(_, value)| value);
    let location = locations.next()?;
    let is_redirect = matches!(answer.status, Some(301..=303 | 307 | 308));
    let url = from.join(location).ok()?;
    let is_web = ["http", "https"].contains(&url.scheme());
    (is_redirect && is_web && locations.all(|other| other == location)).then_some(url)
}

impl Message {
    /// Changes the message as a browser does when it follows a redirect with `status`.
    pub fn redirect(&mut self, to: &Url, status: Option<i32>) {
        let is_among = |names: &[&str], name: &str| names.contains(&name.to_lowercase().as_str());
        if status == Some(303) && self.method != "HEAD"
            || matches!(status, Some(301 | 302)) && self.method == "POST"
        {
            (self.method, self.body, self.packed) = ("GET".to_owned(), None, None);
            self.headers
                .retain(|(name, _)| !is_among(ABOUT_THE_BODY, name));
        }
        if to.origin() != self.address.origin.origin() {
            self.headers
                .retain(|(name, _)| is_among(ABOUT_THE_BODY, name) || is_among(HARMLESS, name));
        }
        self.address = Address::of(to);
    }
}
