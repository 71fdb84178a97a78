use jineng_documents::{ConvertOptions, FileFormat};

use crate::pdf::{pdf, text};
use crate::{archive, convert};

#[test]
fn a_document_that_cannot_be_converted_says_why() {
    let deep = format!("{}{}", "<a>".repeat(500_000), "</a>".repeat(500_000));
    for (name, bytes, cause) in [
        ("empty.docx", Vec::new(), "it is empty"),
        ("junk.pdf", b"junk".to_vec(), "is not a PDF"),
        ("scan.pdf", pdf(&[String::new()], 0), "may be a scan"),
        ("old.pptx", b"\xD0\xCF\x11\xE0".to_vec(), "old Office format"),
        ("cut.xls", b"\xD0\xCF\x11\xE0".to_vec(), "damaged"),
    ] {
        let error = convert(name, &bytes).unwrap_err();
        assert!(error.contains(cause), "{name}: {error}");
    }
    assert!(convert("circle.pdf", &pdf(&["/X Do".into()], 0)).is_err());
    assert!(convert("deep.docx", &archive(&[("word/document.xml", deep.as_bytes())])).is_err());
}

#[test]
fn a_file_is_converted_once_and_again_when_it_changes_or_the_cache_is_damaged() {
    let cache = tempfile::tempdir().unwrap();
    let options = ConvertOptions { cache: Some(cache.path()), legacy_encoding: None };
    let convert = |words: &str| FileFormat::Pdf.convert(&pdf(&[text(50, 700, words)], 0), options).unwrap().markdown;
    assert_eq!(convert("Cool slowly"), "<!-- page 1 -->\n\nCool slowly\n\n");
    let cached = std::fs::read_dir(cache.path()).unwrap().next().unwrap().unwrap().path();
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    std::fs::File::options().write(true).open(&cached).unwrap().set_modified(long_ago).unwrap();
    assert!(convert("Cool slowly").contains("Cool slowly"));
    assert_eq!(cached.metadata().unwrap().modified().unwrap(), long_ago);
    std::fs::write(cached, "a damaged cache file that is longer than a digest").unwrap();
    assert!(convert("Cool slowly").contains("Cool slowly"));
    assert!(convert("Heat slowly").contains("Heat slowly"));
}
