//! Loopback ports that no other test can take.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicU16, Ordering};

use rustix::net::{AddressFamily, SocketType, bind, getsockname, socket};

/// A port for a server that has to be told its number.
pub struct FreePort {
    pub number: u16,
    /// Holding the UDP port of that number tells other test processes that the TCP one is taken.
    _claim: UdpSocket,
}

impl FreePort {
    pub fn reserve() -> Self {
        // Below the range from which the system hands out ports of its own accord.
        static NEXT: AtomicU16 = AtomicU16::new(21_000);
        (0..1_000)
            .find_map(|_| {
                let number = NEXT.fetch_add(1, Ordering::Relaxed);
                let _claim = UdpSocket::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
                TcpListener::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
                Some(Self { number, _claim })
            })
            .expect("no free port among a thousand")
    }
}

/// A port that refuses every connection: it is bound, but nothing listens.
pub struct DeadPort(OwnedFd);

impl DeadPort {
    pub fn reserve() -> Self {
        let socket = socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
        bind(&socket, &SocketAddr::from((Ipv4Addr::LOCALHOST, 0))).unwrap();
        Self(socket)
    }

    pub fn url(&self) -> String {
        let address = SocketAddr::try_from(getsockname(&self.0).unwrap()).unwrap();
        format!("http://{address}")
    }
}
