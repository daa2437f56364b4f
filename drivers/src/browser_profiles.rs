//! The scratch folders of browsers. A signed-in page writes to one, so none may outlast its run for long.

use std::{env, fs};

const PREFIX: &str = "fencepost-";
/// The run that owns the folder holds a lock on this file.
const LOCK: &str = "browser.lock";

/// A new folder, and the lock that shows that it is in use.
#[cfg(feature = "browser")]
pub(crate) fn create() -> std::io::Result<(tempfile::TempDir, fs::File)> {
    remove_abandoned_profiles();
    let folder = tempfile::TempDir::with_prefix(PREFIX)?;
    // It gets its name once it is locked, or another run could take it for abandoned.
    let lock = tempfile::NamedTempFile::new_in(folder.path())?;
    lock.as_file().lock()?;
    let lock = lock.persist(folder.path().join(LOCK))?;
    Ok((folder, lock))
}

/// Removes the browser profiles that killed runs have left in the temporary folder, and counts them.
pub fn remove_abandoned_profiles() -> usize {
    let entries = fs::read_dir(env::temp_dir())
        .into_iter()
        .flatten()
        .flatten();
    let is_abandoned = |entry: &fs::DirEntry| {
        let lock = entry.path().join(LOCK);
        entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && lock.is_file()
            && fs::File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok())
    };
    entries
        .filter(is_abandoned)
        .filter(|entry| fs::remove_dir_all(entry.path()).is_ok())
        .count()
}
