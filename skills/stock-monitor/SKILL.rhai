if action == "quote" {
    return call_tool("finance_api", #{action: "stock_quote", symbol: symbol});
}

if action == "history" {
    let history = call_tool("finance_api", #{action: "stock_history", symbol: symbol, period: period});
    if is_error(history) { return history; }
    let days = history.klines;
    let closes = days.map(|day| day.close);
    let chart = call_tool("chart_generate", #{
        title: `${history.name ?? symbol} (${history.currency})`,
        data: #{labels: days.map(|day| day.date), values: closes},
    });
    closes.sort();
    return #{
        symbol: history.symbol, name: history.name, currency: history.currency, source: history.source,
        first: days[0], last: days[-1], lowest_close: closes[0], highest_close: closes[-1],
        change_pct: if days[0].close > 0 { parse_float(fixed((1.0 * days[-1].close / days[0].close - 1) * 100, 2)) },
        chart: chart.output_path,
    };
}

// If one stock cannot be checked, the others are still checked. The run then fails, so that it does not look like a quiet day.
let checked = [];
let failures = [];
for written in symbol.replace("，", ",").replace("、", ",").split(",") {
    let quote = call_tool("finance_api", #{action: "stock_quote", symbol: written.trim()});
    if is_error(quote) || quote.change_pct == () {
        failures.push(`${written}: ${quote.error ?? "its change is unknown"}`);
        continue;
    }
    let way = if quote.change_pct < 0 { "down" } else { "up" };
    let has_moved = abs(quote.change_pct) > threshold && direction in [way, "both"];
    let key = `${quote.symbol} ${way} ${1.0 * threshold} ${ctx.channel}`;
    let day = quote.date ?? timestamp() / 86400;
    let is_new = has_moved && call_tool("storage", #{action: "get", key: key}).value != day;
    if is_new {
        let text = `${quote.name} ${quote.symbol}: ${quote.change_pct}%, ${quote.price} ${quote.currency} ${quote.date}`;
        let sent = message(#{channel: ctx.channel, message: text.trim()});
        if is_error(sent) { return sent; }
        call_tool("storage", #{action: "set", key: key, value: day});
    }
    checked.push(#{symbol: quote.symbol, change_pct: quote.change_pct, date: quote.date, has_moved: has_moved, alerted: is_new});
}
if failures.is_empty() { #{checked: checked} } else { #{checked: checked, error: join(failures, "; ")} }
