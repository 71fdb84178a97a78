fn quorum(vote) {
    if vote.quorum_pct == () { "none" } else { `${grouped(vote.quorum_pct)}% of ${if vote.quorum_is_for_rejection == true { "the votes that would reject it" } else { "what is needed" }}` }
}

if ctx.proposal != "" {
    let vote = call_tool("finance_api", #{action: "dao_vote", query: ctx.proposal});
    if is_error(vote) { return vote; }
    let largest = vote.largest_voters.get(0)?.share_pct ?? 0;
    return with_text(vote, [if largest > 50 { `one voter has ${grouped(largest)}% of the votes that were cast` }], [
        `${vote.title}: ${vote.outcome}. Voters: ${grouped(vote.voters)}. Quorum: ${quorum(vote)}. End: ${vote.ends}.`,
        text_table(["Choice", "Votes", "Share"], vote.choices.map(|one| [one.choice, grouped(one.power), `${grouped(one.share_pct)}%`])),
        text_table(["Largest voters", "Share", "Choice"], vote.largest_voters.map(|one| [one.voter, `${grouped(one.share_pct)}%`, one.choice])),
    ]);
}
if ctx.dao == "" { throw "give `dao` or `proposal`"; }

let found = call_tool("finance_api", #{action: "dao_proposals", query: ctx.dao, state: state, limit: limit});
if is_error(found) { return found; }
with_text(found, [if !found.verified { `${found.space} is not verified by Snapshot, so it may be an imitation` }], [
    `Proposals of ${found.name ?? found.space} (${found.space}) on Snapshot, ${state}: ${if found.has_more { "the newest " }}${found.proposals.len()}. Votes on the chain are not included.`,
    text_table(["Proposal", "Outcome", "Quorum", "End"], found.proposals.map(|one| [one.title, one.outcome, quorum(one), one.ends])),
])
