let token = call_tool("finance_api", #{action: "token_security", chain: chain, address: address});
if is_error(token) { return token; }
let checks = #{dangers: [], cautions: [], unknown: []} + (token.checks ?? #{});
with_text(token, [
    if !checks.dangers.is_empty() { `DANGER: ${join(checks.dangers, ", ")}` },
    if !checks.cautions.is_empty() { `caution: ${join(checks.cautions, ", ")}` },
    if !checks.unknown.is_empty() { `not checked: ${join(checks.unknown, ", ")}` },
], [
    `${token.name} (${token.symbol}): ${token.verdict} (${token.source}, ${token.fetched_at})`,
    `Tax: ${grouped(token.buy_tax_pct)}% to buy and ${grouped(token.sell_tax_pct)}% to sell. Holders: ${grouped(token.holders)}.`,
])
