//! `fencepost clean`.

use std::path::PathBuf;

use clap::Args;
use fencepost_probes::{Cleaned, Recovery};

use crate::{
    exit::Exit,
    terminal::{self, plain},
};

const DEFAULT_FOLDER: &str = "test-results";

#[derive(Args)]
pub struct Arguments {
    /// The folder that the runs wrote to [default: test-results]
    dir: Option<PathBuf>,
}

pub async fn run(arguments: &Arguments) -> anyhow::Result<Exit> {
    // Looking in the wrong folder must not read as "nothing is left".
    if let Some(dir) = arguments.dir.as_ref().filter(|dir| !dir.is_dir()) {
        anyhow::bail!(
            "{} is not a folder; name the one that a run wrote to, such as \
            test-results",
            dir.display()
        );
    }
    let dir = arguments.dir.clone().unwrap_or(DEFAULT_FOLDER.into());
    let cleaned = fencepost_probes::clean(&dir).await;
    if cleaned.is_empty() {
        terminal::print(&plain(&format!(
            "No run in {} has any clean-up left to do.",
            dir.display()
        )));
    }
    if let profiles @ 1.. = fencepost_probes::remove_abandoned_profiles() {
        terminal::print(&format!(
            "Browser profiles that killed runs had left, now removed: {profiles}"
        ));
    }
    let mut exit = Exit::Passed;
    for Cleaned { folder, recovery } in cleaned {
        let lines = match recovery {
            Recovery::Done(undos) => vec![format!("cleaned up ({undos} undone)")],
            Recovery::StillRunning => vec!["still running, so left alone".to_owned()],
            Recovery::Unfinished(left) => {
                exit = Exit::Unproved;
                let advice = "`fencepost clean` will try again; if you remove these by hand, delete \
                              this folder's journal.jsonl";
                (left.iter().map(|note| format!("left behind: {note}")))
                    .chain([advice.to_owned()])
                    .collect()
            }
        };
        lines
            .iter()
            .for_each(|line| terminal::print(&plain(&format!("{}: {line}", folder.display()))));
    }
    Ok(exit)
}
