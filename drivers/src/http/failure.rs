//! Why an exchange gave no reply.

use std::{error::Error, io};

use fencepost_evidence::{Outcome, Silence};
use http::StatusCode;
use tokio_rustls::rustls::{self, AlertDescription};

#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// The request cannot be written, for this reason.
    NotSent(String),
    NoAnswer(Silence, String),
    /// The proxy answered for itself, with this status.
    ProxyRefused(StatusCode),
}

impl Failure {
    /// No connection was made, because of `error`.
    pub fn unreachable(error: impl Error + 'static) -> Self {
        Self::NoAnswer(Silence::Unreachable, root_cause(&error))
    }

    /// The connection ended with `error`.
    pub fn broken(error: impl Error + 'static) -> Self {
        // In TLS 1.3 a client learns that its certificate was refused only when it first reads.
        match tls_error(&error) {
            Some(rustls::Error::AlertReceived(_)) => Self::unreachable(error),
            _ => Self::NoAnswer(Silence::Broken, root_cause(&error)),
        }
    }

    /// The same for a later request of a step. The first one did arrive, and may have made something.
    pub fn after_a_redirect(self) -> Self {
        let not_followed = |reason| {
            Self::NoAnswer(
                Silence::Disturbed,
                format!("the redirect was not followed: {reason}"),
            )
        };
        match self {
            Self::NoAnswer(Silence::Unreachable, reason) => {
                Self::NoAnswer(Silence::Broken, format!("after a redirect, {reason}"))
            }
            Self::NotSent(reason) => not_followed(reason),
            Self::ProxyRefused(status) => not_followed(proxy_refusal(status)),
            other => other,
        }
    }
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::NotSent(reason) => Self::NotSent(reason),
            Failure::NoAnswer(silence, reason) => Self::NoAnswer(silence, reason),
            Failure::ProxyRefused(status) => {
                Self::NoAnswer(Silence::Unreachable, proxy_refusal(status))
            }
        }
    }
}

fn proxy_refusal(status: StatusCode) -> String {
    let advice = match status.as_u16() {
        407 => "put its user and password in the proxy's URL",
        500 | 502..=504 => "it cannot reach the target",
        _ => "it must allow CONNECT to the target's port",
    };
    format!("the proxy answered {}: {advice}", status.as_u16())
}

/// What a server that knows no HTTP/2 is told by.
pub(super) const NO_HTTP2: &str =
    r#"the server does not speak HTTP/2; remove `http = "2"` from [target], or turn it on there"#;

/// The innermost error, which is the one that says what happened.
pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    let message = innermost(error).to_string();
    let message = message.split(" (os error").next().unwrap_or_default();
    match tls_error(error) {
        Some(rustls::Error::AlertReceived(AlertDescription::NoApplicationProtocol)) => {
            NO_HTTP2.to_owned()
        }
        Some(rustls::Error::AlertReceived(_)) => format!(
            "the server ended the TLS handshake ({message}); if it asks for a client certificate, \
             check `identity` under [target]"
        ),
        Some(rustls::Error::InvalidCertificate(_)) => {
            format!("{message}; set `ca` or `insecure` under [target]")
        }
        Some(rustls::Error::InvalidMessage(_)) => {
            "the server does not speak TLS; try http:// in place of https://".to_owned()
        }
        _ => message.to_lowercase(),
    }
}

fn innermost<'e>(error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    error.source().map_or(error, innermost)
}

fn tls_error<'e>(error: &'e (dyn Error + 'static)) -> Option<&'e rustls::Error> {
    let error = innermost(error).downcast_ref::<io::Error>()?;
    error.get_ref()?.downcast_ref()
}
