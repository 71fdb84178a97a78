fn warnings(pool) {
    let found = [];
    if pool.apy_reward != () && pool.apy != () && pool.apy_reward * 2 > pool.apy { found.push("most of the yield is rewards"); }
    if pool.il_risk == "yes" { found.push("it can suffer impermanent loss"); }
    if pool.outlier == true { found.push("DefiLlama marks the yield as an outlier"); }
    found
}

let action = #{protocols: "defi_protocols", chains: "defi_chains", yields: "defi_yields"}[view];
let found = call_tool("finance_api", params + #{action: action});
if is_error(found) { return found; }
if view == "yields" { found.pools = found.pools.map(|pool| pool + #{warnings: warnings(pool)}); }

let table = switch view {
    "yields" => text_table(["Pool", "Chain", "Yield", "Locked (USD)", "Risks"], found.pools.map(|pool| [
        `${pool.project} ${pool.symbol}`, pool.chain, `${grouped(pool.apy, 2)}%`, grouped(pool.tvl, 0), join(pool.warnings, "; "),
    ])),
    "chains" => text_table(["Chain", "Locked (USD)"], found.chains.map(|one| [one.name, grouped(one.tvl, 0)])),
    _ => text_table(["Protocol", "Category", "Locked (USD)", "7 days"], found.protocols.map(|one| [
        one.name, one.category, grouped(one.tvl, 0), percent(one.change_pct_7d),
    ])),
};
let is_risky = view == "yields" && found.pools.some(|pool| !pool.warnings.is_empty());
with_text(found, [if is_risky { "some of these yields have risks, which the last column names" }], [
    if table == "" { "Nothing fits." } else { table },
    `${found.source}, ${found.fetched_at}`,
])
