use jineng_text::tokens;

use crate::{RATES, TestFolder};

fn folder() -> TestFolder {
    TestFolder::with(&[("a/fees.md", RATES.as_bytes()), ("b/fees.md", RATES.replace("1,", "2,").as_bytes())])
}

#[test]
fn a_row_comes_with_its_heading_and_header_whichever_command_found_it() {
    let expected = "## Members\n| cone | fee |\n| 6 | 1,200 |\n## Guests\nPer shelf\n| cone | fee |\n| 6 | 1,850 |\n";
    for finder in ["grep '| 6'", "rg -F '| 6'", "sed -n '/| 6/p'", "awk '$2 == 6'"] {
        assert_eq!(folder().stdout(&format!("{finder} a/fees.md")), expected, "{finder}");
    }
}

#[test]
fn matches_are_grouped_by_file() {
    let expected = "./a/fees.md:\n## Members\n| cone | fee |\n7:| 6 | 1,200 |\n12:Per shelf\n\
                    ./b/fees.md:\n## Members\n| cone | fee |\n7:| 6 | 2,200 |\n12:Per shelf\n";
    assert_eq!(folder().stdout("grep -rnE ',200|shelf' ."), expected);
}

#[test]
fn nothing_is_added_inside_a_pipe_or_to_what_already_has_its_labels() {
    let folder = folder();
    assert_eq!(folder.stdout("grep '| 6' a/fees.md | wc -l; grep -c 6 */*"), "2\na/fees.md:2\nb/fees.md:2\n");
    assert_eq!(folder.stdout("cat */* | head -17"), RATES);
    assert_eq!(folder.stdout("cat */*"), format!("{RATES}{}", RATES.replace("1,", "2,")));
}

#[test]
fn equal_rows_are_never_given_the_wrong_heading() {
    let folder = folder();
    assert!(folder.stdout("grep 900 a/fees.md").ends_with("## Guests\nPer shelf\n| cone | fee |\n| 10 | 900 |\n"));
    assert_eq!(
        folder.stdout("grep 900 a/fees.md | tail -1"),
        "[this row is in several tables; grep -n shows which]\n| 10 | 900 |\n"
    );
}

#[test]
fn following_the_cut_notices_yields_the_whole_output() {
    let expected: String = (1..=400).map(|n| format!("第{n}条\n")).collect();
    for first in ["seq -f 第%g条 400", "for n in $(seq 400); do echo 第$n条; done"] {
        let mut shell = TestFolder::with(&[]).shell_with(120, None);
        let mut command = first.to_owned();
        let mut whole = String::new();
        loop {
            let answer = shell.answer(&command, 300);
            assert!(tokens::count(&answer.stdout) <= 300);
            let Some((page, notice)) = answer.stdout.split_once("[Cut") else { break whole += &answer.stdout };
            whole += page;
            command = notice.split_once("The rest: ").unwrap().1.trim_end().trim_end_matches(']').to_owned();
            assert_eq!(command.matches("tail").count(), 1);
        }
        assert_eq!(whole, expected);
    }
}

#[test]
fn long_error_output_is_also_cut() {
    let answer = TestFolder::with(&[]).run("cat $(seq 3000)");
    assert!(tokens::count(&answer.stderr) <= 500 && answer.stderr.contains("more errors"));
}

#[test]
fn an_oversized_cat_shows_the_outline() {
    let long = format!("{RATES}\n## Rules\n\n{}", "Keep the lid shut.\n".repeat(2000));
    let answer = TestFolder::with(&[("long.md", long.as_bytes())]).run("cat long.md");
    let outline = "long.md: 2020 lines\n1 # Kiln fees\n3 ## Members\n5 table, 2 rows: cone|fee\n10 ## Guests\n\
                   14 table, 2 rows: cone|fee\n19 ## Rules\n[Too long";
    assert!(answer.truncated && answer.stdout.starts_with(outline), "{}", answer.stdout);
}

#[test]
fn a_section_is_found_by_part_of_its_heading_and_includes_its_subsections() {
    let text = "Terms\n=====\n## 第3条 犹豫期\n十天\n```\n# no heading\n```\n### 例外\n无\n## Refunds\nNone.\n";
    let folder = TestFolder::with(&[("t.md", text.as_bytes())]);
    assert_eq!(folder.stdout("section t.md 犹豫期"), "## 第3条 犹豫期\n十天\n```\n# no heading\n```\n### 例外\n无\n");
    assert_eq!(folder.stdout("section t.md '## refunds'"), "## Refunds\nNone.\n");
    assert_eq!(folder.run("section t.md Refnuds").stderr, "section: no heading contains 'Refnuds'; try 'Refunds'\n");
}

#[test]
fn search_ranks_sections_and_shows_their_best_lines() {
    let text = "# 条款\n## 告知\n请如实填写。\n患高血压的须人工核保。\n## 退保\n退还现金价值。\n";
    let folder = TestFolder::with(&[("t.md", text.as_bytes()), ("a/fees.md", RATES.as_bytes())]);
    assert_eq!(folder.stdout("search 我有高血压"), "t.md:2-4 告知\n  患高血压的须人工核保。\n");
    assert!(folder.stdout("search guest shelf a/").starts_with("a/fees.md:10-17 Guests\n"));
    assert_eq!(folder.run("search 高血压 a/").exit_code, 1);
}
