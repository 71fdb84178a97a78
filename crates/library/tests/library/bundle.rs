use std::path::Path;

use jineng_library::{Bundle, Caller, Hidden};

use crate::Tree;

fn outcome(bundle: &Bundle, path: &str) -> String {
    bundle.read(Path::new(path), 10).map_or_else(|error| error.code().into(), |bytes| String::from_utf8(bytes).unwrap())
}

fn listed(bundle: &Bundle) -> Vec<String> {
    bundle.files().into_iter().map(|file| file.path).collect()
}

#[test]
fn only_ordinary_files_inside_the_skill_are_read() {
    let tree = Tree::new();
    tree.file("outside", "no").file("s/参考/a.md", "yes").file("s/.env", "no").file("s/.env.example", "yes");
    tree.file("s/big", "12345678901").file("s/node_modules/x", "");
    let bundle = Bundle::open(&tree.path("s"), Hidden::default()).unwrap();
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
fn a_link_reaches_no_further_than_a_path() {
    let tree = Tree::new();
    tree.file("outside", "no").file("s/a", "yes").file("s/.env", "no");
    tree.link("s/in", "a").link("s/out", "../outside").link("s/env", ".env").link("s/up", "..");
    let bundle = Bundle::open(&tree.path("s"), Hidden::default()).unwrap();
    assert_eq!(
        ["in", "out", "env", "up/outside"].map(|path| outcome(&bundle, path)),
        ["yes", "outside-skill", "private-file", "outside-skill"]
    );
    assert_eq!(listed(&bundle), ["a", "in"]);
}

#[test]
fn a_model_cannot_read_a_closed_skill_through_the_one_around_it() {
    let tree = Tree::new();
    tree.skill("pack", "x").skill("pack/ship", "x\ndisable-model-invocation: true").file("pack/ship/steps", "yes");
    let snapshot = tree.snapshot(&["."]);
    let pack = &snapshot.get("pack").unwrap().0;
    let read_as = |caller| {
        outcome(
            &Bundle::open(&pack.folder, Hidden::folders(snapshot.closed_within(&pack.folder, caller))).unwrap(),
            "ship/steps",
        )
    };
    assert_eq!([Caller::User, Caller::Model].map(read_as), ["yes", "not-found"]);
}
