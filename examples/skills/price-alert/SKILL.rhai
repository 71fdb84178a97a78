let quote = call_tool("finance_api", #{action: "stock_quote", symbol: symbol});
let has_fallen = quote.change_pct < -threshold;
if has_fallen {
    message(`${quote.name} ${symbol}: ${quote.change_pct}%`);
}
#{change_pct: quote.change_pct, alerted: has_fallen}
