category: finance/crypto
triggers: [回测, 双均线, 量化策略, 技术指标, 布林带, backtest, RSI, MACD, 均线, 日线, 金叉, moving average crossover]
permissions: [network]
tools: [finance_api]
read_only: true
parameters:
  type: object
  properties:
    symbol: {type: string}
    action: {enum: [indicators, backtest], default: indicators}
    interval: {enum: [1h, 4h, 1d, 1w], default: 1d}
    strategy: {enum: [sma_cross, ema_cross, macd, rsi, bollinger]}
    fast: {type: integer, default: 20}
    slow: {type: integer, default: 50}
    days: {type: integer, default: 365}
    fee_pct: {type: number, default: 0.1}
  required: [symbol]
