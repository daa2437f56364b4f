//! `fencepost practice`.

use fencepost_practice::{App, Options};

use crate::{exit::Exit, signals, terminal};

pub async fn run(options: Options) -> anyhow::Result<Exit> {
    let interrupt = signals::interrupt("stopping")?;
    let app = App::start(options).await?;
    terminal::print(&format!("listening on {}", app.url()));
    interrupt.cancelled().await;
    app.shutdown().await;
    Ok(Exit::Passed)
}
