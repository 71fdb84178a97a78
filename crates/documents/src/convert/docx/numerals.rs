//! Writes a number in one of the styles that Word's lists use.

const DIGITS: [char; 10] = ['零', '一', '二', '三', '四', '五', '六', '七', '八', '九'];
const LEGAL_DIGITS: [char; 10] = ['零', '壹', '贰', '叁', '肆', '伍', '陆', '柒', '捌', '玖'];
const ROMAN: [(usize, &str); 13] = [
    (1000, "M"),
    (900, "CM"),
    (500, "D"),
    (400, "CD"),
    (100, "C"),
    (90, "XC"),
    (50, "L"),
    (40, "XL"),
    (10, "X"),
    (9, "IX"),
    (5, "V"),
    (4, "IV"),
    (1, "I"),
];

/// Returns `number` in a style such as `chineseCounting`. A style that is not known gives Arabic digits.
pub(super) fn numeral(number: usize, style: &str) -> String {
    let nth = |symbols: &str| symbols.chars().nth(number - 1).map_or_else(|| number.to_string(), String::from);
    match style {
        "none" | "bullet" => String::new(),
        "decimalZero" => format!("{number:02}"),
        _ if !(1..10_000).contains(&number) => number.to_string(),
        "upperLetter" => letters(number),
        "lowerLetter" => letters(number).to_lowercase(),
        "upperRoman" => roman(number),
        "lowerRoman" => roman(number).to_lowercase(),
        "chineseCounting"
        | "chineseCountingThousand"
        | "japaneseCounting"
        | "taiwaneseCounting"
        | "taiwaneseCountingThousand" => {
            let written = chinese(number, DIGITS, ['千', '百', '十']);
            if (10..20).contains(&number) { written.chars().skip(1).collect() } else { written }
        }
        "chineseLegalSimplified" | "ideographLegalTraditional" => chinese(number, LEGAL_DIGITS, ['仟', '佰', '拾']),
        "ideographDigital" | "taiwaneseDigital" => number
            .to_string()
            .bytes()
            .map(|digit| if digit == b'0' { '〇' } else { DIGITS[usize::from(digit - b'0')] })
            .collect(),
        "ideographTraditional" => nth("甲乙丙丁戊己庚辛壬癸"),
        "ideographZodiac" => nth("子丑寅卯辰巳午未申酉戌亥"),
        "decimalEnclosedCircle" | "decimalEnclosedCircleChinese" => nth("①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"),
        "decimalEnclosedParen" => format!("({number})"),
        "decimalEnclosedFullstop" => format!("{number}."),
        _ => number.to_string(),
    }
}

/// Counts as Word does: A to Z, and then AA, BB and so on.
fn letters(number: usize) -> String {
    char::from(b'A' + ((number - 1) % 26) as u8).to_string().repeat(number.div_ceil(26))
}

fn roman(mut number: usize) -> String {
    let mut written = String::new();
    for (value, symbol) in ROMAN {
        written += &symbol.repeat(number / value);
        number %= value;
    }
    written
}

/// Writes a number below 10,000. A run of zeros between two digits is written as one zero.
fn chinese(number: usize, digits: [char; 10], units: [char; 3]) -> String {
    let mut written = String::new();
    let mut owes_zero = false;
    for (index, power) in [1000, 100, 10, 1].into_iter().enumerate() {
        match number / power % 10 {
            0 => owes_zero = !written.is_empty(),
            digit => {
                written.extend(std::mem::take(&mut owes_zero).then_some(digits[0]));
                written.push(digits[digit]);
                written.extend(units.get(index));
            }
        }
    }
    written
}

#[cfg(test)]
mod tests {
    use super::numeral;

    #[test]
    fn numbers_are_written_as_word_shows_them() {
        let counted = [3, 10, 11, 20, 105, 110, 1001].map(|number| numeral(number, "chineseCountingThousand"));
        assert_eq!(counted, ["三", "十", "十一", "二十", "一百零五", "一百一十", "一千零一"]);
        let others =
            [(28, "lowerLetter"), (14, "upperRoman"), (2, "ideographTraditional"), (21, "decimalEnclosedCircle")];
        assert_eq!(others.map(|(number, style)| numeral(number, style)), ["bb", "XIV", "乙", "21"]);
    }
}
