//! A search that takes unchanged folders from the records of an earlier one gives the answer of a full scan.

use std::fs::{self, File};
use std::time::Duration;

use jineng_library::{Caller, ScanPurpose, Scanner, Selection, Snapshot};

use crate::TestTree;

impl TestTree {
    fn large() -> Self {
        let tree = Self::new();
        (0..220).for_each(|number| _ = tree.skill(&format!("skills/s{number}"), &format!("Filler {number}.")));
        tree.file(
            "skills/kiln/SKILL.md",
            "---\r\ndescription: Logs: kilns\r\ntriggers: [烧窑]\r\n---\r\nUse cones.\r\n",
        );
        tree.file("skills/kiln/agents/other.yaml", "").file("skills/kiln/meta.yaml", "category: clay");
        tree.skill("skills/glaze", "Mixes glaze.\nmetadata: {a: [1, 2.5]}").skill("other/glaze", "Other glaze.");
        tree.link("skills/linked", "../other/glaze");
        tree
    }

    fn scan_for(&self, purpose: ScanPurpose) -> Snapshot {
        let cache = (purpose != ScanPurpose::General).then(|| self.path("cache"));
        let selection = Selection { roots: vec![self.path("skills")], cache, ..Selection::default() };
        Snapshot::of(Scanner::new(purpose, selection.cache.clone()).scan(&selection.roots), &selection)
    }

    /// Waits until the files are old enough to be recorded, and records them.
    fn record(&self) {
        std::thread::sleep(Duration::from_millis(80));
        self.scan_for(ScanPurpose::Search);
    }

    fn assert_agrees_with_a_full_scan(&self, after: &str) {
        let [recorded, full] = [ScanPurpose::Search, ScanPurpose::General].map(|purpose| self.scan_for(purpose));
        assert!(recorded.all() == full.all(), "{after}");
        assert_eq!(recorded.diagnostics(), full.diagnostics(), "{after}");
        let search = |snapshot: &Snapshot| snapshot.search("烧窑 cones tongs glaze", 5, Caller::Model);
        assert_eq!(search(&recorded), search(&full), "{after}");
    }
}

#[test]
fn no_change_gives_a_stale_answer() {
    let tree = TestTree::large();
    let rename = |from: &str, to: &str| fs::rename(tree.path(from), tree.path(to)).unwrap();
    let edit_unnoticeably = || {
        let path = tree.path("skills/kiln/SKILL.md");
        let modified = path.metadata().unwrap().modified().unwrap();
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("cones", "tongs")).unwrap();
        File::options().write(true).open(path).unwrap().set_modified(modified).unwrap();
    };
    let codex = "policy: {allow_implicit_invocation: false}";
    let changes: [(&str, &dyn Fn()); 12] = [
        ("nothing", &|| {}),
        ("an edit with the same size and time", &edit_unnoticeably),
        ("an edited sidecar", &|| _ = tree.file("skills/kiln/meta.yaml", "category: fire")),
        ("a sidecar in a subfolder", &|| _ = tree.file("skills/kiln/agents/openai.yaml", codex)),
        ("a new sidecar", &|| _ = tree.file("skills/s1/meta.yaml", "triggers: [tongs]")),
        ("a nested skill", &|| _ = tree.skill("skills/kiln/agents/inner", "Holds tongs.")),
        ("a rename", &|| rename("skills/s2", "skills/tongs")),
        ("a swap", &|| {
            [("s3", "x"), ("s4", "s3"), ("x", "s4")]
                .iter()
                .for_each(|(a, b)| rename(&format!("skills/{a}"), &format!("skills/{b}")))
        }),
        ("a replaced file", &|| rename("skills/s5/SKILL.md", "skills/s6/SKILL.md")),
        ("an edit behind a link", &|| _ = tree.skill("other/glaze", "Better glaze.")),
        ("a broken edit", &|| _ = tree.file("skills/s7/SKILL.md", "")),
        ("a removal", &|| fs::remove_dir_all(tree.path("skills/glaze")).unwrap()),
    ];
    for (name, change) in changes {
        tree.record();
        change();
        tree.assert_agrees_with_a_full_scan(name);
    }
}

#[test]
fn a_damaged_cache_is_ignored() {
    let tree = TestTree::large();
    tree.record();
    tree.assert_agrees_with_a_full_scan("recording");
    for file in fs::read_dir(tree.path("cache")).unwrap().map(|file| file.unwrap().path()) {
        let damaged = fs::read(&file).unwrap().into_iter().map(|byte| if byte == b'F' { b'K' } else { byte });
        fs::write(file, Vec::from_iter(damaged)).unwrap();
    }
    tree.assert_agrees_with_a_full_scan("damage");
}

#[test]
fn an_unchanged_skill_is_not_read_and_an_edit_during_the_search_does_not_reach_the_cache() {
    let tree = TestTree::large();
    tree.record();
    let snapshot = tree.scan_for(ScanPurpose::Search);
    let original = fs::read(tree.path("skills/kiln/SKILL.md")).unwrap();
    tree.skill("skills/kiln", "Edited.");
    assert_eq!(snapshot.get("kiln").unwrap().0.skill.peek(|_, _| ()), None);
    assert_eq!(snapshot.search("kilns", 1, Caller::User).matches[0].name, "kiln");
    tree.file("skills/kiln/SKILL.md", original).assert_agrees_with_a_full_scan("undoing the edit");
}

#[test]
fn texts_that_leave_memory_outlive_their_files_and_the_cache() {
    let tree = TestTree::new();
    let body = |number: usize| format!("第{number}步").repeat(20_000);
    (0..20).for_each(|number| _ = tree.file(&format!("skills/s{number}/SKILL.md"), body(number)));
    let snapshot = tree.scan_for(ScanPurpose::Resident);
    ["skills", "cache"].into_iter().for_each(|folder| fs::remove_dir_all(tree.path(folder)).unwrap());
    assert!((0..20).all(|number| snapshot.get(&format!("s{number}")).unwrap().0.skill.body() == body(number)));
}
