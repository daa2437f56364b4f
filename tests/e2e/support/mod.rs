//! What the end-to-end tests share.
//!
//! Most tests start something to probe (a [`Mock`] or a [`Server`]), hand a spec to [`run_spec`],
//! and assert on the [`Run`] that comes back. Those with several files, flags or signals use a
//! [`Project`]. Every failed assertion prints what fencepost printed.

#![allow(
    dead_code,
    unused_imports,
    reason = "a toolbox: which parts are used depends on the platform and the topics"
)]

mod curl;
mod gate;
mod mock;
mod notes;
mod port;
mod process;
mod project;
mod reply;
mod report;
mod request;
mod run;
mod server;
mod stack;

pub use curl::{curl, curl_json, last_accepted};
pub use gate::Gate;
pub use mock::Mock;
pub use notes::NOTES;
pub use port::{DeadPort, FreePort};
pub use process::{Process, Signal, eventually, is_alive, output_of};
pub use project::{Project, Running, repository, run_spec};
pub use reply::Reply;
pub use report::{Entry, Report};
pub use request::Request;
pub use run::Run;
pub use server::{Server, python};
pub use stack::{Compose, Stack, docker, state_of};
