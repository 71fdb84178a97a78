let record = call_tool("finance_api", #{action: "wallet_security", chain: chain, address: address});
if is_error(record) { return record; }

let checks = #{dangers: [], cautions: [], unknown: []} + (record.checks ?? #{});
let warnings = [
    if !checks.dangers.is_empty() { `DANGER: ${join(checks.dangers, ", ")}` },
    if !checks.cautions.is_empty() { `caution: ${join(checks.cautions, ", ")}` },
    if !checks.unknown.is_empty() { `not checked: ${join(checks.unknown, ", ")}` },
];
let verdict = `${address}: ${record.verdict} (${record.source}, ${record.fetched_at})`;

let given = call_tool("finance_api", #{action: "wallet_approvals", chain: chain, address: address});
if is_error(given) {
    record.error = `the approvals were not checked: ${given.error}`;
    return with_text(record, warnings + [record.error], [verdict]);
}

record.approvals = given.approvals.len();
record.to_review = given.approvals.filter(|approval| approval.risky != false || (approval.amount ?? "").to_lower() == "unlimited");
let rows = record.to_review.map(|one| [one.token, one.spender, one.amount, switch one.risky { true => "yes", false => "no", _ => "unknown" }]);
with_text(record, warnings + [if !rows.is_empty() { `${rows.len()} of ${record.approvals} approvals should be reviewed` }], [
    verdict,
    text_table(["Token", "Spender", "Amount", "Risky"], rows),
])
