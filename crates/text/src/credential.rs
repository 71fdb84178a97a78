//! Recognises names that suggest a credential, such as `API_KEY`.

const WORDS: &str = "keys pass pwd auth authorization cookie cookies credential credentials secrets sig jwt";
/// These also match at the end of a longer word, because names such as `PGPASSWORD` have no separator.
const ENDINGS: [&str; 7] = ["key", "token", "secret", "password", "passwd", "passphrase", "signature"];

/// Returns whether a variable, header, flag or query parameter with this name probably holds a credential. The name is
/// split into words first, so `author` does not match `auth`.
pub fn names_credential(name: &str) -> bool {
    let mut spaced = String::new();
    for (before, letter) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(letter.to_ascii_lowercase());
    }
    name != "PWD"
        && spaced.split(|letter: char| !letter.is_alphabetic()).any(|word| {
            WORDS.split(' ').any(|known| known == word) || ENDINGS.iter().any(|ending| word.ends_with(ending))
        })
}

#[test]
fn a_name_is_matched_by_whole_words_and_known_endings() {
    assert!(
        ["PGPASSWORD", "x-api-key", "accessKeyId", "rlkey", "API_KEYS", "Authorization"]
            .into_iter()
            .all(names_credential)
    );
    assert!(!["author", "keyword", "design", "MAX_TOKENS", "BYPASS_CACHE", "PWD"].into_iter().any(names_credential));
}
