//! The Windows desktop, through PowerShell and ffmpeg. This code has not been run on Windows.

use jineng_action::{CallContext, Fault};
use tokio::process::Command;

use super::desktop::{Desktop, DesktopWindow, ScreenshotArea, not_focused, windows_in_lines};
use super::keys::{KeyCombination, MainKey, ModifierKey};
use super::program::{ffmpeg_frame, output_of, text_of};

/// A window's id is the id of its process, so each program has one window here.
const LIST: &str = "[Console]::OutputEncoding = [Text.Encoding]::UTF8; Get-Process | Where-Object MainWindowTitle | \
                    ForEach-Object { $_.Id, $_.ProcessName, $_.MainWindowTitle -join [char]9 }";
const FOCUS: &str =
    "(New-Object -ComObject WScript.Shell).AppActivate([int]$env:JINENG_ARGUMENT); Start-Sleep -Milliseconds 300";
const SEND: &str =
    "Add-Type -AssemblyName System.Windows.Forms; [Windows.Forms.SendKeys]::SendWait($env:JINENG_ARGUMENT)";

pub(super) struct WindowsDesktop<'a>(pub &'a CallContext);

impl WindowsDesktop<'_> {
    /// Runs a fixed script, which reads `argument` from a variable.
    fn script(&self, script: &str, argument: &str) -> Result<String, Fault> {
        let mut command = Command::new("powershell");
        text_of(
            self.0,
            command.args(["-NoProfile", "-NonInteractive", "-Command", script]).env("JINENG_ARGUMENT", argument),
            "",
        )
    }
}

/// Writes a character so that SendKeys takes it as text, and not as a modifier or the name of a key.
fn literal(character: char) -> String {
    match character {
        '\n' => "{ENTER}".into(),
        '+' | '^' | '%' | '~' | '(' | ')' | '{' | '}' | '[' | ']' => format!("{{{character}}}"),
        _ => character.into(),
    }
}

impl Desktop for WindowsDesktop<'_> {
    fn windows(&self) -> Result<Vec<DesktopWindow>, Fault> {
        Ok(windows_in_lines(&self.script(LIST, "")?))
    }

    fn focus(&self, window: &DesktopWindow) -> Result<(), Fault> {
        if self.script(FOCUS, &window.id)?.trim() == "True" { Ok(()) } else { Err(not_focused(window)) }
    }

    fn type_text(&self, text: &str) -> Result<(), Fault> {
        self.script(SEND, &text.chars().map(literal).collect::<String>()).map(drop)
    }

    fn press(&self, keys: &KeyCombination) -> Result<(), Fault> {
        let modifier = |key: &ModifierKey| match key {
            ModifierKey::Control => Ok('^'),
            ModifierKey::Alt => Ok('%'),
            ModifierKey::Shift => Ok('+'),
            ModifierKey::Command => Err(Fault::invalid("Windows has no cmd key", "use ctrl")),
        };
        let key = match keys.key {
            MainKey::Named((.., code)) => code.into(),
            MainKey::Character(character) => literal(character),
        };
        self.script(SEND, &(keys.modifiers.iter().map(modifier).collect::<Result<String, _>>()? + key.as_str()))
            .map(drop)
    }

    fn screenshot(&self, _: Option<&DesktopWindow>) -> Result<(Vec<u8>, ScreenshotArea), Fault> {
        Ok((
            output_of(self.0, &mut ffmpeg_frame(&["-f", "gdigrab", "-i", "desktop"], "png"), "")?,
            ScreenshotArea::Screen,
        ))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_cannot_name_a_key() {
        assert_eq!("%{F4}+1".chars().map(super::literal).collect::<String>(), "{%}{{}F4{}}{+}1");
    }
}
