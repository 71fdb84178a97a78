fn table(coins, currency) {
    text_table(["Coin", `Price (${currency})`, "24 hours", "Market cap"], coins.map(|coin| [
        coin.name, grouped(coin.price), percent(coin.change_pct_24h), grouped(coin.market_cap, 0),
    ]))
}

if ctx.symbol == "" {
    let largest = call_tool("finance_api", #{action: "crypto_markets", currency: currency, limit: limit});
    if is_error(largest) { return largest; }
    return with_text(largest, [], [table(largest.coins, largest.currency), `${largest.source}, ${largest.fetched_at}`]);
}
let coin = call_tool("finance_api", #{action: "crypto_price", symbol: ctx.symbol, currency: currency});
if is_error(coin) { return coin; }
let paragraphs = [table([coin], coin.currency), `${coin.source}, ${coin.time ?? coin.fetched_at}`];
if ctx.days == () { return with_text(coin, [], paragraphs); }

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
coin += #{
    since: history.prices[0].time,
    change_pct: if prices[0] > 0 { parse_float(fixed((prices[-1] / prices[0] - 1) * 100, 2)) },
    max_drawdown_pct: parse_float(fixed(drawdown * 100, 2)),
    chart: chart.output_path,
};
with_text(coin, [], paragraphs + [
    `Since ${coin.since}: ${percent(coin.change_pct)}, with a largest drawdown of ${coin.max_drawdown_pct}%`,
    `Chart: ${coin.chart}`,
])
