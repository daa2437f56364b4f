//! The standing hunt for false passes: every claim can fail, and no lazy app or typo passes.

pub mod app;
mod desk;
mod lazy_apps;
mod strictness;
mod table;
mod typos;
pub mod website;

pub use table::side_by_side;
