//! Keeps a browser to the allowed hosts, by sending everything else to a proxy that is not there.
//! If the user has named a proxy, everything goes to the relay in front of that one instead.
//!
//! This is the one guard that all the protocols share, and it holds before a name is looked up:
//! for redirects, scripts, frames and the browser's own requests alike.

use std::{io, net::Ipv4Addr};

use fencepost_specs::Hosts;
use serde_json::json;
use tokio::{net::TcpSocket, task::JoinSet};

use super::relay;
use crate::http::Proxy;

pub(super) struct HostFilter {
    proxy: String,
    route: FilterMode,
}

enum FilterMode {
    Direct {
        /// Each as `host` or `host:port`.
        allowed: Vec<String>,
        /// Bound but never listening, so that the port stays taken and refuses everyone.
        _socket: TcpSocket,
    },
    Relayed {
        /// It ends when it is dropped.
        _relay: JoinSet<()>,
    },
}

impl HostFilter {
    pub fn new(hosts: &Hosts) -> io::Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let proxy = socket.local_addr()?.to_string();
        let route = match hosts.proxy().map(Proxy::new) {
            Some(proxy) => {
                let relay = relay::serve(socket.listen(128)?, hosts.clone(), proxy);
                FilterMode::Relayed {
                    _relay: JoinSet::from_iter([relay]),
                }
            }
            None => {
                let loopback = ["localhost", "[::1]"].map(str::to_owned);
                FilterMode::Direct {
                    allowed: loopback.into_iter().chain(hosts.named()).collect(),
                    _socket: socket,
                }
            }
        };
        Ok(Self { proxy, route })
    }

    pub fn chromium_arguments(&self) -> [String; 2] {
        // `<-loopback>` drops Chromium's own exceptions, which include link-local addresses.
        let bypass = match &self.route {
            FilterMode::Direct { allowed, .. } => format!(";127.0.0.0/8;{}", allowed.join(";")),
            FilterMode::Relayed { .. } => String::new(),
        };
        [
            format!("--proxy-server=http://{}", self.proxy),
            format!("--proxy-bypass-list=<-loopback>{bypass}"),
        ]
    }

    /// A proxy auto-configuration script. Firefox's plain list would let subdomains through.
    pub fn script(&self) -> String {
        let proxy = &self.proxy;
        let FilterMode::Direct { allowed, .. } = &self.route else {
            return format!(r#"function FindProxyForURL() {{ return "PROXY {proxy}"; }}"#);
        };
        let allowed = json!(allowed);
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
