category: devices
triggers: [摄像头, 拍照, 拍张照, 自拍, webcam, take a photo, selfie]
permissions: [camera]
tools: [camera_capture]
parameters:
  type: object
  properties:
    action: {enum: [capture, list], default: capture}
    device_index: {type: integer, minimum: 0, default: 0}
    format: {enum: [jpg, png], default: jpg}
