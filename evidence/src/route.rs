//! Where a step was sent, in parts that can be compared.

use percent_encoding::percent_decode_str;
use url::Url;

/// What a step asked for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Route {
    /// A request to an address, before any redirect.
    Request {
        /// Its method, in capitals.
        method: String,
        /// Its address.
        url: Url,
    },
    /// A program's name and its arguments.
    Program(Vec<String>),
}

impl Route {
    /// The address, if it has one.
    pub fn url(&self) -> Option<&Url> {
        match self {
            Self::Request { url, .. } => Some(url),
            Self::Program(_) => None,
        }
    }

    /// The words that say what is asked for: the method, the origin and each segment of the path, or
    /// the program and each argument.
    pub fn words(&self) -> Vec<String> {
        match self {
            Self::Request { method, url } => {
                let segments = url.path_segments().into_iter().flatten();
                let decoded = segments.map(|it| percent_decode_str(it).decode_utf8_lossy().into());
                let start = [method.clone(), url.origin().ascii_serialization()];
                start.into_iter().chain(decoded).collect()
            }
            Self::Program(words) => words.clone(),
        }
    }

    /// Whether its method only reads.
    pub fn is_read_only(&self) -> bool {
        matches!(self, Self::Request { method, .. } if ["GET", "HEAD"].contains(&method.as_str()))
    }
}
