//! A scriptable HTTP server on loopback that remembers what it was sent.

use std::io::{self, BufReader};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread;

use super::{Reply, Request, eventually};

type Script<T> = Box<dyn Fn(&Request) -> T + Send + Sync>;

/// A server with a thread for each connection. Dropping it stops it.
pub struct Mock(Arc<Shared>);

struct Shared {
    address: SocketAddr,
    screen: Script<Option<Reply>>,
    answer: Script<Reply>,
    requests: Mutex<Vec<Request>>,
    connections: Mutex<Vec<Weak<TcpStream>>>,
    stopped: AtomicBool,
}

impl Mock {
    /// Answers requests side by side, so `answer` may sleep or wait.
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::screening(|_| None, answer)
    }

    /// Answers one request at a time, so `answer` may change what it has captured.
    pub fn stateful(answer: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let answer = Mutex::new(answer);
        Self::start(move |request| answer.lock().unwrap()(request))
    }

    /// Shows `screen` each request's head. If it replies, the connection closes with the body
    /// unread.
    pub fn screening(
        screen: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static,
        answer: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let shared = Arc::new(Shared {
            address: listener.local_addr().unwrap(),
            screen: Box::new(screen),
            answer: Box::new(answer),
            requests: Mutex::default(),
            connections: Mutex::default(),
            stopped: AtomicBool::new(false),
        });
        let mock = Self(shared.clone());
        thread::spawn(move || shared.listen(&listener));
        mock
    }

    pub fn port(&self) -> u16 {
        self.0.address.port()
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.0.address)
    }

    /// Every request so far, answered or not, in the order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.0.requests.lock().unwrap().clone()
    }

    pub fn requests_to(&self, path: &str) -> Vec<Request> {
        let requests = self.0.requests.lock().unwrap();
        let matching = requests.iter().filter(|request| request.path() == path);
        matching.cloned().collect()
    }

    /// Waits for the first request to `path`.
    #[track_caller]
    pub fn wait_for(&self, path: &str) {
        eventually(&format!("{path} is requested"), || {
            !self.requests_to(path).is_empty()
        });
    }

    /// How many connections have been opened, with or without a request.
    pub fn connections(&self) -> usize {
        self.0.connections.lock().unwrap().len()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.0.stop();
    }
}

impl Shared {
    fn listen(self: Arc<Self>, listener: &TcpListener) {
        for (number, wire) in listener.incoming().flatten().map(Arc::new).enumerate() {
            let mut connections = self.connections.lock().unwrap();
            if self.stopped.load(Ordering::SeqCst) {
                return;
            }
            connections.push(Arc::downgrade(&wire));
            let shared = self.clone();
            thread::spawn(move || shared.serve(&wire, number));
        }
    }

    fn serve(&self, wire: &TcpStream, number: usize) -> io::Result<()> {
        wire.set_nodelay(true)?;
        let mut reader = BufReader::with_capacity(1 << 16, wire);
        loop {
            let mut request = Request::read_head(&mut reader, number)?;
            if let Some(early) = (self.screen)(&request) {
                self.requests.lock().unwrap().push(request);
                return early.send(wire);
            }
            request.read_body(&mut reader)?;
            self.requests.lock().unwrap().push(request.clone());
            let reply = (self.answer)(&request);
            if matches!(reply, Reply::Die) {
                self.stop();
            }
            reply.send(wire)?;
        }
    }

    fn stop(&self) {
        if self.stopped.swap(true, Ordering::SeqCst) {
            return;
        }
        // The listener notices only when a connection wakes it. A client may have beaten us to
        // that, or have closed its end, so neither error matters.
        let _ = TcpStream::connect(self.address);
        let connections = self.connections.lock().unwrap();
        for wire in connections.iter().filter_map(Weak::upgrade) {
            let _ = wire.shutdown(Shutdown::Both);
        }
    }
}
