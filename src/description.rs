//! Gets hold of an API description: from a file, from an address, or by looking where servers keep theirs.

use std::{fs::File, io::Read, path::Path, sync::Arc};

use anyhow::{Context, bail, ensure};
use fencepost_drivers::{Clients, Drivers, Echo, SendOptions};
use fencepost_evidence::{Answer, Extent, Outcome};
use fencepost_specs::{
    Action, ApiDescription, DraftError, Hosts, LARGEST_DOCUMENT, Request, TargetConfig,
};
use itertools::Itertools;
use url::{Origin, Url};

/// Where frameworks serve their documents, and then their docs pages, which point to those.
const USUAL_PLACES: &str = "openapi.json openapi.yaml swagger.json swagger.v1.json v3/api-docs api/schema/ \
    openapi.yml swagger.yaml v2/api-docs api-docs api-docs.json api-json api/openapi.json api/openapi.yaml \
    api/swagger.json api/v1/openapi.json api/v1/swagger.json swagger/v1/swagger.json swagger/doc.json \
    openapi/v1.json q/openapi openapi schema/ __api__ v1/__api__ apispec_1.json api-docs/openapi.json \
    docs docs/ api/docs api/docs/ swagger swagger/ api/swagger swagger-ui/ swagger-ui.html redoc api/ .";
/// How many addresses that pages point to are tried.
const MOST_LEADS: usize = 30;

/// Fetches documents from the hosts that are allowed. The HTTP driver checks every redirect too.
pub struct Fetcher {
    hosts: Hosts,
    drivers: Drivers,
    options: SendOptions,
    /// The headers that sign in, and the one origin that gets them.
    headers: Option<(Origin, Vec<(String, String)>)>,
}

impl Fetcher {
    pub fn new(hosts: Hosts) -> Self {
        let setting = Arc::new(TargetConfig::reaching(hosts.clone()));
        Self {
            hosts,
            headers: None,
            drivers: Drivers::new(&setting, &Clients::default()),
            options: SendOptions {
                timeout: setting.timeout,
                echo: Echo::Inside(LARGEST_DOCUMENT),
                ..SendOptions::default()
            },
        }
    }

    /// The same, with `headers` in each request to the origin of `target`.
    pub fn signed_in(self, target: &Url, headers: Vec<(String, String)>) -> Self {
        Self {
            headers: Some((target.origin(), headers)),
            ..self
        }
    }

    /// The description of the API at `target`, from a usual address or one that a docs page names.
    pub async fn find(&self, target: &Url) -> anyhow::Result<(ApiDescription, Url)> {
        let own = target.join(&format!("{}/", target.path().trim_end_matches('/')))?;
        let folders = [own, target.join("/")?];
        let usual = folders
            .iter()
            .cartesian_product(USUAL_PLACES.split_whitespace());
        let usual = usual.filter_map(|(folder, place)| folder.join(place).ok());
        let mut places = [target.clone()]
            .into_iter()
            .chain(usual)
            .unique()
            .collect_vec();
        let (most, mut next, mut remark) = (places.len() + MOST_LEADS, 0, String::new());
        while let Some(url) = places.get(next).filter(|_| next < most).cloned() {
            next += 1;
            let answer = self
                .get(&url)
                .await
                .with_context(|| format!("{url} does not answer; is the app running?"));
            let answer = match answer {
                Err(error) if next == 1 => return Err(error),
                Ok(answer) if answer.status == Some(200) => answer,
                Ok(answer) if matches!(answer.status, Some(401 | 403)) && remark.is_empty() => {
                    remark = format!(" {} asks for credentials; check --header.", url.path());
                    continue;
                }
                _ => continue,
            };
            match ApiDescription::parse(&answer.text) {
                Ok(description) => return Ok((self.complete(description, &url).await?, url)),
                Err(error @ DraftError::Version(_)) => {
                    remark = format!(" At {}, {error}.", url.path())
                }
                Err(_) if answer.extent != Extent::Whole => {
                    remark = format!(" At {}, {}.", url.path(), DraftError::TooLarge)
                }
                Err(_) => {}
            }
            let page = answer
                .route
                .as_ref()
                .and_then(|it| it.url())
                .unwrap_or(&url);
            let found = leads(&answer.text).filter_map(|lead| page.join(&lead).ok());
            let found = found.filter(|it| it.origin() == target.origin() && !places.contains(it));
            places.extend(found.unique().take(MOST_LEADS).collect_vec());
        }
        bail!(
            "found no Swagger or OpenAPI document at {}.{remark} It looked at {}. If there is one, name it with \
             --openapi. If not, use the app with your browser's network panel open, choose \"Save all as HAR\", \
             and pass that file with --har",
            target.origin().ascii_serialization(),
            places.iter().take(next).map(Url::path).join(" ")
        )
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

    async fn get(&self, url: &Url) -> anyhow::Result<Answer> {
        self.hosts.check(url)?;
        let mut request = Request::get(url);
        let headers = self
            .headers
            .iter()
            .filter(|(origin, _)| *origin == url.origin());
        let headers = headers.flat_map(|(_, headers)| headers);
        request.headers = headers
            .map(|(name, value)| (name.clone(), value.as_str().into()))
            .collect();
        match self
            .drivers
            .perform(&Action::Http(Box::new(request)), &self.options)
            .await
            .outcome
        {
            Outcome::NoAnswer(_, reason) | Outcome::NotSent(reason) => bail!(reason),
            Outcome::Answer(answer) => Ok(answer),
        }
    }

    async fn fetch(&self, url: &Url) -> anyhow::Result<String> {
        let answer = self.get(url).await?;
        match answer.status.unwrap_or_default() {
            200 if answer.extent == Extent::Whole => Ok(answer.text),
            200 => bail!(DraftError::TooLarge),
            status @ (401 | 403) => {
                bail!("the server answered {status}; download the document, and name the file")
            }
            status => bail!("the server answered {status}"),
        }
    }
}

/// The quoted texts of a page or a script that may be the address of a document, or lead to one.
fn leads(page: &str) -> impl Iterator<Item = String> {
    let quoted = page
        .split(['"', '\'', '`'])
        .map(|it| it.replace("\\/", "/").replace("\\u002D", "-"));
    quoted.filter(|it| {
        let path = it.split(['?', '#']).next().unwrap_or_default();
        let ends = |endings: &[&str]| endings.iter().any(|it| path.ends_with(it));
        let is_named = ["openapi", "swagger", "api-docs", "schema"]
            .iter()
            .any(|it| path.contains(it));
        it.len() < 300
            && !it.contains([' ', '<', '\n'])
            && (ends(&[".json", ".yaml", ".yml", "initializer.js", "init.js"])
                || is_named
                    && path.contains('/')
                    && !ends(&[".js", ".css", ".png", ".svg", ".ico"]))
    })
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
