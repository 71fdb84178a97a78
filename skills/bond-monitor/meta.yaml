category: finance/markets
triggers: [可转债, 转债, 双低, 转股溢价率, 强赎, convertible bond]
permissions: [network]
tools: [finance_api]
read_only: true
parameters:
  type: object
  properties:
    symbol: {type: string}
    max_price: {type: number}
    max_premium_pct: {type: number}
    limit: {type: integer, minimum: 1, maximum: 100, default: 15}
