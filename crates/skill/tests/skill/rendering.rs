use jineng_skill::{RenderContext, TooLarge, join_arguments, render};
use proptest::prelude::*;

use crate::skill;

const HINTED: &str = "argument-hint: \"[a] [b]\"";

fn rendered(header: &str, body: &str, arguments: &str) -> String {
    let context = RenderContext {
        arguments,
        session_id: Some("s1"),
        user_id: Some("ann"),
        skill_dir: Some("/k"),
        ..RenderContext::default()
    };
    render(&skill(header), body, &context).unwrap()
}

#[track_caller]
fn assert_not_substituted(header: &str, body: &str) {
    assert_eq!(rendered(header, body, "a b c d e f"), format!("{body}\n\nARGUMENTS: a b c d e f"));
}

#[test]
fn every_form_of_argument_placeholder_is_filled() {
    let body = "$ARGUMENTS|${ARGUMENTS}的|$ARGUMENTS[1]|$0|$cone|$glaze.";
    assert_eq!(
        rendered("arguments: cone glaze", body, "6 'ash blue'"),
        "6 'ash blue'|6 'ash blue'的|ash blue|6|6|ash blue."
    );
}

#[test]
fn a_missing_position_stays_and_a_missing_name_is_empty() {
    assert_eq!(rendered("arguments: [a, b]", "$0 $1 $ARGUMENTS[5] <$b>", "x"), "x $1 $ARGUMENTS[5] <>");
}

#[test]
fn known_variables_are_filled_and_others_left() {
    let body = "${SESSION_ID} ${CLAUDE_SESSION_ID} ${USER_ID} ${AGENT_ID} ${CLAUDE_SKILL_DIR} {baseDir} ${baseDir} ${HOME} $USER_ID";
    assert_eq!(rendered("", body, ""), "s1 s1 ann ${AGENT_ID} /k /k ${baseDir} ${HOME} $USER_ID");
}

#[test]
fn a_backslash_escapes_only_what_would_be_replaced() {
    assert_eq!(rendered(HINTED, r"\$1 \$ARGUMENTS \$HOME $0", "x y"), r"$1 $ARGUMENTS \$HOME x");
    assert_not_substituted("", r"\$1 and $ARGUMENTS_FILE");
}

#[test]
fn positions_are_not_filled_in_a_skill_that_takes_none() {
    assert_not_substituted("", "Take $1 and $2.");
}

#[test]
fn prices_and_cells_are_not_positions() {
    for body in [
        "$1.50",
        "$2,400",
        "$100",
        "$5K",
        "$3/month",
        "$2 per pot",
        "It costs $5.",
        "US$4",
        "=$B$2",
        "$1 a day",
        "Price: $1",
        "effect: -$2 x 11 pots",
        "售价$3",
        "$2 美元",
    ] {
        assert_not_substituted(HINTED, body);
    }
}

#[test]
fn positional_variables_in_programs_are_left_alone() {
    for body in [
        "Run `awk -F: '{ print $1 }' log`",
        "awk -F'|' -v n=1 '\n  $2 > n { s += $3 }\n' log",
        r#"awk "{ print \$1 }""#,
        "perl -pe 's/(a)/$1/'",
        "```sql\nSELECT * FROM pots WHERE id = $1\n```",
        "```bash\n#!/bin/sh\ncp $1 $2\n```",
        "```bash\nfire() {\n  echo $1\n}\n```",
        "!`date` is never run",
        "`s.replace(/(a)/, '$1')`",
        "`SELECT 1 WHERE id = $1`",
    ] {
        assert_not_substituted(HINTED, body);
    }
}

#[test]
fn shell_commands_take_arguments() {
    assert_eq!(
        rendered(HINTED, "```bash\nawk '{print $1}' $0 | tee $1/out\n```", "in dir"),
        "```bash\nawk '{print $1}' in | tee dir/out\n```"
    );
    assert_eq!(rendered(HINTED, "Move $0 from $1 to $2. 查询$0的价格", "x y z"), "Move x from y to z. 查询x的价格");
}

#[test]
fn prose_is_not_split_as_a_shell_would() {
    assert_eq!(
        rendered(HINTED, "$0|$1|$2|$3|$4", r#"it's Ann's #12 C:\pots --at="a b""#),
        r"it's|Ann's|#12|C:\pots|--at=a b"
    );
}

#[test]
fn words_survive_being_joined() {
    let words = ["a b", "", "say \"hi\"", "it's \"x\" y"].map(String::from);
    assert_eq!(rendered(HINTED, "$0|$1|$2|$3", &join_arguments(&words)), words.join("|"));
}

#[test]
fn a_rendering_cannot_grow_without_bound() {
    let arguments = "x".repeat(50_000);
    let context = RenderContext { arguments: &arguments, ..RenderContext::default() };
    assert_eq!(render(&skill(""), &"$ARGUMENTS ".repeat(1000), &context), Err(TooLarge));
}

proptest! {
    #[test]
    fn an_inserted_value_is_never_expanded(
        value in r"(\$ARGUMENTS|\$0|\$a|\$\{USER_ID\}|\$\{SESSION_ID\}|\{baseDir\}|\$|\[0\]|技){1,8}"
    ) {
        let context = RenderContext { arguments: &value, user_id: Some(&value), session_id: Some("s"), skill_dir: Some("/k"), ..RenderContext::default() };
        let text = render(&skill("arguments: a"), "<$ARGUMENTS><$0><$a><${USER_ID}>", &context).unwrap();
        prop_assert_eq!(text, format!("<{value}>").repeat(4));
    }

    #[test]
    fn text_without_placeholders_is_unchanged(body in "[^$]*", arguments in " *") {
        prop_assert_eq!(rendered(HINTED, &body, &arguments), body);
    }
}

#[test]
fn arguments_are_appended_if_a_placeholder_was_taken_for_a_price() {
    assert_eq!(rendered(HINTED, "Save v$0 under $1.", "x y"), "Save vx under y.");
    assert_eq!(rendered(HINTED, "Tell $0 to pay $1.", "x y"), "Tell x to pay $1.\n\nARGUMENTS: x y");
}

#[test]
fn names_may_be_hyphenated_or_chinese_and_variables_in_code_are_left_alone() {
    let header = "arguments: [pot, pot-size, 釉色]";
    assert_eq!(rendered(header, "$pot-size $pot-lid $釉色的 $pots", "a b c"), "b a-lid c的 $pots");
    assert_not_substituted(header, "```php\n$pot = 1;\n```\n`for pot in *; do echo $pot; done`");
}
