permissions: [network, notify]
parameters:
  type: object
  properties:
    symbol: {type: string, description: "600519, 00700 or AAPL"}
    threshold: {type: number, default: 3}
  required: [symbol]
