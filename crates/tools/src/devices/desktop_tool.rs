//! The `app_control` tool: its arguments, and the choice of one window.

use std::sync::Arc;

use jineng_action::{CallContext, CallNeeds, Fault, Image, Permission, ToolAction};
use jineng_text::clip;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::desktop::{Desktop, DesktopWindow};
use super::keys::KeyCombination;
use super::macos::MacDesktop;
use super::windows::WindowsDesktop;
use super::x11::X11Desktop;
use crate::output_file::save_output;
use crate::storage::StorageBackend;
use crate::typed::TypedTool;

pub(crate) struct DesktopTool(pub Arc<dyn StorageBackend>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct DesktopArguments {
    action: DesktopAction,
    /// A window's id, its program's name, or part of its title.
    app: Option<String>,
    #[schemars(length(min = 1, max = 1_000))]
    text: Option<String>,
    /// Such as enter or ctrl+s.
    key: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum DesktopAction {
    ListApps,
    Screenshot,
    Activate,
    Type,
    PressKey,
}

impl TypedTool for DesktopTool {
    type Arguments = DesktopArguments;
    const NAME: &'static str = "app_control";
    const DESCRIPTION: &'static str =
        "Sees and operates the user's desktop windows. A line break in `text` presses Enter.";
    const ACTIONS: &'static [ToolAction] = &[
        ("list_apps", ""),
        ("screenshot", "app"),
        ("activate", "app"),
        ("type", "app text"),
        ("press_key", "app key"),
    ];
    const PERMISSION: Permission = Permission::DesktopRead;

    fn access(&self, arguments: &DesktopArguments) -> Result<CallNeeds, Fault> {
        Ok(match arguments.action {
            DesktopAction::ListApps | DesktopAction::Screenshot => CallNeeds::reading(Permission::DesktopRead),
            _ => CallNeeds::changing(Permission::DesktopControl),
        })
    }

    fn call(&self, arguments: DesktopArguments, context: &CallContext) -> Result<Value, Fault> {
        let desktop: Box<dyn Desktop> = match std::env::consts::OS {
            "macos" => Box::new(MacDesktop(context)),
            "windows" => Box::new(WindowsDesktop(context)),
            _ => Box::new(X11Desktop::open(context)?),
        };
        let missing = |name: &str| Fault::invalid(format!("`{name}` is missing"), "");
        let may_read = context.holds(&Permission::DesktopRead.into())?;
        let wanted = arguments.app.as_deref().map(str::trim).filter(|app| !app.is_empty());
        let window = || wanted.map(|wanted| choose(desktop.windows()?, wanted, may_read)).transpose();
        let focus = || {
            let window = window()?.ok_or_else(|| missing("app"))?;
            desktop
                .focus(&window)
                .map(|()| json!({"id": window.id, "app": window.app, "title": may_read.then_some(window.title)}))
        };
        match arguments.action {
            DesktopAction::ListApps => Ok(json!({"windows": desktop.windows()?})),
            DesktopAction::Screenshot => {
                let (image, area) = desktop.screenshot(window()?.as_ref())?;
                let path = save_output(&*self.0, context, "screenshot", "png", &image)?;
                Image::from_bytes(&image).map(|image| context.show_image(image));
                Ok(json!({"path": path, "area": area}))
            }
            DesktopAction::Activate => focus(),
            DesktopAction::Type => {
                let text = arguments.text.ok_or_else(|| missing("text"))?.replace("\r\n", "\n");
                if text.contains(|c: char| c.is_control() && !"\n\t".contains(c)) {
                    return Err(Fault::invalid("`text` has a control character", "press such a key with press_key"));
                }
                focus().and_then(|focused| desktop.type_text(&text).map(|()| focused))
            }
            DesktopAction::PressKey => {
                let keys = KeyCombination::parse(&arguments.key.ok_or_else(|| missing("key"))?)?;
                focus().and_then(|focused| desktop.press(&keys).map(|()| focused))
            }
        }
    }
}

/// Returns the one window that `wanted` names. It never guesses, because keys must not go to the wrong window. Titles are
/// named in an error only if the skill may read them.
fn choose(windows: Vec<DesktopWindow>, wanted: &str, may_read: bool) -> Result<DesktopWindow, Fault> {
    let lower = wanted.to_lowercase();
    let tests: [&dyn Fn(&DesktopWindow) -> bool; 3] = [
        &|window| window.id == wanted,
        &|window| [&window.app, &window.title].iter().any(|name| name.to_lowercase() == lower),
        &|window| [&window.app, &window.title].iter().any(|name| name.to_lowercase().contains(&lower)),
    ];
    let fitting = tests
        .iter()
        .map(|fits| Vec::from_iter(windows.iter().filter(|window| fits(window))))
        .find(|found| !found.is_empty());
    let describe = |window: &&DesktopWindow| {
        format!("{} {} {}", window.id, window.app, clip(if may_read { &window.title } else { "" }, 60))
    };
    match fitting.as_deref().unwrap_or_default() {
        [only] => Ok((*only).clone()),
        [] => Err(Fault::failed(format!("no window is named `{}`", clip(wanted, 60)), "list_apps shows them")),
        several => {
            let listed = Vec::from_iter(several.iter().take(10).map(describe)).join(", ");
            Err(Fault::failed(
                format!("`{}` may be {listed}", clip(wanted, 60)),
                "give the id of the one that you mean",
            ))
        }
    }
}
