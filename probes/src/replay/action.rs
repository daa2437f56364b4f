//! One rendered step as lines of shell.

use std::path::Path;

use base64::{Engine, engine::general_purpose::STANDARD};
use fencepost_drivers::{Framing, encoded_body};
use fencepost_specs::{
    Action, Body, Command, HttpVersion, Redirects, Request, TargetConfig, Text, Trust,
};

use super::{
    Unscriptable,
    pieces::ScriptPiece,
    shell::{self, quoted},
    symbol::ValueEncoding,
    symbols::Symbols,
};

/// curl reads `--data-binary` into memory, so a larger body goes as an upload.
const LARGEST_IN_MEMORY: u64 = 256 << 20;

/// Writes the actions of one step.
pub(super) struct ActionWriter<'w, 'm> {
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

impl ActionWriter<'_, '_> {
    pub fn lines(&mut self, action: &Action) -> Result<Vec<String>, Unscriptable> {
        match action {
            Action::Http(request) => self.request(request),
            Action::Command(command) => self.command(command),
            Action::Wait(time) => Ok(vec![format!("sleep {}; status=200", time.as_secs_f64())]),
            _ => Err(Unscriptable::OtherDriver),
        }
    }

    fn request(&mut self, request: &Request) -> Result<Vec<String>, Unscriptable> {
        let (setting, origin) = (self.setting, &request.address.origin);
        if request.drop_after.is_some()
            || setting.hosts.proxy().is_some()
            || setting.http_version_for(origin) != HttpVersion::One
        {
            return Err(Unscriptable::Transport);
        }
        // An address that is captured anew must not take the credentials elsewhere.
        let origin = match &setting.url {
            Some(own) if own.origin() == origin.origin() => {
                r#""$(origin_of "$FENCEPOST_URL")""#.to_owned()
            }
            _ => quoted(&origin.origin().ascii_serialization()),
        };
        let (body, media_type) = encoded_body(request);
        let url = self.word(&url(request), ValueEncoding::Url, "")?;
        let mut words = vec![format!("send {origin} {url}")];
        let is_upload = body.as_ref().is_some_and(|it| it.len() > LARGEST_IN_MEMORY);
        let method = quoted(&request.method);
        match (request.method.as_str(), &body) {
            ("GET", None) => {}
            ("HEAD", None) => words.push("--head".to_owned()),
            ("POST" | "PUT" | "PATCH", None) => {
                words.push(format!("--request {method} --header 'Content-Length: 0'"));
            }
            _ => words.push(format!("--request {method}")),
        }
        let mut follow = vec![format!("follow {origin} {method}")];
        for (name, value) in &request.headers {
            let header = format!("--header {}", self.header(name, value)?);
            follow.extend((!name.to_lowercase().starts_with("content-")).then(|| header.clone()));
            words.push(header);
        }
        let mut lines = Vec::new();
        if let Some(body) = &body {
            let place = match request.body {
                Some(Body::Json(_)) => ValueEncoding::Json,
                Some(Body::Form(_)) => ValueEncoding::Url,
                _ => ValueEncoding::Raw,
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
        let follow = (request.redirects == Redirects::Follow).then_some(follow);
        for mut words in [words].into_iter().chain(follow) {
            words.push(self.connection_options(request));
            lines.push(words.join(" \\\n        "));
        }
        Ok(lines)
    }

    fn connection_options(&self, request: &Request) -> String {
        let cookies =
            shell::jar(&request.session).map(|jar| format!("--cookie {jar} --cookie-jar {jar}"));
        let path = |file: &Path| quoted(&file.to_string_lossy());
        let identity = (self.setting.identity.as_ref())
            .map(|it| format!("--cert {} --key {}", path(&it.cert), path(&it.key)));
        let trust = match &self.setting.trust {
            Trust::System => None,
            Trust::Anyone => Some("--insecure".to_owned()),
            Trust::Also(file) => Some(format!("--cacert {}", path(file))),
        };
        let timeout = Some(format!("--max-time {}", self.timeout_seconds));
        let options: Vec<_> = [cookies, identity, trust, timeout]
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
        let mut pieces = vec![ScriptPiece::Bytes(format!("{name}: ").into_bytes())];
        match basic_credentials(value).filter(|_| name.eq_ignore_ascii_case("authorization")) {
            Some((user, password)) => {
                let user = self.word(&user, ValueEncoding::Raw, "")?;
                let password = self.word(&password, ValueEncoding::Raw, "password")?;
                pieces.push(ScriptPiece::Expansion(format!(
                    "Basic $(in_base64 {user}:{password})"
                )));
            }
            None => pieces.append(&mut self.symbols.pieces(
                value,
                ValueEncoding::Raw,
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
                self.word(value, ValueEncoding::Raw, name)?
            ));
        }
        for argument in &command.argv {
            words.push(self.word(argument, ValueEncoding::Raw, "")?);
        }
        let stdin = self.file(
            &command.stdin.clone().unwrap_or_default(),
            ValueEncoding::Raw,
        )?;
        Ok(vec![stdin, words.join(" ")])
    }

    /// The command that writes `text` to the file that the next step sends.
    fn file(&mut self, text: &Text, place: ValueEncoding) -> Result<String, Unscriptable> {
        let commands = shell::commands(&self.symbols.pieces(text, place, "", &self.location)?)?;
        let command = match commands.as_slice() {
            [] => ":".to_owned(),
            [only] => only.clone(),
            several => format!("{{\n    {}\n}}", several.join("\n    ")),
        };
        Ok(format!("{command} >\"$work/body\""))
    }

    fn word(
        &mut self,
        text: &Text,
        place: ValueEncoding,
        field: &str,
    ) -> Result<String, Unscriptable> {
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
