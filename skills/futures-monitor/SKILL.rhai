if action == "quote" {
    let found = call_tool("finance_api", #{action: "futures_quote", symbol: symbol});
    if is_error(found) { return found; }
    let one = found.contract;
    let rows = (found.curve ?? []).map(|month| [month.code, grouped(month.price), percent(month.change_pct), grouped(month.open_interest), if month.code == found.main { "main" }]);
    return with_text(found, [
        if found.curve == () { "only the main contract is known, because the first source did not answer" },
        if one.price == () { `${one.code} has not traded in this session` },
    ], [
        `${one.name} (${one.code}): ${grouped(one.price)}, ${percent(one.change_pct)} on the last settlement, at ${one.time ?? "an unknown time"} (${found.source})`,
        text_table(["Contract", "Price", "Change", "Open interest", ""], rows),
    ]);
}

if action == "history" {
    let history = call_tool("finance_api", #{action: "futures_history", symbol: symbol, period: period});
    if is_error(history) { return history; }
    let days = history.klines;
    let chart = call_tool("chart_generate", #{title: history.name, data: #{labels: days.map(|day| day.date), values: days.map(|day| day.close)}});
    let change_pct = if days[0].close > 0 { parse_float(fixed((1.0 * days[-1].close / days[0].close - 1) * 100, 2)) };
    return with_text(#{code: history.code, first: days[0], last: days[-1], change_pct: change_pct, chart: chart.output_path, source: history.source}, [], [
        `${history.name} (${history.code}): ${grouped(days[0].close)} on ${days[0].date} to ${grouped(days[-1].close)} on ${days[-1].date}, ${percent(change_pct)} (${history.source})`,
        `Chart: ${chart.output_path}`,
    ]);
}

let swap = call_tool("finance_api", #{action: "perpetual_funding", symbol: symbol});
if is_error(swap) { return swap; }
let rate = `${swap.symbol} funding: ${grouped(swap.funding_pct)}% every ${grouped(swap.interval_hours)} hours, ${percent(swap.funding_yearly_pct)} a year, due at ${swap.next_funding ?? "an unknown time"} (${swap.source})`;
if action == "alert" {
    swap.alerted = false;
    if abs(swap.funding_pct) > threshold {
        let key = `${swap.symbol} ${1.0 * threshold} ${ctx.channel}`;
        let told = call_tool("storage", #{action: "get", key: key}).value;
        let sent = notify_once(key, told, swap.next_funding ?? timestamp() / 28800, #{channel: ctx.channel, message: rate});
        if is_error(sent) { return sent; }
        swap.alerted = sent.status != "skipped";
    }
}
with_text(swap, [], [rate, `Mark price ${grouped(swap.mark_price)}, open interest ${grouped(swap.open_interest)} coins`, if swap.alerted == true { "An alert was sent." }])
