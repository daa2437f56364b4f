//! Reads `Set-Cookie` as a browser does (RFC 6265bis), where the cookie jar alone would not.

use cookie_store::{Cookie, RawCookie};
use fencepost_specs::Hosts;
use time::{Date, Month, OffsetDateTime, Time};
use url::Url;

/// The most bytes in a name and a value together.
const LARGEST: usize = 4096;
const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];

/// The cookie that `header` sets in a reply from `url`, unless a browser would ignore it.
pub(super) fn parse(header: &str, url: &Url) -> Option<Cookie<'static>> {
    let mut cookie = RawCookie::parse(header.to_owned()).ok()?;
    let attributes = header
        .split(';')
        .skip(1)
        .filter_map(|it| it.split_once('='));
    let expiries = attributes.filter(|(name, _)| name.trim().eq_ignore_ascii_case("expires"));
    cookie.set_expires(expiries.filter_map(|(_, value)| date(value)).last());

    let has_prefix = |prefix| cookie.name().to_lowercase().starts_with(prefix);
    let is_secure = cookie.secure() == Some(true);
    let is_host_only = cookie.domain().is_none() && cookie.path() == Some("/");
    let is_ignored = cookie.name().len() + cookie.value().len() > LARGEST
        || is_secure && url.scheme() != "https" && !Hosts::is_loopback(url)
        || has_prefix("__secure-") && !is_secure
        || has_prefix("__host-") && !(is_secure && is_host_only);
    let cookie = Cookie::try_from_raw_cookie(&cookie, url).ok();
    cookie.filter(|_| !is_ignored)
}

/// The algorithm of section 5.1.1, which takes the parts of a date in any order and ignores the zone.
fn date(text: &str) -> Option<OffsetDateTime> {
    let (mut time, mut day, mut month, mut year) = (None, None, None, None);
    for token in text.split(|c: char| !c.is_alphanumeric() && c != ':') {
        let parts: Vec<_> = token.split(':').map(|part| number(part, 1..=2)).collect();
        let named = (1..)
            .zip(MONTHS)
            .find(|(_, name)| token.to_lowercase().starts_with(name));
        match parts[..] {
            [Some(h), Some(m), Some(s), ..] if time.is_none() => time = Some([h, m, s]),
            [Some(number), ..] if day.is_none() => day = Some(number),
            _ if month.is_none() && named.is_some() => month = named.map(|(number, _)| number),
            _ => year = year.or(number(token, 2..=4)),
        }
    }
    let year = match year? {
        year @ ..70 => year + 2000,
        year @ 70..100 => year + 1900,
        100..1601 => return None,
        year => year,
    };
    let [hour, minute, second] = time?.map(|part| part as u8);
    let month = Month::try_from(month? as u8).ok()?;
    let date = Date::from_calendar_date(year.into(), month, day? as u8).ok()?;
    Some(
        date.with_time(Time::from_hms(hour, minute, second).ok()?)
            .assume_utc(),
    )
}

/// The number that `token` starts with, if it has so many digits.
fn number(token: &str, length: std::ops::RangeInclusive<usize>) -> Option<u16> {
    let digits = token.split(|c: char| !c.is_ascii_digit()).next()?;
    digits
        .parse()
        .ok()
        .filter(|_| length.contains(&digits.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_read_in_any_form_that_browsers_take() {
        for written in [
            "Sun, 06 Nov 1994 08:49:37 GMT",
            "Sunday, 06-Nov-94 08:49:37 UTC",
            "Sun Nov  6 08:49:37 1994",
            "Mon Nov 06 1994 8:49:37 GMT+0100 (CET)",
            "\"6 november 1994 08:49:37\"",
        ] {
            let seconds = date(written).map(OffsetDateTime::unix_timestamp);
            assert_eq!(seconds, Some(784_111_777), "{written}");
        }
        for written in [
            "",
            "0",
            "1994-11-06T08:49:37Z",
            "31 Nov 1994 08:49:37",
            "6 Nov 1994",
        ] {
            assert_eq!(date(written), None, "{written}");
        }
    }

    #[test]
    fn a_cookie_that_a_browser_ignores_is_ignored() {
        let is_taken = |header: &str, url: &str| parse(header, &url.parse().unwrap()).is_some();
        for header in [
            "__Host-a=1; Secure; Path=/",
            "__Secure-a=1; Secure",
            "a=1; Domain=app.test",
        ] {
            assert!(is_taken(header, "https://app.test/x/y"), "{header}");
        }
        for header in [
            "__Host-a=1; Path=/",
            "__host-a=1; Secure",
            "__Host-a=1; Secure; Path=/; Domain=app.test",
            "__Secure-a=1",
            "a=1; Domain=other.test",
            &format!("a={}", "1".repeat(LARGEST)),
        ] {
            assert!(!is_taken(header, "https://app.test/x/y"), "{header}");
        }
        assert!(is_taken("a=1; Secure", "http://localhost/"));
        assert!(!is_taken("a=1; Secure", "http://app.test/"));
    }
}
