//! Keeps a browser to the allowed hosts, by sending everything else to a proxy that is not there.
//!
//! This is the one guard that all the protocols share, and it holds before a name is looked up:
//! for redirects, scripts, frames and the browser's own requests alike.

use std::{io, net::Ipv4Addr};

use fencepost_specs::Hosts;
use serde_json::json;
use tokio::net::TcpSocket;

pub(super) struct HostFilter {
    /// Bound but never listening, so that the port stays taken and refuses everyone.
    _socket: TcpSocket,
    proxy: String,
    /// Each as `host` or `host:port`.
    allowed: Vec<String>,
}

impl HostFilter {
    pub fn new(hosts: &Hosts) -> io::Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let loopback = ["localhost", "[::1]"].map(str::to_owned);
        Ok(Self {
            proxy: socket.local_addr()?.to_string(),
            _socket: socket,
            allowed: loopback.into_iter().chain(hosts.named()).collect(),
        })
    }

    pub fn chromium_arguments(&self) -> [String; 2] {
        // `<-loopback>` drops Chromium's own exceptions, which include link-local addresses.
        let allowed = self.allowed.join(";");
        [
            format!("--proxy-server=http://{}", self.proxy),
            format!("--proxy-bypass-list=<-loopback>;127.0.0.0/8;{allowed}"),
        ]
    }

    /// A proxy auto-configuration script. Firefox's plain list would let subdomains through.
    pub fn script(&self) -> String {
        let (allowed, proxy) = (json!(self.allowed), &self.proxy);
        format!(
            r#"function FindProxyForURL(url, host) {{
                var name = /^[^[].*:|^:/.test(host) ? "[" + host + "]" : host;
                var port = /^\w+:\/\/[^\/]*:(\d+)\//.exec(url);
                var address = name + ":" + (port ? port[1] : /^(https|wss):/.test(url) ? 443 : 80);
                var isNamed = {allowed}.some(function (one) {{ return one == name || one == address; }});
                return isNamed || /^127(\.\d+){{3}}$/.test(host) ? "DIRECT" : "PROXY {proxy}";
            }}"#
        )
    }
}
