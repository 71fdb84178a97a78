//! The macOS desktop, through osascript and screencapture. This code has not been run on macOS.

use jineng_action::{CallContext, Fault};
use tokio::process::Command;

use super::desktop::{Desktop, DesktopWindow, ScreenshotArea, not_focused, windows_in_lines};
use super::keys::{KeyCombination, MainKey, ModifierKey};
use super::program::{output_of, text_of};

/// A window's id is the id of its process, a colon, and its position among that process's windows.
const LIST: &str = r#"set found to ""
repeat with program in (processes whose background only is false)
repeat with place from 1 to count of windows of program
set found to found & (unix id of program) & ":" & place & tab & (name of program) & tab & (name of window place of program) & linefeed
end repeat
end repeat
return found"#;
const FOCUS: &str = r#"set program to first process whose unix id is (item 1 of argv as integer)
set frontmost of program to true
perform action "AXRaise" of window (item 2 of argv as integer) of program
delay 0.3
return frontmost of program"#;
const TYPE: &str = "keystroke (item 1 of argv)";
/// `keystroke` cannot type characters that the keyboard lacks, so such text is pasted.
const PASTE: &str = r#"set earlier to the clipboard as record
set the clipboard to (item 1 of argv)
keystroke "v" using command down
delay 0.3
set the clipboard to earlier"#;

pub(super) struct MacDesktop<'a>(pub &'a CallContext);

impl MacDesktop<'_> {
    /// Runs a fixed script that addresses System Events. It reads `arguments` as `argv`.
    fn script(&self, script: &str, arguments: &[&str]) -> Result<String, Fault> {
        let script = format!("on run argv\ntell application \"System Events\"\n{script}\nend tell\nend run");
        text_of(self.0, Command::new("osascript").args(["-e", &script, "--"]).args(arguments), "").map_err(|fault| {
            let has = |code: &str| fault.message.contains(code);
            let setting = if has("-1743") {
                "Automation"
            } else if has("-1719") || has("1002") || has("-25211") {
                "Accessibility"
            } else {
                return fault;
            };
            Fault::failed(
                fault.message,
                format!("allow the program that runs jineng under System Settings > Privacy & Security > {setting}"),
            )
        })
    }
}

impl Desktop for MacDesktop<'_> {
    fn windows(&self) -> Result<Vec<DesktopWindow>, Fault> {
        Ok(windows_in_lines(&self.script(LIST, &[])?))
    }

    fn focus(&self, window: &DesktopWindow) -> Result<(), Fault> {
        let is_in_front = self.script(FOCUS, &Vec::from_iter(window.id.split(':')))?.trim() == "true";
        if is_in_front { Ok(()) } else { Err(not_focused(window)) }
    }

    fn type_text(&self, text: &str) -> Result<(), Fault> {
        self.script(if text.is_ascii() { TYPE } else { PASTE }, &[text]).map(drop)
    }

    fn press(&self, keys: &KeyCombination) -> Result<(), Fault> {
        let modifier = |key: &ModifierKey| match key {
            ModifierKey::Control => "control down",
            ModifierKey::Alt => "option down",
            ModifierKey::Shift => "shift down",
            ModifierKey::Command => "command down",
        };
        let held = Vec::from_iter(keys.modifiers.iter().map(modifier)).join(", ");
        let (command, key) = match keys.key {
            MainKey::Named((_, _, code, _)) => ("key code (item 1 of argv as integer)", code.to_string()),
            MainKey::Character(character) => (TYPE, character.into()),
        };
        self.script(&format!("{command} using {{{held}}}"), &[&key]).map(drop)
    }

    fn screenshot(&self, _: Option<&DesktopWindow>) -> Result<(Vec<u8>, ScreenshotArea), Fault> {
        let failed = |error: std::io::Error| Fault::failed(format!("the screenshot cannot be saved: {error}"), "");
        let folder = tempfile::tempdir().map_err(failed)?;
        let file = folder.path().join("screen.png");
        output_of(self.0, Command::new("screencapture").args(["-x", "-t", "png"]).arg(&file), "")?;
        Ok((std::fs::read(file).map_err(failed)?, ScreenshotArea::Screen))
    }
}
