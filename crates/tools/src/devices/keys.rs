//! Combinations of keys, such as `ctrl+s`. Only the keys listed here are accepted, because the helper programs ignore an
//! unknown key and report success.

use jineng_action::Fault;
use jineng_text::clip;

/// A key that has a name: the names that users write, its X11 keysym, its key code on macOS, and its code for Windows.
pub(super) type NamedKey = (&'static str, &'static str, u8, &'static str);

const NAMED_KEYS: [NamedKey; 26] = [
    ("enter return", "Return", 36, "{ENTER}"),
    ("tab", "Tab", 48, "{TAB}"),
    ("space", "space", 49, " "),
    ("escape esc", "Escape", 53, "{ESC}"),
    ("backspace", "BackSpace", 51, "{BS}"),
    ("delete del", "Delete", 117, "{DEL}"),
    ("home", "Home", 115, "{HOME}"),
    ("end", "End", 119, "{END}"),
    ("pageup", "Prior", 116, "{PGUP}"),
    ("pagedown", "Next", 121, "{PGDN}"),
    ("left", "Left", 123, "{LEFT}"),
    ("right", "Right", 124, "{RIGHT}"),
    ("down", "Down", 125, "{DOWN}"),
    ("up", "Up", 126, "{UP}"),
    ("f1", "F1", 122, "{F1}"),
    ("f2", "F2", 120, "{F2}"),
    ("f3", "F3", 99, "{F3}"),
    ("f4", "F4", 118, "{F4}"),
    ("f5", "F5", 96, "{F5}"),
    ("f6", "F6", 97, "{F6}"),
    ("f7", "F7", 98, "{F7}"),
    ("f8", "F8", 100, "{F8}"),
    ("f9", "F9", 101, "{F9}"),
    ("f10", "F10", 109, "{F10}"),
    ("f11", "F11", 103, "{F11}"),
    ("f12", "F12", 111, "{F12}"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ModifierKey {
    Control,
    Alt,
    Shift,
    /// The Command key on macOS, and the Super key on Linux.
    Command,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum MainKey {
    Named(NamedKey),
    /// A letter in lower case, a digit or a punctuation mark of ASCII.
    Character(char),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct KeyCombination {
    pub modifiers: Vec<ModifierKey>,
    pub key: MainKey,
}

impl KeyCombination {
    pub fn parse(written: &str) -> Result<Self, Fault> {
        let text = written.to_lowercase().replace(' ', "");
        let (modifiers, last) = text.rsplit_once('+').unwrap_or(("", &text));
        let modifier = |name: &str| match name {
            "ctrl" | "control" => Some(ModifierKey::Control),
            "alt" | "option" => Some(ModifierKey::Alt),
            "shift" => Some(ModifierKey::Shift),
            "cmd" | "command" | "super" => Some(ModifierKey::Command),
            _ => None,
        };
        let key = match last.as_bytes() {
            [character] if character.is_ascii_graphic() => Some(MainKey::Character(char::from(*character))),
            _ => {
                NAMED_KEYS.into_iter().find(|(names, ..)| names.split(' ').any(|name| name == last)).map(MainKey::Named)
            }
        };
        let modifiers = modifiers.split_terminator('+').map(modifier).collect::<Option<Vec<_>>>();
        modifiers.zip(key).map(|(modifiers, key)| Self { modifiers, key }).ok_or_else(|| {
            let names = Vec::from_iter(NAMED_KEYS.iter().filter_map(|(names, ..)| names.split(' ').next())).join(", ");
            Fault::invalid(
                format!("`{}` is not a key", clip(written, 40)),
                format!("join ctrl, alt, shift or cmd with + to one character, or to one of {names}"),
            )
        })
    }
}
