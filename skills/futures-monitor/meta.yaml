category: finance/markets
triggers: [期货, 主力合约, 螺纹钢, 资金费率, 永续合约, futures contract, funding rate, perpetual]
permissions: [network, storage, notify]
tools: [finance_api, chart_generate, storage, notification]
parameters:
  type: object
  properties:
    symbol: {type: string}
    action: {enum: [quote, history, funding, alert], default: quote}
    period: {enum: [5d, 1mo, 3mo, 6mo, 1y], default: 1mo}
    threshold: {type: number, exclusiveMinimum: 0, default: 0.05, description: In percent per payment.}
    channel: {type: string}
  required: [symbol]
