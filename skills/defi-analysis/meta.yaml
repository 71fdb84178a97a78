category: finance/crypto
triggers: [DeFi, TVL, 锁仓量, 流动性挖矿, 年化收益, APY, yield farming]
permissions: [network]
tools: [finance_api]
read_only: true
parameters:
  type: object
  properties:
    view: {enum: [protocols, chains, yields], default: protocols}
    query: {type: string, description: Part of the name of a protocol or a token.}
    chain: {type: string}
    min_tvl: {type: number, default: 10000000}
    limit: {type: integer, minimum: 1, maximum: 100, default: 10}
