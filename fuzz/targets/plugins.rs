//! No manifest or reference to a shared file gives a path that leaves its skill. The input is a marketplace, a plugin's
//! manifest and a skill's text, separated by `@@`.
#![no_main]

use std::path::{Component, Path};

use tar::{Builder, Header};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let paths = [".claude-plugin/marketplace.json", "p/.claude-plugin/plugin.json", "p/skills/a/SKILL.md"];
    let fixed = [("p/shared/notes.md", text), ("p/skills/b/SKILL.md", "See ../a/SKILL.md.")];
    let mut archive = Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none()));
    for (path, content) in paths.into_iter().zip(text.split("@@")).chain(fixed) {
        let mut header = Header::new_gnu();
        header.set_mode(0o644);
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, path, content.as_bytes()).expect("memory takes it");
    }
    let bytes = archive.into_inner().and_then(|gzip| gzip.finish()).expect("memory takes it");
    let set = jineng_package::archive::unpack(&bytes, "pack").and_then(|listing| listing.packages());
    for package in set.into_iter().flat_map(|set| set.with_warnings()) {
        for path in package.tree.0.keys() {
            assert!(Path::new(path).components().all(|part| matches!(part, Component::Normal(_))), "{path}");
        }
    }
});
