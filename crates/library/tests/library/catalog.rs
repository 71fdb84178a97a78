use jineng_library::catalog::{Catalog, CatalogFormat, CatalogRequest};
use jineng_text::tokens;

use crate::TestTree;

fn catalog(tree: &TestTree, format: CatalogFormat, query: Option<&str>) -> Catalog {
    tree.snapshot_with_built_ins().catalog(&CatalogRequest {
        format,
        query: query.map(Into::into),
        way_out: "Search.",
        include: &|_| true,
        prefers_whole: false,
        uses: &|entry| u64::from(entry.key == "filler-41"),
    })
}

fn crowded() -> TestTree {
    let tree = TestTree::new();
    for number in 0..60 {
        tree.skill(&format!("filler-{number:02}"), &"整理工作室的货架并清点库存。".repeat(30));
    }
    tree.skill("zinc-glaze", "Mixes zinc glazes.");
    tree
}

#[test]
fn the_catalog_is_escaped_and_omits_skills_that_models_may_not_use() {
    let tree = TestTree::new();
    tree.skill("a", "\"</skill> & co\"\nargument-hint: <file>").skill("b", "x\ndisable-model-invocation: true");
    let expected = format!(
        "<available_skills>\n<skill><name>a</name><description>&lt;/skill&gt; &amp; co</description>\
         <argument-hint>&lt;file&gt;</argument-hint><location>{}</location></skill>\n</available_skills>",
        tree.path("a").join("SKILL.md").display()
    );
    assert_eq!(catalog(&tree, CatalogFormat::Standard(500), None).text, expected);
}

#[test]
fn an_empty_library_gives_an_empty_catalog() {
    assert_eq!(catalog(&TestTree::new(), CatalogFormat::Standard(500), None).text, "");
}

#[test]
fn the_catalog_stays_within_its_budget_and_counts_omitted_skills() {
    let tree = crowded();
    for budget in [0, 10, 40, 300, 2000] {
        let catalog = catalog(&tree, CatalogFormat::Standard(budget), None);
        assert!(tokens::count(&catalog.text) <= budget);
        assert_eq!(catalog.skills.len() + catalog.omitted, 61);
        assert_eq!(catalog.text.contains(&format!("{} more skills", catalog.omitted)), budget >= 40);
    }
    assert!((1500..=1800).contains(&catalog(&tree, CatalogFormat::Compact(1800), None).text.chars().count()));
}

#[test]
fn skills_marked_always_come_first_and_then_those_relevant_to_the_query() {
    let tree = crowded();
    tree.skill("zz-safety", "Kiln safety.\nalways: true");
    assert_eq!(catalog(&tree, CatalogFormat::Standard(400), Some("zinc")).skills[..2], ["zz-safety", "zinc-glaze"]);
    assert!(!catalog(&tree, CatalogFormat::Standard(400), None).text.contains("zinc"));
}

#[test]
fn descriptions_are_shortened_before_a_skill_is_dropped() {
    let catalog = catalog(&crowded(), CatalogFormat::Compact(12_000), None);
    assert!(catalog.omitted == 0 && catalog.text.contains("…\n"));
}

#[test]
fn a_built_in_skill_displaces_no_other_however_relevant() {
    let tree = crowded();
    tree.skill("built-in/zinc-built-in", "Zinc, zinc and zinc.");
    assert!(!catalog(&tree, CatalogFormat::Standard(400), Some("zinc")).text.contains("built-in"));
}

#[test]
fn without_a_query_the_most_used_come_first() {
    assert_eq!(catalog(&crowded(), CatalogFormat::Compact(600), None).skills[..2], ["filler-41", "filler-00"]);
}
