//! Drafts a probe for every value of an API, bounded or not, by trying a good request to each operation first.
//!
//! Nothing here judges. The first requests only find what the probes need: their records, their good values and
//! where those come back.

mod attempt;
mod client;
mod conflicts;
mod exploration;
mod explorer;
mod field;
mod first_request;
mod forms;
mod guesses;
mod mending;
mod page_size;
mod probes;
mod safety;
mod sweep;
mod values;

use std::{cmp::Reverse, collections::HashMap, time::Duration};

use itertools::Itertools;
use url::Url;

use super::{
    ApiDescription, DraftError, DraftOptions,
    api::{Api, OperationId},
    document::Document,
    fill::{Fill, Keys, keys},
    names::{credential_variable, matches_glob},
    operation::{ApiOperation, InputPlace, TOO_LARGE},
    request::{Requests, SignIn},
    sites::{self, Found},
    write::{one_line, section},
};
use crate::{Hosts, LoadOptions, Problem, Spec, load::load_text, random_text};
use client::Client;
pub use client::{ApiReply, Transport};
pub use exploration::{Exploration, ProbeFinding};
use explorer::{Explorer, Tenure};
use probes::{DraftedProbe, ProbeGoal, needs};

/// What the names of the environment variables start with.
const PREFIX: &str = "FENCEPOST_";
/// Headers that hold no credentials, and so are written into the spec.
const PUBLIC_HEADERS: &str =
    "accept accept-language content-type user-agent origin referer x-requested-with";
/// If a discovery would take longer, the odd values of the slowest operations are left out.
const LONGEST_RUN: Duration = Duration::from_secs(280);

/// What a discovery needs to know besides the description.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DiscoveryOptions {
    /// The headers of every request.
    pub headers: Vec<(String, String)>,
    /// Globs of the operations to probe. With none, all are.
    pub only: Vec<String>,
    /// Globs of the operations that are never sent.
    pub skip: Vec<String>,
    /// The largest size to try, instead of the usual ones.
    pub upto: Option<u64>,
    /// The hosts that may be contacted.
    pub hosts: Hosts,
}

/// An API, about to be probed.
pub struct Discovery {
    document: Document,
    url: Url,
    options: DiscoveryOptions,
    /// The credentials in a recording's queries and bodies, by variable.
    recorded: Vec<(String, String)>,
}

/// What a discovery will do, going by the description alone.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Preview {
    /// How many operations the description has, without those that are skipped.
    pub operations: usize,
    /// The reads that have values to probe.
    pub reads: Vec<String>,
    /// The writes that have values to probe.
    pub writes: Vec<String>,
    /// The operations that may be sent, and whose records cannot be deleted.
    pub undeletable: Vec<String>,
    /// The operations that have values and are never sent.
    pub left_alone: Vec<String>,
}

impl Discovery {
    /// A discovery of the API at `url`.
    pub fn new(mut description: ApiDescription, url: Url, mut options: DiscoveryOptions) -> Self {
        let recorded = std::mem::take(&mut description.credentials);
        let is_private = |name: &str| {
            !PUBLIC_HEADERS
                .split(' ')
                .any(|it| it.eq_ignore_ascii_case(name))
        };
        if !options.headers.iter().any(|(name, _)| is_private(name)) {
            options.headers.extend(recorded.headers);
        }
        options.headers = options
            .headers
            .into_iter()
            .rev()
            .unique_by(|it| it.0.to_lowercase())
            .collect();
        Self {
            document: Document::of(description),
            url,
            options,
            recorded: recorded.values,
        }
    }

    fn api(&self) -> Result<Api<'_>, DraftError> {
        let is_skipped = |name: &str| {
            self.options
                .skip
                .iter()
                .any(|glob| matches_glob(glob, name))
        };
        let mut api = Api::of(&self.document, |name| !is_skipped(name))?;
        let is_given = |name: &str| {
            self.options
                .headers
                .iter()
                .any(|it| it.0.eq_ignore_ascii_case(name))
        };
        for operation in &mut api.operations {
            operation.inputs.retain(|input| match input.place {
                InputPlace::Header => !is_given(input.name),
                InputPlace::Cookie => !is_given("cookie"),
                _ => true,
            });
        }
        Ok(api)
    }

    /// The operations that are asked for and have something to probe or to report, reads first.
    fn chosen<'a, 'd>(&self, api: &'a Api<'d>) -> Vec<(OperationId, Found<'a, 'd>)> {
        let is_chosen = |operation: &ApiOperation<'_>| {
            let (only, name) = (&self.options.only, operation.to_string());
            operation.method != "delete"
                && (only.is_empty() || only.iter().any(|glob| matches_glob(glob, &name)))
        };
        let operations = api
            .operations
            .iter()
            .enumerate()
            .filter(|(_, it)| is_chosen(it));
        let found = operations.map(|(id, operation)| {
            api.document.renew_allowance().ok();
            let mut found = sites::search(operation, |site| values::is_probed(operation, site));
            found.is_cut_short |= api.document.is_spent();
            found.sites = found
                .sites
                .into_iter()
                .unique_by(|site| site.name.clone())
                .collect();
            (id, found)
        });
        found
            .filter(|(_, it)| !it.sites.is_empty() || !it.unread.is_empty())
            .collect()
    }

    /// What it will do.
    pub fn preview(&self) -> Result<Preview, DraftError> {
        let api = self.api()?;
        let mut preview = Preview {
            operations: api.operations.len(),
            ..Preview::default()
        };
        let chosen = self.chosen(&api);
        for (id, operation) in chosen.iter().map(|(id, _)| (*id, &api.operations[*id])) {
            let list = match safety::objection(&api, id) {
                Some(_) => &mut preview.left_alone,
                None if operation.reads() => &mut preview.reads,
                None => &mut preview.writes,
            };
            list.push(operation.to_string());
        }
        let needed = |path| {
            super::names::member_paths(path)
                .flat_map(|it| api.creators_of(it))
                .map(|it| it.1)
        };
        let sent = chosen
            .iter()
            .flat_map(|(id, _)| needed(api.operations[*id].path).chain([*id]));
        let sent = sent
            .unique()
            .filter(|id| safety::objection(&api, *id).is_none());
        let undeletable = sent.filter(|id| safety::leaves_data(&api, *id));
        preview.undeletable = undeletable
            .map(|id| api.operations[id].to_string())
            .collect();
        Ok(preview)
    }

    /// The `[target]` of its specs, their variables for credentials, and the values of those.
    fn head(&self) -> (Keys, Keys, Vec<(String, String)>) {
        let (mut headers, mut vars, mut values) = (Keys::new(), Keys::new(), Vec::new());
        let source = |variable: &str| {
            format!(
                "env.{PREFIX}{}",
                variable.trim_end_matches("_secret").to_uppercase()
            )
        };
        for (name, value) in &self.options.headers {
            if PUBLIC_HEADERS
                .split(' ')
                .any(|it| it.eq_ignore_ascii_case(name))
            {
                headers.push((name.clone(), Fill::text(value)));
                continue;
            }
            let variable = credential_variable(name);
            let is_scheme = |(scheme, _): &(&str, &str)| {
                name.eq_ignore_ascii_case("authorization")
                    && scheme.bytes().all(|it| it.is_ascii_alphabetic())
            };
            let (start, secret, read) = match value.split_once(' ').filter(is_scheme) {
                // The environment may hold the token with its scheme or without.
                Some((it, secret)) => (
                    format!("{it} "),
                    secret,
                    format!("{} | replace('{it} ', '')", source(&variable)),
                ),
                None => (String::new(), value.as_str(), source(&variable)),
            };
            headers.push((
                name.clone(),
                Fill::Template(format!("{start}{{{{ {variable} }}}}")),
            ));
            vars.push((variable.clone(), Fill::expression(read)));
            values.push((variable, secret.to_owned()));
        }
        let used = self.document.root.to_string();
        for (variable, value) in &self.recorded {
            if used.contains(&format!("\"{variable}\"")) {
                vars.push((variable.clone(), Fill::expression(source(variable))));
            }
            values.push((variable.clone(), value.clone()));
        }
        let mut target = keys([("url", Fill::text(self.url.origin().ascii_serialization()))]);
        target.extend((!headers.is_empty()).then(|| ("headers".to_owned(), Fill::Table(headers))));
        (
            target,
            vars.into_iter().unique_by(|it| it.0.clone()).collect(),
            values,
        )
    }

    /// How its specs are loaded for the run with the id `run`: with the credentials, which they do not hold.
    pub fn load_options(&self, run: &str) -> LoadOptions {
        LoadOptions {
            run: run.to_owned(),
            vars: self
                .head()
                .2
                .into_iter()
                .unique_by(|it| it.0.clone())
                .collect(),
            hosts: self.options.hosts.clone(),
            ..LoadOptions::default()
        }
    }

    /// A spec with its target and no probe, for the first requests.
    pub fn target(&self, run: &str) -> Result<Spec, Vec<Problem>> {
        let (target, vars, _) = self.head();
        let text = section("[target]", &target) + &section("[vars]", &vars);
        load_text("discover".into(), text, &self.load_options(run))
    }

    /// Sends the first requests, and removes what they made.
    pub async fn explore(
        &self,
        transport: &dyn Transport,
        target: &Spec,
    ) -> Result<Exploration, DraftError> {
        let (api, marker) = (self.api()?, format!("fp{}", random_text(4)));
        let client = Client::new(transport, target, &marker);
        let mut explorer = Explorer {
            api: &api,
            requests: self.requests(&api, &client).await,
            options: &DraftOptions::default(),
            client,
            upto: self.options.upto,
            parents: Vec::new(),
            calls: HashMap::new(),
            under_way: Vec::new(),
            left_behind: Vec::new(),
        };
        let mut chosen = self.chosen(&api);
        // What a creation needs of its parent is then known before others use that parent.
        chosen.sort_by_key(|(id, _)| {
            (
                api.operations[*id].method != "post",
                explorer.changes_its_parent(*id),
            )
        });
        let (mut probes, mut unreached) = (Vec::new(), Vec::new());
        for (done, (id, found)) in chosen.iter().enumerate() {
            transport.announce(&api.operations[*id].to_string(), done, chosen.len());
            for (name, drafted) in explorer.explore(*id, found).await {
                match drafted {
                    Ok(probe) => probes.push((*id, probe)),
                    Err(reason) => unreached.push((name, reason)),
                }
            }
        }
        explorer.remove_all().await;
        // Reads go first, before lists have grown.
        probes.sort_by_key(|(id, probe)| {
            (
                api.operations[*id].writes(),
                *id,
                probe.purpose == ProbeGoal::OddValues,
            )
        });
        let mut probes = probes.into_iter().map(|(_, probe)| probe).collect_vec();
        unreached.extend(trim_to_time(&mut probes, explorer.client.spent.get()));
        let set_up = (0..explorer.parents.len())
            .map(|id| explorer.set_up_step(id))
            .collect_vec();

        // One set-up step that fails would leave every probe untested, so each is tried as the run will send it.
        for id in needs(&set_up, probes.iter()).0 {
            if matches!(explorer.parents[id].tenure, Tenure::Filler(_)) || transport.is_stopped() {
                continue;
            }
            let reply = explorer.create(id).await;
            if !reply.is_success() && !transport.is_stopped() {
                let reason = format!(
                    "its record could not be made a second time: {}",
                    reply.summary
                );
                let lost =
                    probes.extract_if(.., |it| needs(&set_up, [&*it].into_iter()).0.contains(&id));
                unreached.extend(lost.map(|probe| (probe.name, reason.clone())));
            }
        }
        explorer.remove_all().await;

        let unread = api
            .unread
            .iter()
            .map(|path| (path.to_string(), "its `$ref` leads nowhere".to_owned()));
        unreached.extend(unread);
        let mut uses = HashMap::new();
        for name in probes
            .iter_mut()
            .map(|it| &mut it.name)
            .chain(unreached.iter_mut().map(|it| &mut it.0))
        {
            *name = one_line(name);
            let uses = uses
                .entry(name.clone())
                .and_modify(|it| *it += 1)
                .or_insert(1);
            name.extend((*uses > 1).then(|| format!(" (#{uses})")));
        }
        let (target, vars, _) = self.head();
        Ok(Exploration {
            target,
            vars,
            marker,
            set_up,
            probes,
            unreached,
            sweeps: explorer.sweeps(),
            left_behind: explorer.left_behind,
        })
    }

    /// Places the paths at the first of their possible bases under which the target knows one of them.
    async fn requests<'a, 'd>(&self, api: &'a Api<'d>, client: &Client<'_>) -> Requests<'a, 'd> {
        let at = |base: &String| Requests {
            api,
            base: base.clone(),
            sign_in: SignIn::ByTarget,
        };
        let bases = self.document.bases(&self.url);
        let plain = (0..api.operations.len()).filter(|id| safety::objection(api, *id).is_none());
        let plain = plain
            .map(|id| &api.operations[id])
            .filter(|it| !it.path.contains('{') && it.path != "/");
        let paths = plain
            .sorted_by_key(|it| it.method != "get")
            .take(3)
            .collect_vec();
        for (base, operation) in bases
            .iter()
            .filter(|_| bases.len() > 1)
            .cartesian_product(paths)
        {
            let verb = if operation.method == "get" {
                "get"
            } else {
                "options"
            };
            let step = keys([(verb, Fill::text(format!("{base}{}", operation.path)))]);
            let reply = client.send(&step).await;
            let is_a_page = reply.is_success() && reply.text.trim_start().starts_with('<');
            if !reply.is_missing() && !is_a_page {
                return at(base);
            }
        }
        at(bases.first().unwrap_or(&String::new()))
    }
}

impl<'d> Explorer<'_, 'd> {
    /// The probes of one operation, and what is left out, each with its name.
    async fn explore(
        &mut self,
        id: OperationId,
        found: &Found<'_, 'd>,
    ) -> Vec<(String, Result<DraftedProbe, String>)> {
        let operation = self.operation(id);
        let cut_short = found.is_cut_short.then(|| TOO_LARGE.to_owned());
        let unread = found.unread.iter().cloned().chain(cut_short);
        let mut all = unread
            .map(|reason| (operation.to_string(), Err(reason)))
            .collect_vec();
        let left_out = found.left_out.iter();
        all.extend(left_out.map(|(name, reason)| {
            (
                format!("{operation} {name} (left out)"),
                Err(reason.clone()),
            )
        }));
        for site in &found.sites {
            let name = format!("{operation} {}", site.name);
            let mut drafted = match self.call(id).await {
                Ok(mut call) => self.probes_of(&mut call, site).await,
                Err(reason) => vec![Err(reason)],
            };
            if self.client.transport.is_stopped() {
                drafted = vec![Err("the run was stopped before its turn".to_owned())];
            }
            let has_probe = drafted.iter().any(Result::is_ok);
            let name = if has_probe {
                format!("{name} (left out)")
            } else {
                name
            };
            all.extend(drafted.into_iter().map(|it| (name.clone(), it)));
        }
        all
    }
}

/// Takes out odd values, the slowest first, until the rest fits the time that is left after `spent`.
fn trim_to_time(probes: &mut Vec<DraftedProbe>, spent: Duration) -> Vec<(String, String)> {
    let mut total = spent + probes.iter().map(DraftedProbe::cost).sum();
    let odd = probes
        .iter()
        .filter(|it| it.purpose == ProbeGoal::OddValues);
    let dropped = odd
        .sorted_by_key(|it| Reverse(it.cost()))
        .take_while(|probe| {
            let is_over = total > LONGEST_RUN;
            total = total.saturating_sub(probe.cost());
            is_over
        });
    let dropped = dropped.map(|it| it.name.clone()).collect_vec();
    probes.retain(|it| !dropped.contains(&it.name));
    let reason = "it was left out to save time; --only with fewer operations brings it back";
    dropped
        .into_iter()
        .map(|name| (name, reason.to_owned()))
        .collect()
}
