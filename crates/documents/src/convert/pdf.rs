//! Converts a PDF to Markdown: its text, with a heading for each page.
//!
//! pdf-extract lays the text out well, but it follows references and decompresses streams without any limit, and
//! neither a stack overflow nor running out of memory can be caught. So a newer version of lopdf first reads the file
//! within limits, and pdf-extract gets the checked copy.

use lopdf::content::Content;
use lopdf::{Dictionary, Document, LoadOptions, Object};

use super::limits::{ConvertError, MAX_UNPACKED, too_large};

/// The longest allowed chain of parent pages, or of forms that draw other forms.
const MAX_NESTING: usize = 32;
/// The most times that forms may be drawn in the whole document.
const MAX_FORMS: usize = 100_000;
const CIRCULAR_REFERENCES: &str = "its pages or forms have circular references";

pub(super) fn to_markdown(bytes: &[u8]) -> Result<String, ConvertError> {
    let options = LoadOptions { max_decompressed_size: Some(MAX_UNPACKED / 8), ..LoadOptions::default() };
    let mut document = Document::load_mem_with_options(bytes, options)
        .map_err(|error| format!("it is damaged or is not a PDF ({error})"))?;
    if document.is_encrypted() {
        return Err("it has a password".into());
    }
    decompress_streams(&mut document)?;
    check_references(&document)?;
    map_unicode_fonts(&mut document);
    let mut checked = Vec::new();
    document.save_to(&mut checked)?;
    let checked = pdf_extract::Document::load_mem(&checked)?;
    let mut out = String::new();
    let mut has_text = false;
    for number in checked.get_pages().into_keys() {
        let mut text = String::new();
        pdf_extract::output_doc_page(&checked, &mut pdf_extract::PlainTextOutput::new(&mut text), number)?;
        has_text |= !text.trim().is_empty();
        let lines: String =
            text.lines().filter(|line| !line.trim().is_empty()).flat_map(|line| [line.trim_end(), "\n"]).collect();
        out += &format!("## Page {number}\n\n{}\n", lines.replace('\0', ""));
    }
    if !has_text {
        return Err("it has no text, so it may be a scan; run OCR on it first".into());
    }
    Ok(out)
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

/// Adds an identity `ToUnicode` map to fonts whose character codes are already Unicode.
///
/// CJK fonts often name a predefined encoding such as `UniGB-UCS2-H`, which pdf-extract does not know.
fn map_unicode_fonts(document: &mut Document) {
    const IDENTITY: &[u8] = b"2 beginbfrange\n<0000> <D7FF> <0000>\n<E000> <FFFE> <E000>\nendbfrange\n";
    let map = document.add_object(lopdf::Stream::new(Dictionary::new(), IDENTITY.to_vec()));
    for font in document.objects.values_mut().filter_map(|object| object.as_dict_mut().ok()) {
        let encoding = String::from_utf8_lossy(font.get(b"Encoding").and_then(Object::as_name).unwrap_or_default());
        if encoding.starts_with("Uni") && (encoding.contains("-UCS2-") || encoding.contains("-UTF16-")) {
            font.set("Encoding", Object::Name(b"Identity-H".into()));
            font.set("ToUnicode", map);
        }
    }
}

/// Checks that the references that pdf-extract will follow stay within the limits. These are the parents of each page,
/// and the forms that it draws.
fn check_references(document: &Document) -> Result<(), ConvertError> {
    let mut forms_left = MAX_FORMS;
    for id in document.get_pages().into_values() {
        let ancestors =
            std::iter::successors(document.get_dictionary(id).ok(), |node| dictionary(document, node, b"Parent"));
        if ancestors.clone().nth(MAX_NESTING).is_some() {
            return Err(CIRCULAR_REFERENCES.into());
        }
        let resources = ancestors.clone().find_map(|node| dictionary(document, node, b"Resources"));
        let content = document.get_page_content_with_limit(id, MAX_UNPACKED)?;
        if let Some(resources) = resources {
            check_forms(document, &content, resources, 0, &mut forms_left)?;
        }
    }
    Ok(())
}

/// Follows the forms that `content` draws, recursively. Each form is subtracted from `remaining`.
fn check_forms(
    document: &Document,
    content: &[u8],
    resources: &Dictionary,
    depth: usize,
    remaining: &mut usize,
) -> Result<(), ConvertError> {
    let Some(forms) = dictionary(document, resources, b"XObject") else { return Ok(()) };
    for operation in Content::decode(content)?.operations.iter().filter(|operation| operation.operator == "Do") {
        let name = operation.operands.first().and_then(|name| name.as_name().ok());
        let Some(form) = name.and_then(|name| forms.get_deref(name, document).ok()?.as_stream().ok()) else { continue };
        if *remaining == 0 || depth >= MAX_NESTING {
            return Err(CIRCULAR_REFERENCES.into());
        }
        *remaining -= 1;
        let inner = dictionary(document, &form.dict, b"Resources").unwrap_or(resources);
        check_forms(document, &form.content, inner, depth + 1, remaining)?;
    }
    Ok(())
}

fn dictionary<'a>(document: &'a Document, parent: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
    parent.get_deref(key, document).ok()?.as_dict().ok()
}
