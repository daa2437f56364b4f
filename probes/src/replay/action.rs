//! One rendered step as lines of shell.

use base64::{Engine, engine::general_purpose::STANDARD};
use fencepost_drivers::{Framing, encoded_body};
use fencepost_specs::{Action, Body, Command, Redirects, Request, TargetConfig, Text, Trust};

use super::{
    Unscriptable,
    pieces::Piece,
    shell::{self, quoted},
    symbol::Place,
    symbols::Symbols,
};

/// curl reads `--data-binary` into memory, so a larger body goes as an upload.
const LARGEST_IN_MEMORY: u64 = 256 << 20;
const LONGEST_SPELLED_LIST: usize = 10;

/// Writes the actions of one step.
pub(super) struct Writer<'w, 'm> {
    pub symbols: &'w mut Symbols<'m>,
    pub setting: &'w TargetConfig,
    pub location: String,
    pub framing: Framing,
    pub timeout_seconds: f64,
}

/// The texts that `action` sends.
pub(super) fn texts(action: &Action) -> Vec<Text> {
    match action {
        Action::Http(request) => (request.headers.iter().map(|(_, value)| value.clone()))
            .chain([url(request)])
            .chain(encoded_body(request).0)
            .collect(),
        Action::Command(command) => (command.env.iter().map(|(_, value)| value))
            .chain(&command.argv)
            .chain(&command.stdin)
            .cloned()
            .collect(),
        _ => Vec::new(),
    }
}

fn url(request: &Request) -> Text {
    let origin = request.address.origin.origin().ascii_serialization();
    Text::from_iter([origin.into(), request.address.path.clone()])
}

impl Writer<'_, '_> {
    pub fn lines(&mut self, action: &Action) -> Result<Vec<String>, Unscriptable> {
        match action {
            Action::Http(request) => self.request(request),
            Action::Command(command) => self.command(command),
            Action::Wait(time) => Ok(vec![format!("sleep {}; status=200", time.as_secs_f64())]),
            _ => Err(Unscriptable::OtherDriver),
        }
    }

    fn request(&mut self, request: &Request) -> Result<Vec<String>, Unscriptable> {
        let (mut body, media_type) = encoded_body(request);
        if let Some(Body::Json(json)) = &request.body {
            body = Some(json.with_series(LONGEST_SPELLED_LIST).to_json_text());
        }
        let mut words = vec![format!(
            "send {}",
            self.word(&url(request), Place::Url, "")?
        )];
        let is_upload = body.as_ref().is_some_and(|it| it.len() > LARGEST_IN_MEMORY);
        // Named outright, a method would be kept across a redirect that ought to change it.
        match (request.method.as_str(), &body) {
            ("GET", None) => {}
            ("HEAD", None) => words.push("--head".to_owned()),
            ("POST", Some(_)) if !is_upload => {}
            ("POST", None) => words.push("--data '' --header Content-Type:".to_owned()),
            (method @ ("PUT" | "PATCH"), None) => {
                words.push(format!("--request {method} --header 'Content-Length: 0'"));
            }
            (method, _) => words.push(format!("--request {method}")),
        }
        for (name, value) in &request.headers {
            words.push(format!("--header {}", self.header(name, value)?));
        }
        let mut lines = Vec::new();
        if let Some(body) = &body {
            let place = match request.body {
                Some(Body::Json(_)) => Place::Json,
                Some(Body::Form(_)) => Place::Url,
                _ => Place::Raw,
            };
            lines.push(self.file(body, place)?);
            let mut names = request.headers.iter().map(|(name, _)| name);
            if !names.any(|name| name.eq_ignore_ascii_case("content-type")) {
                let header = format!("Content-Type: {}", media_type.unwrap_or_default());
                words.push(format!("--header {}", quoted(header.trim_end())));
            }
            if self.framing == Framing::Chunked {
                words.push("--header 'Transfer-Encoding: chunked'".to_owned());
            }
            let option = if is_upload {
                "--upload-file "
            } else {
                "--data-binary @"
            };
            words.push(format!("{option}\"$work/body\""));
        }
        words.push(self.connection_options(request));
        lines.push(words.join(" \\\n        "));
        Ok(lines)
    }

    fn connection_options(&self, request: &Request) -> String {
        let cookies =
            shell::jar(&request.session).map(|jar| format!("--cookie {jar} --cookie-jar {jar}"));
        let follow = (request.redirects == Redirects::Follow).then(|| "--location".to_owned());
        let trust = match &self.setting.trust {
            Trust::System => None,
            Trust::Anyone => Some("--insecure".to_owned()),
            Trust::Also(file) => Some(format!("--cacert {}", quoted(&file.to_string_lossy()))),
        };
        let timeout = Some(format!("--max-time {}", self.timeout_seconds));
        let options: Vec<_> = [cookies, follow, trust, timeout]
            .into_iter()
            .flatten()
            .collect();
        options.join(" ")
    }

    fn header(&mut self, name: &str, value: &Text) -> Result<String, Unscriptable> {
        // curl drops a header whose value is blank, and a server trims it.
        if value.measure(&|text| text.trim_ascii().len() as u64, 1) == 0 {
            return Ok(quoted(&format!("{name};")));
        }
        let mut pieces = vec![Piece::Bytes(format!("{name}: ").into_bytes())];
        match basic_credentials(value).filter(|_| name.eq_ignore_ascii_case("authorization")) {
            Some((user, password)) => {
                let user = self.word(&user, Place::Raw, "")?;
                let password = self.word(&password, Place::Raw, "password")?;
                pieces.push(Piece::Expansion(format!(
                    "Basic $(in_base64 {user}:{password})"
                )));
            }
            None => pieces.append(&mut self.symbols.pieces(
                value,
                Place::Raw,
                name,
                &self.location,
            )?),
        }
        shell::word(&pieces)
    }

    fn command(&mut self, command: &Command) -> Result<Vec<String>, Unscriptable> {
        let mut words = vec![format!(
            "program {}",
            quoted(&command.cwd.to_string_lossy())
        )];
        for (name, value) in &command.env {
            words.push(format!(
                "{}={}",
                quoted(name),
                self.word(value, Place::Raw, name)?
            ));
        }
        for argument in &command.argv {
            words.push(self.word(argument, Place::Raw, "")?);
        }
        let stdin = self.file(&command.stdin.clone().unwrap_or_default(), Place::Raw)?;
        Ok(vec![stdin, words.join(" ")])
    }

    /// The command that writes `text` to the file that the next step sends.
    fn file(&mut self, text: &Text, place: Place) -> Result<String, Unscriptable> {
        let commands = shell::commands(&self.symbols.pieces(text, place, "", &self.location)?)?;
        let command = match commands.as_slice() {
            [] => ":".to_owned(),
            [only] => only.clone(),
            several => format!("{{\n    {}\n}}", several.join("\n    ")),
        };
        Ok(format!("{command} >\"$work/body\""))
    }

    fn word(&mut self, text: &Text, place: Place, field: &str) -> Result<String, Unscriptable> {
        shell::word(&self.symbols.pieces(text, place, field, &self.location)?)
    }
}

fn basic_credentials(header: &Text) -> Option<(Text, Text)> {
    let pair = STANDARD
        .decode(header.to_unicode()?.strip_prefix("Basic ")?)
        .ok()?;
    let (user, password) = str::from_utf8(&pair).ok()?.split_once(':')?;
    Some((user.into(), password.into()))
}
