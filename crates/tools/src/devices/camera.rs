//! The `camera_capture` tool, which lists the cameras and takes one photo with ffmpeg.

use std::sync::Arc;

use jineng_action::{CallContext, CallNeeds, Fault, Image, Permission, ToolAction};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::process::Command;

use super::program::{ffmpeg_frame, output_of, run};
use crate::output_file::save_output;
use crate::settings::{CameraConfig, ToolSettings};
use crate::storage::StorageBackend;
use crate::typed::TypedTool;

pub(crate) struct CameraTool(pub Arc<ToolSettings>, pub Arc<dyn StorageBackend>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct CameraArguments {
    action: CameraAction,
    #[serde(default)]
    device_index: usize,
    format: Option<PhotoFormat>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CameraAction {
    List,
    Info,
    Capture,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum PhotoFormat {
    Jpg,
    Png,
}

#[derive(Debug, PartialEq, Serialize)]
struct CameraDevice {
    name: String,
    /// The arguments that make ffmpeg read it.
    #[serde(skip)]
    input: Vec<String>,
}

impl TypedTool for CameraTool {
    type Arguments = CameraArguments;
    const NAME: &'static str = "camera_capture";
    const DESCRIPTION: &'static str = "Lists the cameras, or takes one photo and gives its path.";
    const ACTIONS: &'static [ToolAction] = &[("list", ""), ("info", ""), ("capture", "device_index format")];
    const PERMISSION: Permission = Permission::Camera;

    fn access(&self, arguments: &CameraArguments) -> Result<CallNeeds, Fault> {
        Ok(CallNeeds { changes: arguments.action == CameraAction::Capture, ..CallNeeds::reading(Self::PERMISSION) })
    }

    fn call(&self, arguments: CameraArguments, context: &CallContext) -> Result<Value, Fault> {
        let cameras = self.cameras(context)?;
        if arguments.action != CameraAction::Capture {
            let describe =
                |(index, camera): (usize, &CameraDevice)| json!({"device_index": index, "name": camera.name});
            return Ok(json!({"cameras": Vec::from_iter(cameras.iter().enumerate().map(describe))}));
        }
        let camera = cameras.get(arguments.device_index).ok_or_else(|| match cameras.len() {
            0 => Fault::failed(
                "this machine has no camera",
                "connect one, or name an input under [camera] in config.toml",
            ),
            count => Fault::invalid(
                format!("there is no camera {}", arguments.device_index),
                format!("the last `device_index` is {}", count - 1),
            ),
        })?;
        let (extension, codec) =
            if let Some(PhotoFormat::Png) = arguments.format { ("png", "png") } else { ("jpg", "mjpeg") };
        // The first second is dropped, because a camera needs it to set its exposure.
        let input = Vec::from_iter(camera.input.iter().map(String::as_str).chain(["-ss", "1"]));
        let photo = output_of(context, &mut ffmpeg_frame(&input, codec), "")?;
        if photo.is_empty() {
            return Err(Fault::failed(format!("{} gave no picture", camera.name), "another program may be using it"));
        }
        let path = save_output(&*self.1, context, "photo", extension, &photo)?;
        Image::from_bytes(&photo).map(|image| context.show_image(image));
        Ok(json!({"path": path, "camera": camera.name, "method": "ffmpeg", "file_size_bytes": photo.len()}))
    }
}

impl CameraTool {
    fn cameras(&self, context: &CallContext) -> Result<Vec<CameraDevice>, Fault> {
        // ffmpeg prints its list to standard error, and then fails.
        let listing = |format: &str, input: &str| {
            let output = run(
                context,
                Command::new("ffmpeg").args(["-hide_banner", "-f", format, "-list_devices", "true", "-i", input]),
                "",
            )?;
            Ok::<_, Fault>(String::from_utf8_lossy(&output.stderr).into_owned())
        };
        Ok(match (&self.0.camera, std::env::consts::OS) {
            (Some(CameraConfig { format, input }), _) => {
                vec![CameraDevice::new("the camera in config.toml", &["-f", format, "-i", input])]
            }
            (None, "macos") => macos_cameras(&listing("avfoundation", "")?),
            (None, "windows") => windows_cameras(&listing("dshow", "dummy")?),
            (None, _) => linux_cameras(),
        })
    }
}

impl CameraDevice {
    fn new(name: &str, input: &[&str]) -> Self {
        Self { name: name.trim().into(), input: input.iter().map(ToString::to_string).collect() }
    }
}

/// A camera has several devices, of which the one with index 0 gives pictures.
fn linux_cameras() -> Vec<CameraDevice> {
    let camera = |number: u8| {
        let read = |file: &str| std::fs::read_to_string(format!("/sys/class/video4linux/video{number}/{file}")).ok();
        let name = read("name").filter(|_| read("index").is_none_or(|index| index.trim() == "0"))?;
        Some(CameraDevice::new(&name, &["-f", "v4l2", "-i", &format!("/dev/video{number}")]))
    };
    (0..64).filter_map(camera).collect()
}

/// The list also has the screens, which the `camera` permission must not reach.
fn macos_cameras(listing: &str) -> Vec<CameraDevice> {
    let camera = |line: &str| {
        let (index, name) =
            line.split_once("] [")?.1.split_once("] ").filter(|(_, name)| !name.starts_with("Capture screen"))?;
        // Many cameras refuse the default rate of 29.97.
        Some(CameraDevice::new(
            name,
            &["-f", "avfoundation", "-framerate", "30", "-i", &format!("{}:none", index.parse::<u8>().ok()?)],
        ))
    };
    listing.lines().take_while(|line| !line.contains("audio devices")).filter_map(camera).collect()
}

fn windows_cameras(listing: &str) -> Vec<CameraDevice> {
    let camera = |line: &str| {
        let name = line.trim_end().strip_suffix("\" (video)")?.split_once('"')?.1;
        Some(CameraDevice::new(name, &["-f", "dshow", "-i", &format!("video={name}")]))
    };
    listing.lines().filter_map(camera).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn screens_and_microphones_are_not_listed_as_cameras() {
        let macos = "[in @ 0x1] AVFoundation video devices:\n[in @ 0x1] [0] Capture screen 0\n[in @ 0x1] [1] Desk Camera\n\
                     [in @ 0x1] AVFoundation audio devices:\n[in @ 0x1] [0] Microphone\n";
        let [camera] = &macos_cameras(macos)[..] else { panic!("one camera is expected") };
        assert_eq!((&*camera.name, &*camera.input[5]), ("Desk Camera", "1:none"));
        let windows = "[dshow @ 1] \"Desk Camera\" (video)\r\n[dshow @ 1] \"Microphone\" (audio)\r\n";
        assert_eq!(
            windows_cameras(windows),
            [CameraDevice::new("Desk Camera", &["-f", "dshow", "-i", "video=Desk Camera"])]
        );
    }
}
