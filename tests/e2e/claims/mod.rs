//! The standing hunt for false passes: every claim can fail, and no lazy app or typo passes.

mod app;
mod lazy_apps;
mod strictness;
mod table;
mod typos;
