//! Gets hold of an API description: from a file, from an address, or by looking where servers keep theirs.

use std::{fs::File, io::Read, path::Path, sync::Arc};

use anyhow::{Context, bail, ensure};
use fencepost_drivers::{Clients, Drivers, Echo, SendOptions};
use fencepost_evidence::{Extent, Outcome};
use fencepost_specs::{
    Action, ApiDescription, DraftError, Hosts, LARGEST_DOCUMENT, Request, TargetConfig,
};
use url::Url;

/// Fetches documents from the hosts that are allowed. The HTTP driver checks every redirect too.
pub struct Fetcher {
    hosts: Hosts,
    drivers: Drivers,
    options: SendOptions,
}

impl Fetcher {
    pub fn new(hosts: Hosts) -> Self {
        let setting = Arc::new(TargetConfig::reaching(hosts.clone()));
        Self {
            hosts,
            drivers: Drivers::new(&setting, &Clients::default()),
            options: SendOptions {
                timeout: setting.timeout,
                echo: Echo::Inside(LARGEST_DOCUMENT),
                ..SendOptions::default()
            },
        }
    }

    /// The description in the file or at the URL `source`, and that URL.
    pub async fn open(&self, source: &Path) -> anyhow::Result<(ApiDescription, Option<Url>)> {
        let address = source.to_str().and_then(|source| Url::parse(source).ok());
        if let Some(url) = address.filter(|url| ["http", "https"].contains(&url.scheme())) {
            let description = ApiDescription::parse(&self.fetch(&url).await?)?;
            return Ok((self.complete(description, &url).await?, Some(url)));
        }
        let mut description = ApiDescription::parse(&read(source, LARGEST_DOCUMENT)?)?;
        let folder = std::path::absolute(source)?
            .with_file_name("")
            .canonicalize()?;
        while let Some(name) = description.missing_file().map(str::to_owned) {
            // A link may lead out of the folder, though its name does not.
            let path = folder.join(&name).canonicalize().ok();
            let path = path.filter(|path| path.starts_with(&folder) && path.is_file());
            let text = path.map(|path| read(&path, LARGEST_DOCUMENT)).transpose();
            let added = text.and_then(|text| Ok(description.add_file(text.as_deref())?));
            added.with_context(|| format!("in {name}"))?;
        }
        Ok((description, None))
    }

    /// `description`, which came from `url`, with the files beside it.
    async fn complete(
        &self,
        mut description: ApiDescription,
        url: &Url,
    ) -> anyhow::Result<ApiDescription> {
        while let Some(name) = description.missing_file().map(str::to_owned) {
            let text = self.fetch(&url.join(&format!("./{name}"))?).await.ok();
            description
                .add_file(text.as_deref())
                .with_context(|| format!("in {name}"))?;
        }
        Ok(description)
    }

    async fn fetch(&self, url: &Url) -> anyhow::Result<String> {
        self.hosts.check(url)?;
        let request = Action::Http(Box::new(Request::get(url)));
        match self.drivers.perform(&request, &self.options).await.outcome {
            Outcome::NoAnswer(_, reason) | Outcome::NotSent(reason) => bail!(reason),
            Outcome::Answer(answer) => match answer.status.unwrap_or_default() {
                200 if answer.extent == Extent::Whole => Ok(answer.text),
                200 => bail!(DraftError::TooLarge),
                status @ (401 | 403) => {
                    bail!("the server answered {status}; download the document, and name the file")
                }
                status => bail!("the server answered {status}"),
            },
        }
    }
}

/// The text of a file of at most `largest` bytes.
pub fn read(path: &Path, largest: u64) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(largest + 1)
        .read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= largest,
        "it can be at most {} MiB",
        largest >> 20
    );
    String::from_utf8(bytes).context("it is not UTF-8; save it in that encoding")
}
