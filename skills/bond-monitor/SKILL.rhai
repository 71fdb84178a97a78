let found = call_tool("finance_api", params + #{action: "convertible_bonds"});
if is_error(found) { return found; }
if found.bonds.is_empty() && ctx.symbol != "" { throw `no convertible bond fits ${ctx.symbol}`; }

found.bonds = found.bonds.map(|bond| bond + #{
    above_call_trigger: if bond.stock_price != () && bond.call_trigger_price != () { bond.stock_price >= bond.call_trigger_price },
});
found
