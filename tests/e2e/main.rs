//! End-to-end tests: the real binary against mocks, the practice app and third-party servers.
//!
//! Each topic has a file. What they have in common is in [`support`].

#![cfg(test)]
#![cfg(unix)]

mod support;

mod access;
mod alike;
mod assignments;
mod audit;
mod blame;
#[cfg(feature = "browser")]
mod browser;
mod budgets;
mod bug_scripts;
mod children;
mod claims;
mod cleanup;
mod codings;
mod compose;
mod containers;
mod contracts;
mod desktop;
mod discover;
mod docker;
mod exit_codes;
mod faults;
mod format_1;
mod formats;
mod frameworks;
mod grade;
mod grpc;
mod guards;
mod helpdesk;
mod host_guard;
mod http_rules;
mod init;
mod lifetimes;
mod limits;
mod loading;
mod logs;
mod manual;
mod nginx;
mod not_tested;
mod outages;
mod passwords;
mod plan;
mod proxy;
mod released;
mod repetition;
mod reports;
mod resources;
mod restarts;
mod saved_runs;
mod secrets;
mod shards;
mod stoppable;
mod team;
mod templates;
mod terminal;
mod traps;
mod variants;
mod websocket;
mod wire;
