//! What each verb does to a page, and what it checks afterwards.

use fencepost_evidence::Answer;
use fencepost_specs::{Address, Gesture, PageVerb, Spot, Text};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use url::{Position, Url};

use super::{
    error::{BrowserError, PageError},
    protocol::typing,
    tab::Tab,
};

/// Browsers take minutes to lay out more than this in a field.
const LONGEST_FILL: u64 = 8 << 20;
/// At a few milliseconds a key, more would outlast any timeout.
const LONGEST_TYPING: u64 = 100_000;
/// Firefox takes no longer URL.
const LONGEST_URL: u64 = 1 << 20;

/// A step for a page.
#[derive(Clone, Copy)]
pub(super) enum PageStep<'a> {
    Page(&'a PageVerb),
    Gesture(&'a Gesture),
}

/// A field's content.
#[derive(Deserialize)]
struct FieldContent {
    text: String,
    /// In UTF-16 units.
    maxlength: Option<usize>,
    #[serde(default, rename = "hasSelection")]
    has_selection: bool,
}

/// How far the page script got with a `fill`.
#[derive(Deserialize)]
struct FillProgress {
    /// The value of a list's option, which may have been asked for by its label.
    option: Option<String>,
    /// What is still to be inserted at the caret.
    rest: Option<String>,
}

impl<'a> PageStep<'a> {
    /// The text that it enters.
    pub fn text(self) -> Option<&'a Text> {
        match self {
            Self::Page(PageVerb::Fill(_, text)) | Self::Gesture(Gesture::Type(text)) => Some(text),
            _ => None,
        }
    }

    pub async fn perform(self, tab: &mut Tab) -> Result<Answer, PageError> {
        match self {
            Self::Page(PageVerb::Open(address)) => open(tab, &exact_url(address)?).await,
            Self::Page(PageVerb::Fill(selector, text)) => fill(tab, selector, text).await,
            Self::Page(PageVerb::Read(selector)) => observe(tab, "read", selector).await,
            Self::Page(PageVerb::Box(selector)) => observe(tab, "box", selector).await,
            Self::Page(PageVerb::Js(script)) => evaluate(tab, script).await,
            Self::Gesture(Gesture::Click(spot)) => click(tab, spot).await,
            Self::Gesture(Gesture::Type(text)) => type_keys(tab, text).await,
            Self::Gesture(Gesture::Press(chord)) => {
                tab.call_until_done::<()>("arm", json!(null)).await?;
                tab.protocol.press(std::slice::from_ref(chord)).await?;
                tab.settled_answer().await
            }
            Self::Gesture(Gesture::Resize { width, height }) => {
                resize(tab, [*width, *height]).await
            }
        }
    }
}

/// The URL of `address`, if a browser would ask for it as it is written.
pub(super) fn exact_url(address: &Address) -> Result<Url, PageError> {
    if address.path.len() > LONGEST_URL {
        return Err(too_long("an address", LONGEST_URL));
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

async fn open(tab: &mut Tab, url: &Url) -> Result<Answer, PageError> {
    // Otherwise a change of fragment alone would load nothing.
    if url.fragment().is_some() {
        tab.protocol.navigate("about:blank").await?;
        tab.settled_answer().await?;
    }
    tab.protocol.navigate(url.as_str()).await?;
    let answer = tab.settled_answer().await?;
    if answer.status.is_none() {
        let reason = "the browser showed no page, as for a download or a 204; use `get` for those";
        return Err(PageError::Impossible(reason.to_owned()));
    }
    Ok(answer)
}

async fn observe(tab: &mut Tab, verb: &str, selector: &str) -> Result<Answer, PageError> {
    match tab.call_until_done(verb, selector).await {
        // The page is there, so this is no sign of a target that hangs or has died.
        Err(PageError::Waiting(reason)) => Err(PageError::Inconclusive(reason)),
        value => value.map(Answer::of_value),
    }
}

async fn fill(tab: &mut Tab, selector: &str, text: &Text) -> Result<Answer, PageError> {
    let text = enterable(text, LONGEST_FILL)?;
    tab.call_until_done::<Json>("findField", selector)
        .await
        .map_err(timeout_as_impossible)?;
    let FillProgress { option, rest } = tab.call_once("enter", &json!(text).to_string()).await?;
    if let Some(rest) = rest {
        tab.protocol.insert_text(&rest).await?;
    }
    let wanted = option.unwrap_or(text);
    let page = tab.settled_answer().await?;
    if page.status.is_some() {
        return Ok(page);
    }
    let field: Option<FieldContent> = tab.call_until_done("field", selector).await?;
    let field = field
        .ok_or_else(|| PageError::Impossible(format!("{selector} went away as it was filled")))?;
    if field.text != wanted {
        if field
            .maxlength
            .is_none_or(|units| field.text != head(&wanted, units))
        {
            return Err(PageError::Impossible(did_not_land(
                selector,
                &wanted,
                &field.text,
            )));
        }
        let kept = field.text.encode_utf16().count();
        tab.notes.push(format!(
            "the maxlength of {selector} cut the text to {kept} UTF-16 units"
        ));
    }
    Ok(Answer::of_value(field.text.into()))
}

/// The whole characters at the start of `text` that fit into so many UTF-16 units.
fn head(text: &str, units: usize) -> String {
    let fitting = text.chars().scan(units, |room, character| {
        *room = room.checked_sub(character.len_utf16())?;
        Some(character)
    });
    fitting.collect()
}

fn did_not_land(selector: &str, wanted: &str, found: &str) -> String {
    let held = match (found.chars().count(), wanted.chars().count()) {
        (0, _) => "is empty".to_owned(),
        (found, wanted) if found == wanted => "holds other text of the same length".to_owned(),
        (found, wanted) => format!("holds {found} characters, not these {wanted}"),
    };
    format!("the text did not land: {selector} {held}")
}

async fn type_keys(tab: &mut Tab, text: &Text) -> Result<Answer, PageError> {
    let text = enterable(text, LONGEST_TYPING)?;
    let chords = typing(&text)?;
    let before: Option<FieldContent> = tab.call_until_done("focus", json!(null)).await?;
    tab.protocol.press(&chords).await?;
    let page = tab.settled_answer().await?;
    // Enter and Tab may send the text off, or move on to another field.
    let Some(before) = before.filter(|_| page.status.is_none() && !text.contains('\t')) else {
        return Ok(page);
    };
    let after: Option<FieldContent> = tab.call_until_done("field", json!(null)).await?;
    let after = after.map(|field| field.text).unwrap_or_default();
    let needed =
        text.chars().take(1).map(char::len_utf16).sum::<usize>() + after.encode_utf16().count();
    let is_full = before.maxlength.is_some_and(|units| needed > units);
    let may_stay = is_full
        || before.has_selection && !after.is_empty()
        || text.is_empty()
        || text.contains('\n');
    if after == before.text && !may_stay {
        return Err(PageError::Impossible(
            "the typing did not land: the field is as it was".to_owned(),
        ));
    }
    // A field may reformat what it is given. One that just stops taking keys has not got the value.
    let landed = after
        .strip_prefix(&before.text)
        .filter(|landed| text.starts_with(landed));
    let has_room = before
        .maxlength
        .is_none_or(|units| after.encode_utf16().count() + 2 <= units);
    if has_room && !may_stay && landed.is_some_and(|landed| landed.trim_end() != text.trim_end()) {
        return Err(PageError::Impossible(
            "the typing did not land: the field took only its start".to_owned(),
        ));
    }
    Ok(Answer::of_value(after.into()))
}

fn enterable(text: &Text, most_bytes: u64) -> Result<String, PageError> {
    if text.len() > most_bytes {
        return Err(too_long("text", most_bytes));
    }
    text.to_unicode()
        .ok_or_else(|| PageError::Impossible("a lone surrogate cannot be entered".to_owned()))
}

fn too_long(what: &str, most_bytes: u64) -> PageError {
    PageError::Impossible(format!(
        "this step takes {what} of up to {most_bytes} bytes"
    ))
}

async fn click(tab: &mut Tab, spot: &Spot) -> Result<Answer, PageError> {
    let [x, y] = match spot {
        Spot::Element(selector) => tab
            .call_until_done("aim", selector.as_str())
            .await
            .map_err(timeout_as_impossible)?,
        Spot::Point { x, y } => {
            let [width, height]: [u16; 2] = tab.call_until_done("viewport", json!(null)).await?;
            if *x >= width || *y >= height {
                return Err(PageError::Impossible(format!(
                    "the viewport is only {width} by {height}"
                )));
            }
            tab.call_until_done::<()>("arm", json!(null)).await?;
            [*x, *y]
        }
    };
    tab.protocol.click(x, y).await?;
    tab.settled_answer().await
}

/// An element that never became ready was not acted on, so the target was asked nothing.
fn timeout_as_impossible(error: PageError) -> PageError {
    match error {
        PageError::Waiting(reason) => PageError::Impossible(reason),
        other => other,
    }
}

async fn resize(tab: &mut Tab, wanted: [u16; 2]) -> Result<Answer, PageError> {
    tab.call_until_done::<()>("arm", json!(null)).await?;
    let [width, height] = tab.resize(wanted).await?;
    if [width, height] != wanted {
        return Err(PageError::Impossible(format!(
            "this browser's viewport only went to {width} by {height}"
        )));
    }
    tab.settled_answer().await?;
    Ok(Answer::of_value(
        json!({ "width": width, "height": height }),
    ))
}

async fn evaluate(tab: &mut Tab, script: &str) -> Result<Answer, PageError> {
    // Written out, an expression runs whatever the page's content security policy says of `eval`.
    let expression = format!(
        "async () => (\n{}\n)",
        script.trim_end().trim_end_matches(';')
    );
    let value = match tab.call_once("evaluate", &expression).await {
        Err(PageError::Browser(BrowserError::Refused(reason))) if is_syntax_error(&reason) => {
            let statements = format!("() => (0, eval)({})", json!(script));
            tab.call_once("evaluate", &statements).await
        }
        value => value,
    };
    let value = value.map_err(|error| match error {
        PageError::Browser(BrowserError::Refused(reason)) => {
            PageError::Inconclusive(format!("the script gave no value: {reason}"))
        }
        other => other,
    })?;
    let page = tab.settled_answer().await?;
    let mut answer = Answer::of_value(value);
    answer.status = page.status;
    if page.response_class.is_failure() {
        answer = answer.with_class(page.response_class);
    }
    Ok(answer)
}

/// Whether a script failed before any of it ran. chromedriver leaves out the error's name.
fn is_syntax_error(reason: &str) -> bool {
    [
        "SyntaxError",
        "Unexpected ",
        "missing ) ",
        "Invalid or unexpected token",
    ]
    .iter()
    .any(|sign| reason.contains(sign))
}
