//! Reads how the target is reached: the certificates on both sides, and the proxy.

use std::path::PathBuf;

use crate::{
    Hosts, Identity, Trust,
    read::{KeySet, Node, Read, Reader, Table, keys},
};

pub(super) const IDENTITY_KEYS: KeySet = keys! { "identity":
    /// The certificate's file, relative to the spec's folder.
    cert (required): Text,
    /// Its key's file. The default is the certificate's.
    key: Text,
};

/// A file that exists, named from the folder of the spec that names it.
struct ExistingFile(PathBuf);

pub(super) fn trust(table: &mut Table<'_>, reader: &mut Reader) -> Trust {
    match (
        table.optional("insecure", reader),
        table.optional("ca", reader),
    ) {
        (Some(true), _) => Trust::Anyone,
        (_, Some(ExistingFile(file))) => Trust::Also(file),
        (_, None) => Trust::System,
    }
}

/// The hosts of the command line, with the spec's proxy unless that named one too.
pub(super) fn hosts(given: &Hosts, table: &mut Table<'_>, reader: &mut Reader) -> Hosts {
    let node = table.node("proxy").filter(|_| given.proxy().is_none());
    let with_proxy = node.and_then(|node| {
        reader.convert(node, |value| {
            let proxy = Hosts::parse_proxy(&value.to_text().to_string())?;
            given
                .clone()
                .through(Some(proxy))
                .map_err(|error| format!("the proxy {error}"))
        })
    });
    with_proxy.unwrap_or_else(|| given.clone())
}

impl Read for Identity {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        Table::read(
            node,
            "`identity`",
            &[&IDENTITY_KEYS],
            reader,
            |table, reader| {
                let key = table.optional("key", reader);
                let ExistingFile(cert) = table.required("cert", reader)?;
                let key = key.map_or_else(|| cert.clone(), |ExistingFile(key)| key);
                Some(Self { cert, key })
            },
        )
    }
}

impl Read for ExistingFile {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let folder = node.location.path().with_file_name("");
        let path = folder.join(String::read(node, reader)?);
        path.canonicalize()
            .map_err(|error| {
                reader.problem(node, format!("cannot read {}: {error}", path.display()))
            })
            .map(Self)
            .ok()
    }
}
