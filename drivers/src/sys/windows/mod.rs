//! Windows.

mod group;

use std::{
    env,
    ffi::OsString,
    fs::OpenOptions,
    io,
    os::windows::fs,
    path::{Path, PathBuf},
    process::ExitStatus,
};

use futures_util::{Stream, StreamExt, stream};
use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};

use super::StopRequest;
pub(crate) use group::ProcessGroup;

/// The requests to stop, from now on. They no longer end the process.
pub fn stop_requests() -> io::Result<impl Stream<Item = StopRequest> + Send + Unpin> {
    let (mut c, mut pause, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    let keys = stream::select(
        stream::poll_fn(move |context| c.poll_recv(context)),
        stream::poll_fn(move |context| pause.poll_recv(context)),
    );
    Ok(stream::select(
        keys.map(|()| StopRequest::Interrupt),
        stream::poll_fn(move |context| close.poll_recv(context)).map(|()| StopRequest::HangUp),
    ))
}

/// Windows sets no limit on handles that a run could reach.
pub fn raise_file_limit() {}

/// Leaves `options` as they are: a file gets the permissions of its folder.
pub fn for_owner_only(options: &mut OpenOptions) -> &mut OpenOptions {
    options
}

/// Does nothing, as each user has a temporary folder of their own.
pub fn share_folder(_folder: &Path) -> io::Result<()> {
    Ok(())
}

/// `name` with only such characters as a file's name may have.
pub fn file_name(name: &str) -> String {
    name.replace(['/', '\\', ':', '*', '?', '"', '<', '>', '|'], "_")
}

/// Makes `link` a symbolic link to `original`. That takes Developer Mode, or an administrator.
pub fn symlink(original: &Path, link: &Path) -> io::Result<()> {
    match original.is_dir() {
        true => fs::symlink_dir(original, link),
        false => fs::symlink_file(original, link),
    }
}

pub(crate) fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// What to start for `program`, which a step runs in `folder`. By itself, Windows would look in
/// fencepost's folder, and would not find a script such as `npm.cmd`.
pub(crate) fn locate(program: OsString, folder: &Path) -> OsString {
    which::which_in(&program, env::var_os("PATH"), folder).map_or(program, OsString::from)
}

/// Whether the system ended the program: such codes start with 0xC.
pub(crate) fn has_crashed(status: ExitStatus) -> bool {
    status
        .code()
        .is_none_or(|code| code.cast_unsigned() >> 28 == 0xC)
}

pub(crate) fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code()
}

/// The id of the user, on a system that has such ids.
#[cfg(feature = "browser")]
pub(crate) fn user_id() -> Option<u32> {
    None
}

/// Whether a window can be shown.
#[cfg(feature = "browser")]
pub(crate) fn has_display() -> bool {
    true
}

/// The folders in which programs are installed that are not on the `PATH`.
#[cfg(feature = "browser")]
pub(crate) fn program_folders() -> Vec<PathBuf> {
    let variables = ["ProgramFiles", "ProgramFiles(x86)", "LocalAppData"];
    variables
        .into_iter()
        .filter_map(env::var_os)
        .map(PathBuf::from)
        .collect()
}

/// What the user typed, if Git Bash seems to have turned a `/path` in `argument` into one below its own folder.
pub fn before_rewriting(argument: &str) -> Option<String> {
    env::var_os("MSYSTEM")?;
    super::git_bash::before_rewriting(argument, &env::var("EXEPATH").ok()?)
}
