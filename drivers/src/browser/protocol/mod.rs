//! The ways to drive a browser. Each is a [`BrowserProtocol`].

mod bidi;
mod cdp;
mod chromedriver;
mod devtools;
mod firefox;
mod interface;
mod keys;
mod socket;
mod webdriver;

pub(super) use cdp::Cdp;
pub(super) use chromedriver::ChromeDriver;
pub(super) use firefox::Firefox;
pub(super) use interface::{BrowserProtocol, CookieScope};
pub(super) use keys::typing;
pub(super) use webdriver::WebDriver;
