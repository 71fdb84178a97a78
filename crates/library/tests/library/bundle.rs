use std::path::Path;

use jineng_library::{Bundle, Caller, HiddenPaths};

use crate::TestTree;

fn outcome(bundle: &Bundle, path: &str) -> String {
    bundle.read(Path::new(path), 10).map_or_else(|error| error.code().into(), |bytes| String::from_utf8(bytes).unwrap())
}

fn listed(bundle: &Bundle) -> Vec<String> {
    bundle.files().into_iter().map(|file| file.path).collect()
}

#[test]
fn only_ordinary_files_inside_the_skill_are_read() {
    let tree = TestTree::new();
    tree.file("outside", "no").file("s/参考/a.md", "yes").file("s/.env", "no").file("s/.env.example", "yes");
    tree.file("s/big", "12345678901").file("s/node_modules/x", "");
    let bundle = Bundle::open(&tree.path("s"), HiddenPaths::default()).unwrap();
    let absolute = tree.path("outside").display().to_string();
    for (path, expected) in [
        ("参考/../参考/a.md", "yes"),
        (".env.example", "yes"),
        ("../outside", "outside-skill"),
        (&absolute, "outside-skill"),
        (".env", "private-file"),
        ("参考", "not-a-file"),
        ("big", "too-large"),
        ("absent", "not-found"),
    ] {
        assert_eq!(outcome(&bundle, path), expected, "{path}");
    }
    assert_eq!(listed(&bundle), ["big", "参考/a.md"]);
}

#[cfg(unix)]
#[test]
fn links_are_subject_to_the_same_rules_as_paths() {
    let tree = TestTree::new();
    tree.file("outside", "no").file("s/a", "yes").file("s/.env", "no");
    tree.link("s/in", "a").link("s/out", "../outside").link("s/env", ".env").link("s/up", "..");
    let bundle = Bundle::open(&tree.path("s"), HiddenPaths::default()).unwrap();
    assert_eq!(
        ["in", "out", "env", "up/outside"].map(|path| outcome(&bundle, path)),
        ["yes", "outside-skill", "private-file", "outside-skill"]
    );
    assert_eq!(listed(&bundle), ["a", "in"]);
}

#[test]
fn a_model_cannot_read_a_restricted_skill_through_its_parent_skill() {
    let tree = TestTree::new();
    tree.skill("pack", "x").skill("pack/ship", "x\ndisable-model-invocation: true").file("pack/ship/steps", "yes");
    let snapshot = tree.snapshot(&["."]);
    let pack = &snapshot.get("pack").unwrap().0;
    let read_as = |caller| {
        outcome(
            &Bundle::open(&pack.folder, HiddenPaths::folders(snapshot.closed_within(&pack.folder, caller))).unwrap(),
            "ship/steps",
        )
    };
    assert_eq!([Caller::User, Caller::Model].map(read_as), ["yes", "not-found"]);
}
