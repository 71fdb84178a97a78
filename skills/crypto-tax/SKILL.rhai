// A comma separates two files only after an extension, because a file's name can have one too.
let paths = [""];
for part in path.split(",") {
    if paths[-1] == "" { paths[-1] = part.trim(); }
    else if match_regex(paths[-1], "(?i)\\.(csv|tsv|txt|xlsx|zip)$").is_empty() { paths[-1] += "," + part; }
    else { paths.push(part.trim()); }
}
let report = call_tool("crypto_tax", #{paths: paths, year: ctx.year, method: method, prices: ctx.prices, stablecoins_at_par: stablecoins_at_par});
if is_error(report) { return report; }

let rows = report.years.map(|one| [one.year, grouped(one.short_term_gain), grouped(one.long_term_gain), grouped(one.income), grouped(one.proceeds), grouped(one.basis), one.disposals]);
let result = with_text(report, [], [
    `${if report.complete { "Gains" } else { "INCOMPLETE gains" }} in US dollars, by the federal rules of the United States and ${method.to_upper()}, with dates in UTC. This is not tax advice.`,
    if rows.is_empty() { "Nothing was sold or earned." } else { text_table(["Year", "Short-term gain", "Long-term gain", "Income", "Proceeds", "Basis", "Disposals"], rows) },
    if report.disposals_file != () { `Every disposal, lot by lot: ${report.disposals_file}` },
    if report.missing_prices_file != () { `Copy this file to your folder, fill it in and pass it as prices: ${report.missing_prices_file}` },
]);
if !report.complete { result.error = "the sums are incomplete; see the warnings"; }
result
