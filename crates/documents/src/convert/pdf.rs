//! A PDF's text, with a heading for each page.
//!
//! pdf-extract lays the text out well, but it follows references and inflates streams without bounds, and neither a
//! stack overflow nor exhausted memory can be caught. So it gets a copy that a newer lopdf has read within limits.

use lopdf::content::Content;
use lopdf::{Dictionary, Document, LoadOptions, Object};

use super::{Cause, MAX_UNPACKED, too_large};

const MAX_NESTING: usize = 32;
/// How many times forms may be drawn in all.
const MAX_FORMS: usize = 100_000;
const TANGLED: &str = "its pages or forms refer to one another in a circle";

pub(super) fn to_markdown(bytes: &[u8]) -> Result<String, Cause> {
    let options = LoadOptions { max_decompressed_size: Some(MAX_UNPACKED / 8), ..LoadOptions::default() };
    let mut document = Document::load_mem_with_options(bytes, options)
        .map_err(|error| format!("it is damaged or no PDF ({error})"))?;
    if document.is_encrypted() {
        return Err("it has a password".into());
    }
    inflate(&mut document)?;
    check_references(&document)?;
    map_unicode_fonts(&mut document);
    let mut safe = Vec::new();
    document.save_to(&mut safe)?;
    let safe = pdf_extract::Document::load_mem(&safe)?;
    let (mut out, mut has_text) = (String::new(), false);
    for number in safe.get_pages().into_keys() {
        let mut text = String::new();
        pdf_extract::output_doc_page(&safe, &mut pdf_extract::PlainTextOutput::new(&mut text), number)?;
        has_text |= !text.trim().is_empty();
        let lines: String =
            text.lines().filter(|line| !line.trim().is_empty()).flat_map(|line| [line.trim_end(), "\n"]).collect();
        out += &format!("## Page {number}\n\n{}\n", lines.replace('\0', ""));
    }
    if has_text { Ok(out) } else { Err("it has no text, so it may be a scan; run OCR on it first".into()) }
}

/// Replaces each stream by its plain content, and each image by nothing.
fn inflate(document: &mut Document) -> Result<(), Cause> {
    let mut left = MAX_UNPACKED;
    for stream in document.objects.values_mut().filter_map(|object| object.as_stream_mut().ok()) {
        let content = match stream.dict.get(b"Subtype").and_then(Object::as_name) {
            Ok(b"Image") => Vec::new(),
            _ if !stream.dict.has(b"Filter") => continue,
            _ => match stream.decompressed_content_with_limit(left) {
                Err(lopdf::Error::Decompress(lopdf::DecompressError::MemoryLimitExceeded { .. })) => {
                    return Err(too_large());
                }
                inflated => inflated.unwrap_or_default(),
            },
        };
        left = left.checked_sub(content.len()).ok_or_else(too_large)?;
        stream.set_plain_content(content);
    }
    Ok(())
}

/// CJK fonts often name a predefined encoding such as `UniGB-UCS2-H`, which pdf-extract does not know. Their codes are
/// Unicode already, so they are given a map that says so.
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

/// Follows what pdf-extract will follow: each page's parents, and the forms that it draws.
fn check_references(document: &Document) -> Result<(), Cause> {
    let mut forms_left = MAX_FORMS;
    for id in document.get_pages().into_values() {
        let lineage =
            std::iter::successors(document.get_dictionary(id).ok(), |node| dictionary(document, node, b"Parent"));
        if lineage.clone().nth(MAX_NESTING).is_some() {
            return Err(TANGLED.into());
        }
        let resources = lineage.clone().find_map(|node| dictionary(document, node, b"Resources"));
        let content = document.get_page_content_with_limit(id, MAX_UNPACKED)?;
        resources.map_or(Ok(()), |resources| check_forms(document, &content, resources, 0, &mut forms_left))?;
    }
    Ok(())
}

fn check_forms(
    document: &Document,
    content: &[u8],
    resources: &Dictionary,
    depth: usize,
    left: &mut usize,
) -> Result<(), Cause> {
    let Some(forms) = dictionary(document, resources, b"XObject") else { return Ok(()) };
    for operation in Content::decode(content)?.operations.iter().filter(|operation| operation.operator == "Do") {
        let name = operation.operands.first().and_then(|name| name.as_name().ok());
        let Some(form) = name.and_then(|name| forms.get_deref(name, document).ok()?.as_stream().ok()) else { continue };
        *left = left.checked_sub(1).filter(|_| depth < MAX_NESTING).ok_or(TANGLED)?;
        let inner = dictionary(document, &form.dict, b"Resources").unwrap_or(resources);
        check_forms(document, &form.content, inner, depth + 1, left)?;
    }
    Ok(())
}

fn dictionary<'a>(document: &'a Document, holder: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
    holder.get_deref(key, document).ok()?.as_dict().ok()
}
