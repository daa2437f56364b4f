//! Follows a step to wherever it leads: a new page, another tab or a download.

use std::time::Duration;

use fencepost_evidence::Answer;
use fencepost_specs::Address;
use serde_json::json;
use tokio::time::{Instant, sleep};
use url::{Position, Url};

use super::{
    downloads,
    error::{BrowserError, PageError},
    tab::{RETRY, Tab},
};
use crate::http::class_of;

/// Firefox takes no longer URL.
const LONGEST_URL: u64 = 1 << 20;
/// A browser says nothing of a download that fails. After so long, its address is asked.
const DOWNLOAD_PATIENCE: Duration = Duration::from_secs(2);

/// The URL of `address`, if a browser would ask for it as it is written.
pub(super) fn exact_url(address: &Address) -> Result<Url, PageError> {
    if address.path.len() > LONGEST_URL {
        return Err(PageError::too_long("an address", LONGEST_URL));
    }
    let url = address.to_url();
    let decoded = |bytes: &[u8]| percent_encoding::percent_decode(bytes).collect::<Vec<_>>();
    let asked = &url[Position::BeforePath..Position::AfterQuery];
    if decoded(asked.as_bytes()) != decoded(&address.path.to_bytes()) {
        let reason = "a browser would rewrite this address; `get` sends it as it is";
        return Err(PageError::Impossible(reason.to_owned()));
    }
    Ok(url)
}

impl Tab {
    pub async fn open(&mut self, url: &Url) -> Result<Answer, PageError> {
        // Otherwise a change of fragment alone would load nothing.
        if url.fragment().is_some() {
            self.protocol.navigate("about:blank").await?;
            self.settled_answer().await?;
        }
        self.protocol.navigate(url.as_str()).await?;
        let answer = self.settled_answer().await?;
        if answer.status.is_none() {
            let reason =
                "the browser showed no page, as for a download or a 204; use `get` for those";
            return Err(PageError::Impossible(reason.to_owned()));
        }
        Ok(answer)
    }

    /// Closes the tabs that steps have gone on in.
    pub async fn return_to_first(&mut self) -> Result<(), PageError> {
        if self.history.len() > 1 {
            for tab in self.history.split_off(1) {
                // It may have closed itself.
                self.protocol.close_tab(&tab).await.ok();
            }
            self.change_tab().await?;
            self.refresh_state().await?;
        }
        Ok(())
    }

    async fn change_tab(&mut self) -> Result<(), BrowserError> {
        self.switch().await?;
        self.protocol
            .resize(self.viewport, self.viewport.size)
            .await
    }

    /// Gives the page some `input`, and answers with what came of it.
    pub async fn act(
        &mut self,
        input: impl AsyncFnOnce(&mut Self) -> Result<(), PageError>,
    ) -> Result<Answer, PageError> {
        let earlier_tabs = self.protocol.tabs().await?;
        let followed = async {
            input(self).await?;
            let answer = self.settle_in_frame().await?;
            let mut tabs = self.protocol.tabs().await?.into_iter();
            match tabs.find(|tab| !earlier_tabs.contains(tab)) {
                Some(tab) if !answer.response_class.is_failure() => self.go_on_in(tab).await,
                _ => Ok(answer),
            }
        };
        let answer = match followed.await {
            Err(PageError::Browser(BrowserError::TabClosed)) if self.history.len() > 1 => {
                self.return_to_opener().await?
            }
            answer => answer?,
        };
        Ok(self.download().await?.unwrap_or(answer))
    }

    /// Input in a frame may take that frame away. Then the page around it is the answer.
    async fn settle_in_frame(&mut self) -> Result<Answer, PageError> {
        let earlier = self.document.id.clone();
        while !self.frames.is_empty() {
            match self.enter_frames().await {
                Err(PageError::Waiting(_)) => {
                    self.leave_frames().await?;
                    self.document.id.clone_from(&self.top_id);
                }
                _ => {
                    match self.refresh_once().await {
                        Ok(()) => return self.document.answer(&earlier, &self.hosts),
                        Err(
                            PageError::Waiting(_) | PageError::Browser(BrowserError::Refused(_)),
                        ) if Instant::now() < self.deadline => sleep(RETRY).await,
                        Err(error) => return Err(error),
                    }
                }
            }
        }
        self.settled_answer().await
    }

    async fn go_on_in(&mut self, tab: String) -> Result<Answer, PageError> {
        self.history.push(tab);
        self.change_tab().await?;
        self.retry(async |tab| match tab.downloads.has_begun() {
            true => Ok(()),
            false => tab.call_once("arrived", "[]").await,
        })
        .await?;
        // A tab that was opened for a download has nothing to show.
        if self.downloads.has_begun() {
            return self.return_to_opener().await;
        }
        self.notes.push("the step went on in a new tab".to_owned());
        self.settled_answer().await
    }

    async fn return_to_opener(&mut self) -> Result<Answer, PageError> {
        self.history.pop();
        self.change_tab().await?;
        self.refresh_state().await?;
        self.document.answer(&self.document.id, &self.hosts)
    }

    /// The download that the step set off, if it did.
    async fn download(&mut self) -> Result<Option<Answer>, PageError> {
        let mut link = self.document.download.take();
        if self.downloads.0.is_none() && (link.is_some() || self.document.has_stayed) {
            let reason = "the step led to a download or to no page, and a remote browser's downloads cannot be read";
            return Err(PageError::Inconclusive(reason.to_owned()));
        }
        if link.is_none() && !self.downloads.has_begun() {
            return Ok(None);
        }
        let (started, mut seen) = (Instant::now(), None);
        while Instant::now() < self.deadline {
            // Firefox makes an empty file before it has anything to put in it.
            let file = self.downloads.finished();
            if let Some(file) =
                std::mem::replace(&mut seen, file).filter(|file| Some(file) == seen.as_ref())
            {
                self.notes.push(format!(
                    "downloaded {}",
                    file.file_name().unwrap_or_default().display()
                ));
                return downloads::answer_of(&file).map(Some);
            }
            if let Some(url) = link
                .take_if(|_| started.elapsed() > DOWNLOAD_PATIENCE && !self.downloads.has_begun())
                && let Some(status @ 400..) = self
                    .call_once::<Option<u16>>("statusOf", json!([url]))
                    .await?
            {
                return Ok(Some(Answer::new(
                    class_of(status),
                    Some(status.into()),
                    String::new(),
                )));
            }
            sleep(RETRY * 3).await;
        }
        Err(PageError::Waiting("the download did not finish".to_owned()))
    }
}
