//! Reads the `logs` of `[target]`.

use std::path::{Path, PathBuf};

use super::LoadOptions;
use crate::{
    Containers, LogSource, Stack,
    read::{KeySet, Node, Reader, Table, keys},
    step::DockerName,
};

pub(super) const KEYS: KeySet = keys! { "logs":
    /// A file, relative to the spec's folder.
    file: Text,
    /// A container's name or id.
    container: Text,
    /// A service of the target's Compose file.
    service: Text,
    /// The Compose project's name.
    project: Text,
};

pub(super) fn read(
    node: &Node,
    folder: &Path,
    compose: &[PathBuf],
    options: &LoadOptions,
    reader: &mut Reader,
) -> Option<LogSource> {
    Table::read(node, "`logs`", &[&KEYS], reader, |table, reader| {
        let file: Option<String> = table.optional("file", reader);
        let [container, service, project] = ["container", "service", "project"]
            .map(|key| table.optional(key, reader).map(|DockerName(name)| name));
        if container.is_some() || service.is_some() {
            options.commands.check(node, "logs", reader);
        }
        let (message, help) = match (file, container, service) {
            (Some(file), None, None) => return Some(LogSource::File(folder.join(file))),
            (None, Some(name), None) => {
                return Some(LogSource::Containers(Containers::Named(name)));
            }
            (None, None, service @ Some(_)) if !compose.is_empty() => {
                let files = compose.to_vec();
                let stack = Stack { files, project };
                return Some(LogSource::Containers(Containers::Composed(stack, service)));
            }
            (None, None, Some(_)) => (
                "a `service` needs a Compose file",
                r#"add compose = "compose.yaml" to [target]"#,
            ),
            _ => (
                "`logs` takes one of `file`, `container` and `service`",
                r#"write logs = { file = "app.log" }"#,
            ),
        };
        reader.problem(node, message).help(help);
        None
    })
}
