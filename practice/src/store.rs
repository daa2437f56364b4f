//! Opens the SQLite database in the data folder.

use std::path::Path;

use rusqlite::{Connection, Result};

use crate::Defect;
use crate::rules::Rules;

const FILE: &str = "diary.db";

/// Whether the app has run on this folder before.
pub(crate) fn exists(folder: &Path) -> bool {
    folder.join(FILE).exists()
}

pub(crate) fn open(folder: &Path, rules: &Rules) -> Result<Connection> {
    let db = Connection::open(folder.join(FILE))?;
    // A commit then survives a kill of the process without waiting for the disk, and other
    // programs can read the database while the app runs.
    db.pragma_update(None, "synchronous", "OFF")?;
    db.pragma_update(None, "journal_mode", "WAL")?;
    db.pragma_update(None, "foreign_keys", !rules.has(Defect::DeleteKeepsRows))?;
    db.execute_batch(include_str!("../assets/schema.sql"))?;
    if rules.has(Defect::RestartLosesWrites) {
        db.execute(
            "DELETE FROM nights WHERE id IN (SELECT id FROM nights ORDER BY rowid DESC LIMIT 5)",
            [],
        )?;
    }
    if rules.has(Defect::RestartForgetsLogouts) {
        db.execute("DELETE FROM logouts", [])?;
    }
    if rules.has(Defect::RestartSignsOut) {
        db.execute("UPDATE signing_key SET key = randomblob(64)", [])?;
    }
    Ok(db)
}

/// The key is kept with the data, so that tokens outlive a restart.
pub(crate) fn signing_key(db: &Connection) -> Result<[u8; 64]> {
    db.query_row("SELECT key FROM signing_key", [], |row| row.get(0))
}

/// A random id, so that one which is mistyped, or was lost, never names another row.
pub(crate) fn new_id(db: &Connection) -> Result<String> {
    db.query_row("SELECT lower(hex(randomblob(12)))", [], |row| row.get(0))
}
