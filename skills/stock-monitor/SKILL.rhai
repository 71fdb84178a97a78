fn describe(quote) {
    `${quote.name} ${quote.symbol}: ${percent(quote.change_pct)}, ${grouped(quote.price)} ${quote.currency} ${quote.date}`.trim()
}

let has_level = ctx.below != () || ctx.above != ();
let has_condition = has_level || ctx.threshold != ();
let action = ctx.action ?? if has_condition { "alert" } else { "quote" };
if action != "alert" && has_condition { log_warn("no alert is checked unless `action` is `alert`"); }

if action == "quote" {
    let quote = call_tool("finance_api", #{action: "stock_quote", symbol: symbol});
    if is_error(quote) { return quote; }
    let age = if quote.before_open == true {
        "the market has not opened yet, so this is the previous close"
    } else if quote.stale == true {
        `the market has not traded today, so this is the close of ${quote.date}`
    };
    return with_text(quote, [age], [`${describe(quote)} (${quote.source})`]);
}

if action == "history" {
    let history = call_tool("finance_api", #{action: "stock_history", symbol: symbol, period: period});
    if is_error(history) { return history; }
    let days = history.klines;
    let closes = days.map(|day| day.close);
    let title = `${history.name ?? symbol} (${history.currency})`;
    let chart = call_tool("chart_generate", #{title: title, data: #{labels: days.map(|day| day.date), values: closes}});
    closes.sort();
    let change_pct = if days[0].close > 0 { parse_float(fixed((1.0 * days[-1].close / days[0].close - 1) * 100, 2)) };
    return with_text(#{
        symbol: history.symbol, name: history.name, currency: history.currency, source: history.source, first: days[0], last: days[-1],
        lowest_close: closes[0], highest_close: closes[-1], change_pct: change_pct, chart: chart.output_path,
    }, [], [
        `${title}: ${grouped(days[0].close)} on ${days[0].date} to ${grouped(days[-1].close)} on ${days[-1].date}, ${percent(change_pct)}. It closed between ${grouped(closes[0])} and ${grouped(closes[-1])} (${history.source}).`,
        `Chart: ${chart.output_path}`,
    ]);
}

let symbols = symbol.replace("，", ",").replace("、", ",").split(",");
if has_level && symbols.len() > 1 { throw "a price level is for one stock; run it once for each"; }
let move_pct = ctx.threshold ?? if !has_level { 3 };

// If one stock cannot be checked, the others are still checked. The run then fails, so that it does not look like a quiet day.
let checked = [];
let rows = [];
let failures = [];
for written in symbols {
    let quote = call_tool("finance_api", #{action: "stock_quote", symbol: written.trim()});
    let is_open = !is_error(quote) && quote.before_open != true;
    if is_error(quote) || is_open && move_pct != () && quote.change_pct == () {
        failures.push(`${written}: ${quote.error ?? "its change is unknown"}`);
        continue;
    }
    // Each reason is the key under which its last day is stored, and the words that are added to the message.
    let reasons = [];
    if is_open && move_pct != () {
        let way = if quote.change_pct < 0 { "down" } else { "up" };
        if abs(quote.change_pct) > move_pct && direction in [way, "both"] { reasons.push([`${way} ${1.0 * move_pct}`, ""]); }
    }
    if is_open && ctx.below != () && quote.price <= ctx.below { reasons.push([`below ${1.0 * ctx.below}`, `, at or below ${grouped(ctx.below)}`]); }
    if is_open && ctx.above != () && quote.price >= ctx.above { reasons.push([`above ${1.0 * ctx.above}`, `, at or above ${grouped(ctx.above)}`]); }
    let alerted = false;
    for reason in reasons {
        let key = `${quote.symbol} ${reason[0]} ${ctx.channel}`;
        let told = call_tool("storage", #{action: "get", key: key}).value;
        let sent = notify_once(key, told, quote.date ?? timestamp() / 86400, #{channel: ctx.channel, message: describe(quote) + reason[1]});
        if is_error(sent) { failures.push(`${written}: ${sent.error}`); } else { alerted = alerted || sent.status != "skipped"; }
    }
    checked.push(#{symbol: quote.symbol, price: quote.price, change_pct: quote.change_pct, date: quote.date, has_moved: !reasons.is_empty(), alerted: alerted});
    let state = if alerted { "sent" } else if !is_open { "before the open" } else if reasons.is_empty() { "not due" } else { "due, not sent now" };
    rows.push([`${quote.name} ${quote.symbol}`, grouped(quote.price), percent(quote.change_pct), quote.date, state]);
}
let result = with_text(#{checked: checked}, failures, [text_table(["Stock", "Price", "Change", "Date", "Alert"], rows)]);
if !failures.is_empty() { result.error = join(failures, "; "); }
result
