if action == "indicators" && ctx.strategy == () {
    let found = call_tool("finance_api", #{action: "crypto_indicators", symbol: symbol, candle: interval});
    if is_error(found) { return found; }
    let places = if found.close >= 100 { 2 } else if found.close >= 0.1 { 4 } else { 10 };
    let names = ["close", "sma_20", "sma_50", "sma_200", "ema_20", "bollinger_lower", "bollinger_upper", "macd", "macd_signal", "rsi_14"];
    return with_text(found, [if found.candles < 200 { `there are only ${found.candles} candles, so some indicators are missing or rough` }], [
        `${found.symbol} at the close of the ${interval} candle that opened at ${found.time} (${found.source})`,
        text_table(["Indicator", "Value"], names.map(|name| [name, grouped(found[name], if name == "rsi_14" { 1 } else { places })])),
    ]);
}

let test = call_tool("finance_api", params + #{action: "crypto_backtest", candle: interval});
if is_error(test) { return test; }
let row = |name, result| [name, percent(result.return_pct), `${grouped(result.max_drawdown_pct, 2)}%`];
let trades = test.trades.map(|trade| [trade.bought, grouped(trade.buy_price), trade.sold ?? "still held", grouped(trade.sell_price), percent(trade.return_pct)]);
with_text(test, [if test.trade_count < 30 { `with only ${test.trade_count} trades, the result may well be luck` }], [
    `${test.symbol} from ${test.from} to ${test.to}: ${test.rule}, with a fee of ${grouped(test.fee_pct)}% each way (${test.source}). Trades: ${test.trade_count}, of which ${test.winning_trades} won.`,
    text_table(["", "Return", "Largest drawdown"], [row.call("Strategy", test.strategy), row.call("Holding", test.holding)]),
    text_table(["Bought", "At", "Sold", "At", "Return"], trades),
])
