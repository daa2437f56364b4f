//! `fencepost init`.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use clap::Args;
use fencepost_evidence::Masker;
use fencepost_specs::{Draft, DraftOptions, Hosts, LoadOptions, draft_from};
use url::Url;

use crate::{description::Fetcher, exit::Exit, terminal};

const STARTER: &str = include_str!("starter.toml");

#[derive(Args)]
pub struct Arguments {
    /// The file to write; it must not exist yet
    spec: PathBuf,
    /// Draft a limit for every bounded value in this Swagger 2.0 or OpenAPI 3 document, in JSON or YAML
    #[arg(long, value_name = "FILE_OR_URL")]
    openapi: Option<PathBuf>,
    /// The target to write into the draft, instead of the document's server
    #[arg(long, value_parser = LoadOptions::parse_url, requires = "openapi")]
    url: Option<Url>,
    /// Allow the document to be fetched from a host other than loopback
    #[arg(long = "allow-host", value_name = "HOST", requires = "openapi")]
    hosts: Vec<String>,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<Exit> {
    let spec = &arguments.spec;
    let name = spec.display().to_string();
    ensure!(
        spec.symlink_metadata().is_err(),
        "{name} exists already, and init never overwrites a file; choose another \
            name"
    );
    let command = format!("fencepost run {}", shlex::try_quote(&name)?);
    let Some(source) = &arguments.openapi else {
        create(spec, STARTER)?;
        say(&format!(
            "Wrote {name}. To try it, start `fencepost practice`, then: {command}"
        ));
        return Ok(Exit::Passed);
    };

    let drafted = async {
        let (description, fetched_from) = Fetcher::new(Hosts::allowing(arguments.hosts))
            .open(source)
            .await?;
        let options = DraftOptions {
            tester: spec
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            url: arguments.url,
            fetched_from,
        };
        anyhow::Ok(draft_from(description, &options)?)
    };
    let draft = drafted.await.with_context(|| {
        let source = Masker::default().mask(&source.to_string_lossy());
        format!("cannot draft from {source}")
    })?;
    create(spec, &draft.text)?;
    describe(&draft, &name, command);
    Ok(Exit::Passed)
}

pub fn create(path: &Path, text: &str) -> anyhow::Result<()> {
    fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn describe(draft: &Draft, name: &str, mut command: String) {
    say(&format!(
        "Wrote {name}: {} ready to run, {} listed as [[untested]].",
        draft.limits, draft.untested
    ));
    if !draft.leave_data.is_empty() {
        terminal::print(
            "\nThese probes create or change data that the draft does not know how to remove:",
        );
        draft
            .leave_data
            .iter()
            .for_each(|probe| say(&format!("  {probe}")));
    }
    match &draft.url {
        None => command += " --url URL",
        Some(url) if Hosts::is_loopback(url) => {}
        Some(_) => command += " --allow-host HOST",
    }
    for variable in &draft.credentials {
        command += &format!(" --var {variable}=…");
    }
    terminal::print("\nNext:");
    say(&format!("  {command}"));
}

/// Prints a line that holds names from the document or the command line.
fn say(line: &str) {
    terminal::print(&terminal::plain(line));
}
