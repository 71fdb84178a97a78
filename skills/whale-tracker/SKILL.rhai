if action == "holders" {
    let found = call_tool("chain_api", #{action: "top_holders", chain: chain, token: token, limit: limit});
    if is_error(found) { return found; }
    let rows = found.holders.map(|holder| [holder.address, grouped(holder.amount), `${grouped(holder.share_pct)}%`, if holder.is_contract == true { "contract" }]);
    return with_text(found, [], [`The largest holders of ${found.token.symbol} on ${chain}`, text_table(["Address", "Amount", "Of supply", ""], rows)]);
}

if action == "transfers" {
    let found = call_tool("chain_api", #{action: "large_transfers", chain: chain, token: token, min_amount: min_amount, minutes: minutes, limit: limit});
    if is_error(found) { return found; }
    let rows = found.transfers.map(|transfer| [grouped(transfer.amount), transfer.from, transfer.to, transfer.block]);
    return with_text(found, [], [
        `Transfers of at least ${grouped(min_amount)} ${found.token.symbol} on ${chain} from ${found.from_time} to ${found.to_time}: ${found.count}`,
        text_table(["Amount", "From", "To", "Block"], rows),
    ]);
}

let key = `${chain} ${token.to_lower()} ${1.0 * min_amount} ${ctx.channel}`;
let cursor = call_tool("storage", #{action: "get", key: key}).value;
let found = call_tool("chain_api", #{action: "new_transfers", chain: chain, token: token, min_amount: min_amount, cursor: cursor});
if is_error(found) { return found; }
let next = found.remove("cursor");
let lines = found.transfers.map(|transfer| `${grouped(transfer.amount)} ${transfer.token.symbol} from ${transfer.from} to ${transfer.to} ${transfer.transaction}`)
    + found.reverted.map(|transaction| `Reverted by the chain: ${transaction}`);
if lines.len() > 40 { lines = lines.extract(0, 40) + [`And ${lines.len() - 40} more; raise min_amount to hear of fewer.`]; }
if lines.is_empty() {
    call_tool("storage", #{action: "swap", key: key, expected: cursor, value: next});
    found.alerted = false;
} else {
    let sent = notify_once(key, cursor, next, #{channel: ctx.channel, title: `Large transfers on ${chain}`, message: join(lines, "\n")});
    if is_error(sent) { return found + sent; }
    found.alerted = sent.status != "skipped";
}
let quiet = if found.is_first { "Watching starts now." } else { "There is no new large transfer." };
with_text(found, [], [if lines.is_empty() { quiet } else { join(lines, "\n") }])
