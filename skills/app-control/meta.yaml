category: devices
triggers: [切换窗口, 桌面应用, 屏幕截图, 截屏, switch window, desktop app, open windows, type into]
permissions: [desktop.read, desktop.control]
tools: [app_control]
parameters:
  type: object
  properties:
    action: {enum: [list_apps, screenshot, activate, type, press_key], default: list_apps}
    app: {type: string}
    text: {type: string}
    key: {type: string}
