//! The X11 desktop, through wmctrl, xdotool and ffmpeg.

use std::time::Duration;

use jineng_action::{CallContext, Fault};
use tokio::process::Command;

use super::desktop::{Desktop, DesktopWindow, ScreenshotArea, not_focused};
use super::keys::{KeyCombination, MainKey, ModifierKey};
use super::program::{ffmpeg_frame, output_of, text_of};

/// How often, and how far apart, the active window is checked after another one was asked for.
const FOCUS_CHECKS: usize = 50;
const FOCUS_PAUSE: Duration = Duration::from_millis(100);

pub(super) struct X11Desktop<'a> {
    context: &'a CallContext,
    display: String,
}

impl<'a> X11Desktop<'a> {
    pub fn open(context: &'a CallContext) -> Result<Self, Fault> {
        // Under Wayland, X11 sees only some windows, and keys could go to one that it does not see.
        if std::env::var("XDG_SESSION_TYPE").is_ok_and(|kind| kind == "wayland") {
            return Err(Fault::failed("the desktop uses Wayland, which is not supported", "sign in to an X11 session"));
        }
        let display = std::env::var("DISPLAY").ok().filter(|display| !display.is_empty());
        Ok(Self {
            context,
            display: display.ok_or_else(|| {
                Fault::failed("there is no desktop, because DISPLAY is not set", "set it where jineng starts")
            })?,
        })
    }

    fn run(&self, program: &str, arguments: &[&str], input: &str) -> Result<String, Fault> {
        text_of(self.context, Command::new(program).args(arguments).env("LC_ALL", "C.UTF-8"), input)
    }
}

impl Desktop for X11Desktop<'_> {
    fn windows(&self) -> Result<Vec<DesktopWindow>, Fault> {
        // Each line has the id, the workspace, the instance and class, the host, and the title.
        let window = |line: &str| {
            let mut rest = line;
            let [id, _, class, _] = [(); 4].map(|()| {
                let (field, after) = rest.trim_start().split_once(' ').unwrap_or((rest.trim_start(), ""));
                rest = after;
                field
            });
            u64::from_str_radix(id.strip_prefix("0x")?, 16).ok()?;
            Some(DesktopWindow { id: id.into(), app: class.rsplit('.').next()?.into(), title: rest.trim().into() })
        };
        Ok(self.run("wmctrl", &["-lx"], "")?.lines().filter_map(window).collect())
    }

    fn focus(&self, window: &DesktopWindow) -> Result<(), Fault> {
        self.run("wmctrl", &["-ia", &window.id], "")?;
        for _ in 0..FOCUS_CHECKS {
            let active =
                self.run("xdotool", &["getactivewindow"], "").ok().and_then(|id| id.trim().parse::<u64>().ok());
            if active.is_some() && active == u64::from_str_radix(window.id.trim_start_matches("0x"), 16).ok() {
                return Ok(());
            }
            self.context.sleep(FOCUS_PAUSE)?;
        }
        Err(not_focused(window))
    }

    fn type_text(&self, text: &str) -> Result<(), Fault> {
        // Each character that the keyboard lacks is mapped to a key for a moment, and a shorter delay loses some of them.
        let delay = if text.is_ascii() { "12" } else { "60" };
        self.run("xdotool", &["type", "--clearmodifiers", "--delay", delay, "--file", "-"], text).map(drop)
    }

    fn press(&self, keys: &KeyCombination) -> Result<(), Fault> {
        let modifier = |key: &ModifierKey| match key {
            ModifierKey::Control => "ctrl+",
            ModifierKey::Alt => "alt+",
            ModifierKey::Shift => "shift+",
            ModifierKey::Command => "super+",
        };
        let key = match keys.key {
            MainKey::Named((_, keysym, ..)) => keysym.into(),
            // The keysym of an ASCII character is its code.
            MainKey::Character(character) => format!("{:#x}", u32::from(character)),
        };
        self.run(
            "xdotool",
            &["key", "--clearmodifiers", &(keys.modifiers.iter().map(modifier).collect::<String>() + key.as_str())],
            "",
        )
        .map(drop)
    }

    fn screenshot(&self, window: Option<&DesktopWindow>) -> Result<(Vec<u8>, ScreenshotArea), Fault> {
        let only = window.map(|window| ["-window_id", &window.id]);
        let input = [
            &["-f", "x11grab", "-draw_mouse", "0"][..],
            only.as_ref().map_or(&[], |only| only),
            &["-i", &self.display],
        ]
        .concat();
        let image = output_of(self.context, &mut ffmpeg_frame(&input, "png"), "")?;
        Ok((image, if window.is_some() { ScreenshotArea::Window } else { ScreenshotArea::Screen }))
    }
}
