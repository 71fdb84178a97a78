//! Whatever is typed after `jineng add` is a source or an error.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    for exists in [false, true] {
        let _ = jineng_package::SourceRequest::parse(text, |_| exists)
            .map(|request| request.source.map(|source| source.to_string()));
    }
});
