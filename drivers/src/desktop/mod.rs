//! The desktop driver: launches programs, and works their windows with the real keys and mouse.

mod display_worker;
mod error;
mod picture;
mod poll;
mod program;
mod screen;
mod step;
#[cfg_attr(unix, path = "x11/mod.rs")]
#[cfg_attr(windows, path = "win32/mod.rs")]
mod window_system;

use std::{
    cell::RefCell,
    rc::Rc,
    time::{Duration, Instant},
};

use fencepost_evidence::{Answer, Attachment, Observation, Outcome, ResponseClass, Sent, Silence};
use fencepost_specs::{Command, DesktopAction, Gesture};
use serde_json::Value as Json;

use crate::{Display, SendOptions, capture, command};
use display_worker::{DisplayHandle, DisplayWorker};
use error::{DesktopError, DisplayError};
use program::LaunchedProgram;
use step::DesktopStep;
use window_system::DisplaySource;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long a program whose last window has gone gets to show how it ended.
const EXIT_WAIT: Duration = Duration::from_secs(2);
const LONGEST_SCREENSHOT: Duration = Duration::from_secs(5);

pub(crate) struct Desktop {
    display: DisplaySource,
    /// Oldest first. Steps go to the last.
    programs: RefCell<Vec<Rc<LaunchedProgram>>>,
    worker: RefCell<Option<DisplayWorker>>,
    /// There is one keyboard, so steps that are started together take turns.
    turn: tokio::sync::Mutex<()>,
}

impl Desktop {
    pub fn new(display: Display) -> Self {
        Self {
            display: DisplaySource::new(display),
            programs: RefCell::default(),
            worker: RefCell::default(),
            turn: tokio::sync::Mutex::default(),
        }
    }

    pub async fn perform(&self, action: &DesktopAction, options: &SendOptions) -> Observation {
        let mut sent = Sent::action(action.to_string());
        let (outcome, elapsed) = match *action {
            DesktopAction::Launch(ref command) => {
                sent = command::sent(command);
                sent.action.insert_str(0, "launch ");
                self.step(Some(command), options.timeout, |step| {
                    step.wait_until_drawn()
                })
                .await
            }
            DesktopAction::Read(text) => {
                self.step(None, options.timeout, move |step| step.read(text))
                    .await
            }
            DesktopAction::ReadAtOnce(text) => {
                self.step(None, options.timeout, move |step| step.read_at_once(text))
                    .await
            }
            DesktopAction::Count(pixels) => {
                self.step(None, options.timeout, move |step| step.count(pixels))
                    .await
            }
        };
        Observation::new(sent, outcome, elapsed)
    }

    pub async fn gesture(&self, gesture: &Gesture, options: &SendOptions) -> Observation {
        let mut sent = Sent::action(gesture.to_string());
        if let Gesture::Type(text) = gesture {
            sent.body = Some(capture::excerpt(text));
        }
        let job = gesture.clone();
        let (outcome, elapsed) = self
            .step(None, options.timeout, move |step| step.gesture(&job))
            .await;
        let mut observation = Observation::new(sent, outcome, elapsed);
        if let (Gesture::Screenshot(name), Some(ResponseClass::Succeeded)) =
            (gesture, observation.response_class())
        {
            match self.screenshot().await {
                Ok(png) => observation
                    .attachments
                    .push(Attachment::NamedScreenshot(name.clone(), png)),
                Err(error) => observation.outcome = error.into(),
            }
        }
        observation
    }

    async fn screenshot(&self) -> Result<Vec<u8>, DesktopError> {
        let handle = self.worker.borrow().as_ref().map(DisplayWorker::handle);
        let (handle, program) = handle.zip(self.latest()).ok_or(DesktopError::Closed)?;
        let png = on_display(&handle, &program, |step| Ok(step.screenshot()?.to_png()));
        let png = tokio::time::timeout(LONGEST_SCREENSHOT, png).await;
        png.unwrap_or(Err(DesktopError::Abandoned))?
            .or_else(|error| DesktopError::disturbed(error.to_string()))
    }

    /// The window as it is now and the program's output, as far as they can be had.
    pub async fn evidence(&self) -> Vec<Attachment> {
        let Some(program) = self.latest() else {
            return Vec::new();
        };
        let mut evidence = Vec::from_iter(self.screenshot().await.map(Attachment::Screenshot));
        let (name, text) = ("program.log".to_owned(), program.output());
        evidence.extend((!text.is_empty()).then_some(Attachment::Text { name, text }));
        evidence
    }

    /// How many programs have been launched and not closed.
    pub fn launched(&self) -> usize {
        self.programs.borrow().len()
    }

    /// Closes all programs but the oldest `kept`.
    pub async fn close_all_but(&self, kept: usize) {
        while self.launched() > kept {
            let program = self.programs.borrow_mut().pop();
            if let Some(program) = program {
                program.close().await;
            }
        }
    }

    /// Lets other testers have the display, until the next step that needs it.
    pub async fn release(&self) {
        if let Some(worker) = self.worker.take() {
            worker.release().await;
        }
    }

    pub async fn close(&self) {
        self.close_all_but(0).await;
        self.release().await;
        self.display.close().await;
    }

    fn latest(&self) -> Option<Rc<LaunchedProgram>> {
        self.programs.borrow().last().cloned()
    }

    /// Gives the outcome and the time taken, less any wait for the display.
    async fn step(
        &self,
        launch: Option<&Command>,
        timeout: Duration,
        job: impl FnOnce(&DesktopStep<'_>) -> Result<Json, DesktopError> + Send + 'static,
    ) -> (Outcome, Duration) {
        let _turn = self.turn.lock().await;
        let (handle, program) = match self.prepare(launch, timeout).await {
            Ok(prepared) => prepared,
            Err(error) => return (Outcome::NotSent(error.to_string()), Duration::ZERO),
        };
        let started = Instant::now();
        let outcome = run_in_window(&handle, &program, timeout, job).await;
        (outcome, started.elapsed())
    }

    async fn prepare(
        &self,
        launch: Option<&Command>,
        timeout: Duration,
    ) -> Result<(DisplayHandle, Rc<LaunchedProgram>), DisplayError> {
        let display = self.display.name().await?;
        let worker = match self.worker.take() {
            Some(worker) => worker,
            None => DisplayWorker::acquire(&display, timeout).await?,
        };
        let handle = self.worker.borrow_mut().insert(worker).handle();
        if let Some(command) = launch {
            let program = LaunchedProgram::launch(command, &display).await?;
            self.programs.borrow_mut().push(Rc::new(program));
        }
        let program = self.latest();
        Ok((handle, program.ok_or(DisplayError::NothingLaunched)?))
    }
}

/// Runs `job` once `program` has a window, and looks whether the program survived it.
async fn run_in_window(
    handle: &DisplayHandle,
    program: &LaunchedProgram,
    timeout: Duration,
    job: impl FnOnce(&DesktopStep<'_>) -> Result<Json, DesktopError> + Send + 'static,
) -> Outcome {
    let deadline = tokio::time::Instant::now() + timeout;
    match tokio::time::timeout_at(deadline, await_window(handle, program)).await {
        Ok(WindowWait::Window) => program.note_shown(),
        Ok(WindowWait::Ended(status)) => return program.ending(status).await,
        Ok(WindowWait::Unknown(error)) => return error.into(),
        Err(_) => {
            let timeout = humantime::format_duration(timeout);
            let detail = format!("the program showed no window within {timeout}");
            return Outcome::NoAnswer(Silence::TimedOut, detail);
        }
    }
    let Ok(result) = tokio::time::timeout_at(deadline, on_display(handle, program, job)).await
    else {
        return capture::timed_out(timeout);
    };
    let afterwards = tokio::time::timeout(EXIT_WAIT, await_window(handle, program)).await;
    match (result, afterwards) {
        // The program's end says nothing about it if the display went first.
        (_, Ok(WindowWait::Unknown(error))) => error.into(),
        (_, Ok(WindowWait::Ended(status))) if !status.success() => program.ending(status).await,
        (Ok(value), Ok(WindowWait::Ended(_))) if value == "" => program.last_output().await,
        (Ok(value), _) => Outcome::Answer(Answer::of_value(value)),
        (Err(error), _) => error.into(),
    }
}

enum WindowWait {
    Window,
    Ended(std::process::ExitStatus),
    Unknown(DesktopError),
}

async fn await_window(handle: &DisplayHandle, program: &LaunchedProgram) -> WindowWait {
    loop {
        let status = program.exit_status();
        match (
            on_display(handle, program, |step| step.has_window()).await,
            status,
        ) {
            (Err(error), _) => return WindowWait::Unknown(error),
            (Ok(true), _) => return WindowWait::Window,
            (Ok(false), Some(status)) => return WindowWait::Ended(status),
            (Ok(false), None) => tokio::time::sleep(POLL_INTERVAL).await,
        }
    }
}

async fn on_display<T: Send + 'static>(
    handle: &DisplayHandle,
    program: &LaunchedProgram,
    job: impl FnOnce(&DesktopStep<'_>) -> Result<T, DesktopError> + Send + 'static,
) -> Result<T, DesktopError> {
    let mark = program.mark.clone();
    let result = handle.run(move |screen, poller| {
        job(&DesktopStep {
            screen,
            poller,
            mark: &mark,
        })
    });
    result.await
}
