use jineng_library::catalog::{Catalog, Format, Request};
use jineng_text::tokens;

use crate::Tree;

fn catalog(tree: &Tree, format: Format, query: Option<&str>) -> Catalog {
    tree.snapshot_with_built_ins().catalog(&Request {
        format,
        query: query.map(Into::into),
        way_out: "Search.",
        include: &|_| true,
        prefers_whole: false,
        uses: &|entry| u64::from(entry.key == "filler-41"),
    })
}

fn crowded() -> Tree {
    let tree = Tree::new();
    for number in 0..60 {
        tree.skill(&format!("filler-{number:02}"), &"整理工作室的货架并清点库存。".repeat(30));
    }
    tree.skill("zinc-glaze", "Mixes zinc glazes.");
    tree
}

#[test]
fn it_is_escaped_and_leaves_out_what_models_may_not_use() {
    let tree = Tree::new();
    tree.skill("a", "\"</skill> & co\"\nargument-hint: <file>").skill("b", "x\ndisable-model-invocation: true");
    let expected = format!(
        "<available_skills>\n<skill><name>a</name><description>&lt;/skill&gt; &amp; co</description>\
         <argument-hint>&lt;file&gt;</argument-hint><location>{}</location></skill>\n</available_skills>",
        tree.path("a").join("SKILL.md").display()
    );
    assert_eq!(catalog(&tree, Format::Standard(500), None).text, expected);
}

#[test]
fn no_skills_is_no_text() {
    assert_eq!(catalog(&Tree::new(), Format::Standard(500), None).text, "");
}

#[test]
fn every_budget_is_held_and_the_rest_is_counted() {
    let tree = crowded();
    for budget in [0, 10, 40, 300, 2000] {
        let catalog = catalog(&tree, Format::Standard(budget), None);
        assert!(tokens::count(&catalog.text) <= budget);
        assert_eq!(catalog.skills.len() + catalog.omitted, 61);
        assert_eq!(catalog.text.contains(&format!("{} more skills", catalog.omitted)), budget >= 40);
    }
    assert!((1500..=1800).contains(&catalog(&tree, Format::Compact(1800), None).text.chars().count()));
}

#[test]
fn a_query_keeps_the_relevant_and_always_keeps_its_place() {
    let tree = crowded();
    tree.skill("zz-safety", "Kiln safety.\nalways: true");
    assert_eq!(catalog(&tree, Format::Standard(400), Some("zinc")).skills[..2], ["zz-safety", "zinc-glaze"]);
    assert!(!catalog(&tree, Format::Standard(400), None).text.contains("zinc"));
}

#[test]
fn descriptions_are_shortened_before_a_skill_is_dropped() {
    let catalog = catalog(&crowded(), Format::Compact(12_000), None);
    assert!(catalog.omitted == 0 && catalog.text.contains("…\n"));
}

#[test]
fn a_built_in_skill_displaces_no_other_however_relevant() {
    let tree = crowded();
    tree.skill("built-in/zinc-built-in", "Zinc, zinc and zinc.");
    assert!(!catalog(&tree, Format::Standard(400), Some("zinc")).text.contains("built-in"));
}

#[test]
fn without_a_query_the_most_used_come_first() {
    assert_eq!(catalog(&crowded(), Format::Compact(600), None).skills[..2], ["filler-41", "filler-00"]);
}
