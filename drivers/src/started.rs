//! A target that fencepost starts, and is therefore responsible for.

use std::{
    cell::{OnceCell, RefCell},
    collections::VecDeque,
    io::{self, PipeReader, Read},
    net::SocketAddr,
    process::{ExitStatus, Stdio},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use fencepost_specs::{Command, Hosts};
use tokio::net::TcpStream;
use url::Url;

use crate::{Process, command::command_line, target_log::Spool};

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
    /// All of its output, if someone has asked for that.
    spool: OnceCell<Spool>,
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
            spool: OnceCell::new(),
        }
    }

    /// All that it writes, from its next start on.
    pub(crate) fn spool(&self) -> Spool {
        self.spool.get_or_init(Spool::new).clone()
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
        let (output, spool) = (Arc::clone(&self.output), self.spool.get().cloned());
        std::thread::Builder::new().spawn(move || keep_output(reader, &output, spool))?;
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

    /// What its processes are known by, while it runs.
    #[cfg(all(feature = "desktop", any(target_os = "linux", windows)))]
    pub(crate) fn mark(&self) -> Option<crate::sys::ProcessMark> {
        self.process.borrow().as_ref().map(Process::mark)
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

fn keep_output(mut pipe: PipeReader, latest: &Mutex<VecDeque<u8>>, spool: Option<Spool>) {
    let mut buffer = vec![0; 64 * 1024];
    while let Ok(size @ 1..) = pipe.read(&mut buffer) {
        let (part, _) = buffer.split_at(size);
        spool.iter().for_each(|spool| spool.append(part));
        let mut latest = latest.lock().unwrap_or_else(PoisonError::into_inner);
        latest.extend(part);
        if let Some(excess) = latest.len().checked_sub(KEPT_OUTPUT) {
            // Whole lines go, so that no secret is left cut in two.
            let rest_of_line = latest.iter().skip(excess).position(|byte| *byte == b'\n');
            latest.drain(..excess + rest_of_line.unwrap_or_default());
        }
    }
}
