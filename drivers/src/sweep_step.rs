//! What a sweep of a website asks of the browser.

use std::fmt;

use fencepost_specs::Device;
use url::Url;

/// One step of a sweep. It only ever loads a page, and looks at it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum SweepStep {
    /// Load this page. With a fragment, see where that has led.
    Open(Url, Device),
    /// Load this page, and look for defects.
    Survey(Url, Device),
    /// Plant a fault of each sort in the present page, and look for defects. Nothing is at this address.
    Plant(Url),
    /// Go to this fragment of the present page, and see where that has led.
    Jump(String),
    /// Draw a frame around the element at the end of this way, for a screenshot.
    Mark(String),
    /// The same, and leave the page scrolled as it is.
    MarkInPlace(String),
}

impl fmt::Display for SweepStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Open(url, device) | Self::Survey(url, device) => {
                write!(f, "open {url} on a {device}")
            }
            Self::Plant(_) => f.write_str("plant faults in the browser's copy of the page"),
            Self::Jump(fragment) => write!(f, "jump to #{fragment}"),
            Self::Mark(_) | Self::MarkInPlace(_) => {
                f.write_str("look at what the screenshot marks")
            }
        }
    }
}
