use rust_xlsxwriter::{Format, Workbook};

use crate::TestFolder;

/// Runs a query over one CSV file. Returns the first row of the result, and the notes.
fn query(csv: &str, sql: &str) -> (String, String) {
    let answer = TestFolder::with(&[("a.csv", csv.as_bytes())]).run(&format!("sql \"{sql}\""));
    (answer.stdout.lines().nth(1).unwrap_or_default().to_owned(), answer.stderr)
}

#[test]
fn a_total_row_is_noted_and_can_be_left_out() {
    for label in ["合计", "总 计", "Total", "SUBTOTAL", "Grand total:", "Total fees"] {
        let csv = format!("kiln,fee\ngas,10\nwood,20\n{label},30\n");
        let (sum, notes) = query(&csv, "select sum(fee) from a");
        assert!(sum == "60" && notes.contains("1 total row") && notes.contains("a.csv:4"), "{label}: {notes}");
        assert_eq!(query(&csv, "select sum(fee) from a where not is_total"), ("30".into(), String::new()));
    }
    assert_eq!(
        query("cover,fee\nTotal disability,10\nDeath,25\n", "select sum(fee) from a"),
        ("35".into(), String::new())
    );
}

#[test]
fn chinese_magnitudes_and_a_trailing_minus_are_numbers() {
    let csv = "n,v\na,1.5万\nb,2亿\nc,30万元\nd,15.25-\n";
    assert_eq!(query(csv, "select group_concat(v) from a").0, "15000,200000000,300000,-15.25");
}

#[test]
fn cells_that_can_make_a_result_wrong_are_noted_with_their_line() {
    for (cells, result, note) in [
        (["10", "on request", "20"], "30", "text in 1 cell among its numbers ('on request' at a.csv:3)"),
        (["10", "#DIV/0!", "20"], "30", "an error in 1 cell ('#DIV/0!' at a.csv:3)"),
        (["1.200", "2.500", "300"], "303.7", "is ambiguous ('1.200' at a.csv:2)"),
        (["5%", "10%", "2.5%"], "17.5", "so 5% is 5"),
        (["5%", "0.1", "0.2"], "0.35", "so 5% is 0.05"),
        (["$5", "€10", "$1"], "16", "mixes the units $ €"),
        (["90天", "180天", "30天"], "300", "is text ('90天' at a.csv:2)"),
    ] {
        let (sum, notes) =
            query(&format!("n,v\n{}", cells.map(|cell| format!("x,{cell}\n")).concat()), "select sum(v) from a");
        assert!(sum == result && notes.contains(note), "{cells:?}: {sum} {notes}");
    }
}

#[test]
fn a_workbook_is_queried_by_its_stored_values_and_not_by_what_it_displays() {
    let mut workbook = Workbook::new();
    let sheet =
        workbook.add_worksheet().write_row(0, 0, ["kiln", "fee"]).unwrap().write_column(1, 0, ["gas", "wood"]).unwrap();
    sheet.write_column_with_format(1, 1, [1234.4, 1000.4], &Format::new().set_num_format("#,##0")).unwrap();
    let folder = TestFolder::with(&[("a.xlsx", &workbook.save_to_buffer().unwrap())]);
    assert_eq!(
        folder.stdout("cat a.xlsx | grep gas | cut -d'|' -f3; sql 'select sum(fee) s from a'"),
        " 1,234 \ns\n2234.8\n"
    );
}

#[test]
fn many_small_tables_with_different_headers_can_be_queried_together() {
    let files =
        Vec::from_iter((0..700).map(|n| (format!("{n}.csv"), format!("a{n},b{n},c{n}\n{}", "1,2,3\n".repeat(30)))));
    let folder = TestFolder::with(&Vec::from_iter(files.iter().map(|(name, text)| (name.as_str(), text.as_bytes()))));
    assert_eq!(folder.stdout("sql 'select count(*) n, sum(b7) s from t'"), "n|s\n21000|60\n");
}

#[test]
fn a_query_that_is_likely_to_mean_something_else_gets_a_note() {
    let caps = "item,fee,cap\nA,100,5\nB,200,unlimited\nC,50,9\n";
    for (csv, sql, note) in [
        (caps, "select item, cap c from a order by c desc", "cap has text in 1 cell"),
        (caps, "select sum(cap) from a where typeof(fee) != 'text'", "cap has text in 1 cell"),
        (caps, "select fee / 3 from a", "drops the remainder"),
        (
            "item,fee\nA,10\nB,1,200\nC,5\nD,7\n",
            "select sum(fee) from a",
            "1 row may be split wrongly ('B|1|200' at a.csv:3)",
        ),
        ("item,fee\nA,1\n\"TV 55,10\nB,20\n", "select sum(fee) from a", "1 row may be split wrongly"),
        ("product,line\nA,Life\n", "select * from a where line = 'Life'", "own column is line_2"),
        ("item,from\nA,2026/9/1\nB,2026/10/1\n", "select max([from]) from a", "has dates as text"),
        ("计划,保额(万元)\n甲,50\n乙,100万\n", "select sum([保额(万元)]) from a", "repeats the unit in its name"),
        ("地区,金额\n北京,10\n上海,20\n全国,30\n", "select sum(金额) from a", "1 total row"),
    ] {
        let (_, notes) = query(csv, sql);
        assert!(notes.contains(note), "{sql}: {notes}");
    }
    assert_eq!(query(caps, "select 1.0 * fee / 8 from a"), ("12.5".into(), String::new()));
}

#[test]
fn tables_that_differ_in_their_unit_or_in_the_spelling_of_a_header_are_not_combined_silently() {
    let folder = TestFolder::with(&[
        ("a.md", "单位：万元\n\n| 收入 | 保费（元） | p |\n|-|-|-|\n| 5 | 100 | $5 |\n".as_bytes()),
        ("b.md", "单位：元\n\n| 收入 | 保费(元) | p |\n|-|-|-|\n| 60000 | 50 | €7 |\n".as_bytes()),
    ]);
    for (sql, note) in [
        ("select sum(收入) from t", "different units ('单位:万元' at a.md:3, '单位:元' at b.md:3)"),
        ("select sum([保费（元）]) from t", "some tables have \"保费(元)\""),
        ("select p from a union select p from b", "mixes the units"),
    ] {
        let answer = folder.run(&format!("sql '{sql}'"));
        assert!(answer.stderr.contains(note) && !answer.stdout.contains(['$', '€']), "{sql}: {answer:?}");
    }
}
