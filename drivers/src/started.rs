//! A target that fencepost starts, and is therefore responsible for.

use std::{
    cell::RefCell,
    collections::VecDeque,
    io,
    net::SocketAddr,
    process::{ExitStatus, Stdio},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use fencepost_specs::{Command, Hosts};
use tokio::{
    io::AsyncReadExt,
    net::{TcpStream, unix::pipe},
};
use url::Url;

use crate::{Process, command::command_line};

/// How much of a target's latest output is kept.
const KEPT_OUTPUT: usize = 4 << 20;

/// A program that is the target.
#[derive(Debug)]
pub struct StartedTarget {
    command: Command,
    /// Where it will listen, if that is on this machine.
    addresses: Vec<SocketAddr>,
    process: RefCell<Option<Process>>,
    output: Arc<Mutex<VecDeque<u8>>>,
}

impl StartedTarget {
    /// A target that has not been started yet.
    pub fn new(command: Command, url: Option<&Url>) -> Self {
        let addresses = url
            .filter(|url| Hosts::is_loopback(url))
            .and_then(|url| url.socket_addrs(|| None).ok());
        Self {
            command,
            addresses: addresses.unwrap_or_default(),
            process: RefCell::default(),
            output: Arc::default(),
        }
    }

    /// Starts the program. Something else on its port would be tested in its place, so that is an error.
    pub async fn start(&self) -> Result<(), String> {
        // Dropping a program that has ended kills what it left running.
        self.process.take();
        if let Some(address) = self.listening_address().await {
            return Err(format!(
                "port {} is taken already; stop what listens there, or use {{{{ port }}}} for a free one",
                address.port()
            ));
        }
        let process = self
            .spawn()
            .map_err(|error| format!("cannot run `{}`: {error}", command_line(&self.command)))?;
        self.process.replace(Some(process));
        Ok(())
    }

    fn spawn(&self) -> io::Result<Process> {
        // One pipe for both streams keeps their lines in order.
        let (reader, writer) = io::pipe()?;
        let mut spawner = Process::spawner(&self.command);
        spawner
            .env("PYTHONUNBUFFERED", "1")
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        let process = Process::spawn(&mut spawner)?;
        let mut reader = pipe::Receiver::from_owned_fd(reader.into())?;
        let output = Arc::clone(&self.output);
        tokio::spawn(async move {
            let mut buffer = Vec::with_capacity(64 * 1024);
            while let Ok(1..) = reader.read_buf(&mut buffer).await {
                let mut output = output.lock().unwrap_or_else(PoisonError::into_inner);
                output.extend(buffer.drain(..));
                if let Some(excess) = output.len().checked_sub(KEPT_OUTPUT) {
                    // Whole lines go, so that no secret is left cut in two.
                    let rest_of_line = output.iter().skip(excess).position(|byte| *byte == b'\n');
                    output.drain(..excess + rest_of_line.unwrap_or_default());
                }
            }
        });
        Ok(process)
    }

    /// Whether it accepts connections, or has no address at which to tell.
    pub async fn is_listening(&self) -> bool {
        self.addresses.is_empty() || self.listening_address().await.is_some()
    }

    pub(crate) async fn listening_address(&self) -> Option<SocketAddr> {
        for address in &self.addresses {
            if let Ok(Ok(_)) =
                tokio::time::timeout(Duration::from_secs(1), TcpStream::connect(address)).await
            {
                return Some(*address);
            }
        }
        None
    }

    /// Its process id, while it runs.
    pub fn id(&self) -> Option<u32> {
        self.process.borrow().as_ref()?.child.id()
    }

    /// How the program ended, if it has.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.process.borrow_mut().as_mut()?.child.try_wait().ok()?
    }

    /// Asks the program and its children to end, and kills them if they do not.
    pub async fn stop(&self) {
        if let Some(process) = self.process.take() {
            process.stop().await.ok();
        }
    }

    /// Kills the program and its children with no warning.
    pub(crate) async fn kill(&self) {
        if let Some(process) = self.process.take() {
            process.kill().await.ok();
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.exit_status().is_none() && self.process.borrow().is_some()
    }

    /// The latest that it wrote to stdout and stderr.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(
            self.output
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .make_contiguous(),
        )
        .into_owned()
    }
}
