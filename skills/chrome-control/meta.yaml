category: devices
triggers: [浏览器, 打开网页, 网页截图, 填表, Chrome, browser]
permissions: [mcp:playwright]
tools:
  - playwright/browser_navigate
  - playwright/browser_navigate_back
  - playwright/browser_snapshot
  - playwright/browser_click
  - playwright/browser_type
  - playwright/browser_select_option
  - playwright/browser_press_key
  - playwright/browser_handle_dialog
  - playwright/browser_wait_for
  - playwright/browser_take_screenshot
  - playwright/browser_close
parameters:
  type: object
  properties:
    url: {type: string, pattern: "^https?://"}
  required: [url]
