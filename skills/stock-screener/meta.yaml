category: finance/markets
triggers: [选股, 筛选股票, 涨幅榜, 跌幅榜, 低估值, stock screener, top gainers]
permissions: [network]
tools: [finance_api]
read_only: true
parameters:
  type: object
  properties:
    market: {enum: [cn, hk, us], default: cn}
    sort: {enum: [market_cap, gainers, losers, amount], default: market_cap}
    limit: {type: integer, minimum: 1, maximum: 100, default: 20}
    max_pe: {type: number}
    max_pb: {type: number}
    min_price: {type: number}
    max_price: {type: number}
    min_change_pct: {type: number}
    max_change_pct: {type: number}
    min_market_cap: {type: number}
    max_market_cap: {type: number}
  additionalProperties: false
