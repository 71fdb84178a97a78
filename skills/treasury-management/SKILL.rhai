fn months(value, spend) { if value != () && spend != () { floor(10.0 * value / spend) / 10 } }

let safe = call_tool("chain_api", #{action: "safe_report", chain: chain, address: address});
if is_error(safe) { return safe; }
safe.runway_months = months(safe.value_usd, ctx.monthly_spend);
safe.stablecoin_runway_months = months(safe.stablecoins_usd, ctx.monthly_spend);
let pending = safe.pending ?? [];
let payment = |one| if one.token_recipient != () { `${one.token_units} smallest units to ${one.token_recipient}` } else { one.native_amount };
with_text(safe, [if pending.some(|one| one.kind == "delegate call") { "a pending transaction is a delegate call, which can do anything with the Safe" }], [
    `${safe.address} on ${chain} holds $${grouped(safe.value_usd, 0)}, of which $${grouped(safe.stablecoins_usd, 0)} is in stablecoins.`,
    if ctx.monthly_spend != () {
        `Runway at $${grouped(ctx.monthly_spend, 0)} a month: ${grouped(safe.stablecoin_runway_months)} months on stablecoins, and ${grouped(safe.runway_months)} on everything at today's prices.`
    },
    text_table(["Asset", "Amount", "USD"], safe.holdings.map(|one| [one.symbol, grouped(one.amount), grouped(one.value_usd, 0)])),
    `${safe.threshold} of these ${safe.owners.len()} must sign: ${join(safe.owners, ", ")}`,
    if safe.pending == [] { "No payment is pending." },
    text_table(["Pending", "Kind", "To", "Amount", "Signed"], pending.map(|one| [one.nonce, one.kind, one.to, payment.call(one), `${one.confirmations} of ${safe.threshold}`])),
])
