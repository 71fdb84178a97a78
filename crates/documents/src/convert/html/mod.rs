//! Reads a saved web page as a visitor sees its content: without menus, scripts, styles and hidden text.

mod body;
mod depth;
mod visibility;

use encoding_rs::{Encoding, UTF_8};
use scraper::Html;

pub use self::depth::{MAX_HTML_DEPTH, is_far_too_deep};
use super::content::DocumentContent;
use super::limits::ConvertError;

pub(super) fn read(bytes: &[u8], legacy_encoding: Option<&'static Encoding>) -> Result<DocumentContent, ConvertError> {
    body::read(&parse(bytes, legacy_encoding)?)
}

/// Reads a web page that was given the extension of a workbook. Other XML formats for workbooks are refused.
pub(super) fn read_export(
    bytes: &[u8],
    legacy_encoding: Option<&'static Encoding>,
) -> Result<DocumentContent, ConvertError> {
    let page = parse(bytes, legacy_encoding)?;
    match page.root_element().descendent_elements().any(|element| element.value().name() == "tr") {
        true => body::read(&page),
        false => Err("it is not really a workbook; open it in Excel and save it as xlsx".into()),
    }
}

/// Parses a page. One that is not UTF-8 is decoded as its `<meta>` element says, or else with `legacy_encoding`.
fn parse(bytes: &[u8], legacy_encoding: Option<&'static Encoding>) -> Result<Html, ConvertError> {
    let (text, _, is_damaged) = UTF_8.decode(bytes);
    if is_far_too_deep(&text) {
        return Err(depth::too_deep());
    }
    let page = Html::parse_document(&text);
    if !is_damaged {
        return Ok(page);
    }
    let encoding = declared_encoding(&page).or(legacy_encoding);
    let encoding =
        encoding.ok_or("it is not UTF-8 and does not name its encoding; give one, such as `--encoding gbk`")?;
    Ok(Html::parse_document(&encoding.decode(bytes).0))
}

fn declared_encoding(page: &Html) -> Option<&'static Encoding> {
    let metas = page.root_element().descendent_elements().filter(|element| element.value().name() == "meta");
    let mut labels =
        metas.filter_map(|meta| meta.attr("charset").or_else(|| Some(meta.attr("content")?.split_once("charset=")?.1)));
    labels.find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
}
