//! The desktop driver: launches programs, and works their windows with the real keys and mouse.

mod family;
mod picture;
mod program;
mod screen;
mod seat;
mod visit;
mod x11;
mod xvfb;

use std::{
    cell::RefCell,
    rc::Rc,
    time::{Duration, Instant},
};

use fencepost_evidence::{Answer, Attachment, Observation, Outcome, Sent, Silence};
use fencepost_specs::{Command, DesktopAction, Gesture};
use serde_json::Value as Json;

use crate::{Display, SendOptions, capture, command};
use program::Program;
use screen::Hitch;
use seat::{Hands, Seat};
use visit::Visit;
use xvfb::Xvfb;

const LOOK_AGAIN: Duration = Duration::from_millis(50);
/// How long a program whose last window has gone gets to show how it ended.
const LAST_BREATH: Duration = Duration::from_secs(2);
const LONGEST_SCREENSHOT: Duration = Duration::from_secs(5);

pub(crate) struct Desktop {
    display: Display,
    /// Oldest first. Steps go to the last.
    programs: RefCell<Vec<Rc<Program>>>,
    seat: RefCell<Option<Seat>>,
    xvfb: RefCell<Option<Xvfb>>,
    /// There is one keyboard, so steps that are started together take turns.
    turn: tokio::sync::Mutex<()>,
}

impl Desktop {
    pub fn new(display: Display) -> Self {
        Self {
            display,
            programs: RefCell::default(),
            seat: RefCell::default(),
            xvfb: RefCell::default(),
            turn: tokio::sync::Mutex::default(),
        }
    }

    pub async fn perform(&self, action: &DesktopAction, options: &SendOptions) -> Observation {
        let mut sent = Sent::action(action.to_string());
        let (outcome, elapsed) = match *action {
            DesktopAction::Launch(ref command) => {
                sent = command::sent(command);
                sent.action.insert_str(0, "launch ");
                self.step(Some(command), options.timeout, |visit| visit.greet())
                    .await
            }
            DesktopAction::Read(text) => {
                self.step(None, options.timeout, move |visit| visit.read(text))
                    .await
            }
            DesktopAction::Count(pixels) => {
                self.step(None, options.timeout, move |visit| visit.count(pixels))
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
        let gesture = gesture.clone();
        let (outcome, elapsed) = self
            .step(None, options.timeout, move |visit| visit.gesture(&gesture))
            .await;
        Observation::new(sent, outcome, elapsed)
    }

    /// The window as it is now and the program's output, as far as they can be had.
    pub async fn evidence(&self) -> Vec<Attachment> {
        let hands = self.seat.borrow().as_ref().map(Seat::hands);
        let (Some(hands), Some(program)) = (hands, self.latest()) else {
            return Vec::new();
        };
        let png = visit(&hands, &program, |visit| Ok(visit.photograph()?.to_png()));
        let mut evidence = Vec::new();
        if let Ok(Ok(Ok(png))) = tokio::time::timeout(LONGEST_SCREENSHOT, png).await {
            evidence.push(Attachment::Screenshot(png));
        }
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
        if let Some(seat) = self.seat.take() {
            seat.leave().await;
        }
    }

    pub async fn close(&self) {
        self.close_all_but(0).await;
        self.release().await;
        if let Some(xvfb) = self.xvfb.take() {
            xvfb.stop().await;
        }
    }

    fn latest(&self) -> Option<Rc<Program>> {
        self.programs.borrow().last().cloned()
    }

    /// Gives the outcome and the time taken, less any wait for the display.
    async fn step(
        &self,
        launch: Option<&Command>,
        timeout: Duration,
        job: impl FnOnce(&Visit<'_>) -> Result<Json, Hitch> + Send + 'static,
    ) -> (Outcome, Duration) {
        let _turn = self.turn.lock().await;
        let (hands, program) = match self.prepare(launch, timeout).await {
            Ok(prepared) => prepared,
            Err(reason) => return (Outcome::NotSent(reason), Duration::ZERO),
        };
        let started = Instant::now();
        let outcome = attend(&hands, &program, timeout, job).await;
        (outcome, started.elapsed())
    }

    async fn prepare(
        &self,
        launch: Option<&Command>,
        timeout: Duration,
    ) -> Result<(Hands, Rc<Program>), String> {
        let display = self.display_name().await?;
        let seat = match self.seat.take() {
            Some(seat) => seat,
            None => Seat::take(&display, timeout).await?,
        };
        let hands = self.seat.borrow_mut().insert(seat).hands();
        if let Some(command) = launch {
            let program = Program::launch(command, &display).await?;
            self.programs.borrow_mut().push(Rc::new(program));
        }
        let program = self.latest();
        Ok((
            hands,
            program.ok_or("there is no window yet; put a `launch` step first")?,
        ))
    }

    async fn display_name(&self) -> Result<String, String> {
        if !cfg!(target_os = "linux") {
            return Err("fencepost can drive windows only on Linux with X11".to_owned());
        }
        if self.display == Display::Shared {
            let name = std::env::var("DISPLAY")
                .ok()
                .filter(|name| !name.is_empty());
            return name.ok_or_else(|| {
                "there is no X11 display, as DISPLAY is not set; pass --virtual-display".to_owned()
            });
        }
        let xvfb = match self.xvfb.take() {
            Some(xvfb) => xvfb,
            None => Xvfb::start().await?,
        };
        Ok(self.xvfb.borrow_mut().insert(xvfb).name.clone())
    }
}

/// Runs `job` once `program` has a window, and looks whether the program survived it.
async fn attend(
    hands: &Hands,
    program: &Program,
    timeout: Duration,
    job: impl FnOnce(&Visit<'_>) -> Result<Json, Hitch> + Send + 'static,
) -> Outcome {
    let deadline = tokio::time::Instant::now() + timeout;
    match tokio::time::timeout_at(deadline, await_window(hands, program)).await {
        Ok(Presence::Window) => program.note_shown(),
        Ok(Presence::Ended(status)) => return program.ending(status).await,
        Ok(Presence::Unknown(hitch)) => return hitch.into(),
        Err(_) => {
            let timeout = humantime::format_duration(timeout);
            let detail = format!("the program showed no window within {timeout}");
            return Outcome::NoAnswer(Silence::TimedOut, detail);
        }
    }
    let Ok(result) = tokio::time::timeout_at(deadline, visit(hands, program, job)).await else {
        return capture::timed_out(timeout);
    };
    let afterwards = tokio::time::timeout(LAST_BREATH, await_window(hands, program)).await;
    match (result, afterwards) {
        // The program's end says nothing about it if the display went first.
        (_, Ok(Presence::Unknown(hitch))) => hitch.into(),
        (_, Ok(Presence::Ended(status))) if !status.success() => program.ending(status).await,
        (Ok(value), _) => Outcome::Answer(Answer::of_value(value)),
        (Err(hitch), _) => hitch.into(),
    }
}

enum Presence {
    Window,
    Ended(std::process::ExitStatus),
    Unknown(Hitch),
}

async fn await_window(hands: &Hands, program: &Program) -> Presence {
    loop {
        let status = program.exit_status();
        match (
            visit(hands, program, |visit| visit.has_window()).await,
            status,
        ) {
            (Err(hitch), _) => return Presence::Unknown(hitch),
            (Ok(true), _) => return Presence::Window,
            (Ok(false), Some(status)) => return Presence::Ended(status),
            (Ok(false), None) => tokio::time::sleep(LOOK_AGAIN).await,
        }
    }
}

async fn visit<T: Send + 'static>(
    hands: &Hands,
    program: &Program,
    job: impl FnOnce(&Visit<'_>) -> Result<T, Hitch> + Send + 'static,
) -> Result<T, Hitch> {
    let leader = program.id;
    let visit = hands.run(move |screen, patience| {
        job(&Visit {
            screen,
            patience,
            leader,
        })
    });
    visit.await
}
