use std::fs;

use crate::{RATES, TestFolder};

/// Returns a folder with twenty products, each with the text that `rule` gives for its number.
fn products(rule: impl Fn(usize) -> String) -> TestFolder {
    let files =
        Vec::from_iter((1..=20).map(|n| (format!("p{n:02}.md"), format!("# 产品{n}\n## 健康告知\n{}\n", rule(n)))));
    TestFolder::with(&Vec::from_iter(files.iter().map(|(name, text)| (name.as_str(), text.as_bytes()))))
}

#[test]
fn the_one_product_that_differs_is_not_hidden_by_nineteen_that_agree() {
    let found = products(|n| format!("哮喘：{}。", if n == 13 { "经体检后可以加费承保" } else { "不予承保" }))
        .stdout("search 哮喘");
    assert!(
        found.contains("p13.md") && found.contains("加费") && found.contains("the same lines are in 18 more files"),
        "{found}"
    );
}

#[test]
fn the_last_line_says_how_many_more_sections_match() {
    let folder = products(|n| format!("哮喘：加费 {n}0 元。"));
    let found = folder.stdout("search 哮喘");
    assert!(
        found.lines().last().unwrap().starts_with("[15 more sections match, of 20 in 20 files. Add -n 20"),
        "{found}"
    );
    assert_eq!(folder.stdout("search -n 20 哮喘 | grep -c 加费"), "20\n");
}

#[test]
fn a_question_about_two_things_shows_the_lines_about_both() {
    let rules =
        "哮喘：可以承保。\n胃炎：可以承保。\n骨折：可以承保。\n近视：可以承保。\n贫血：可以承保。\n痛风：不予承保。";
    let found = TestFolder::with(&[("a.md", rules.as_bytes())]).stdout("search 有哮喘和痛风能买吗");
    assert!(found.contains("哮喘：可以") && found.contains("痛风：不予"), "{found}");
}

#[test]
fn a_word_that_occurs_nowhere_is_named_so_that_other_results_are_not_taken_to_cover_it() {
    let answer = TestFolder::with(&[("a.md", RATES.as_bytes())]).run("search guests porcelain");
    assert!(
        answer.stdout.contains("Guests") && answer.stderr.contains("no section contains “porcelain”"),
        "{answer:?}"
    );
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_a_rename_and_a_removal_are_all_noticed() {
    let folder =
        TestFolder::with(&[("a.md", b"| glaze | fee |\n|-|-|\n| celadon | 11 |\n"), ("b.md", b"clay")]).settled();
    let ask = || folder.run("search celadon; sql 'select file, fee from t'").stdout;
    assert!(ask().ends_with("| celadon | 11 |\nfile|fee\na.md|11\n"));
    let time = folder.path("a.md").metadata().unwrap().modified().unwrap();
    fs::write(folder.path("a.md"), "| glaze | fee |\n|-|-|\n| celadon | 22 |\n").unwrap();
    if cfg!(unix) {
        fs::File::options().write(true).open(folder.path("a.md")).unwrap().set_modified(time).unwrap();
    }
    assert!(ask().ends_with("| celadon | 22 |\nfile|fee\na.md|22\n"));
    fs::rename(folder.path("a.md"), folder.path("c.md")).unwrap();
    assert!(ask().starts_with("c.md:") && !ask().contains("a.md"));
    fs::remove_file(folder.path("c.md")).unwrap();
    assert_eq!(ask(), "");
}

#[test]
fn the_index_is_reused_and_gives_the_same_answer_after_any_damage() {
    let folder = TestFolder::with(&[("a.md", RATES.as_bytes())]).settled();
    let ask = || folder.stdout("search guests shelf; sql 'select sum(fee) from a'");
    let first = ask();
    let times = || Vec::from_iter(folder.index_files().iter().map(|file| file.metadata().unwrap().modified().unwrap()));
    let written = times();
    assert_eq!((ask(), written.len(), times()), (first.clone(), 2, written));
    let damages: [fn(&mut Vec<u8>); 4] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.iter_mut().for_each(|byte| *byte = !*byte),
        |bytes| bytes.iter_mut().skip(200).step_by(7).for_each(|byte| *byte ^= 1),
    ];
    for damage in damages {
        for file in folder.index_files() {
            let mut bytes = fs::read(&file).unwrap();
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        assert_eq!([ask(), ask()], [first.as_str(); 2]);
    }
    fs::remove_dir_all(folder.0.path().join("indexes")).unwrap();
    // A file in the folder's place keeps the index from being written.
    fs::write(folder.0.path().join("indexes"), "").unwrap();
    assert_eq!(ask(), first);
}

#[test]
fn a_search_of_one_folder_sees_nothing_that_was_indexed_from_another() {
    let folder = TestFolder::with(&[("a/fees.md", RATES.as_bytes()), ("b/fees.md", b"Guests are welcome.")]).settled();
    folder.stdout("search guests; sql");
    assert_eq!(folder.stdout("search guests b/"), "b/fees.md:1-1\n  Guests are welcome.\n");
    assert_eq!(folder.run("sql 'select * from jineng_rows_2' b").exit_code, 2);
}

#[test]
fn a_line_comes_with_the_lead_in_of_its_list_and_with_its_exception() {
    let folder = TestFolder::with(&[
        ("a.md", "## 运动\n以下运动可以赔付：\n- 滑雪\n- 跳伞\n".as_bytes()),
        ("b.md", "## 运动\n以下运动不予赔付：\n- 潜水\n- 跳伞\n".as_bytes()),
        ("c.md", b"Refunds take a week.\nThis does not apply to fired work.\n"),
        ("d.md", b"Refunds take a week.\n"),
        ("e.md", b"Refunds take a week.\nAsk at the desk.\n"),
    ]);
    let found = folder.stdout("search 跳伞; search refunds");
    for part in
        ["可以赔付：\n  - 跳伞", "不予赔付：\n  - 跳伞", "does not apply", "the rest of the section differs in e.md"]
    {
        assert!(found.contains(part), "{part}: {found}");
    }
}

#[test]
fn sections_of_one_name_are_told_apart_and_can_be_chosen_as_search_cites_them() {
    let folder = TestFolder::with(&[("a.md", b"## Gas\n### Fees\n12\n## Wood\n### Fees\n30\n")]);
    assert!(folder.stdout("section a.md Fees").contains("==> a.md: Wood > Fees <==\n### Fees\n30"));
    assert_eq!(folder.stdout("section a.md 'Wood > Fees'"), "### Fees\n30\n");
}
