let opened = call_tool("playwright/browser_navigate", #{url: url});
if is_error(opened) { return opened; }
call_tool("playwright/browser_snapshot", #{})
