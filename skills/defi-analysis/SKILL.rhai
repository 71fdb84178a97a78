fn warnings(pool) {
    let found = [];
    if pool.apy_reward != () && pool.apy != () && pool.apy_reward * 2 > pool.apy { found.push("most of the yield is rewards"); }
    if pool.il_risk == "yes" { found.push("it can suffer impermanent loss"); }
    if pool.outlier == true { found.push("DefiLlama marks the yield as an outlier"); }
    found
}

let found = call_tool("finance_api", params + #{action: `defi_${view}`});
if !is_error(found) && view == "yields" {
    found.pools = found.pools.map(|pool| pool + #{warnings: warnings(pool)});
}
found
