use crate::{RATES, TestFolder};

#[test]
fn one_query_spans_files_and_headings_with_numbers_as_numbers() {
    let folder =
        TestFolder::with(&[("a/fees.md", RATES.as_bytes()), ("b/fees.md", RATES.replace("1,", "12,").as_bytes())]);
    let query =
        "select file, caption, fee + 1 as next from t where cone = '6' and heading = 'Guests' order by fee desc";
    assert_eq!(
        folder.stdout(&format!("sql \"{query}\"")),
        "file|caption|next\nb/fees.md|Per shelf|12851\na/fees.md|Per shelf|1851\n"
    );
    assert_eq!(
        folder.stdout("sql 'select max(fee) m from fees' a; sql 'select count(*) n from \"b/fees.md\"'"),
        "m\n1850\nn\n4\n"
    );
    let schema =
        "fees (2 files, 8 rows): heading 'Members' 'Guests', caption 'Per shelf', cone 6..10, fee 900..12850\n";
    assert!(folder.stdout("sql").starts_with(schema));
}

#[test]
fn a_table_gives_the_same_answers_however_it_was_saved() {
    let clean = "窑,fee\n甲,\"11,964\"\n乙,5.5\n";
    let utf16: Vec<u8> = "\u{FEFF}窑\tfee\r\n甲\t11,964\r\n乙\t5.5".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: [(&str, &[u8]); 12] = [
        ("a.csv", clean.as_bytes()),
        ("a.CSV", &[b"\xEF\xBB\xBF", clean.replace('\n', "\r\n").as_bytes()].concat()),
        ("a.csv", &clean.replace('\n', "\r").into_bytes()),
        ("a.csv", "窑;FEE\n甲;11,964\n乙;5.5\n".as_bytes()),
        ("a.csv", "sep=;\n窑;fee\n甲;11.964\n乙;5,5\n".as_bytes()),
        ("a.csv", "Fees for 2026,\n\n,\n窑 , fee\n\n甲,$11964\n,\n乙, 5.5\n\n".as_bytes()),
        ("a.csv", "Fees\n,窑,fee,\n,甲,11 964,\n,乙,5.50,\n".as_bytes()),
        ("a.csv", "窑,fee\n甲,１１，９６４\n乙,５．５\n".as_bytes()),
        ("a.tsv", &utf16),
        (
            "a.md",
            "\u{FEFF}Fees\r\n| 窑 | **fee** |\r\n|:-|--:|\r\n| 甲 | 11,964 |\r\n\r\n| | |\r\n| 乙 | 5.5 |".as_bytes(),
        ),
        ("a.md", "窑 | fee\n--- | ---\n甲 | 11,964\n乙 | 5.5\n".as_bytes()),
        ("a.md", "| Fees | |\n|---|---|\n| 窑 | fee |\n| 甲 | 11,964 |\n| 乙 | 5.5 |\n".as_bytes()),
    ];
    for (name, bytes) in variants {
        let answer =
            TestFolder::with(&[(name, bytes)]).stdout("sql 'select group_concat(窑) k, sum(fee) s, count(*) n from a'");
        assert_eq!(answer, "k|s|n\n甲,乙|11969.5|2\n", "{}", String::from_utf8_lossy(bytes));
    }
}

#[test]
fn a_decimal_comma_applies_to_a_whole_table_only_with_semicolons() {
    let sum = |name, text: &str| TestFolder::with(&[(name, text.as_bytes())]).stdout("sql 'select sum(held) s from a'");
    assert_eq!(sum("a.csv", "held;cost\n1.200;11,25\n300;2,5\n"), "s\n1500\n");
    assert_eq!(sum("a.tsv", "held\tshelves\n1,200\t1,2\n300\t2,5\n"), "s\n1500\n");
}

#[test]
fn commands_see_no_bom_or_carriage_return_and_rows_get_the_real_header() {
    let folder = TestFolder::with(&[("a.csv", "\u{FEFF}Fees;\r\n\r\n窑;fee\r\n\r\n甲;1\r\n".as_bytes())]);
    assert_eq!(folder.stdout("grep ';1$' a.csv"), "# Fees\n窑;fee\n甲;1\n");
}

#[test]
fn codes_keep_their_zeros_blanks_are_null_and_units_are_named() {
    let folder = TestFolder::with(&[("a.csv", b"code,rate,file,x,x\n007,3.5%,f,(12),1\n12,-,g,N/A,2\n")]);
    assert_eq!(
        folder.stdout("sql 'select code, rate, file_2, x, x_2 from a'"),
        "code|rate(%)|file_2|x|x_2\n007|3.5|f|-12|1\n12||g||2\n"
    );
}

#[test]
fn tables_stacked_in_one_file_keep_their_own_titles() {
    let folder = TestFolder::with(&[("a.csv", "男性,\nage,fee\n45,2\n,\n女性,\nage,fee\n45,1\n".as_bytes())]);
    assert_eq!(folder.stdout("sql 'select heading, fee from a'"), "heading|fee\n男性|2\n女性|1\n");
}

#[test]
fn only_select_runs_and_mistakes_are_explained() {
    let folder = TestFolder::with(&[("fees.md", RATES.as_bytes())]);
    for (query, advice) in [
        ("delete from fees", "only SELECT"),
        ("attach \"x.db\" as x", "only SELECT"),
        ("vacuum into \"x.db\"", "only SELECT"),
        ("pragma temp_store = 1", "only SELECT"),
        ("select \"feee\" from fees", "the columns are file heading caption line cone fee"),
        ("select * from absent", "`sql` with no query lists them"),
    ] {
        let answer = folder.run(&format!("sql '{query}'"));
        assert!(answer.exit_code == 2 && answer.stderr.contains(advice), "{query}: {answer:?}");
    }
}

#[test]
fn text_that_is_not_utf8_is_reported_and_can_be_read_with_an_encoding() {
    let folder = TestFolder::with(&[("old.csv", b"\xD2\xA4,n\r\n\xBC\xD7,1\r\n"), ("new.txt", "甲".as_bytes())]);
    let missed = folder.run("grep -rl 甲 . 2>/dev/null");
    assert!(
        missed.stdout == "./new.txt\n"
            && missed.stderr.contains("old.csv is not UTF-8")
            && missed.stderr.contains("--encoding gbk")
    );
    let read = folder.shell_with(120, Some("GBK")).answer("grep -rl 甲 .; sql 'select 窑 from old'", 2000);
    assert_eq!((&*read.stdout, &*read.stderr), ("./new.txt\n./old.csv\n窑\n甲\n", ""));
}
