//! The steps of a sweep, and the restraints that the browser is under while it sweeps.

use std::collections::BTreeSet;

use fencepost_evidence::{Answer, PageSurvey};
use fencepost_specs::{Device, Site, SiteCheck};
use serde_json::{Value as Json, json};
use url::Url;

use super::{
    error::{BrowserError, PageError},
    page_state::forbidden,
    protocol::Interception,
    script,
    tab::Tab,
};
use crate::SweepStep;

/// A browser that is sweeping a site.
pub(super) struct Sweep {
    interception: Interception,
    /// The id of the script that keeps pages from submitting forms.
    script: Json,
    /// What tells it from the sweep of another probe.
    rules: String,
    /// The timers that pages have been waited for. Most pages of a site set the same ones.
    timers: BTreeSet<String>,
}

impl Sweep {
    pub async fn begin(tab: &mut Tab, site: &Site) -> Result<Self, BrowserError> {
        Ok(Self {
            interception: tab.protocol.intercept(site).await?,
            script: tab
                .protocol
                .add_script(&script::call("restrain", "[]"))
                .await?,
            rules: format!("{site:?}"),
            timers: BTreeSet::new(),
        })
    }

    pub fn is_of(&self, site: &Site) -> bool {
        self.rules == format!("{site:?}")
    }

    pub async fn end(self, tab: &mut Tab) -> Result<(), PageError> {
        // The last page may be about to ask for what it must not.
        tab.protocol.navigate("about:blank").await?;
        tab.refresh_state().await?;
        tab.protocol.remove_script(self.script).await?;
        Ok(tab.protocol.end_interception(self.interception).await?)
    }

    pub async fn perform(
        &mut self,
        tab: &mut Tab,
        site: &Site,
        step: &SweepStep,
    ) -> Result<Answer, PageError> {
        let (mut answer, mut survey) = (Answer::of_value("".into()), PageSurvey::default());
        match step {
            SweepStep::Open(url, _) => {
                answer = tab.open(url).await?;
                if let Some(fragment) = url.fragment() {
                    survey = tab.call("landing", json!([fragment])).await?;
                }
            }
            SweepStep::Survey(url, _) => {
                answer = tab.open(url).await?;
                let timers: Vec<String> = tab.call("linger", json!([self.timers])).await?;
                if !timers.is_empty() {
                    // They may have loaded more, or another page.
                    self.timers.extend(timers);
                    tab.refresh_state().await?;
                    answer = tab.document.answer("", &tab.hosts)?;
                }
                survey = look(tab, site).await?;
            }
            SweepStep::Plant(missing) => {
                tab.call_once::<()>("plant", json!([missing.as_str()]))
                    .await?;
                survey = look(tab, site).await?;
                // A real jump is only ever made to a suspect.
                if survey
                    .suspects
                    .iter()
                    .any(|(fragment, _)| fragment == PageSurvey::PLANTED)
                {
                    survey
                        .defects
                        .extend(jump(tab, PageSurvey::PLANTED).await?.defects);
                }
                tab.call_once::<()>("plantWideElement", "[]").await?;
                let defects = look(tab, site).await?.defects.into_iter();
                survey
                    .defects
                    .extend(defects.filter(|it| it.claim == SiteCheck::Overflow.id()));
                if tab.viewport.device == Device::Phone {
                    tab.call_once::<()>("plantDesktopWidth", "[]").await?;
                    let defects = look(tab, site).await?.defects.into_iter();
                    survey
                        .defects
                        .extend(defects.filter(|it| it.cause == PageSurvey::DESKTOP_WIDTH));
                }
            }
            SweepStep::Jump(fragment) => survey = jump(tab, fragment).await?,
            SweepStep::Mark(element) => tab.call_once("mark", json!([element, false])).await?,
            SweepStep::MarkInPlace(element) => {
                tab.call_once("mark", json!([element, true])).await?
            }
        }
        let is_avoided = |url: &str| Url::parse(url).is_ok_and(|url| site.avoids(&url));
        survey.defects.retain(|defect| !is_avoided(&defect.cause));
        for defect in &mut survey.defects {
            let reasons = defect
                .excuses
                .iter()
                .filter_map(|url| match is_avoided(url) {
                    true => Some(format!("`avoid` matches {url}")),
                    false => forbidden(&tab.hosts, url).map(|reason| reason.to_string()),
                });
            defect.excuses = reasons.collect();
        }
        answer.page.get_or_insert_default().survey = Some(survey);
        Ok(answer)
    }
}

async fn look(tab: &mut Tab, site: &Site) -> Result<PageSurvey, PageError> {
    let claims: Vec<_> = site.checks.iter().map(|check| check.id()).collect();
    tab.call("survey", json!([tab.viewport.size[0], claims]))
        .await
}

async fn jump(tab: &mut Tab, fragment: &str) -> Result<PageSurvey, PageError> {
    tab.call_once::<()>("jump", json!([fragment])).await?;
    let landing = tab.call("landing", json!([fragment])).await?;
    tab.refresh_state().await?;
    Ok(landing)
}
