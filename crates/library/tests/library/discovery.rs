use jineng_library::{Scanner, Snapshot, Status};

use crate::{TestTree, names};

#[test]
fn skills_are_found_deep_hidden_and_nested_but_not_in_dependencies() {
    let tree = TestTree::new();
    for folder in
        ["pack", "pack/内层", ".hidden/dot", "a/b/c/d/e/f/g/h/i/deep", ".git/x", "pack/node_modules/y", "__MACOSX/z"]
    {
        tree.skill(folder, "x");
    }
    tree.file("lower/skill.md", "Lower case.");
    assert_eq!(names(&tree.snapshot(&["."])), ["lower", "pack", "dot", "内层", "deep"]);
}

#[test]
fn the_first_root_wins_then_the_shallowest_and_the_loser_is_reported() {
    let tree = TestTree::new();
    tree.skill("one/z/kiln_log", "winner").skill("one/a/b/kiln-log", "deeper").skill("two/Kiln Log", "later");
    let snapshot = tree.snapshot(&["one", "two", "absent"]);
    assert_eq!(snapshot.get("KILN-LOG").unwrap().0.skill.description, "winner");
    assert_eq!(tree.findings(&snapshot), ["shadowed one/a/b/kiln-log/SKILL.md", "shadowed two/Kiln Log/SKILL.md"]);
}

#[test]
fn disabling_a_skill_does_not_activate_another_with_the_same_name() {
    let tree = TestTree::new();
    tree.skill("one/kiln", "x").skill("two/kiln", "x");
    let snapshot = Snapshot::new(Scanner::default().scan(&[tree.path(".")]), &["KILN".into()]);
    assert_eq!(
        snapshot.all().iter().map(|(_, status)| *status).collect::<Vec<_>>(),
        [Status::Disabled, Status::Shadowed]
    );
}

#[test]
fn every_bad_skill_is_reported_and_hides_no_other() {
    let tree = TestTree::new();
    tree.skill("good", "x").file("empty/SKILL.md", "").file("huge/SKILL.md", "x".repeat(3 << 20));
    tree.file("script/SKILL.rhai", "1").skill(&"d/".repeat(40), "x");
    let snapshot = tree.snapshot(&["."]);
    assert_eq!(names(&snapshot), ["good"]);
    let codes: Vec<_> = snapshot.diagnostics().iter().map(|found| found.code).collect();
    assert_eq!(codes, ["too-deep", "empty-file", "too-large", "no-entry"]);
}

#[test]
fn sidecars_are_read_and_unmet_requirements_are_named() {
    let tree = TestTree::new();
    tree.file("kiln/SKILL.md", "# Kiln").file("kiln/agents/openai.yaml", "interface: {display_name: Kiln}");
    tree.file("kiln/meta.yaml", "description: x\nrequires: {bins: [git, no-such-kiln], env: [PATH, NO_SUCH_KILN]}");
    let snapshot = tree.snapshot(&["."]);
    let entry = &snapshot.active()[0];
    assert_eq!(entry.skill.display_name.as_deref(), Some("Kiln"));
    assert_eq!(
        entry.unavailable().unwrap(),
        "needs the program `no-such-kiln` and the environment variable `NO_SUCH_KILN`"
    );
}

#[cfg(unix)]
mod links {
    use super::*;

    #[test]
    fn linked_skills_and_roots_are_followed_and_counted_once() {
        let tree = TestTree::new();
        tree.skill("elsewhere/far", "x").skill("real/z/near", "x");
        tree.link("real/far", "../elsewhere/far").link("real/alias", "z/near").link("root", "real");
        let snapshot = tree.snapshot(&["root", "elsewhere"]);
        let paths: Vec<_> = snapshot.active().iter().map(|entry| entry.path.clone()).collect();
        assert_eq!(paths, [tree.path("root/far/SKILL.md"), tree.path("root/z/near/SKILL.md")]);
        assert!(snapshot.diagnostics().is_empty());
    }

    #[test]
    fn loops_dead_links_and_fifos_are_reported() {
        let tree = TestTree::new();
        tree.skill("good", "x")
            .link("good/up", "..")
            .link("self", "self")
            .link("dead", "gone")
            .link("lost/SKILL.md", "gone");
        tree.file("fifo/keep", "").skill("meta", "x");
        for fifo in ["fifo/SKILL.md", "meta/meta.yaml"] {
            assert!(std::process::Command::new("mkfifo").arg(tree.path(fifo)).status().unwrap().success());
        }
        let snapshot = tree.snapshot(&["."]);
        assert_eq!(names(&snapshot), ["good", "meta"]);
        let expected = [
            "link-broken dead",
            "not-a-file fifo/SKILL.md",
            "link-loop good/up",
            "link-broken lost/SKILL.md",
            "not-a-file meta/meta.yaml",
            "link-loop self",
        ];
        assert_eq!(tree.findings(&snapshot), expected);
    }

    #[test]
    fn a_linked_entry_file_stands_for_its_skill_but_never_for_a_private_file() {
        let tree = TestTree::new();
        tree.skill("dotfiles/kiln", "x").file("diary.md", "Dear diary").file("secret.yaml", "token: hush");
        tree.link("root/kiln/SKILL.md", "../../dotfiles/kiln/SKILL.md").link("root/nosy/SKILL.md", "../../diary.md");
        tree.skill("root/sly", "x").link("root/sly/meta.yaml", "../../secret.yaml");
        let snapshot = tree.snapshot(&["root"]);
        assert_eq!(names(&snapshot), ["sly", "kiln"]);
        assert!(snapshot.active()[0].skill.metadata.is_empty());
        assert_eq!(snapshot.active()[1].folder, tree.path("dotfiles/kiln"));
        assert_eq!(tree.findings(&snapshot), ["link-outside root/nosy/SKILL.md", "outside-skill root/sly/meta.yaml"]);
    }
}
