category: finance/crypto
triggers: [恐慌贪婪, 恐惧贪婪, 恐慌指数, 币圈情绪, fear and greed, crypto sentiment]
permissions: [network]
tools: [finance_api]
read_only: true
parameters:
  type: object
  properties:
    days: {type: integer, minimum: 1, maximum: 365, default: 30}
    symbol: {type: string, default: BTC, description: The coin whose funding rate is shown.}
