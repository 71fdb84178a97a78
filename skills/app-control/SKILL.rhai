let done = call_tool("app_control", params);
if is_error(done) { return done; }
with_text(done, [], [switch action {
    "list_apps" if done.windows.is_empty() => "No window is open.",
    "list_apps" => text_table(["Id", "App", "Title"], done.windows.map(|one| [one.id, one.app, one.title])),
    "screenshot" => `The screenshot of the ${done.area} is saved as ${done.path}`,
    "activate" => `${done.app} is in front.`,
    _ => `The keys were sent to ${done.app}.`,
}])
