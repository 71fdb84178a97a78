use lopdf::{Document, Object, Stream, dictionary};

use crate::{convert, lines};

/// Returns a PDF whose pages draw `contents`, and are turned by `rotation` degrees. A page can use the Latin font `F`,
/// the Chinese fonts `GBK` and `UCS`, which are not embedded, the picture `P`, and a form `X` that draws itself.
pub fn pdf(contents: &[String], rotation: i32) -> Vec<u8> {
    let mut document = Document::with_version("1.5");
    let parent = document.new_object_id();
    let chinese = |encoding: &str| {
        let system = dictionary! {
            "Registry" => Object::string_literal("Adobe"), "Ordering" => Object::string_literal("GB1"), "Supplement" => 2,
        };
        let descriptor = dictionary! {"Type" => "FontDescriptor", "FontName" => "STSong-Light", "Flags" => 6};
        let glyphs = dictionary! {
            "Type" => "Font", "Subtype" => "CIDFontType0", "BaseFont" => "STSong-Light", "CIDSystemInfo" => system,
            "FontDescriptor" => descriptor,
        };
        dictionary! {
            "Type" => "Font", "Subtype" => "Type0", "BaseFont" => "STSong-Light", "Encoding" => encoding,
            "DescendantFonts" => vec![glyphs.into()],
        }
    };
    let fonts = dictionary! {
        "F" => document.add_object(dictionary! {"Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica"}),
        "GBK" => document.add_object(chinese("GBK-EUC-H")),
        "UCS" => document.add_object(chinese("UniGB-UCS2-H")),
    };
    let numbers = |numbers: [i32; 4]| numbers.map(Object::from).to_vec();
    let form = Stream::new(dictionary! {"Subtype" => "Form", "BBox" => numbers([0, 0, 9, 9])}, b"/X Do".to_vec());
    let picture = dictionary! {
        "Subtype" => "Image", "Width" => 1, "Height" => 1, "ColorSpace" => "DeviceGray", "BitsPerComponent" => 8,
    };
    let objects =
        dictionary! {"X" => document.add_object(form), "P" => document.add_object(Stream::new(picture, vec![0]))};
    let resources = dictionary! {"Font" => fonts, "XObject" => objects};
    let mut pages = Vec::<Object>::new();
    for content in contents {
        let content = document.add_object(Stream::new(dictionary! {}, content.clone().into()));
        let page = dictionary! {
            "Type" => "Page", "Parent" => parent, "Contents" => content, "Resources" => resources.clone(),
            "MediaBox" => numbers([0, 0, 600, 800]), "Rotate" => rotation,
        };
        pages.push(document.add_object(page).into());
    }
    document
        .objects
        .insert(parent, dictionary! {"Type" => "Pages", "Count" => pages.len() as i32, "Kids" => pages}.into());
    let catalog = document.add_object(dictionary! {"Type" => "Catalog", "Pages" => parent});
    document.trailer.set("Root", catalog);
    let mut bytes = Vec::new();
    document.save_to(&mut bytes).unwrap();
    bytes
}

pub fn text(x: usize, y: usize, words: &str) -> String {
    format!("BT /F 12 Tf {x} {y} Td ({words}) Tj ET\n")
}

/// Draws rows whose cells are separated by commas, with `cell`, which is given a cell's row and column.
fn grid(rows: &[&str], cell: impl Fn(usize, usize, &str) -> String) -> String {
    let cells =
        rows.iter().enumerate().flat_map(|(row, cells)| cells.split(',').enumerate().map(move |cell| (row, cell)));
    cells.map(|(row, (column, words))| cell(row, column, words)).collect()
}

const FEES: [&str; 4] = ["Cone,Members,Guests", "6,120,185", "8,135,190", "10,160,240"];
const FEE_LINES: [&str; 4] =
    ["| Cone | Members | Guests |", "| 6 | 120 | 185 |", "| 8 | 135 | 190 |", "| 10 | 160 | 240 |"];

#[test]
fn an_aligned_table_keeps_its_cells_apart_on_an_upright_and_a_landscape_page() {
    let upright = grid(&FEES, |row, column, words| text(72 + 120 * column, 700 - 20 * row, words));
    assert_eq!(lines("a.pdf", &pdf(&[upright], 0)), FEE_LINES);
    let turned = grid(&FEES, |row, column, words| {
        format!("BT /F 12 Tf 0 1 -1 0 {} {} Tm ({words}) Tj ET\n", 100 + 20 * row, 72 + 120 * column)
    });
    assert_eq!(lines("a.pdf", &pdf(&[turned], 90)), FEE_LINES);
}

#[test]
fn a_ruled_table_continues_on_the_next_page_and_each_row_knows_its_page() {
    let ruled = |top: usize, rows: &[&str]| {
        grid(rows, |row, column, words| {
            let (x, y) = (72 + 120 * column, top - 20 * row);
            format!("{x} {y} 120 20 re S {}", text(x + 5, y + 6, words))
        })
    };
    let bytes = pdf(&[ruled(110, &FEES[..3]), ruled(720, &[FEES[0], FEES[3]])], 0);
    assert_eq!(lines("a.pdf", &bytes), FEE_LINES);
    let document = jineng_documents::Document::from_conversion(convert("a.pdf", &bytes).unwrap());
    let pages = Vec::from_iter(document.tables[0].rows.iter().map(|row| document.place_at(row.line).unwrap()));
    assert_eq!(pages, ["page 1", "page 1", "page 2"]);
}

#[test]
fn overprinted_text_is_read_once_and_a_watermark_is_set_aside() {
    let bold: String =
        [0.0, 0.2, 0.4].map(|shift| format!("BT /F 12 Tf {} 700 Td (Hold for 3 hours) Tj ET\n", 72.0 + shift)).concat();
    let watermark = "BT /F 40 Tf 0.7 0.7 -0.7 0.7 70 660 Tm (DRAFT) Tj ET";
    let bytes = pdf(&[bold + watermark], 0);
    assert_eq!(lines("a.pdf", &bytes), ["Hold for 3 hours"]);
    assert!(convert("a.pdf", &bytes).unwrap().remarks[0].contains("DRAFT"));
}

#[test]
fn chinese_fonts_that_are_not_embedded_are_read() {
    let words = "窑温不得超过一千度";
    let gbk = hex::encode(encoding_rs::GBK.encode(words).0);
    let ucs = hex::encode(Vec::from_iter(words.encode_utf16().flat_map(u16::to_be_bytes)));
    for (font, codes) in [("GBK", gbk), ("UCS", ucs)] {
        assert_eq!(
            lines("a.pdf", &pdf(&[format!("BT /{font} 12 Tf 72 700 Td <{codes}> Tj ET")], 0)),
            [words],
            "{font}"
        );
    }
}

#[test]
fn a_scanned_page_among_others_is_named() {
    let conversion = convert("a.pdf", &pdf(&[text(72, 700, "Glazes"), "600 0 0 800 0 0 cm /P Do".into()], 0)).unwrap();
    assert_eq!(conversion.gaps, ["there is a picture or a scan and little text on page 2; run OCR on it"]);
}

#[test]
fn a_line_through_a_price_marks_it_as_struck_and_does_not_divide_its_row() {
    let cells = grid(&["Item,Price", "Bowl,99", "Jug,79"], |row, column, words| {
        let (x, y) = (72 + 20 * column * 3, 700 - 20 * row);
        format!("{x} {y} 60 20 re S {}", text(x + 2, y + 6, words))
    });
    let expected = ["| Item | Price |", "| Bowl | ~~99~~ |", "| Jug | 79 |"];
    assert_eq!(lines("a.pdf", &pdf(&[cells + "134 690 m 147.4 690 l S"], 0)), expected);
}

#[test]
fn a_header_in_boxes_belongs_to_the_rows_without_lines_below_it() {
    let cells = grid(&FEES, |row, column, words| {
        let (x, y) = (72 + 120 * column, 700 - 20 * row);
        (if row == 0 { format!("{x} {y} 120 20 re S ") } else { String::new() }) + &text(x + 5, y + 6, words)
    });
    assert_eq!(lines("a.pdf", &pdf(&[cells], 0)), FEE_LINES);
}
