//! A step for a browser, of a spec or of a sweep.

use fencepost_evidence::Sent;
use fencepost_specs::{Device, Gesture, PageCommand, PageStep, Session, Site, Text};
use url::Url;

use super::{error::PageError, navigation::exact_url};
use crate::{SweepStep, capture};

#[derive(Clone, Copy)]
pub(super) enum Job<'a> {
    Step(&'a PageStep),
    Sweep(&'a Site, &'a SweepStep),
}

impl<'a> Job<'a> {
    /// The page that it loads, if it starts by loading one.
    pub fn destination(self) -> Option<Result<Url, PageError>> {
        match self {
            Self::Step(PageStep {
                command: PageCommand::Open(address, _),
                ..
            }) => Some(exact_url(address)),
            Self::Sweep(_, SweepStep::Open(url, _) | SweepStep::Survey(url, _)) => {
                Some(Ok(url.clone()))
            }
            _ => None,
        }
    }

    pub fn device(self) -> Option<Device> {
        match self {
            Self::Step(PageStep {
                command: PageCommand::Open(_, device),
                ..
            }) => *device,
            Self::Sweep(_, SweepStep::Open(_, device) | SweepStep::Survey(_, device)) => {
                Some(*device)
            }
            _ => None,
        }
    }

    pub fn session(self) -> Option<&'a Session> {
        match self {
            Self::Step(step) => step.session.as_ref(),
            Self::Sweep(..) => None,
        }
    }

    fn command(self) -> Option<&'a PageCommand> {
        match self {
            Self::Step(step) => Some(&step.command),
            Self::Sweep(..) => None,
        }
    }

    /// The text that it enters.
    pub fn text(self) -> Option<&'a Text> {
        match self.command()? {
            PageCommand::Fill(_, text, _) | PageCommand::Gesture(Gesture::Type(text)) => Some(text),
            _ => None,
        }
    }

    /// The name of the picture that it saves.
    pub fn screenshot(self) -> Option<&'a str> {
        match self.command()? {
            PageCommand::Gesture(Gesture::Screenshot(name)) => Some(name),
            _ => None,
        }
    }

    pub fn sent(self) -> Sent {
        let mut sent = Sent::action(match self {
            Self::Step(step) => step.to_string(),
            Self::Sweep(_, step) => step.to_string(),
        });
        sent.body = self.text().map(capture::excerpt);
        if let Some(PageCommand::Attach(_, files)) = self.command() {
            sent.headers.extend(
                files
                    .iter()
                    .map(|file| ("file".to_owned(), capture::shown(&file.name))),
            );
            sent.body = files.first().map(|file| capture::excerpt(&file.content));
        }
        sent
    }
}
