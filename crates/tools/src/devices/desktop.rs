//! What the desktop of each system can do.

use jineng_action::Fault;
use serde::Serialize;

use super::keys::KeyCombination;

#[derive(Debug, Clone, Serialize)]
pub(super) struct DesktopWindow {
    /// The system's name for the window.
    pub id: String,
    pub app: String,
    pub title: String,
}

pub(super) trait Desktop {
    fn windows(&self) -> Result<Vec<DesktopWindow>, Fault>;
    /// Brings a window to the front. Fails unless it then has the keyboard.
    fn focus(&self, window: &DesktopWindow) -> Result<(), Fault>;
    /// Types into the window that has the keyboard.
    fn type_text(&self, text: &str) -> Result<(), Fault>;
    fn press(&self, keys: &KeyCombination) -> Result<(), Fault>;
    /// Returns a PNG image of a window, where the system can take one, or else of the whole screen.
    fn screenshot(&self, window: Option<&DesktopWindow>) -> Result<(Vec<u8>, ScreenshotArea), Fault>;
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ScreenshotArea {
    Window,
    Screen,
}

/// Reads lines that have an id, an application and a title, separated by tabs.
pub(super) fn windows_in_lines(text: &str) -> Vec<DesktopWindow> {
    let window = |line: &str| {
        let (id, rest) = line.split_once('\t')?;
        let (app, title) = rest.split_once('\t').unwrap_or((rest, ""));
        Some(DesktopWindow { id: id.into(), app: app.into(), title: title.into() })
    };
    text.lines().filter_map(window).collect()
}

pub(super) fn not_focused(window: &DesktopWindow) -> Fault {
    Fault::failed(
        format!("the window of {} did not get the keyboard, so nothing was sent", window.app),
        "a dialog may be open in front of it",
    )
}
