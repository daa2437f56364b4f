//! The arguments that say which specs and probes are meant, and the plan that they lead to.

use std::path::PathBuf;

use clap::Args;
use fencepost_evidence::Shard;
use fencepost_probes::{Plan, PlanError, Selection};
use fencepost_specs::{Commands, Hosts, LoadOptions, Phase, Spec, random_text};
use itertools::Itertools;
use url::Url;

use crate::terminal::{Problems, notice};

#[derive(Args, Default)]
pub struct SpecArguments {
    /// Spec files, or folders of them
    #[arg(required = true, value_name = "SPEC_OR_FOLDER")]
    pub paths: Vec<PathBuf>,
    /// Test this address instead of each spec's own target
    #[arg(long, value_parser = LoadOptions::parse_url)]
    pub url: Option<Url>,
    /// Set a variable, over the spec's own value
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    pub vars: Vec<(String, String)>,
    /// Only the probes with this name or glob
    #[arg(long, value_name = "NAME")]
    pub only: Vec<String>,
    /// Only this phase: harmless, security, robustness, desktop or last
    #[arg(long = "phase", value_name = "NAME")]
    pub phases: Vec<Phase>,
    /// Only part K of N of the probes, split the same way on every machine
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    /// Allow a host other than loopback
    #[arg(long = "allow-host", value_name = "HOST")]
    pub hosts: Vec<String>,
    /// Send HTTP, WebSocket and browser traffic through this HTTP proxy
    #[arg(long, value_name = "URL", value_parser = Hosts::parse_proxy)]
    pub proxy: Option<Url>,
    /// Refuse specs that would run programs on this machine
    #[arg(long)]
    pub no_commands: bool,
    /// Pass no probe on an assumption that it does not list under `assume`
    #[arg(long)]
    pub strict: bool,
}

pub fn assignment(written: &str) -> Result<(String, String), &'static str> {
    let (name, value) = written
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl SpecArguments {
    /// Loads the specs and plans a new run of them.
    pub fn plan(&self) -> anyhow::Result<Plan> {
        let run = random_text(8);
        let specs = self.load(&run)?;
        for (name, _) in &self.vars {
            if specs.iter().all(|spec| spec.unused_vars.contains(name)) {
                notice(&format!("warning: no spec uses `{name}`, which --var sets"));
            }
        }
        let warnings = specs.iter().flat_map(|spec| &spec.warnings);
        let warnings =
            warnings.map(|it| format!("warning: {it}; {}", it.help.as_deref().unwrap_or_default()));
        warnings.unique().for_each(|warning| notice(&warning));
        if specs
            .iter()
            .any(|spec| spec.setting.hosts.proxy().is_none())
        {
            note_ignored_proxy();
        }
        self.plan_of(&run, specs)
    }

    /// Loads the specs for the run with the id `run`.
    pub fn load(&self, run: &str) -> anyhow::Result<Vec<Spec>> {
        let options = LoadOptions {
            run: run.to_owned(),
            url: self.url.clone(),
            vars: self.vars.clone(),
            hosts: Hosts::allowing(self.hosts.clone())
                .through(self.proxy.clone())
                .map_err(|error| anyhow::anyhow!("the proxy {error}"))?,
            commands: if self.no_commands {
                Commands::Refused
            } else {
                Commands::Allowed
            },
            relocation: None,
        };
        Ok(fencepost_specs::load(&self.paths, &options).map_err(Problems)?)
    }

    /// Plans that run of `specs`.
    pub fn plan_of(&self, run: &str, specs: Vec<Spec>) -> anyhow::Result<Plan> {
        let selection = Selection {
            only: self.only.clone(),
            phases: self.phases.clone(),
            shard: self.shard,
        };
        let plan = Plan::new(run, specs, &selection).map_err(refusal)?;
        Ok(if self.strict { plan.strict() } else { plan })
    }
}

/// Whoever has set a proxy variable may believe that the traffic goes there.
fn note_ignored_proxy() {
    let names = ["http_proxy", "https_proxy", "all_proxy"].into_iter();
    let mut names = names.flat_map(|name| [name.to_uppercase(), name.to_owned()]);
    if let Some(name) = names.find(|name| std::env::var_os(name).is_some_and(|it| !it.is_empty())) {
        notice(&format!(
            "note: {name} is set, and fencepost ignores it; to use a proxy, pass --proxy"
        ));
    }
}

/// `error`, in the form that shows a spec's problems with their lines.
pub fn refusal(error: PlanError) -> anyhow::Error {
    match error {
        PlanError::Specs(problems) => Problems(problems).into(),
        other => other.into(),
    }
}
