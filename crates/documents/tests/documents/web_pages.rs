use crate::lines;

#[test]
fn a_saved_page_loses_its_menus_styles_and_hidden_text() {
    let page = r#"<style>.old { display: none }</style><script>track()</script><nav><a href="/">Home</a></nav>
        <main><h1>Fees</h1><p>A shelf is <b>12</b> euros.<p class="old">A shelf is 9 euros.<ol start="3"><li>Book<li>Pay</ol></main>
        <footer>Imprint</footer>"#;
    assert_eq!(lines("a.html", page.as_bytes()), ["# Fees", "A shelf is 12 euros.", "3. Book", "4. Pay"]);
}

#[test]
fn spans_keep_each_cell_under_its_header() {
    let page = "<table><tr><th rowspan=2>Kiln<th rowspan=2>Cone<th colspan=2>Fee<tr><th>Members<th>Guests\
                <tr><td rowspan=2>Gas<td>6<td>12<td>18<tr><td>10<td>16<td>24</table>";
    let expected = ["| Kiln | Cone | Fee Members | Fee Guests |", "| Gas | 6 | 12 | 18 |", "| Gas | 10 | 16 | 24 |"];
    assert_eq!(lines("a.htm", page.as_bytes()), expected);
    assert_eq!(lines("export.xls", page.as_bytes()), expected);
}

#[test]
fn a_page_is_read_in_the_encoding_that_it_declares() {
    let page =
        encoding_rs::GBK.encode(r#"<meta http-equiv="Content-Type" content="text/html; charset=gb2312"><p>烧窑收费"#).0;
    assert_eq!(lines("a.html", &page), ["烧窑收费"]);
}
