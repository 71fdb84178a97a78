let record = call_tool("finance_api", #{action: "wallet_security", chain: chain, address: address});
if is_error(record) { return record; }

let given = call_tool("finance_api", #{action: "wallet_approvals", chain: chain, address: address});
if is_error(given) { return record + #{error: `the approvals were not checked: ${given.error}`}; }

record + #{
    approvals: given.approvals.len(),
    to_review: given.approvals.filter(|approval| approval.risky != false || (approval.amount ?? "").to_lower() == "unlimited"),
}
