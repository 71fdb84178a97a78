category: finance/markets
triggers: [财经日报, 市场日报, 早报, 大盘, 收盘总结, market report, market summary]
permissions: [network, notify]
tools: [finance_api, notification]
parameters:
  type: object
  properties:
    watchlist: {type: string, default: "", description: "Codes or names, separated by commas."}
    coins: {type: integer, minimum: 0, maximum: 20, default: 3, description: How many of the largest coins.}
    language: {enum: [zh, en], default: zh}
    send: {type: boolean, default: false}
    channel: {type: string, description: "The channel's name, if the config has several."}
