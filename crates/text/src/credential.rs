//! Which names stand for a credential.

const WORDS: [&str; 10] =
    ["key", "pass", "pwd", "auth", "authorization", "cookie", "credential", "credentials", "sig", "jwt"];
/// These are often run together with another word, as in `PGPASSWORD`.
const ENDINGS: [&str; 8] = ["token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "signature"];

/// Whether a variable, header, flag or query parameter of this name holds a credential. `author` does not.
pub fn names_credential(name: &str) -> bool {
    let mut spaced = String::new();
    for (before, letter) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(letter.to_ascii_lowercase());
    }
    spaced
        .split(|letter: char| !letter.is_alphabetic())
        .any(|word| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending)))
}

#[test]
fn whole_words_decide() {
    assert!(["PGPASSWORD", "x-api-key", "accessKeyId", "--token", "Authorization"].into_iter().all(names_credential));
    assert!(!["author", "keyword", "design", "MAX_TOKENS", "BYPASS_CACHE"].into_iter().any(names_credential));
}
