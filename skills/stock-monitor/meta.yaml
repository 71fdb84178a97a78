category: finance/markets
triggers: [股价, 行情, 盯盘, 涨跌提醒, K线, stock price, stock quote, price alert]
examples: [茅台跌到 1500 提醒我]
permissions: [network, storage, notify]
tools: [finance_api, chart_generate, storage, notification]
parameters:
  type: object
  properties:
    symbol: {type: string}
    action: {enum: [quote, history, alert], description: "Default: alert if below, above or threshold is given, or else quote."}
    period: {enum: [5d, 1mo, 3mo, 6mo, 1y, 2y, 5y], default: 1mo}
    below: {type: number}
    above: {type: number}
    threshold: {type: number, exclusiveMinimum: 0, description: "In percent. Default: 3, unless below or above is given."}
    direction: {enum: [down, up, both], default: down}
    channel: {type: string}
  required: [symbol]
