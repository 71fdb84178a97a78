if ctx.symbol == "" {
    return call_tool("finance_api", #{action: "crypto_markets", currency: currency, limit: limit});
}
let coin = call_tool("finance_api", #{action: "crypto_price", symbol: ctx.symbol, currency: currency});
if is_error(coin) || ctx.days == () { return coin; }

let history = call_tool("finance_api", #{action: "crypto_history", symbol: ctx.symbol, currency: currency, days: ctx.days});
if is_error(history) { return history; }
let prices = history.prices.map(|point| 1.0 * point.price);
let peak = 0.0;
let drawdown = 0.0;
for price in prices {
    peak = max(peak, price);
    if peak > 0 { drawdown = max(drawdown, 1 - price / peak); }
}
let chart = call_tool("chart_generate", #{
    title: `${coin.name} (${coin.currency})`,
    data: #{labels: history.prices.map(|point| str_truncate(point.time, 10)), values: prices},
});
coin + #{
    since: history.prices[0].time,
    change_pct: if prices[0] > 0 { parse_float(fixed((prices[-1] / prices[0] - 1) * 100, 2)) },
    max_drawdown_pct: parse_float(fixed(drawdown * 100, 2)),
    chart: chart.output_path,
}
