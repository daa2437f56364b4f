//! End-to-end tests: the real binary against mocks, the practice app and third-party servers.
//!
//! Each topic has a file. What they have in common is in [`support`].

#![cfg(test)]
#![cfg(unix)]

mod support;

mod exit_codes;
mod frameworks;
mod nginx;
