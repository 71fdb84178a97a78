let index = call_tool("finance_api", #{action: "fear_greed", days: days + 1});
if is_error(index) { return index; }
let swap = call_tool("finance_api", #{action: "perpetual_funding", symbol: symbol});
let has_funding = !is_error(swap);

let all = index.days;
let values = all.map(|day| day.value);
values.sort();
let earlier = [1, 7, all.len() - 1].filter(|back| back > 0 && back < all.len());
earlier.dedup();
with_text(#{latest: all[0], earlier: earlier.map(|back| all[back]), lowest: values[0], highest: values[-1], funding: if has_funding { swap }, source: index.source}, [
    if index.stale { `the newest value is from ${all[0].date}` },
    if !has_funding { `the funding rate is missing: ${swap.error}` },
], [
    `Fear & Greed Index: ${all[0].value}, ${all[0].label}, on ${all[0].date} (${index.source}). Since ${all[-1].date} it has been between ${values[0]} and ${values[-1]}.`,
    text_table(["Date", "Index", "Label"], earlier.map(|back| [all[back].date, all[back].value, all[back].label])),
    if has_funding { `${swap.symbol} funding: ${grouped(swap.funding_pct)}% every ${grouped(swap.interval_hours)} hours, ${percent(swap.funding_yearly_pct)} a year (${swap.source})` },
])
