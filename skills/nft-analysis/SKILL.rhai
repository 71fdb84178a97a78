let found = call_tool("finance_api", #{action: "nft_collection", symbol: collection, chain: chain});
if is_error(found) { return found; }
found.owners_pct = if found.owners != () && found.supply != () { parse_float(fixed(100.0 * found.owners / found.supply, 1)) };
let is_thin = found.floor != () && found.volume_24h != () && found.volume_24h < 3 * found.floor;
with_text(found, [
    if found.floor == () { "no floor price is known" },
    if is_thin { "the day's volume is less than three sales at the floor, so the floor says little about what an item would fetch" },
], [
    `${found.name} (${found.platform}, ${found.source}, ${found.fetched_at})`,
    text_table(["Figure", "Value"], [
        ["Floor", `${grouped(found.floor)} ${found.currency} ($${grouped(found.floor_usd, 0)}), ${percent(found.floor_change_pct_24h)} in 24 hours`],
        ["Volume in 24 hours", `${grouped(found.volume_24h, 2)} ${found.currency} ($${grouped(found.volume_24h_usd, 0)})`],
        ["Owners", `${grouped(found.owners)} for ${grouped(found.supply)} items`],
    ]),
])
