fn describe(label, code) {
    if code.verified != true { return `${label} ${code.address}: ${if code.verified == false { "not verified" } else { "verification unknown" }}`; }
    `${label} ${code.address}: ${code.name}, verified, compiled by ${code.compiler}` + "\nFunctions that change something: " + join(code.functions, ", ")
}

if ctx.file != "" {
    let page = call_tool("chain_api", #{action: "contract_source", chain: chain, address: address, file: ctx.file, line: line});
    if is_error(page) { return page; }
    let lines = page.remove("lines");
    return with_text(page, [], [page.file, lines, if page.next_line != () { `It goes on at line ${page.next_line}.` }]);
}

let review = call_tool("chain_api", #{action: "contract_review", chain: chain, address: address});
if is_error(review) { return review; }
let notable = (review.implementation ?? review.contract).notable ?? [];
with_text(review, [], [
    `Upgrades: ${review.upgrades}.`,
    `Owner: ${review.owned_by ?? "it has no owner() function, but may have other roles"}.`,
    describe("Contract", review.contract),
    if review.implementation != () { describe("Implementation", review.implementation) },
    text_table(["Read first", "Uses"], notable.map(|place| [`${place.file}:${place.line}`, place.uses])),
    "This is a review of who controls the contract, and not an audit.",
])
