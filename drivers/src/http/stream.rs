//! Bytes to and from a server, whatever carries them.

use std::io;

use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use url::{Host, Url};

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}

pub(crate) type Stream = Box<dyn Duplex>;

pub(super) async fn tcp(url: &Url) -> io::Result<Stream> {
    let port = url.port_or_known_default().unwrap_or_default();
    let stream = TcpStream::connect((host(url), port)).await?;
    stream.set_nodelay(true).ok();
    Ok(Box::new(stream))
}

/// The host, with no brackets round an IPv6 address.
pub(super) fn host(url: &Url) -> String {
    match url.host() {
        Some(Host::Ipv6(address)) => address.to_string(),
        _ => url.host_str().unwrap_or_default().to_owned(),
    }
}
