//! Walks XML without building a tree, so that neither its size nor its depth matters.

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

pub struct Element<'x> {
    tag: BytesStart<'x>,
    pub text: String,
}

/// Where a text stops being XML.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct XmlError {
    line: usize,
    cause: String,
}

impl Element<'_> {
    pub fn is(&self, name: &str) -> bool {
        self.tag.local_name().as_ref() == name
    }

    pub fn attribute(&self, name: &str) -> Option<String> {
        let attribute = self.tag.try_get_attribute(name).ok()??;
        Some(
            attribute
                .normalized_value(XmlVersion::Implicit1_0)
                .ok()?
                .into_owned(),
        )
    }
}

/// Calls `visit` as each element ends, with those around it and then the element itself.
pub fn walk(text: &str, mut visit: impl FnMut(&[Element])) -> Result<(), XmlError> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut open = Vec::new();
    let (position, cause) = loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => open.push(Element {
                tag,
                text: String::new(),
            }),
            Ok(Event::Text(text)) => open
                .last_mut()
                .into_iter()
                .for_each(|element| element.text += text.trim()),
            Ok(Event::End(_)) => {
                visit(&open);
                open.pop();
            }
            Ok(Event::Eof) if open.is_empty() => return Ok(()),
            Ok(Event::Eof) => {
                break (
                    reader.buffer_position(),
                    "it ends in the middle of an element".to_owned(),
                );
            }
            Ok(_) => {}
            Err(error) => break (reader.error_position(), error.to_string()),
        }
    };
    let line = 1 + text
        .bytes()
        .take(position as usize)
        .filter(|byte| *byte == b'\n')
        .count();
    Err(XmlError { line, cause })
}
