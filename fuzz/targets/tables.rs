//! Any text has tables or has none, as Markdown and as CSV.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    for row in jineng_documents::rows_of_markdown(text).into_iter().chain(jineng_documents::rows_of_text(text)) {
        assert_eq!(row.cells.len(), row.numbers.len());
    }
});
