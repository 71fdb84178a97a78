//! Decodes the bytes of a file as text.

/// A file's text, with every line ending in `\n`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decoded {
    /// The text, without a byte order mark.
    pub text: String,
    /// The first line on which invalid bytes were replaced with U+FFFD, if there is one.
    pub damaged_line: Option<usize>,
}

/// The bytes are not text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("it contains NUL bytes, so it is not text")]
pub struct Binary;

/// Decodes the bytes as UTF-8, unless a byte order mark names another encoding.
pub fn decode(bytes: &[u8]) -> Result<Decoded, Binary> {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
    let has = |byte| memchr::memchr(byte, text.as_bytes()).is_some();
    if has(b'\0') {
        return Err(Binary);
    }
    let text = if has(b'\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() };
    let damaged_line = damaged.then(|| text.lines().take_while(|line| !line.contains('\u{FFFD}')).count() + 1);
    Ok(Decoded { text, damaged_line })
}

/// Parses a JSON file. Like [`decode`], it accepts the byte order marks and UTF-16 that some editors write.
pub fn parse_json(bytes: &[u8]) -> Result<serde_json::Value, String> {
    let decoded = decode(bytes).map_err(|cause| cause.to_string())?;
    match decoded.damaged_line {
        Some(line) => Err(format!("line {line} is not UTF-8")),
        None => serde_json::from_str(&decoded.text).map_err(|error| format!("it is not JSON: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_marks_are_removed_and_line_endings_are_normalised() {
        let utf16: Vec<u8> = "\u{FEFF}甲\r\nb\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in ["甲\nb\n".as_bytes(), "\u{FEFF}甲\r\nb\r\n".as_bytes(), "甲\rb\r".as_bytes(), &utf16] {
            assert_eq!(decode(bytes), Ok(Decoded { text: "甲\nb\n".into(), damaged_line: None }));
        }
    }

    #[test]
    fn invalid_bytes_are_reported_with_their_line() {
        assert_eq!(decode(b"one\ncaf\xE9\n").unwrap().damaged_line, Some(2));
        assert_eq!(decode(b"\x89PNG\0"), Err(Binary));
    }
}
