//! The audit, on projects written to temporary folders.

#![cfg(test)]

mod files;
mod labelled;
mod results;
mod sample;
mod skips;
mod tags;
