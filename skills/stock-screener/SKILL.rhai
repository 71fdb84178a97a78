let found = call_tool("finance_api", params + #{action: "stock_screen"});
if is_error(found) { return found; }
let rows = found.stocks.map(|one| [`${one.name} ${one.symbol}`, grouped(one.price), percent(one.change_pct), grouped(one.pe_ratio), grouped(one.pb_ratio), grouped(one.market_cap, 0)]);
with_text(found, [if found.complete == false { "these are only the first that fit, and there may be more" }], [
    `Stocks that fit: ${rows.len()} (${found.source}, ${found.fetched_at})`,
    text_table(["Stock", "Price", "Change", "PE", "PB", "Market cap"], rows),
])
