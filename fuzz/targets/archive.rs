//! No layout of an archive gives a path that leaves its skill. Each line of the input is an entry: `path` or `path>link`.
#![no_main]

use std::path::{Component, Path};

use tar::{Builder, EntryType, Header};

const SKILL: &[u8] = b"---\nname: a\ndescription: b\n---\n";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut archive = Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none()));
    for line in text.lines() {
        let (path, link) = line.split_once('>').unwrap_or((line, ""));
        let (mut header, content) = (Header::new_gnu(), if link.is_empty() { SKILL } else { &[] });
        // The setters would refuse the paths that matter here.
        header.as_old_mut().name.iter_mut().zip(path.bytes()).for_each(|(place, byte)| *place = byte);
        header.as_old_mut().linkname.iter_mut().zip(link.bytes()).for_each(|(place, byte)| *place = byte);
        header.set_entry_type(if link.is_empty() { EntryType::Regular } else { EntryType::Symlink });
        header.set_mode(0o644);
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, content).expect("memory takes it");
    }
    let bytes = archive.into_inner().and_then(|gzip| gzip.finish()).expect("memory takes it");
    let packages =
        jineng_package::archive::unpack(&bytes, "pack").and_then(|listing| listing.packages()).map(|set| set.packages);
    for path in packages.iter().flatten().flat_map(|package| package.tree.0.keys()) {
        assert!(Path::new(path).components().all(|part| matches!(part, Component::Normal(_))), "{path}");
    }
});
