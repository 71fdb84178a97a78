use std::fs;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use jineng_library::{Selection, Snapshot, Watch};

use crate::TestTree;

struct Watched {
    snapshots: Receiver<std::sync::Arc<Snapshot>>,
    _watch: Watch,
}

impl Watched {
    fn new(tree: &TestTree, root: &str) -> Self {
        let selection = Selection { roots: vec![tree.path(root)], ..Selection::default() };
        let (sender, snapshots) = mpsc::channel();
        Self { _watch: Watch::start(move || selection.clone(), move |snapshot| drop(sender.send(snapshot))), snapshots }
    }

    /// Waits for a snapshot whose skills have these descriptions. The timeout is reached only if the test fails.
    #[track_caller]
    fn until(&self, expected: &[&str]) -> std::sync::Arc<Snapshot> {
        loop {
            let snapshot = self.snapshots.recv_timeout(Duration::from_secs(30)).expect("a reload");
            if snapshot.active().iter().map(|entry| &entry.skill.description).eq(expected) {
                return snapshot;
            }
        }
    }
}

#[test]
fn creation_edits_and_deletion_are_seen_and_only_the_changed_skill_is_replaced() {
    let tree = TestTree::new();
    tree.skill("root/a", "steady");
    let watched = Watched::new(&tree, "root");
    let steady = watched.until(&["steady"]).active()[0].clone();
    tree.skill("root/new/deep/b", "created");
    watched.until(&["steady", "created"]);
    tree.skill("root/new/deep/b", "in place");
    watched.until(&["steady", "in place"]);
    tree.skill("draft", "renamed");
    fs::rename(tree.path("draft/SKILL.md"), tree.path("root/new/deep/b/SKILL.md")).unwrap();
    watched.until(&["steady", "renamed"]);
    fs::remove_dir_all(tree.path("root/new")).unwrap();
    assert!(Arc::ptr_eq(&steady, &watched.until(&["steady"]).active()[0]));
}

#[test]
fn a_folder_swapped_for_another_is_still_watched() {
    let tree = TestTree::new();
    tree.skill("root/a", "old").skill("staged", "new");
    let watched = Watched::new(&tree, "root");
    fs::rename(tree.path("root/a"), tree.path("retired")).unwrap();
    fs::rename(tree.path("staged"), tree.path("root/a")).unwrap();
    watched.until(&["new"]);
    tree.skill("root/a", "newer");
    watched.until(&["newer"]);
}

#[test]
fn a_root_may_be_created_deleted_and_created_again() {
    let tree = TestTree::new();
    let watched = Watched::new(&tree, "not/yet/there");
    for description in ["first", "second"] {
        watched.until(&[]);
        tree.skill("not/yet/there/a", description);
        watched.until(&[description]);
        fs::remove_dir_all(tree.path("not")).unwrap();
    }
}

#[test]
fn a_broken_edit_keeps_the_last_good_version_and_is_reported() {
    let tree = TestTree::new();
    tree.skill("root/a", "good");
    let watched = Watched::new(&tree, "root");
    watched.until(&["good"]);
    tree.file("draft", "---\ndescription: half");
    fs::rename(tree.path("draft"), tree.path("root/a/SKILL.md")).unwrap();
    assert_eq!(
        tree.findings(&watched.until(&["good"])),
        ["frontmatter-unclosed root/a/SKILL.md", "stale root/a/SKILL.md"]
    );
    tree.skill("root/a", "mended");
    assert!(watched.until(&["mended"]).diagnostics().is_empty());
}

#[test]
fn sidecars_are_watched() {
    let tree = TestTree::new();
    tree.file("root/a/SKILL.md", "# A")
        .file("root/a/meta.yaml", "description: one")
        .file("root/a/agents/openai.yaml", "{}");
    let watched = Watched::new(&tree, "root");
    tree.file("root/a/meta.yaml", "description: two");
    watched.until(&["two"]);
    tree.file("root/a/agents/openai.yaml", "policy: {allow_implicit_invocation: false}");
    while !watched.until(&["two"]).active()[0].skill.disable_model_invocation {}
}

#[cfg(unix)]
#[test]
fn edits_behind_links_are_seen() {
    let tree = TestTree::new();
    tree.skill("far/a", "a1").skill("dotfiles/b", "b1");
    tree.link("root/a", "../far/a").link("root/b/SKILL.md", "../../dotfiles/b/SKILL.md");
    let watched = Watched::new(&tree, "root");
    tree.skill("far/a", "a2");
    watched.until(&["a2", "b1"]);
    tree.skill("dotfiles/b", "b2");
    watched.until(&["a2", "b2"]);
    fs::remove_dir_all(tree.path("far/a")).unwrap();
    watched.until(&["b2"]);
    tree.skill("far/a", "a3");
    watched.until(&["a3", "b2"]);
}

#[cfg(unix)]
#[test]
fn a_change_anywhere_on_the_way_to_a_linked_skill_is_seen() {
    let tree = TestTree::new();
    tree.skill("repo/v1/a", "one")
        .skill("repo/v2/a", "two")
        .link("repo/current", "v1")
        .link("root/a", "../repo/current/a");
    let watched = Watched::new(&tree, "root");
    fs::remove_file(tree.path("repo/current")).unwrap();
    tree.link("repo/current", "v2");
    watched.until(&["two"]);
    fs::rename(tree.path("repo"), tree.path("old")).unwrap();
    tree.skill("repo/current/a", "cloned again");
    watched.until(&["cloned again"]);
    tree.skill("repo/current/a", "edited");
    watched.until(&["edited"]);
}
