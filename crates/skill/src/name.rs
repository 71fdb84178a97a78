//! Skill names: how they are looked up, and what the standard allows.

use unicode_normalization::UnicodeNormalization;

/// The standard's limit, in characters.
pub const MAX_LENGTH: usize = 64;

/// Returns the key under which a name is looked up. It ignores case, and treats `_`, `-` and space as the same.
pub fn key(name: &str) -> String {
    let fold = |c: char| if c == '_' || c.is_whitespace() { '-' } else { c };
    if name.is_ascii() {
        return name.trim().chars().map(|c| fold(c.to_ascii_lowercase())).collect();
    }
    name.trim().nfkc().flat_map(char::to_lowercase).map(fold).collect()
}

/// Returns whether the name meets the standard: lowercase letters and digits joined by single hyphens, and at most
/// [`MAX_LENGTH`] characters.
pub fn is_standard(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase());
    name.chars().count() <= MAX_LENGTH && name.split('-').all(is_word)
}

/// Returns the closest name that every client accepts. The result is ASCII, so Chinese becomes pinyin.
pub fn slug(name: &str) -> String {
    let ascii = deunicode::deunicode(name).to_ascii_lowercase();
    let words: Vec<&str> = ascii.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let joined: String = words.join("-").chars().take(MAX_LENGTH).collect();
    if joined.is_empty() { "skill".into() } else { joined.trim_end_matches('-').into() }
}

/// Returns a folder name that is safe on every system. It is the name itself if possible, then its key, then its slug.
pub fn folder(name: &str) -> String {
    const DEVICES: &str = "con prn aux nul com1 com2 com3 com4 lpt1 lpt2 lpt3";
    let is_safe = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
        && name.chars().count() <= MAX_LENGTH;
    let folder = if is_safe { name.to_owned() } else { key(name) };
    let folder = if is_safe || is_standard(&folder) { folder } else { slug(name) };
    if DEVICES.split(' ').any(|device| folder.eq_ignore_ascii_case(device)) { folder + "-skill" } else { folder }
}
