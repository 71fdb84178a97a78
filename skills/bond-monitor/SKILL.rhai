let found = call_tool("finance_api", params + #{action: "convertible_bonds"});
if is_error(found) { return found; }
if found.bonds.is_empty() && ctx.symbol != "" { throw `no convertible bond fits ${ctx.symbol}`; }

found.bonds = found.bonds.map(|bond| bond + #{
    above_call_trigger: if bond.stock_price != () && bond.call_trigger_price != () { bond.stock_price >= bond.call_trigger_price },
});
let callable = found.bonds.filter(|bond| bond.above_call_trigger == true).map(|bond| bond.name);
with_text(found, [if !callable.is_empty() { `the stock is at or above the call trigger for ${join(callable, ", ")}` }], [
    `Bonds that fit: ${found.matching}, by price plus premium (${found.source}, ${found.fetched_at})`,
    text_table(["Bond", "Price", "Change", "Premium", "Price + premium"], found.bonds.map(|bond| [
        `${bond.name} ${bond.symbol}`, grouped(bond.price), percent(bond.change_pct), percent(bond.premium_pct), grouped(bond.double_low),
    ])),
])
