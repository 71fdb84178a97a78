category: finance/crypto
triggers: [加密货币, 比特币, 以太坊, 币价, 虚拟货币, crypto, bitcoin, BTC, ETH]
permissions: [network, storage]
tools: [finance_api, chart_generate]
parameters:
  type: object
  properties:
    symbol: {type: string}
    days: {type: integer, minimum: 2, maximum: 365}
    currency: {type: string, default: usd}
    limit: {type: integer, minimum: 1, maximum: 100, default: 10}
