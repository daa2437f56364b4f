//! Reads a source file or a manifest.

use std::fs;
use std::path::Path;

use crate::report::UnreadReason;

const LARGEST_MIB: u64 = 4;

/// Bytes that are not UTF-8 do no harm in a comment or a string, and elsewhere they do not parse.
pub fn read(path: &Path) -> Result<String, UnreadReason> {
    let failed = |error: std::io::Error| UnreadReason::Io(error.to_string());
    let metadata = fs::metadata(path).map_err(failed)?;
    if !metadata.is_file() {
        return Err(UnreadReason::NotText);
    }
    if metadata.len() > LARGEST_MIB << 20 {
        return Err(UnreadReason::TooLarge(LARGEST_MIB));
    }
    let bytes = fs::read(path).map_err(failed)?;
    let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(&bytes);
    if text.contains('\0') {
        Err(UnreadReason::NotText)
    } else {
        Ok(text.into_owned())
    }
}
