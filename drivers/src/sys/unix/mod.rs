//! Linux, macOS and their kin.

mod group;

use std::{
    ffi::OsString,
    fs::{self, OpenOptions, Permissions},
    io,
    os::unix::{
        ffi::OsStringExt,
        fs::{OpenOptionsExt, PermissionsExt},
        process::ExitStatusExt,
    },
    path::Path,
    process::{Command, ExitStatus},
};

use futures_util::{Stream, StreamExt, stream};
use tokio::signal::unix::{SignalKind, signal};

use super::StopRequest;
pub(crate) use group::ProcessGroup;

/// The requests to stop, from now on. They no longer end the process.
pub fn stop_requests() -> io::Result<impl Stream<Item = StopRequest> + Send + Unpin> {
    let mut kinds = vec![
        (SignalKind::interrupt(), StopRequest::Interrupt),
        (SignalKind::terminate(), StopRequest::Interrupt),
    ];
    kinds.extend((!ignores_hang_ups()).then_some((SignalKind::hangup(), StopRequest::HangUp)));
    let listen = |(kind, request)| {
        let mut signals = signal(kind)?;
        Ok(stream::poll_fn(move |context| signals.poll_recv(context)).map(move |()| request))
    };
    let streams: io::Result<Vec<_>> = kinds.into_iter().map(listen).collect();
    Ok(stream::select_all(streams?))
}

/// Whether it runs under `nohup`. A child inherits that, and asking directly takes `unsafe`.
fn ignores_hang_ups() -> bool {
    let mut child = Command::new("/bin/sh");
    let ended = child.args(["-c", "kill -s HUP $$"]).status();
    ended.is_ok_and(|status| status.success())
}

/// Lets the process keep more files and connections open, as far as the system allows.
pub fn raise_file_limit() {
    rlimit::increase_nofile_limit(65_536).ok();
}

/// Makes the file that `options` create readable by its owner alone.
pub fn for_owner_only(options: &mut OpenOptions) -> &mut OpenOptions {
    options.mode(0o600)
}

/// Lets every user add files to `folder`.
pub fn share_folder(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o1777))
}

/// `name` with only such characters as a file's name may have.
pub fn file_name(name: &str) -> String {
    name.replace('/', "_")
}

/// Makes `link` a symbolic link to `original`.
pub fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

pub(crate) fn os_string(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

/// What to start for `program`, which a step runs in some folder. The system looks for it there.
pub(crate) fn locate(program: OsString, _folder: &Path) -> OsString {
    program
}

/// Whether the system ended the program.
pub(crate) fn has_crashed(status: ExitStatus) -> bool {
    status.code().is_none()
}

/// As in a shell, a program ended by a signal has 128 plus its number.
pub(crate) fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code().or(status.signal().map(|signal| 128 + signal))
}

/// The id of the user, on a system that has such ids.
#[cfg(feature = "browser")]
pub(crate) fn user_id() -> Option<u32> {
    Some(rustix::process::geteuid().as_raw())
}

/// Whether a window can be shown.
#[cfg(feature = "browser")]
pub(crate) fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|it| !it.is_empty());
    cfg!(target_os = "macos") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// The folders in which programs are installed that are not on the `PATH`.
#[cfg(feature = "browser")]
pub(crate) fn program_folders() -> Vec<std::path::PathBuf> {
    let own = std::env::home_dir().map(|home| home.join("Applications"));
    ["/Applications".into()].into_iter().chain(own).collect()
}

/// What the user typed, if a shell seems to have turned `argument` into something else. None does here.
pub fn before_rewriting(_argument: &str) -> Option<String> {
    None
}
