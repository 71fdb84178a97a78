fn line(name, price, change_pct, time) {
    let change = if change_pct == () { "?" } else if change_pct > 0 { `+${fixed(change_pct, 2)}%` } else { `${fixed(change_pct, 2)}%` };
    `${name}  ${price ?? "?"}  ${change}  ${time}`.trim()
}

let words = if language == "zh" {
    #{indexes: "指数", watchlist: "自选股", coins: "加密货币 (USD, 24h)", missing: "未能获取", sources: "来源"}
} else {
    #{indexes: "Indexes", watchlist: "Watchlist", coins: "Coins (USD, 24h)", missing: "Not available", sources: "Sources"}
};
let lines = [];
let missing = [];
let sources = #{};

let market = call_tool("finance_api", #{action: "market_overview"});
if is_error(market) {
    missing.push(`${words.indexes}: ${market.error}`);
} else {
    lines += [words.indexes] + market.indexes.map(|index| line(index.name, index.price, index.change_pct, index.time)) + [""];
    sources[market.source] = market.fetched_at;
}

let own = [];
for symbol in watchlist.replace("，", ",").replace("、", ",").split(",") {
    if symbol.trim() == "" { continue; }
    let quote = call_tool("finance_api", #{action: "stock_quote", symbol: symbol});
    if is_error(quote) {
        missing.push(`${symbol}: ${quote.error}`);
    } else {
        own.push(line(quote.name ?? symbol, `${quote.price} ${quote.currency}`, quote.change_pct, quote.date));
        sources[quote.source] = quote.fetched_at;
    }
}
if !own.is_empty() { lines += [words.watchlist] + own + [""]; }

if coins > 0 {
    let largest = call_tool("finance_api", #{action: "crypto_markets", limit: coins});
    if is_error(largest) {
        missing.push(`${words.coins}: ${largest.error}`);
    } else {
        lines += [words.coins] + largest.coins.map(|coin| line(coin.name, coin.price, coin.change_pct_24h, ())) + [""];
        sources[largest.source] = largest.fetched_at;
    }
}

if lines.is_empty() { throw join(missing, "; "); }
if !missing.is_empty() { lines = [words.missing] + missing + [""] + lines; }
lines.push(words.sources);
for source in sources.keys() { lines.push(`${source} ${sources[source]}`); }

let text = join(lines, "\n");
if send { message(#{channel: ctx.channel, message: text}); }
#{text: text, warnings: missing, missing: missing, sent: send}
