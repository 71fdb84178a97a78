// Returns the column of the first of `names` that the row has, ignoring letter case and a unit in brackets.
fn column(cells, names) {
    let plain = cells.map(|cell| match_regex(cell.to_lower().replace("_", " "), "^[^(（]*")[0].trim());
    for name in names {
        if name in plain { return plain.index_of(name); }
    }
}

fn cents(number) { if number != () { parse_float(fixed(number, 2)) } }

let table = call_tool("read_table", #{path: path, encoding: ctx.encoding});
if is_error(table) { return table; }

let at = ();
let held = #{};
let unpriced = [];
for row in table.rows {
    // Brokers put a summary of the account above the header.
    let header = #{
        code: column(row.cells, ["证券代码", "股票代码", "代码", "證券代碼", "股票代碼", "代碼", "symbol", "ticker", "code"]),
        shares: column(row.cells, ["股票余额", "证券数量", "持仓数量", "持股数量", "持有数量", "股份余额", "当前持仓", "持仓", "数量", "股数", "數量", "股數", "shares", "quantity", "qty", "position"]),
        cost: column(row.cells, ["成本价", "摊薄成本价", "参考成本价", "买入均价", "成本價", "cost price", "cost per share", "average cost", "avg cost", "average cost basis", "成本", "cost"]),
        name: column(row.cells, ["证券名称", "股票名称", "名称", "名稱", "name"]),
    };
    if header.code != () && header.shares != () { at = header; continue; }
    if at == () { continue; }

    let code = row.cells.get(at.code) ?? "";
    if code.to_lower() in ["", "合计", "总计", "合計", "total", "account total"] { continue; }
    let shares = row.numbers.get(at.shares);
    if shares == () || shares < 0 {
        unpriced.push(`${code}: "${row.cells.get(at.shares)}" is no number of shares held`);
        continue;
    }
    if shares == 0 { continue; }

    // A spreadsheet drops the leading zeros of both 000858 and 00700. Only the name tells which market is meant.
    let name = if at.name != () { row.cells.get(at.name) };
    let quote = ();
    if match_regex(code, "^\\d{1,4}$").is_empty() {
        quote = call_tool("finance_api", #{action: "stock_quote", symbol: code});
    } else {
        let found = if name != "" { call_tool("finance_api", #{action: "stock_search", query: name}) };
        let fitting = if found != () && !is_error(found) { found.matches } else { [] };
        fitting.retain(|listing| !match_regex(listing.symbol, `^0*${code}$`).is_empty());
        quote = if fitting.len() == 1 {
            call_tool("finance_api", #{action: "stock_quote", symbol: fitting[0].symbol})
        } else {
            #{error: "the code has lost its leading zeros; save the column as text, or add a column of names"}
        };
    }
    if is_error(quote) {
        unpriced.push(`${code}: ${quote.error}`);
        continue;
    }

    let cost = if at.cost != () { row.numbers.get(at.cost) };
    let position = held[quote.symbol] ?? #{quote: quote, shares: 0.0, cost: 0.0};
    position.shares += shares;
    position.cost = if position.cost != () && cost != () { position.cost + cost * shares };
    held[quote.symbol] = position;
}
if at == () { throw `${path} has no header with a column of codes (证券代码, symbol) and one of shares (持仓数量, shares)`; }
if held.is_empty() { throw `nothing in ${path} could be priced. ${join(unpriced, "; ")}`; }

let by_currency = #{};
for position in held.values() {
    let currency = position.quote.currency;
    by_currency[currency] = (by_currency[currency] ?? []) + [position + #{value: position.shares * position.quote.price}];
}

let portfolios = [];
for currency in by_currency.keys() {
    let positions = by_currency[currency];
    positions.sort(|a, b| sign(b.value - a.value));
    let value = positions.reduce(|sum, position| sum + position.value, 0.0);
    let cost = if positions.all(|position| position.cost != ()) { positions.reduce(|sum, position| sum + position.cost, 0.0) };
    let rows = [];
    let squares = 0.0;
    for position in positions {
        let gain = if position.cost != () { position.value - position.cost };
        squares += (position.value / value) ** 2;
        rows.push(#{
            symbol: position.quote.symbol, name: position.quote.name, shares: position.shares, price: position.quote.price,
            value: cents(position.value), weight_pct: cents(position.value / value * 100), gain: cents(gain),
            gain_pct: if gain != () && position.cost > 0 { cents(gain / position.cost * 100) },
            date: position.quote.date, source: position.quote.source,
        });
    }
    portfolios.push(#{
        currency: currency, value: cents(value), gain: if cost != () { cents(value - cost) },
        largest_weight_pct: rows[0].weight_pct, effective_positions: cents(1 / squares), positions: rows,
    });
}
#{portfolios: portfolios, unpriced: unpriced}
