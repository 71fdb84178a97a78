//! Decodes the backslash escapes in awk strings.

use crate::pattern::control_character;

/// Decodes the C escapes in a string literal, or in a value from the command line.
pub(super) fn unescape(mut text: &str) -> String {
    let mut out = String::new();
    while let Some((before, escape)) = text.split_once('\\') {
        let (digits, radix, max_digits) = escape.strip_prefix('x').map_or((escape, 8, 3), |digits| (digits, 16, 2));
        let length = digits.chars().take(max_digits).take_while(|digit| digit.is_digit(radix)).count();
        let mut rest = escape.chars();
        let (character, after) = match u8::from_str_radix(&digits[..length], radix) {
            Ok(code) => (char::from(code), &digits[length..]),
            Err(_) => (rest.next().map_or('\\', control_character), rest.as_str()),
        };
        out.extend(before.chars().chain([character]));
        text = after;
    }
    out + text
}
