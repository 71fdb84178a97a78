// Returns the column of the first of `names` that the row has, ignoring letter case and a unit in brackets.
fn column(cells, names) {
    let plain = cells.map(|cell| match_regex(cell.to_lower().replace("_", " "), "^[^(（]*")[0].trim());
    for name in names {
        if name in plain { return plain.index_of(name); }
    }
}

fn cents(number) { if number != () { parse_float(fixed(number, 2)) } }

// Returns false if the name in the file shows that its code means something else, as a fund's code often does.
fn is_same_security(name, quote) {
    if match_regex(name, "混合|债券型|货币|联接|股票型|理财|(?i:\\bmoney market\\b)").len() > 0 && !(quote.name ?? "").contains(name) { return false; }
    // Exchanges add marks such as XD, *ST and -W to a name. Names in two languages cannot be compared.
    let han = |text| text.to_chars().filter(|c| c >= '一' && c <= '鿿');
    let ours = han.call(name);
    let theirs = han.call(quote.name ?? "");
    if ours.is_empty() || theirs.is_empty() || !match_regex(quote.symbol, "^[A-Z]").is_empty() { return true; }
    let common = ours.filter(|c| c in theirs).len();
    // A Hong Kong name may be in traditional characters here and in simplified ones there.
    common * 4 >= min(ours.len(), theirs.len()) * (if quote.symbol.len() == 5 { 1 } else { 3 })
}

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
    let name = (if at.name != () { row.cells.get(at.name) }) ?? "";
    let shares = row.numbers.get(at.shares);
    if row.cells.some(|cell| cell.to_lower() in ["合计", "总计", "小计", "合計", "total", "account total"]) { continue; }
    if code == "" {
        if name != "" || shares != () { unpriced.push(`${join(row.cells.filter(|cell| cell != ""), " ")}: it has no code`); }
        continue;
    }
    // CASH and USD are also the tickers of a bank and a fund, which a name can tell.
    let is_money = !match_regex(code, "^(?i:cash\\b.*|usd|cny|rmb|hkd|eur|现金|人民币|美元|港币|.*\\*\\*)$").is_empty();
    if is_money && match_regex(name, "(?i)pathward|proshares").is_empty() {
        unpriced.push(`${code}: it is cash, and not a security`);
        continue;
    }
    if shares == () || shares < 0 {
        unpriced.push(`${code}: "${row.cells.get(at.shares)}" is no number of shares held`);
        continue;
    }
    if shares == 0 { continue; }

    // A spreadsheet drops the leading zeros of both 000858 and 00700. Only the name tells which market is meant.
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
    if !is_same_security(name, quote) {
        unpriced.push(`${code} ${name}: that code is the listed security ${quote.name}; funds that are not listed have no price here`);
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
let paragraphs = [];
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
    let whole = portfolios[-1];
    paragraphs += [
        `${currency}: value ${grouped(whole.value, 2)}, gain ${grouped(whole.gain, 2)}. It is as concentrated as ${whole.effective_positions} equal positions.`,
        text_table(["Security", "Shares", "Price", "Value", "Weight", "Gain", "Date"], rows.map(|one| [
            `${one.name} ${one.symbol}`, grouped(one.shares), grouped(one.price), grouped(one.value, 2), `${grouped(one.weight_pct, 1)}%`, percent(one.gain_pct), one.date,
        ])),
    ];
}
with_text(#{portfolios: portfolios, unpriced: unpriced}, unpriced.map(|cause| `left out: ${cause}`), paragraphs)
