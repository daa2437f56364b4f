//! Copies an app to a scratch folder, without its bulk.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

use fencepost_drivers::sys::symlink;
use fencepost_specs::Relocation;
use walkdir::WalkDir;

use crate::Interrupt;

const MOST_BYTES: u64 = 4 << 30;
const MOST_FILES: usize = 200_000;
/// History, caches and old evidence. A stale cache could even stand in for the edited file.
const NOT_NEEDED: [&str; 6] = [".git", ".hg", ".svn", ".jj", "__pycache__", "test-results"];

enum Treatment {
    Copy,
    /// Installed packages are needed, large, and not what is edited.
    Link,
    Skip,
}

fn treatment(folder: &Path) -> Treatment {
    if folder.ends_with("node_modules") || folder.join("pyvenv.cfg").exists() {
        Treatment::Link
    } else if NOT_NEEDED.iter().any(|name| folder.ends_with(name))
        || folder.join("CACHEDIR.TAG").exists()
    {
        Treatment::Skip
    } else {
        Treatment::Copy
    }
}

/// Copies an app's source and its spec's folder, in which programs start and may write, to below `scratch`.
pub(crate) async fn copy_app(
    folders: [&Path; 2],
    scratch: &Path,
    interrupt: &Interrupt,
) -> io::Result<Relocation> {
    let folders = match folders {
        [outer, inner] | [inner, outer] if inner.starts_with(outer) => vec![outer.to_owned()],
        both => both.map(Path::to_owned).into(),
    };
    let (root, interrupt) = (dunce::canonicalize(scratch)?, interrupt.clone());
    let relocation = Relocation { root, folders };
    tokio::task::spawn_blocking(move || copy(&relocation, &interrupt).map(|()| relocation)).await?
}

fn copy(relocation: &Relocation, interrupt: &Interrupt) -> io::Result<()> {
    let (mut bytes, mut files) = (0, 0);
    for folder in &relocation.folders {
        let mut entries = WalkDir::new(folder).into_iter();
        while let Some(entry) = entries.next().transpose()? {
            let (from, to) = (entry.path(), relocation.path(entry.path()));
            let kind = entry.file_type();
            files += 1;
            bytes += if kind.is_file() {
                entry.metadata()?.len()
            } else {
                0
            };
            if interrupt.is_cancelled() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            if files > MOST_FILES || bytes > MOST_BYTES {
                return Err(io::Error::other(format!(
                    "{} holds over {MOST_FILES} files or {} GiB; point `source` \
                        at a smaller folder",
                    folder.display(),
                    MOST_BYTES >> 30
                )));
            }
            let copied = if kind.is_dir() {
                match treatment(from) {
                    _ if entry.depth() == 0 => fs::create_dir_all(&to),
                    Treatment::Copy if from != relocation.root => fs::create_dir_all(&to),
                    Treatment::Link => {
                        entries.skip_current_dir();
                        symlink(from, &to)
                    }
                    Treatment::Copy | Treatment::Skip => {
                        entries.skip_current_dir();
                        Ok(())
                    }
                }
            } else if kind.is_symlink() {
                copy_link(from, &to, relocation)
            } else if kind.is_file() {
                copy_file(from, &to)
            } else {
                // A socket or a pipe belongs to a process that is running.
                Ok(())
            };
            copied.map_err(|error| io::Error::other(format!("{}: {error}", from.display())))?;
        }
    }
    Ok(())
}

/// Copies all that is below the root of `from` to below `scratch`, with whatever a build has added.
pub(crate) fn copy_again(from: &Relocation, scratch: &Path) -> io::Result<Relocation> {
    let root = dunce::canonicalize(scratch)?;
    let moved = |path: &Path| {
        path.strip_prefix(&from.root)
            .map_or(path.to_owned(), |rest| root.join(rest))
    };
    for entry in WalkDir::new(&from.root).min_depth(1) {
        let entry = entry?;
        let (kind, to) = (entry.file_type(), moved(entry.path()));
        if kind.is_dir() {
            fs::create_dir(to)?;
        } else if kind.is_symlink() {
            symlink(&moved(&entry.path().read_link()?), &to)?;
        } else if kind.is_file() {
            copy_file(entry.path(), &to)?;
        }
    }
    let folders = from.folders.clone();
    Ok(Relocation { root, folders })
}

/// It overwrites nothing. Its time is kept, so that a build sees only the edited file as new.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let (metadata, mut copy) = (from.metadata()?, File::create_new(to)?);
    io::copy(&mut File::open(from)?, &mut copy)?;
    copy.set_modified(metadata.modified()?)?;
    copy.set_permissions(metadata.permissions())
}

/// A link to something that is copied leads to the copy, and any other to where it led before.
fn copy_link(from: &Path, to: &Path, relocation: &Relocation) -> io::Result<()> {
    let written = from.with_file_name("").join(from.read_link()?);
    let target = dunce::canonicalize(from).unwrap_or(written);
    symlink(
        &if relocation.covers(&target) {
            relocation.path(&target)
        } else {
            target
        },
        to,
    )
}
