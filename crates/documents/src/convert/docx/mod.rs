//! Reads a Word document, with its headings, automatic numbers, tables, footnotes and text boxes.

mod body;
mod numbering;
mod numerals;
mod styles;
mod xml;

use std::io::{Cursor, Read};

use roxmltree::Document;

use self::body::BodyReader;
use self::numbering::Numbering;
use self::styles::WordStyles;
use super::content::DocumentContent;
use super::limits::ConvertError;

pub(super) fn read(bytes: &[u8]) -> Result<DocumentContent, ConvertError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let names: Vec<String> =
        (0..archive.len()).filter_map(|at| Some(archive.by_index_raw(at).ok()?.name().ok()?.into_owned())).collect();
    // Some programs add a number to a part's name, as in `document2.xml`.
    let mut read_part = |stem: &str| -> Result<Option<String>, ConvertError> {
        let is_wanted =
            |name: &&String| name.to_lowercase().replace('\\', "/").starts_with(stem) && name.ends_with(".xml");
        let Some(name) = names.iter().filter(is_wanted).min_by_key(|name| name.len()) else { return Ok(None) };
        let mut bytes = Vec::new();
        archive.by_name(name)?.read_to_end(&mut bytes)?;
        Ok(Some(jineng_text::decode(&bytes)?.text))
    };
    let body = read_part("word/document")?.ok_or("it is not a Word document")?;
    let styles = read_part("word/styles")?;
    let numbering = read_part("word/numbering")?;
    let footnotes = read_part("word/footnotes")?;
    let endnotes = read_part("word/endnotes")?;
    let margins = [read_part("word/header")?, read_part("word/footer")?];

    let damaged = |error: roxmltree::Error| format!("it is damaged ({error})");
    let body = Document::parse(&body).map_err(damaged)?;
    let [styles, numbering, footnotes, endnotes] = [&styles, &numbering, &footnotes, &endnotes]
        .map(|part| part.as_deref().map(Document::parse).transpose().map_err(damaged));
    let (styles, numbering, notes) = (styles?, numbering?, [footnotes?, endnotes?]);
    let reader =
        BodyReader::new(WordStyles::new(styles.as_ref()), Numbering::new(numbering.as_ref()), notes.iter().flatten());
    let mut content = reader.read(body.root())?;
    if margins.iter().flatten().any(|part| part.contains("</w:t>")) {
        content.remarks.push("its page headers and footers are left out".into());
    }
    Ok(content)
}
