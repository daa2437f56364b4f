//! Puts text and files into fields, and checks that they have landed.

use base64::{Engine, engine::general_purpose::STANDARD};
use fencepost_evidence::Answer;
use fencepost_specs::{File, Locator, Text, Validation};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{error::PageError, protocol::typing, tab::Tab};
use crate::capture;

/// Browsers take minutes to lay out more than this in a field.
const LONGEST_FILL: u64 = 8 << 20;
/// At a few milliseconds a key, more would outlast any timeout.
const LONGEST_TYPING: u64 = 100_000;
/// A browser holds the files in its memory.
const LARGEST_ATTACHMENT: u64 = 1 << 30;
/// How much of a file goes to the page in one call.
const FILE_PIECE: usize = 1 << 20;

/// A field's content.
#[derive(Deserialize)]
struct FieldContent {
    text: String,
    /// In UTF-16 units.
    maxlength: Option<usize>,
    #[serde(default, rename = "hasSelection")]
    has_selection: bool,
    #[serde(rename = "isPassword")]
    is_password: bool,
}

/// How far the page script got with a `fill`.
#[derive(Deserialize)]
struct FillProgress {
    /// The value of a list's option, which may have been asked for by its label.
    option: Option<String>,
    /// What is still to be inserted at the caret.
    rest: Option<String>,
}

pub(super) async fn fill(
    tab: &mut Tab,
    selector: &Locator,
    text: &Text,
    validation: Validation,
) -> Result<Answer, PageError> {
    let text = enterable(text, LONGEST_FILL)?;
    let found = tab.call_on("findField", selector, Json::Null).await;
    tab.has_entered_password = found.map_err(PageError::before_acting)?;
    let FillProgress { option, rest } = tab
        .call_once("enter", json!([text, validation == Validation::Removed]))
        .await?;
    if let Some(rest) = rest {
        tab.protocol.insert_text(&rest).await?;
    }
    let wanted = option.unwrap_or(text);
    let page = tab.settled_answer().await?;
    if page.status.is_some() {
        return Ok(page);
    }
    let field: Option<FieldContent> = tab.call_on("field", selector, Json::Null).await?;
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

fn did_not_land(selector: &Locator, wanted: &str, found: &str) -> String {
    let held = match (found.chars().count(), wanted.chars().count()) {
        (0, _) => "is empty".to_owned(),
        (found, wanted) if found == wanted => "holds other text of the same length".to_owned(),
        (found, wanted) => format!("holds {found} characters, not these {wanted}"),
    };
    format!("the text did not land: {selector} {held}")
}

pub(super) async fn type_keys(tab: &mut Tab, text: &Text) -> Result<Answer, PageError> {
    let text = enterable(text, LONGEST_TYPING)?;
    let chords = typing(&text)?;
    let before: Option<FieldContent> = tab.call("focus", json!([])).await?;
    tab.has_entered_password = before.as_ref().is_some_and(|field| field.is_password);
    let page = tab
        .act(async |tab| Ok(tab.protocol.press(&chords).await?))
        .await?;
    // Enter and Tab may send the text off, or move on to another field.
    let Some(before) = before.filter(|_| page.status.is_none() && !text.contains('\t')) else {
        return Ok(page);
    };
    let after: Option<FieldContent> = tab.call("field", json!([])).await?;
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
        return Err(PageError::too_long("text", most_bytes));
    }
    text.to_unicode()
        .ok_or_else(|| PageError::Impossible("a lone surrogate cannot be entered".to_owned()))
}

/// The files are made inside the page, so that any name works, and a remote browser too.
pub(super) async fn attach(
    tab: &mut Tab,
    field: &Locator,
    files: &[File],
) -> Result<Answer, PageError> {
    if files
        .iter()
        .map(|file| file.content.len())
        .fold(0, u64::saturating_add)
        > LARGEST_ATTACHMENT
    {
        return Err(PageError::too_long("files", LARGEST_ATTACHMENT));
    }
    let found = tab
        .call_on::<()>("findFileField", field, files.len().into())
        .await;
    found.map_err(PageError::before_acting)?;
    for file in files {
        let name = enterable(&file.name, LONGEST_FILL)?;
        let (mut chunks, mut piece) = (file.content.chunks().peekable(), Vec::new());
        while let Some(chunk) = chunks.next() {
            piece.extend_from_slice(&chunk);
            if piece.len() >= FILE_PIECE || chunks.peek().is_none() {
                let encoded = STANDARD.encode(std::mem::take(&mut piece));
                tab.call_once::<()>("addChunk", format!("['{encoded}']"))
                    .await?;
            }
        }
        let guessed = || {
            mime_guess::from_path(capture::shown(&file.name))
                .first_or_octet_stream()
                .to_string()
        };
        let media_type = file.media_type.clone().unwrap_or_else(guessed);
        tab.call_once::<()>("addFile", json!([name, media_type]))
            .await?;
    }
    tab.act(async |tab| tab.call_once("chooseFiles", "[]").await)
        .await
}
