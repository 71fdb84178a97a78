if action == "list" {
    let found = call_tool("camera_capture", #{action: "list"});
    if is_error(found) { return found; }
    let table = text_table(["device_index", "Camera"], found.cameras.map(|one| [one.device_index, one.name]));
    return with_text(found, [], [if found.cameras.is_empty() { "This machine has no camera." } else { table }]);
}
let photo = call_tool("camera_capture", #{action: "capture", device_index: device_index, format: format});
if is_error(photo) { return photo; }
with_text(photo, [], [`The photo is saved as ${photo.path}`])
