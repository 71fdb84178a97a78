//! Opens a PDF within limits.
//!
//! hayro interprets pages and fonts, but it decompresses streams without any limit, and running out of memory cannot be
//! caught. So lopdf first reads the file within limits, and hayro gets the checked copy.

use hayro_interpret::hayro_syntax::Pdf;
use lopdf::{Document, LoadOptions, Object};

use crate::convert::limits::{ConvertError, MAX_UNPACKED, too_large};

pub(super) fn open(bytes: &[u8]) -> Result<Pdf, ConvertError> {
    let options = LoadOptions { max_decompressed_size: Some(MAX_UNPACKED / 8), ..LoadOptions::default() };
    let mut document = Document::load_mem_with_options(bytes, options)
        .map_err(|error| format!("it is damaged or is not a PDF ({error})"))?;
    if document.is_encrypted() {
        return Err("it has a password".into());
    }
    decompress_streams(&mut document)?;
    let mut checked = Vec::new();
    document.save_to(&mut checked)?;
    Ok(Pdf::new(checked).map_err(|_| "it is damaged, and its pages cannot be found")?)
}

/// Decompresses each stream in place, and empties each image.
fn decompress_streams(document: &mut Document) -> Result<(), ConvertError> {
    let mut remaining = MAX_UNPACKED;
    for stream in document.objects.values_mut().filter_map(|object| object.as_stream_mut().ok()) {
        let content = match stream.dict.get(b"Subtype").and_then(Object::as_name) {
            Ok(b"Image") => Vec::new(),
            _ if !stream.dict.has(b"Filter") => continue,
            _ => match stream.decompressed_content_with_limit(remaining) {
                Err(lopdf::Error::Decompress(lopdf::DecompressError::MemoryLimitExceeded { .. })) => {
                    return Err(too_large());
                }
                decompressed => decompressed.unwrap_or_default(),
            },
        };
        remaining = remaining.checked_sub(content.len()).ok_or_else(too_large)?;
        stream.set_plain_content(content);
    }
    Ok(())
}
