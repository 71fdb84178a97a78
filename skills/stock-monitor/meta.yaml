triggers: [股价, 行情, 盯盘, 涨跌提醒, K线, stock price, stock quote, price alert]
permissions: [network, storage, notify]
tools: [finance_api, chart_generate, storage, notification]
parameters:
  type: object
  properties:
    symbol: {type: string, description: "A code or a name. An alert takes several, separated by commas."}
    action: {enum: [quote, history, alert], default: quote}
    period: {enum: [5d, 1mo, 3mo, 6mo, 1y, 2y, 5y], default: 1mo}
    threshold: {type: number, exclusiveMinimum: 0, default: 3, description: In percent.}
    direction: {enum: [down, up, both], default: down}
    channel: {type: string, description: "The channel's name, if the config has several."}
  required: [symbol]
