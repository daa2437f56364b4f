//! What each verb does to a page, and what it checks afterwards.

use fencepost_evidence::Answer;
use fencepost_specs::{DialogReply, Gesture, Locator, PageCommand, PageStep, Sampling, Spot};
use serde_json::{Value as Json, json};

use super::{
    error::PageError,
    evaluation::evaluate,
    fields::{attach, fill, type_keys},
    navigation::exact_url,
    protocol::{Pointer, Viewport},
    script::STATE,
    tab::Tab,
};

/// Performs `step` in its frame, with its reply to dialogs.
pub(super) async fn perform(tab: &mut Tab, step: &PageStep) -> Result<Answer, PageError> {
    let reply = step.dialog.as_ref().map(|reply| match reply {
        DialogReply::Accept => json!([true]),
        DialogReply::Dismiss => json!([false]),
        DialogReply::Answer(text) => json!([text]),
    });
    let earlier_dialogs = tab.dialogs;
    if let Some(reply) = &reply {
        tab.call_in_new_pages("reply", reply).await?;
        tab.call::<()>("reply", reply.clone()).await?;
    }
    let answer = in_frames(tab, step, reply.as_ref()).await;
    if reply.is_some() {
        tab.end_step_script().await;
        // A page that has gone needs no telling.
        tab.call_once::<()>("reply", "[true]").await.ok();
        if tab.dialogs == earlier_dialogs {
            tab.notes
                .push("the step has a `dialog`, and the page opened none".to_owned());
        }
    }
    if !step.frames.is_empty() {
        tab.leave_frames().await?;
        tab.call::<()>("reply", json!([true])).await?;
        tab.refresh_state().await?;
    }
    answer
}

async fn in_frames(
    tab: &mut Tab,
    step: &PageStep,
    reply: Option<&Json>,
) -> Result<Answer, PageError> {
    let is_of_the_page = matches!(
        step.command,
        PageCommand::Gesture(Gesture::Resize { .. } | Gesture::Screenshot(_))
    );
    if step.frames.is_empty() || is_of_the_page {
        return command(tab, step).await;
    }
    let opened = match &step.command {
        PageCommand::Open(..) => Some(command(tab, step).await?),
        _ => None,
    };
    tab.frames.clone_from(&step.frames);
    let in_the_frame = tab
        .settled_answer()
        .await
        .map_err(PageError::before_acting)?;
    if let Some(reply) = reply {
        tab.call::<()>("reply", reply.clone()).await?;
    }
    match opened {
        Some(page) if page.response_class.is_success() => Ok(in_the_frame),
        Some(error_page) => Ok(error_page),
        None => command(tab, step).await,
    }
}

async fn command(tab: &mut Tab, step: &PageStep) -> Result<Answer, PageError> {
    let look = async |tab: &mut Tab, verb, locator| {
        let value = tab
            .call_on(
                verb,
                locator,
                (step.sampling == Sampling::EveryFrame).into(),
            )
            .await;
        value
            .map(Answer::of_value)
            .map_err(PageError::while_looking)
    };
    match &step.command {
        PageCommand::Open(address, _) => tab.open(&exact_url(address)?).await,
        PageCommand::Fill(field, text, validation) => fill(tab, field, text, *validation).await,
        PageCommand::Attach(field, files) => attach(tab, field, files).await,
        PageCommand::Click(element) => point_at(tab, element, Pointer::Click).await,
        PageCommand::Hover(element) => point_at(tab, element, Pointer::Hover).await,
        PageCommand::Check(element) => set_checked(tab, element, true).await,
        PageCommand::Uncheck(element) => set_checked(tab, element, false).await,
        PageCommand::Read(element) => look(tab, "read", element).await,
        PageCommand::Box(element) => look(tab, "box", element).await,
        PageCommand::Count(elements) => look(tab, "count", elements).await,
        PageCommand::Js(script) => evaluate(tab, script).await,
        PageCommand::Gesture(Gesture::Click(Spot::Element(css))) => {
            point_at(tab, &Locator::Css(css.clone()), Pointer::Click).await
        }
        PageCommand::Gesture(Gesture::Click(Spot::Point { x, y })) => {
            click_point(tab, [*x, *y]).await
        }
        PageCommand::Gesture(Gesture::Type(text)) => type_keys(tab, text).await,
        PageCommand::Gesture(Gesture::Press(chord)) => {
            tab.call::<()>("arm", json!([])).await?;
            tab.act(async |tab| Ok(tab.protocol.press(std::slice::from_ref(chord)).await?))
                .await
        }
        PageCommand::Gesture(Gesture::Resize { width, height }) => {
            resize(tab, [*width, *height]).await
        }
        // The picture is taken once the page is at rest.
        PageCommand::Gesture(Gesture::Screenshot(_)) => tab
            .settled_answer()
            .await
            .map(|_| Answer::of_value("".into())),
    }
}

async fn point_at(tab: &mut Tab, element: &Locator, pointer: Pointer) -> Result<Answer, PageError> {
    let point = tab
        .call_on("aim", element, (pointer == Pointer::Click).into())
        .await;
    move_mouse(tab, point.map_err(PageError::before_acting)?, pointer).await
}

async fn click_point(tab: &mut Tab, [x, y]: [u16; 2]) -> Result<Answer, PageError> {
    let [width, height]: [u16; 2] = tab.call("viewport", json!([])).await?;
    if x >= width || y >= height {
        return Err(PageError::Impossible(format!(
            "the viewport is only {width} by {height}"
        )));
    }
    tab.call::<()>("arm", json!([])).await?;
    move_mouse(tab, [x, y], Pointer::Click).await
}

/// Brings the mouse to a point of the present frame.
async fn move_mouse(tab: &mut Tab, point: [u16; 2], pointer: Pointer) -> Result<Answer, PageError> {
    let origins = tab.retry(Tab::enter_frames).await?;
    let seen_from = |depth| {
        let inner = origins.iter().skip(depth);
        inner.fold(point.map(f64::from), |[x, y], [left, top]| {
            [x + left, y + top]
        })
    };
    if !origins.is_empty() {
        tab.protocol.leave_frames().await?;
        for depth in 0..origins.len() {
            tab.call_once::<()>("entersFrame", json!(seen_from(depth)))
                .await?;
            tab.protocol.enter_frame(&format!("{STATE}.frame")).await?;
        }
        tab.protocol.leave_frames().await?;
    }
    tab.act(async |tab| {
        Ok(tab
            .protocol
            .point(seen_from(0).map(|it| it as u16), pointer)
            .await?)
    })
    .await
}

async fn set_checked(
    tab: &mut Tab,
    element: &Locator,
    is_wanted: bool,
) -> Result<Answer, PageError> {
    let found = tab
        .call_on::<bool>("findCheckbox", element, Json::Null)
        .await;
    if found.map_err(PageError::before_acting)? != is_wanted {
        let page = point_at(tab, element, Pointer::Click).await?;
        if page.status.is_some() {
            return Ok(page);
        }
        if tab.call::<Option<bool>>("isChecked", json!([])).await? == Some(!is_wanted) {
            return Err(PageError::Impossible(format!(
                "a click left {element} as it was"
            )));
        }
    }
    Ok(Answer::of_value(is_wanted.into()))
}

async fn resize(tab: &mut Tab, size: [u16; 2]) -> Result<Answer, PageError> {
    tab.call::<()>("arm", json!([])).await?;
    let [width, height] = tab
        .resize(Viewport {
            size,
            ..tab.viewport
        })
        .await?;
    if [width, height] != size {
        return Err(PageError::Impossible(format!(
            "this browser's viewport only went to {width} by {height}"
        )));
    }
    tab.settled_answer().await?;
    Ok(Answer::of_value(
        json!({ "width": width, "height": height }),
    ))
}
