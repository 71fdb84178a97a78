//! The proposals and votes of DAOs, from Snapshot. Votes that are held on a chain are not there.

use std::time::Duration;

use jiff::Timestamp;
use jineng_action::Fault;
use jineng_text::{ErrorCode, clip, one_line};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::fetcher::JsonFetcher;
use crate::service::DataService;
use crate::stock::rounded;

/// Snapshot's host. Without a key it allows 100 requests a minute.
pub const SNAPSHOT: DataService = DataService {
    endpoint: "snapshot",
    name: "snapshot",
    min_interval: Duration::from_millis(600),
    cache_time: Duration::from_secs(0),
};
const PROPOSAL_FIELDS: &str =
    "id title type choices scores scores_total scores_state quorum quorumType privacy votes end state link";
/// How many of the largest voters are read.
const LARGEST_VOTERS: usize = 10;

// Which proposals to list.
#[expect(missing_docs, reason = "doc comments would become part of the schema that a model reads")]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ProposalState {
    #[default]
    Active,
    Pending,
    Closed,
    All,
}

#[derive(Deserialize)]
struct DaoSpace {
    id: String,
    name: Option<String>,
    verified: Option<bool>,
}

#[derive(Deserialize)]
struct DaoProposal {
    id: String,
    title: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    choices: Vec<String>,
    scores: Option<Vec<f64>>,
    scores_total: Option<f64>,
    scores_state: Option<String>,
    quorum: Option<f64>,
    #[serde(rename = "quorumType")]
    quorum_type: Option<String>,
    privacy: Option<String>,
    votes: Option<u64>,
    end: i64,
    state: String,
    link: Option<String>,
}

/// Sends a query, and returns one field of its data. What users wrote goes in `variables`, never in the query's text.
fn ask<T: DeserializeOwned>(fetcher: &JsonFetcher, query: &str, variables: Value, field: &str) -> Result<T, Fault> {
    let response = fetcher.post(&SNAPSHOT, "/graphql", &json!({"query": query, "variables": variables}))?;
    let answer: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    if let Some(message) = answer["errors"][0]["message"].as_str() {
        return Err(Fault::failed(format!("snapshot refused the query: {}", clip(message, 200)), ""));
    }
    response.success(SNAPSHOT.name)?;
    answer["data"].get(field).and_then(|data| T::deserialize(data).ok()).ok_or_else(|| SNAPSHOT.unexpected_response())
}

/// Finds a DAO by its id or name. Anyone can open a space under a known name, so a name must fit one verified space.
fn resolve(fetcher: &JsonFetcher, written: &str) -> Result<DaoSpace, Fault> {
    #[derive(Deserialize)]
    struct SpaceRanking {
        items: Vec<DaoSpace>,
    }
    if written.contains('.') {
        let query = "query($id: String!) { space(id: $id) { id name verified } }";
        if let Some(space) = ask(fetcher, query, json!({"id": written.to_lowercase()}), "space")? {
            return Ok(space);
        }
    }
    let query = "query($text: String!) { ranking(first: 20, where: {search: $text}) { items { id name verified } } }";
    let mut spaces = ask::<SpaceRanking>(fetcher, query, json!({"text": written}), "ranking")?.items;
    let near = Vec::from_iter(spaces.iter().take(8).map(|space| {
        format!("{}{}", clip(&space.id, 60), if space.verified == Some(true) { " (verified)" } else { "" })
    }))
    .join(", ");
    spaces.retain(|space| space.verified == Some(true));
    match spaces.pop() {
        Some(only) if spaces.is_empty() => Ok(only),
        _ if near.is_empty() => Err(Fault::new(
            ErrorCode::UnknownSymbol,
            format!("Snapshot has no DAO `{}`", clip(written, 60)),
            "give its id, such as ens.eth",
        )),
        _ => Err(Fault::new(
            ErrorCode::AmbiguousSymbol,
            format!("`{}` may be {near}", clip(written, 60)),
            "give the id of the one that you mean",
        )),
    }
}

/// Returns a DAO's newest proposals that are in `state`.
pub fn proposals(fetcher: &JsonFetcher, written: &str, state: ProposalState, limit: usize) -> Result<Value, Fault> {
    let space = resolve(fetcher, written)?;
    let query = format!(
        "query($first: Int!, $where: ProposalWhere) {{ proposals(first: $first, where: $where, orderBy: \"created\", orderDirection: desc) {{ {PROPOSAL_FIELDS} }} }}"
    );
    let mut filter = json!({"space": space.id, "flagged": false});
    if state != ProposalState::All {
        filter["state"] = json!(state);
    }
    let found: Vec<DaoProposal> = ask(fetcher, &query, json!({"first": limit + 1, "where": filter}), "proposals")?;
    Ok(json!({
        "space": space.id, "name": space.name.map(|name| short(&name)), "verified": space.verified == Some(true),
        "has_more": found.len() > limit, "proposals": Vec::from_iter(found.iter().take(limit).map(DaoProposal::describe)),
    }))
}

/// Returns one proposal, given by its id or its link, with its largest voters.
pub fn vote(fetcher: &JsonFetcher, written: &str) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    struct DaoVote {
        voter: String,
        vp: f64,
        choice: Value,
    }
    let id = written.split("/proposal/").last().unwrap_or_default().split(['/', '?']).next().unwrap_or_default();
    let query = format!("query($id: String!) {{ proposal(id: $id) {{ {PROPOSAL_FIELDS} }} }}");
    let proposal = ask::<Option<DaoProposal>>(fetcher, &query, json!({"id": id}), "proposal")?;
    let proposal = proposal.ok_or_else(|| {
        Fault::new(
            ErrorCode::UnknownSymbol,
            format!("Snapshot has no proposal `{}`", clip(id, 80)),
            "give its id or its link",
        )
    })?;
    let query = "query($id: String!, $first: Int!) { votes(first: $first, where: {proposal: $id}, orderBy: \"vp\", orderDirection: desc) { voter vp choice } }";
    let votes: Vec<DaoVote> = ask(fetcher, query, json!({"id": id, "first": LARGEST_VOTERS}), "votes")?;
    let describe = |vote: &DaoVote| {
        // Only a vote for a single choice is a number, which counts from 1.
        let choice =
            vote.choice.as_u64().and_then(|number| proposal.choices.get(usize::try_from(number).ok()?.checked_sub(1)?));
        json!({"voter": short(&vote.voter), "power": rounded(vote.vp, 2), "share_pct": proposal.share(vote.vp), "choice": choice.map(|name| short(name))})
    };
    let mut described = proposal.describe();
    described["largest_voters"] = votes.iter().map(describe).collect();
    described["largest_voters_share_pct"] = json!(proposal.share(votes.iter().map(|vote| vote.vp).sum()));
    Ok(described)
}

impl DaoProposal {
    fn share(&self, power: f64) -> Option<f64> {
        self.scores_total.filter(|total| *total > 0.0).map(|total| rounded(power / total * 100.0, 2))
    }

    fn describe(&self) -> Value {
        let is_final = self.state == "closed" && self.scores_state.as_deref() == Some("final");
        let is_hidden = !is_final && self.privacy.as_deref() == Some("shutter");
        let scores = self.scores.as_deref().filter(|_| !is_hidden).unwrap_or_default();
        let is_rejection = self.quorum_type.as_deref() == Some("rejection");
        let counted = if is_rejection { scores.get(1).copied() } else { self.scores_total };
        let quorum = self.quorum.filter(|quorum| *quorum > 0.0);
        let has_quorum = quorum.zip(counted).map(|(quorum, counted)| counted >= quorum);
        let best = scores.iter().copied().fold(0.0, f64::max);
        let leaders = Vec::from_iter(
            self.choices
                .iter()
                .zip(scores)
                .filter(|(_, score)| best > 0.0 && **score == best)
                .map(|(name, _)| short(name)),
        );
        let outcome = match (self.state.as_str(), has_quorum, &leaders[..]) {
            ("pending", ..) => "not started".into(),
            ("closed", ..) if !is_final => "closed, and the result is not final yet".into(),
            _ if is_hidden => "open, with hidden votes".into(),
            ("closed", Some(true), _) if is_rejection => "rejected".into(),
            ("closed", Some(false), _) if is_rejection => "not rejected".into(),
            ("closed", Some(false), _) => "no quorum".into(),
            (.., []) => "no votes".into(),
            ("closed", _, [only]) => format!("most votes: {only}"),
            (.., [only]) => format!("open, leading: {only}"),
            _ => "a tie".to_owned(),
        };
        let choice = |(at, name): (usize, &String)| {
            let score = scores.get(at).copied();
            json!({"choice": short(name), "power": score.map(|score| rounded(score, 2)), "share_pct": score.and_then(|score| self.share(score))})
        };
        json!({
            "id": self.id, "title": short(&self.title), "type": self.kind, "state": self.state, "outcome": outcome, "is_final": is_final,
            "ends": Timestamp::from_second(self.end).ok(), "voters": self.votes, "quorum": quorum, "quorum_is_for_rejection": is_rejection,
            "quorum_pct": quorum.zip(counted).map(|(quorum, counted)| (counted / quorum * 1e3).floor() / 10.0),
            "choices": Vec::from_iter(self.choices.iter().enumerate().map(choice)), "link": self.link,
        })
    }
}

fn short(text: &str) -> String {
    clip(&one_line(text), 120).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closed_vote_has_a_winner_only_if_it_is_final_and_has_its_quorum() {
        for (changes, outcome) in [
            (json!({}), "most votes: For"),
            (json!({"scores_state": "pending"}), "closed, and the result is not final yet"),
            (json!({"quorum": 101}), "no quorum"),
            (json!({"quorumType": "rejection", "quorum": 50}), "not rejected"),
            (json!({"quorumType": "rejection", "quorum": 30}), "rejected"),
            (json!({"scores": [50, 50]}), "a tie"),
            (json!({"state": "active"}), "open, leading: For"),
            (json!({"state": "active", "privacy": "shutter"}), "open, with hidden votes"),
        ] {
            let mut proposal = json!({"id": "1", "title": "", "choices": ["For", "Against"], "scores": [70, 30], "scores_total": 100,
                "scores_state": "final", "quorum": 100, "end": 0, "state": "closed"});
            proposal.as_object_mut().unwrap().extend(changes.as_object().cloned().unwrap());
            assert_eq!(DaoProposal::deserialize(proposal).unwrap().describe()["outcome"], outcome);
        }
    }
}
