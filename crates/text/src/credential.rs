//! Which names stand for a credential.

const WORDS: &str = "keys pass pwd auth authorization cookie cookies credential credentials secrets sig jwt";
/// These are often run together with another word, as in `PGPASSWORD`.
const ENDINGS: [&str; 7] = ["key", "token", "secret", "password", "passwd", "passphrase", "signature"];

/// Whether a variable, header, flag or query parameter of this name holds a credential. `author` does not.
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
fn whole_words_decide() {
    assert!(
        ["PGPASSWORD", "x-api-key", "accessKeyId", "rlkey", "API_KEYS", "Authorization"]
            .into_iter()
            .all(names_credential)
    );
    assert!(!["author", "keyword", "design", "MAX_TOKENS", "BYPASS_CACHE", "PWD"].into_iter().any(names_credential));
}
