fn describe(transfer) {
    let token = transfer.token;
    let name = if token.is_known { token.symbol } else { `${token.symbol} (unverified token ${token.address})`.trim() };
    let what = if transfer.amount == () { `NFT #${transfer.nft_id} of` } else if token.decimals == () { `${transfer.amount} smallest units of` } else { grouped(transfer.amount) };
    let way = switch transfer.direction {
        "in" => `Received ${what} ${name} from ${transfer.from}`,
        "out" => `Sent ${what} ${name} to ${transfer.to}`,
        _ => `Sent ${what} ${name} to itself`,
    };
    `${way}${if transfer.amount == "0" { ", which is probably forged" }} ${transfer.transaction}`
}

// A look that sends nothing has a cursor of its own, so that it cannot swallow a schedule's message.
let key = `${chain} ${address.to_lower()} ${(ctx.token ?? "").to_lower()} ${if send { `to ${ctx.channel}` }}`;
let cursor = call_tool("storage", #{action: "get", key: key}).value;
let found = call_tool("chain_api", #{action: "new_transfers", chain: chain, address: address, token: ctx.token, cursor: cursor});
if is_error(found) { return found; }
let next = found.remove("cursor");
let native = found.native;

let lines = [];
if native?.change != () { lines.push(`${native.symbol} changed by ${grouped(native.change)} to ${grouped(native.balance)}`); }
lines += found.reverted.map(|transaction| `Reverted by the chain: ${transaction}`);
// Known tokens come first, so that a flood of spam cannot push them out of the message.
lines += (found.transfers.filter(|one| one.token.is_known) + found.transfers.filter(|one| !one.token.is_known)).map(|one| describe(one));
if lines.len() > 30 { lines = lines.extract(0, 30) + [`And ${lines.len() - 30} more, up to block ${found.last_block}.`]; }

found.alerted = false;
if send && !lines.is_empty() {
    let sent = notify_once(key, cursor, next, #{channel: ctx.channel, title: `${address} on ${chain}`, message: join(lines, "\n")});
    if is_error(sent) { return found + sent; }
    found.alerted = sent.status != "skipped";
} else {
    call_tool("storage", #{action: "swap", key: key, expected: cursor, value: next});
}
let quiet = if found.is_first { `Watching ${address} on ${chain} from block ${found.last_block}.` } else { `Nothing is new up to block ${found.last_block}.` };
with_text(found, [], [
    if lines.is_empty() { quiet } else { join(lines, "\n") },
    if native != () && native.change == () { `Balance: ${grouped(native.balance)} ${native.symbol}` },
])
