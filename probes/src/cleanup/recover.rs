//! Finishes the clean-up of runs that died.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use fencepost_specs::{TargetConfig, Undo};
use tokio_util::sync::CancellationToken as Interrupt;
use walkdir::WalkDir;

use super::{
    journal::{Contents, FILE_NAME, Journal},
    pending::{LeftoverRecord, PendingUndo, PendingUndos},
};
use crate::running::{Ledger, RunOptions, RunState, Runner, Targets, UndoPurpose};

/// What became of one run's journal.
#[derive(Debug)]
pub struct Cleaned {
    /// The run's folder.
    pub folder: PathBuf,
    /// How it went.
    pub recovery: Recovery,
}

/// How finishing a clean-up went.
#[derive(Debug)]
pub enum Recovery {
    /// All of its undos, this many, have been run.
    Done(usize),
    /// The run is alive, and will clean up by itself.
    StillRunning,
    /// These things are left, or this is why nothing could be tried.
    Unfinished(Vec<String>),
}

/// Finishes the clean-up of each dead run under `folder`.
pub async fn clean(folder: &Path) -> Vec<Cleaned> {
    let entries = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let mut journals: Vec<_> = entries
        .filter(|entry| entry.file_name() == FILE_NAME)
        .map(|entry| (Journal::take_over(entry.path()), entry.into_path()))
        .collect();
    // One tester may have stopped the service from which another has things to remove.
    journals
        .sort_by_key(|(taken, _)| !matches!(taken, Ok(Some((_, contents))) if restores(contents)));
    let options = RunOptions::default();
    let shared = RunState::new(&options, &Interrupt::new(), Ledger::default(), &|_| {});
    let mut cleaned = Vec::new();
    for (taken, journal) in journals {
        let recovery = match taken {
            Ok(Some((journal, contents))) => recover(journal, contents, &shared).await,
            Ok(None) => Ok(Recovery::StillRunning),
            Err(error) => Err(format!("cannot read {}: {error}", journal.display())),
        };
        let recovery = recovery.unwrap_or_else(|reason| Recovery::Unfinished(vec![reason]));
        cleaned.push(Cleaned {
            folder: journal.with_file_name(""),
            recovery,
        });
    }
    cleaned
}

fn restores(contents: &Contents) -> bool {
    (contents.owed.values()).any(|(facts, _)| facts.purpose != UndoPurpose::Removal)
}

async fn recover(
    journal: Journal,
    contents: Contents,
    shared: &RunState<'_>,
) -> Result<Recovery, String> {
    const DAMAGED: &str = "the journal is damaged, so fencepost cannot tell what is left; look for the \
        run's prefix in the app";
    let setting = Arc::new(TargetConfig::from_saved(&contents.head.setting).ok_or(DAMAGED)?);
    contents
        .head
        .secrets
        .iter()
        .for_each(|name| shared.masker.borrow_mut().add_name(name));
    let undos = PendingUndos::in_journal(journal, LeftoverRecord::InTheJournal);
    let mut runner = Runner::new(shared, &contents.head.tester, &setting, None);
    runner.drivers = contents.head.equip(runner.drivers);
    runner.drivers.cookies().restore(&contents.cookies);
    let owed = contents.owed.len();
    for (id, (facts, saved)) in contents.owed {
        let (undo, scope) = Undo::from_saved(&saved, &setting).ok_or(DAMAGED)?;
        shared.learn_scope(&scope);
        undos.pending.borrow_mut().insert(
            id,
            PendingUndo {
                owner: 0,
                undo,
                scope,
                facts,
            },
        );
    }

    // A target that the dead run started died with it, and its data may not have.
    let targets = Targets::default();
    let started = if owed > 0 {
        targets.start(&runner, &setting).await.map(drop)
    } else {
        Ok(())
    };
    if started.is_ok() {
        undos.restore_services(&runner).await;
        undos.run_all(&runner).await;
    }
    runner.drivers.close().await;
    targets.stop_all().await;
    started.map_err(|reason| shared.mask(&reason))?;
    let left: Vec<_> = undos
        .unremoved()
        .into_iter()
        .chain(shared.failure.take().map(|error| error.to_string()))
        .collect();
    Ok(if left.is_empty() {
        Recovery::Done(owed)
    } else {
        Recovery::Unfinished(left.iter().map(|note| shared.mask(note)).collect())
    })
}
