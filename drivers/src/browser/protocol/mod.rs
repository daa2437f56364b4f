//! The ways to drive a browser. Each is a [`BrowserProtocol`].

mod bidi;
mod cdp;
mod chromedriver;
mod chromium;
mod firefox;
mod interception;
mod interface;
mod json;
mod keys;
mod socket;
mod webdriver;

pub(super) use cdp::Cdp;
pub(super) use chromedriver::ChromeDriver;
pub(super) use chromium::Chromium;
pub(super) use firefox::Firefox;
pub(super) use interception::Interception;
pub(super) use interface::{BrowserProtocol, CookieScope, Pointer, Viewport};
pub(super) use keys::typing;
pub(super) use webdriver::WebDriver;
