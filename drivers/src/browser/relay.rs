//! Stands between a browser and the user's proxy, and passes on only what goes to an allowed host.
//!
//! A browser cannot be told to use one proxy for loopback and none at all for the rest, or be given a
//! proxy's password.

use std::sync::Arc;

use fencepost_specs::Hosts;
use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use url::Url;

use crate::http::Proxy;

const LONGEST_LINE: u64 = 4 << 20;
/// With this on both heads, each request has a connection of its own, and so each is checked.
const ONE_REQUEST: &str = "Connection: close\r\nProxy-Connection: close\r\n";

pub(super) async fn serve(listener: TcpListener, hosts: Hosts, proxy: Proxy) {
    let (shared, mut connections) = (Arc::new((hosts, proxy)), JoinSet::new());
    while let Ok((browser, _)) = listener.accept().await {
        let shared = Arc::clone(&shared);
        connections.spawn(async move { relay(browser, &shared.0, &shared.1).await });
        while connections.try_join_next().is_some() {}
    }
}

/// Whatever goes wrong, the browser is hung up on: any status would pass for the target's.
async fn relay(browser: TcpStream, hosts: &Hosts, proxy: &Proxy) -> Option<()> {
    let mut browser = BufReader::new(browser);
    let request_line = line(&mut browser).await?;
    let (method, target) = request_line.split_once(' ')?;
    let scheme = if method == "CONNECT" { "http://" } else { "" };
    let url = Url::parse(&format!("{scheme}{}", target.split(' ').next()?)).ok()?;
    hosts.check(&url).ok()?;
    let mut headers = String::new();
    while let header = line(&mut browser).await?
        && header != "\r\n"
    {
        let name = header.split(':').next()?.to_lowercase();
        headers.extend(
            (!["connection", "proxy-connection"].contains(&name.as_str())).then_some(header),
        );
    }
    if method == "CONNECT" {
        let mut tunnel = proxy.tunnel(&url).await.ok()?;
        browser.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.ok()?;
        return tokio::io::copy_bidirectional(&mut browser, &mut tunnel)
            .await
            .ok()
            .map(drop);
    }

    headers.extend(
        proxy
            .credentials()
            .map(|(name, value)| format!("{name}: {value}\r\n")),
    );
    let (from_proxy, mut to_proxy) = tokio::io::split(proxy.open().await.ok()?);
    let (mut from_browser, mut to_browser) = tokio::io::split(browser);
    let request = async {
        let head = format!("{request_line}{headers}{ONE_REQUEST}\r\n");
        to_proxy.write_all(head.as_bytes()).await?;
        tokio::io::copy(&mut from_browser, &mut to_proxy).await
    };
    let reply = async {
        let mut from_proxy = BufReader::new(from_proxy);
        let status_line = line(&mut from_proxy).await?;
        let status = status_line.split_whitespace().nth(1)?.parse().ok()?;
        proxy.check_status(status, &url).await.ok()?;
        to_browser
            .write_all(format!("{status_line}{ONE_REQUEST}").as_bytes())
            .await
            .ok()?;
        tokio::io::copy_buf(&mut from_proxy, &mut to_browser)
            .await
            .ok()
            .map(drop)
    };
    // An upload that fails may have been answered, so only the browser's own end cuts the reply short.
    tokio::select! {
        Ok(_) = request => None,
        relayed = reply => relayed,
    }
}

async fn line(reader: &mut (impl AsyncBufRead + Unpin)) -> Option<String> {
    let mut line = Vec::new();
    reader
        .take(LONGEST_LINE)
        .read_until(b'\n', &mut line)
        .await
        .ok()?;
    line.ends_with(b"\n")
        .then(|| String::from_utf8_lossy(&line).into_owned())
}
