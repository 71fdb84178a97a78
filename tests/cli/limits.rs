//! Input that is over a limit is refused or cut with a message that says so.

use std::io::{Cursor, Write};

use crate::world::{World, finish};

#[test]
fn a_limit_of_sql_or_search_fails_the_whole_pipe() {
    let world = World::new();
    world.file("project/t.csv", format!("id,text\n1,{}\n2,b\n", "a".repeat(1_100_000)));
    let quiet = |command: &str| world.run(&["sh", "--root", ".", "-c", &format!("{command} 2>/dev/null | wc -l")]);
    quiet("sql \"select id from t where text like 'b%'\"").says(125, "a value is over 1 MiB");
    quiet(&format!("search {}", "窑".repeat(2_001))).says(125, "longer than 2000 characters");
}

#[test]
fn a_list_of_files_says_that_it_is_cut_and_a_folder_beyond_it_can_be_listed() {
    let world = World::new();
    world.skill("kiln", "Fires pots.", "").bundled("kiln/references/z/last.md", "");
    for number in 0..10_000 {
        world.bundled(&format!("kiln/references/a/{number}.md"), "");
    }
    world.run(&["load", "kiln"]).says(0, "too many files");
    world.run(&["read", "kiln", "references"]).says(0, "too many files");
    let folder = world.run(&["read", "kiln", "references/z/"]).says(0, "references/z/last.md");
    assert!(!folder.out.contains("too many files"));
}

#[test]
fn a_document_over_a_limit_names_the_limit() {
    let world = World::new();
    let mut workbook = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    workbook.start_file("xl/worksheets/sheet1.xml", stored).unwrap();
    workbook.write_all("<v>1</v>".repeat(5_000_001).as_bytes()).unwrap();
    world.file("project/a.xlsx", workbook.finish().unwrap().into_inner());
    world.file("project/deep.html", "<div>".repeat(200_000));
    let rules: String = (0..2_001).map(|number| format!(".c{number}{{display:none}}")).collect();
    world.file("project/styled.html", format!("<style>{rules}</style><p>Shown.<p class=c2000>Hidden."));
    let ran = world.run(&["sh", "--root", ".", "--timeout", "120", "-c", "inventory"]);
    for words in ["more than 5000000 cells", "nested more than 512 deep", "too many style rules"] {
        assert!(ran.out.contains(words), "{}", ran.out);
    }
}

#[test]
fn too_many_packages_are_refused_before_the_user_is_asked() {
    let world = World::new();
    let packages: String = (0..20_000).map(|number| format!("package{number}\n")).collect();
    world.skill("kiln", "Fires pots.", "").bundled("kiln/requirements.txt", packages);
    world.run(&["setup", "kiln"]).says(2, "more than 500 packages");
    world.bundled("kiln/requirements.txt", "lxml\n".repeat(300_000));
    world.run(&["setup", "kiln"]).says(1, "over 1 MiB");
}

#[test]
fn a_hook_event_that_is_too_large_is_not_called_malformed() {
    let event = format!(r#"{{"prompt": "{}"}}"#, "a".repeat((16 << 20) - 13));
    finish(World::new().command(&["hook", "--dry-run", "--timeout", "120"]), &event).says(2, "larger than 16 MiB");
}
