//! Which hosts a run may contact.

use url::{Host, Url};

/// Loopback and the hosts that the user named, and the proxy through which they are reached.
#[derive(Clone, Debug, Default)]
pub struct Hosts {
    pub(crate) allowed: Vec<String>,
    proxy: Option<Url>,
}

/// An address that the user has not allowed.
#[derive(Debug, thiserror::Error)]
#[error("{0} is not loopback; if you may test it, pass --allow-host {0}")]
pub struct ForbiddenHost(String);

impl Hosts {
    /// Allows each of `hosts`, written as `host`, `host:port` or a URL.
    pub fn allowing(hosts: impl IntoIterator<Item = String>) -> Self {
        Self {
            allowed: hosts.into_iter().collect(),
            proxy: None,
        }
    }

    /// The same hosts, reached through `proxy`, which must be one of them.
    pub fn through(self, proxy: Option<Url>) -> Result<Self, ForbiddenHost> {
        proxy.iter().try_for_each(|proxy| self.check(proxy))?;
        Ok(Self { proxy, ..self })
    }

    /// The proxy that all traffic takes.
    pub fn proxy(&self) -> Option<&Url> {
        self.proxy.as_ref()
    }

    /// Parses the address of a proxy. The error leaves it out, as it may hold a password.
    pub fn parse_proxy(written: &str) -> Result<Url, &'static str> {
        let scheme = if written.contains("://") {
            ""
        } else {
            "http://"
        };
        let url = Url::parse(&format!("{scheme}{}", written.trim())).ok();
        url.filter(|url| url.scheme() == "http" && url.path() == "/")
            .ok_or("a proxy must be an HTTP proxy, with an address such as http://127.0.0.1:8080")
    }

    /// Refuses `url` unless its host is allowed. No name is looked up.
    pub fn check(&self, url: &Url) -> Result<(), ForbiddenHost> {
        let is_named = |(host, port): (String, Option<u16>)| {
            url.host_str() == Some(&host)
                && port.is_none_or(|port| url.port_or_known_default() == Some(port))
        };
        if Self::is_loopback(url) || self.parsed().any(is_named) {
            return Ok(());
        }
        Err(ForbiddenHost(
            url.host_str().unwrap_or(url.as_str()).to_owned(),
        ))
    }

    /// The hosts that the user named, each as `host` or `host:port` in the form that URLs have.
    pub fn named(&self) -> impl Iterator<Item = String> {
        self.parsed().map(|(host, port)| match port {
            Some(port) => format!("{host}:{port}"),
            None => host,
        })
    }

    /// Each named host, with its port if one was written.
    fn parsed(&self) -> impl Iterator<Item = (String, Option<u16>)> {
        self.allowed.iter().filter_map(|allowed| {
            let authority = allowed
                .split_once("://")
                .map_or(allowed.as_str(), |(_, rest)| rest);
            // `http` spells a host as a browser does, but would hide a port 80 that was written.
            let [web, plain] = ["http", "tcp"]
                .map(|scheme| Url::parse(&format!("{scheme}://{}", authority.trim())));
            Some((web.ok()?.host_str()?.to_owned(), plain.ok()?.port()))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_default_port_is_a_port_like_any_other() {
        let passes = |allowed: &str, url: &str| {
            Hosts::allowing([allowed.to_owned()])
                .check(&url.parse().unwrap())
                .is_ok()
        };
        assert!(
            passes("app.test:80", "http://app.test")
                && passes("https://app.test:443/", "https://app.test")
        );
        assert!(
            !passes("app.test:80", "http://app.test:81")
                && !passes("app.test:80", "https://app.test")
        );
        assert!(
            !passes("app.test:443", "https://app.test:8443")
                && !passes("app.test:443", "http://app.test")
        );
    }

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
