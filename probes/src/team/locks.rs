//! File locks, by which separate fencepost processes keep out of each other's way.

use std::{
    collections::BTreeSet,
    fs::{self, File, OpenOptions, TryLockError},
    io::{self, Read, Seek, Write},
    path::Path,
    time::Duration,
};

use fencepost_drivers::sys;
use fencepost_evidence::Event;
use fencepost_specs::{Hosts, TargetConfig};

const PAUSE: Duration = Duration::from_millis(25);
/// The note of who holds a lock has a fixed size, so that writing it never needs a truncation.
const NOTE_BYTES: usize = 200;

/// Whether others may use the same thing meanwhile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sharing {
    Shared,
    Alone,
}

/// Locks that are held until this is dropped.
pub(super) struct Locks {
    _held: Vec<File>,
}

/// The name of the lock on the target of `setting`. A target that this run starts is its own.
pub(super) fn target_of(setting: &TargetConfig) -> Option<String> {
    let name = setting.url.as_ref().map_or("no-url".to_owned(), |url| {
        let host = if Hosts::is_loopback(url) {
            "localhost"
        } else {
            url.host_str().unwrap_or_default()
        };
        format!("{host}:{}", url.port_or_known_default().unwrap_or_default())
    });
    setting.start.is_none().then_some(name)
}

/// Takes the locks called `names`, in order of name so that two processes cannot wait for each other.
pub(super) async fn acquire(
    names: &BTreeSet<String>,
    access: Sharing,
    doing: &str,
    emit: &dyn Fn(Event),
) -> io::Result<Locks> {
    let mut held = Vec::new();
    let folder = std::env::temp_dir().join("fencepost-locks");
    if !names.is_empty() && fs::create_dir(&folder).is_ok() {
        // Every user's runs meet here.
        sys::share_folder(&folder)?;
    }
    for name in names {
        let file = |ending| open(&folder.join(sys::file_name(&format!("{name}{ending}"))));
        let (turnstile, lock) = (file(".next")?, file("")?);
        let mut announce = Some(|| {
            emit(Event::Waiting {
                holder: format!("{} to finish with {name}", holder(&lock)),
            })
        });
        // Whoever waits for the lock holds the turnstile, so that newcomers cannot starve it.
        wait_for(&turnstile, Sharing::Alone, &mut announce).await?;
        wait_for(&lock, access, &mut announce).await?;
        // Only a courtesy: another user's file may be read-only.
        let note = format!("process {} ({doing})", std::process::id());
        ((&lock).rewind())
            .and_then(|()| write!(&lock, "{note:NOTE_BYTES$}"))
            .ok();
        held.push(lock);
    }
    Ok(Locks { _held: held })
}

fn open(path: &Path) -> io::Result<File> {
    let is_plain = |path: &Path| {
        path.symlink_metadata()
            .is_ok_and(|metadata| metadata.is_file())
    };
    match File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists && is_plain(path) => {
            OpenOptions::new()
                .read(true)
                .write(true)
                .open(path)
                .or_else(|_| File::open(path))
        }
        created => created,
    }
}

async fn wait_for(
    file: &File,
    access: Sharing,
    announce: &mut Option<impl FnOnce()>,
) -> io::Result<()> {
    for tries in 0_u64.. {
        match if access == Sharing::Shared {
            file.try_lock_shared()
        } else {
            file.try_lock()
        } {
            Ok(()) => break,
            Err(TryLockError::Error(error)) => return Err(error),
            // A turnstile is held for a moment by everyone who passes; that is not worth a line.
            Err(TryLockError::WouldBlock) => announce
                .take_if(|_| tries > 1)
                .into_iter()
                .for_each(|announce| announce()),
        }
        tokio::time::sleep(PAUSE).await;
    }
    Ok(())
}

fn holder(mut lock: &File) -> String {
    let mut note = [b' '; NOTE_BYTES];
    lock.read_exact(&mut note).ok();
    Some(String::from_utf8_lossy(&note).trim().to_owned())
        .filter(|note| !note.is_empty())
        .unwrap_or("another fencepost process".to_owned())
}
