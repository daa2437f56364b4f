//! Which hosts a run may contact.

use url::{Host, Url};

/// Loopback, and the hosts that the user named.
#[derive(Clone, Debug, Default)]
pub struct Hosts(pub(crate) Vec<String>);

/// An address that the user has not allowed.
#[derive(Debug, thiserror::Error)]
#[error("{0} is not loopback; if you may test it, pass --allow-host {0}")]
pub struct ForbiddenHost(String);

impl Hosts {
    /// Allows each of `hosts`, written as `host`, `host:port` or a URL.
    pub fn allowing(hosts: impl IntoIterator<Item = String>) -> Self {
        Self(hosts.into_iter().collect())
    }

    /// Refuses `url` unless its host is allowed. No name is looked up.
    pub fn check(&self, url: &Url) -> Result<(), ForbiddenHost> {
        if Self::is_loopback(url) || self.0.iter().any(|allowed| names(allowed, url)) {
            return Ok(());
        }
        Err(ForbiddenHost(
            url.host_str().unwrap_or(url.as_str()).to_owned(),
        ))
    }

    /// The hosts that the user named, each as `host` or `host:port` in the form that URLs have.
    pub fn named(&self) -> impl Iterator<Item = String> {
        // `http` spells a host as a browser does, but would hide a port 80 that was written.
        let parse = |scheme: &str, allowed: &str| {
            Url::parse(&format!("{scheme}://{}", authority(allowed))).ok()
        };
        self.0.iter().filter_map(move |allowed| {
            let host = parse("http", allowed)?.host_str()?.to_owned();
            Some(match parse("tcp", allowed)?.port() {
                Some(port) => format!("{host}:{port}"),
                None => host,
            })
        })
    }

    /// Whether `url` points at this machine.
    pub fn is_loopback(url: &Url) -> bool {
        match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
            None => false,
        }
    }
}

fn authority(allowed: &str) -> &str {
    allowed.split_once("://").map_or(allowed, |(_, rest)| rest)
}

fn names(allowed: &str, url: &Url) -> bool {
    Url::parse(&format!("{}://{}", url.scheme(), authority(allowed))).is_ok_and(|allowed| {
        allowed.host() == url.host() && allowed.port().is_none_or(|port| url.port() == Some(port))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_and_named_hosts_pass() {
        let hosts = Hosts::allowing(["App.Test".to_owned(), "db.test:8080".to_owned()]);
        let passes = |url: &str| hosts.check(&Url::parse(url).unwrap()).is_ok();
        for url in [
            "http://127.0.0.2",
            "http://[::1]:80",
            "http://LOCALHOST",
            "https://app.test:9",
            "http://db.test:8080",
        ] {
            assert!(passes(url), "{url}");
        }
        for url in [
            "http://127.0.0.1.app.test",
            "http://localhost@other.test",
            "http://0.0.0.0",
            "http://db.test",
        ] {
            assert!(!passes(url), "{url}");
        }
    }
}
