use std::io::{Cursor, Write};

use crate::world::World;

pub const ENTRY: &str = "---\nname: kiln\ndescription: Logs firings.\n---\nFire slowly.\n";

/// A content that starts with `->` is a link's target.
pub fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let (mut zip, options) = (zip::ZipWriter::new(Cursor::new(Vec::new())), zip::write::SimpleFileOptions::default());
    for (name, content) in files {
        match content.strip_prefix("->") {
            Some(target) => zip.add_symlink(*name, target, options).unwrap(),
            None => {
                zip.start_file(*name, options.unix_permissions(if name.ends_with(".sh") { 0o755 } else { 0o644 }))
                    .unwrap();
                zip.write_all(content.as_bytes()).unwrap();
            }
        }
    }
    zip.finish().unwrap().into_inner()
}

fn tar(files: &[(&str, &str)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (name, content) in files {
        let (mut header, target) = (tar::Header::new_gnu(), content.strip_prefix("->"));
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_mode(if name.ends_with(".sh") { 0o755 } else { 0o644 });
        header.set_size(if target.is_some() { 0 } else { content.len() as u64 });
        if let Some(target) = target {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name(target).unwrap();
        }
        header.set_cksum();
        tar.append(&header, if target.is_some() { &[][..] } else { content.as_bytes() }).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

/// Writes bytes that the ZIP library would not.
fn patched(mut bytes: Vec<u8>, from: &[u8], to: &[u8]) -> Vec<u8> {
    while let Some(at) = bytes.windows(from.len()).position(|window| window == from) {
        bytes[at..at + to.len()].copy_from_slice(to);
    }
    bytes
}

#[test]
fn archives_install_as_each_system_makes_them() {
    let shapes: [&[(&str, &str)]; 4] = [
        &[("./SKILL.md", ENTRY), ("./docs/窑é.md", "x"), ("./go.sh", "")],
        &[
            ("k-main/SKILL.md", ENTRY),
            ("k-main/docs/窑e\u{301}.md", "x"),
            ("k-main/go.sh", ""),
            ("__MACOSX/k-main/._SKILL.md", ""),
        ],
        &[("p\\k\\SKILL.md", ENTRY), ("p\\k\\docs\\窑é.md", "x"), ("p\\k\\go.sh", ""), ("p\\k\\Thumbs.db", "")],
        &[
            ("k/SKILL.md", ENTRY),
            ("k/docs", "->../shared"),
            ("shared/窑é.md", "x"),
            ("k/go.sh", ""),
            ("k/.env", "KEY=1"),
        ],
    ];
    for bytes in shapes.iter().flat_map(|files| [zip(files), tar(files)]) {
        let world = World::new();
        world.file("project/k.skill", bytes).run(&["add", "k.skill"]).says(0, "Installed kiln");
        let locked =
            &serde_json::from_str::<serde_json::Value>(&world.text("project/jineng.lock")).unwrap()["skills"]["kiln"];
        assert_eq!(Vec::from_iter(locked["files"].as_object().unwrap().keys()), ["SKILL.md", "docs/窑é.md", "go.sh"]);
        assert_eq!(
            (world.text("project/.agents/skills/kiln/docs/窑é.md").as_str(), &locked["executable"][0]),
            ("x", &"go.sh".into())
        );
        world.run(&["verify"]).says(0, "ok");
    }
}

#[test]
fn a_name_is_read_in_the_encoding_that_the_archive_records() {
    let add = |system, name: &str, bytes: &[u8]| {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in [("SKILL.md", ENTRY), (name, "x")] {
            zip.start_file(name, zip::write::SimpleFileOptions::default().system(system)).unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
        let world = World::new();
        let ran = world
            .file("project/a.zip", patched(zip.finish().unwrap().into_inner(), b"QQQQ", bytes))
            .run(&["add", "a.zip"]);
        (world, ran)
    };
    // These bytes are 目录 in GBK, and Ŀ¼ in UTF-8. The second byte of 誠 is a backslash.
    let (windows, unix, both) = (zip::System::Dos, zip::System::Unix, b"\xc4\xbf\xc2\xbc");
    for (system, name, bytes, expected, words) in [
        (windows, "QQQQ", both, "目录", "read as Chinese (GBK): 目录"),
        (windows, "QQQQ", b"\xd5\x5c\xd0\xc5", "誠信", "GBK"),
        (windows, "Ŀ¼", both, "Ŀ¼", "Installed"),
        (unix, "QQQQ", both, "Ŀ¼", "Installed"),
    ] {
        let (world, ran) = add(system, name, bytes);
        ran.says(0, words);
        assert_eq!(world.text(&format!("project/.agents/skills/kiln/{expected}")), "x");
    }
    add(unix, "QQQQ", b"\xc3\xf7\xcc\xa8").1.says(1, "not in the UTF-8 encoding");
}

#[test]
fn a_bad_archive_is_refused_by_name_and_changes_nothing() {
    let large = "a".repeat(31 << 20);
    let many: Vec<String> = (0..10_010).map(|number| number.to_string()).collect();
    let cases: [(Vec<(&str, &str)>, &str); 9] = [
        (vec![("a/../../x", "")], "`a/../../x` points outside"),
        (vec![("/tmp/x", "")], "`/tmp/x` is an absolute"),
        (vec![("C:\\x", "")], "absolute"),
        (vec![("up", "->../..")], "`up` leads out"),
        (vec![("a", "->b"), ("b", "->a")], "loop of links"),
        (vec![("Docs/a", ""), ("docs/b", "")], "letter case"),
        (vec![("a", ""), ("a/b", "")], "both a file and a folder"),
        (vec![("big.txt", &large)], "30 MiB at `big.txt`"),
        (many.iter().map(|name| (name.as_str(), "")).collect(), "10000 entries"),
    ];
    let whole = cases.iter().flat_map(|(files, words)| {
        [zip, tar].map(|make| (make(&[&[("SKILL.md", ENTRY)], &files[..]].concat()), *words))
    });
    let cut = [zip, tar]
        .map(|make| make(&[("SKILL.md", ENTRY)]))
        .map(|bytes| (bytes[..bytes.len() - 6].to_vec(), "damaged or incomplete"));
    let twice =
        [patched(zip(&[("SKILL.md", ENTRY), ("SKILQ.md", "")]), b"SKILQ", b"SKILL"), tar(&[("SKILL.md", ENTRY); 2])];
    for (bytes, words) in whole.chain(cut).chain(twice.map(|bytes| (bytes, "`SKILL.md` is in the archive twice"))) {
        let world = World::new();
        world.file("project/a.zip", bytes).run(&["add", "a.zip"]).says(1, words);
        world.run(&["check", "a.zip"]).says(1, words);
        assert_eq!(world.path("project").read_dir().unwrap().count(), 2);
    }
}

#[test]
fn a_pack_is_reproducible_and_has_no_junk_or_credentials() {
    let world = World::new();
    for (name, content) in [
        ("SKILL.md", ENTRY),
        (".env", "K=1"),
        (".DS_Store", ""),
        ("a.pem", "-----BEGIN PRIVATE KEY-----"),
        ("evals/e.json", ""),
    ] {
        world.file(&format!("project/k/{name}"), content);
    }
    let first = world.json(&["pack", "k", "-o", "k/k.skill"]);
    assert_eq!(
        (&first["skills"][0]["files"], &first["skills"][0]["left_out"]),
        (&1.into(), &serde_json::json!([".env", "a.pem"]))
    );
    assert_eq!(
        world.file("project/k/SKILL.md", ENTRY).json(&["pack", "k", "-o", "k/k.skill"])["digest"],
        first["digest"]
    );
    world.run(&["check", "--target", "spec", "k/k.skill"]).says(0, "1 skill");
}
