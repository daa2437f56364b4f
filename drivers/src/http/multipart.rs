//! The body of a request that has `files`.

use fencepost_specs::{Body, Fields, File, Request, Text, random_text};

use crate::capture;

/// The boundary that the request's own `Content-Type` names, or else a new one.
pub(super) fn boundary(request: &Request) -> String {
    let named = request.headers.iter().find_map(|(name, value)| {
        let value = name
            .eq_ignore_ascii_case("content-type")
            .then(|| capture::shown(value))?;
        Some(
            value
                .parse::<mime::Mime>()
                .ok()?
                .get_param(mime::BOUNDARY)?
                .to_string(),
        )
    });
    named.unwrap_or_else(|| format!("fencepost{}", random_text(24)))
}

/// Why a multipart body cannot be sent as written, if so.
pub(super) fn obstacle(request: &Request) -> Option<&'static str> {
    let Some(Body::Multipart(fields, files)) = &request.body else {
        return None;
    };
    let media_types: Vec<Text> = files
        .iter()
        .filter_map(|(_, file)| Some(file.media_type.as_deref()?.into()))
        .collect();
    let names = fields
        .iter()
        .map(|(name, _)| name)
        .chain(files.iter().flat_map(|(name, file)| [name, &file.name]));
    let has_line_break =
        |name: &Text| name.measure(&|text| text.contains(['\r', '\n']).into(), 0) > 0;
    names
        .chain(&media_types)
        .any(has_line_break)
        .then_some("the name of a field or a file cannot hold a line break")
}

pub(super) fn body(fields: &Fields, files: &[(Text, File)], boundary: &str) -> Text {
    let mut body = Text::default();
    let mut add_part = |name: &Text, file: Option<&File>, content: &Text| {
        body.push(format!(
            "--{boundary}\r\nContent-Disposition: form-data; name="
        ));
        body.push(name.header_quoted());
        if let Some(file) = file {
            let guessed = || {
                mime_guess::from_path(capture::shown(&file.name))
                    .first_or_octet_stream()
                    .to_string()
            };
            body.push("; filename=");
            body.push(file.name.header_quoted());
            body.push(format!(
                "\r\nContent-Type: {}",
                file.media_type.clone().unwrap_or_else(guessed)
            ));
        }
        body.push(Text::from_iter([
            "\r\n\r\n".into(),
            content.clone(),
            "\r\n".into(),
        ]));
    };
    fields
        .iter()
        .for_each(|(name, value)| add_part(name, None, value));
    files
        .iter()
        .for_each(|(name, file)| add_part(name, Some(file), &file.content));
    body.push(format!("--{boundary}--\r\n"));
    body
}
