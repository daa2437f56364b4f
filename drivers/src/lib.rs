//! Drivers: each performs one rendered step and says what it saw. None of them judges.

#[cfg_attr(not(feature = "browser"), path = "browser/absent.rs")]
mod browser;
mod browser_choice;
mod browser_profiles;
mod capture;
mod case;
mod change;
mod command;
mod deprecated;
#[cfg_attr(
    not(all(feature = "desktop", any(target_os = "linux", windows))),
    path = "desktop/absent.rs"
)]
mod desktop;
mod docker;
mod finished_process;
mod http;
mod launched;
mod process;
mod reverse_proxy;
mod script;
mod started;
mod sweep_step;
#[doc(hidden)]
pub mod sys;
mod target;
mod target_log;
mod websocket;

use std::{
    cell::{Cell, Ref, RefCell},
    collections::BTreeSet,
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use fencepost_evidence::{Answer, Attachment, Class, Observation, Outcome, Sent};
use fencepost_specs::{Action, DesktopAction, Gesture, PageStep, Site, TargetConfig, Variant};

pub use browser_choice::{BrowserChoice, BrowserKind, Showing, disable_browser_sandbox};
pub use browser_profiles::remove_abandoned_profiles;
pub use capture::hash;
pub use case::DriverCase;
pub use change::Change;
use change::Changes;
pub use deprecated::*;
pub use docker::{ContainerLog, DockerDriver};
pub use finished_process::FinishedProcess;
pub use http::{Clients, Cookies, Gate, encoded_body};
pub use launched::{Display, Launched};
pub use process::Process;
pub use reverse_proxy::{Interceptor, ReverseProxy, Upstream};
pub use script::{FinishedScript, ScriptEnd};
pub use started::StartedTarget;
pub use sweep_step::SweepStep;
pub use target_log::{LogMark, LogText, TargetLog};

/// How to perform a step, beyond what the spec says.
#[derive(Clone, Debug, Default)]
pub struct SendOptions {
    /// How long to wait for the answer.
    pub timeout: Duration,
    /// How the body is wrapped.
    pub framing: Framing,
    /// Which connection to use.
    pub connection: Connection,
    /// What the answer is expected to give back.
    pub echo: Echo,
}

/// How a body is wrapped on the wire.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Framing {
    /// Its length is stated first.
    #[default]
    Length,
    /// It is sent in chunks.
    Chunked,
    /// It is compressed with gzip.
    Packed,
    /// A message is sent in several frames.
    Fragmented,
}

impl Framing {
    /// The framing that `variant` tries.
    pub fn of(variant: Variant) -> Self {
        match variant {
            Variant::Chunked => Self::Chunked,
            Variant::Packed => Self::Packed,
            Variant::Fragmented => Self::Fragmented,
            Variant::Wide | Variant::Newlines | Variant::Far | Variant::Arrays => Self::Length,
        }
    }
}

/// Which connection a step uses.
#[derive(Clone, Debug, Default)]
pub enum Connection {
    /// One that is open already, if there is one.
    #[default]
    Reused,
    /// A new one.
    Fresh,
    /// A new one, on which the last byte is held back until everyone at the gate is ready.
    Racing(Gate),
}

impl Connection {
    fn gate(&self) -> Option<&Gate> {
        match self {
            Self::Racing(gate) => Some(gate),
            Self::Reused | Self::Fresh => None,
        }
    }
}

/// The size of a value that an answer is expected to give back, which makes room for it.
#[derive(Clone, Copy, Debug, Default)]
pub enum Echo {
    /// None.
    #[default]
    None,
    /// The answer is the value, so its hash will do.
    Whole(u64),
    /// The value is somewhere inside the answer, which must be kept.
    Inside(u64),
}

/// What was opened last, and so takes the keys and the mouse.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Surface {
    #[default]
    None,
    Page,
    Window,
}

/// One tester's drivers, with its cookies.
pub struct Drivers {
    browsers: browser::Browsers,
    http: http::Http,
    websockets: websocket::WebSockets,
    desktop: desktop::Desktop,
    docker: DockerDriver,
    target: RefCell<Option<Rc<StartedTarget>>>,
    changes: Changes,
    surface: Cell<Surface>,
    tools: RefCell<BTreeSet<String>>,
}

impl Drivers {
    /// The drivers for a spec with this `setting`.
    pub fn new(setting: &Arc<TargetConfig>, clients: &Clients) -> Self {
        Self {
            browsers: browser::Browsers::new(setting),
            http: http::Http::new(setting, clients),
            websockets: websocket::WebSockets::default(),
            desktop: desktop::Desktop::new(Display::default()),
            docker: DockerDriver::new(&setting.folder),
            target: RefCell::default(),
            changes: Changes::default(),
            surface: Cell::default(),
            tools: RefCell::default(),
        }
    }

    /// Makes page steps use the browser of this `choice`.
    pub fn with_browser(mut self, choice: &BrowserChoice) -> Self {
        self.browsers.choice = choice.clone();
        self
    }

    /// Performs `action` outside any case. Dropping the future stops it, and any program that it started.
    pub async fn perform(&self, action: &Action, options: &SendOptions) -> Observation {
        self.perform_in(&self.start_case(), action, options).await
    }

    /// The same, as a step of `case`.
    pub async fn perform_in(
        &self,
        case: &DriverCase,
        action: &Action,
        options: &SendOptions,
    ) -> Observation {
        // The large futures are boxed, or every request would pay for moving them about.
        match action {
            Action::Http(request) => {
                self.note_tool("http");
                Box::pin(self.http.send(request, options)).await
            }
            Action::WebSocket(step) => {
                self.note_tool("websocket");
                Box::pin(
                    self.websockets
                        .perform(step, &case.sockets, &self.http, options),
                )
                .await
            }
            Action::Command(command) => {
                self.note_tool("command");
                command
                    .argv
                    .first()
                    .into_iter()
                    .for_each(|program| self.note_tool(&program.to_string()));
                // The program may restart the target, or be a second client of a server that takes one.
                self.http.close_connections();
                Box::pin(command::run(command, options)).await
            }
            Action::Desktop(action) => {
                self.note_tool("desktop");
                if let DesktopAction::Launch(command) = action {
                    let program = command.argv.iter().take(1);
                    program.for_each(|program| self.note_tool(&program.to_string()));
                    self.surface.set(Surface::Window);
                }
                Box::pin(self.desktop.perform(action, options)).await
            }
            Action::Gesture(gesture) => Box::pin(self.gesture(gesture, options)).await,
            Action::Docker(step) => {
                self.note_tool("docker");
                let observation = Box::pin(self.docker.perform(step, options, &self.changes)).await;
                let compose = self.docker.compose_name();
                compose.into_iter().for_each(|name| self.note_tool(name));
                self.http.close_connections();
                observation
            }
            Action::Container(step) => {
                self.note_tool("docker");
                Box::pin(self.docker.look_inside(step, case.began, options)).await
            }
            Action::Target(operation) => {
                // A server that is asked to end may wait for its idle connections.
                self.http.close_connections();
                Box::pin(target::perform(
                    *operation,
                    self.target().as_deref(),
                    &self.changes,
                ))
                .await
            }
            Action::Browser(step) => {
                Box::pin(self.pages().perform(step, self.cookies(), options)).await
            }
            Action::Page(action) => {
                Box::pin(
                    self.pages()
                        .perform(&action.into(), self.cookies(), options),
                )
                .await
            }
            Action::Wait(duration) => wait(*duration).await,
        }
    }

    /// Performs a step of a sweep of `site`, in the tester's own browser.
    pub async fn sweep(&self, site: &Site, step: &SweepStep, options: &SendOptions) -> Observation {
        Box::pin(self.pages().sweep(site, step, self.cookies(), options)).await
    }

    /// The browsers, which take the keys and the mouse from now on.
    fn pages(&self) -> &browser::Browsers {
        self.note_tool(self.browsers.choice.kind.name());
        self.surface.set(Surface::Page);
        &self.browsers
    }

    async fn gesture(&self, gesture: &Gesture, options: &SendOptions) -> Observation {
        match self.surface.get() {
            Surface::Page => {
                let step = PageStep::new(gesture.clone().into());
                self.browsers.perform(&step, self.cookies(), options).await
            }
            Surface::Window => self.desktop.gesture(gesture, options).await,
            Surface::None => Observation::not_sent(
                Sent::action(gesture.to_string()),
                "there is no page or window yet; put an `open` or a `launch` step first",
            ),
        }
    }

    /// What the page or window opened last looks like now, for a bug's evidence.
    pub async fn evidence(&self) -> Vec<Attachment> {
        match self.surface.get() {
            Surface::Page => self
                .browsers
                .screenshot()
                .await
                .map(Attachment::Screenshot)
                .into_iter()
                .collect(),
            Surface::Window => self.desktop.evidence().await,
            Surface::None => Vec::new(),
        }
    }

    /// Ends whatever the drivers have started for themselves.
    pub async fn close(&self) {
        self.desktop.close().await;
        self.browsers.close().await;
    }

    /// Makes `target` the one that `target` steps act on.
    pub fn adopt(&self, target: Rc<StartedTarget>) {
        self.target.replace(Some(target));
    }

    /// The target that was adopted, if one was.
    pub fn target(&self) -> Option<Rc<StartedTarget>> {
        self.target.borrow().clone()
    }

    /// The Docker driver, for the logs that it gathers.
    pub fn docker(&self) -> &DockerDriver {
        &self.docker
    }

    /// All that `docker` and `target` steps have changed so far, in order.
    pub fn changes(&self) -> Ref<'_, Vec<Change>> {
        self.changes.borrow()
    }

    /// The tester's cookies.
    pub fn cookies(&self) -> &Cookies {
        &self.http.cookies
    }

    /// The drivers and programs used so far.
    pub fn tools_used(&self) -> Vec<String> {
        self.tools.borrow().iter().cloned().collect()
    }

    /// Adds to [`Self::tools_used`].
    pub fn note_tool(&self, name: &str) {
        if !self.tools.borrow().contains(name) {
            self.tools.borrow_mut().insert(name.to_owned());
        }
    }
}

async fn wait(duration: Duration) -> Observation {
    let started = Instant::now();
    tokio::time::sleep(duration).await;
    let sent = Sent::action(format!("wait {}", humantime::format_duration(duration)));
    Observation::new(
        sent,
        Outcome::Answer(Answer::new(Class::Succeeded, None, String::new())),
        started.elapsed(),
    )
}
