//! The HTML report. It is one file that loads nothing and has no script, and every text in it is escaped.

use jineng_text::{clip, counted, escape};

use crate::plan::EvalPlan;
use crate::report::{ArmSummary, EvalReport, TrialResult};

pub(crate) fn page(plan: &EvalPlan, trials: &[TrialResult], report: &EvalReport) -> String {
    let title = escape(&format!("{} with {}", report.skill, report.model));
    let errors = report.error_lines();
    let problems: String =
        errors.chain(report.warnings.clone()).map(|text| format!("<p class=bad>⚠ {}</p>", escape(&text))).collect();
    let [new, old] = report.arms().map(|(label, _)| label);
    let arms = report.arms().map(|(label, arm)| [&[label.into()], &arm.cells()[..]].concat());
    let case_rows = report.cases.iter().zip(1..).map(|(case, number)| {
        let mark = if report.worse.contains(&case.name) { "<span class=bad>worse</span>" } else { "" };
        let link = format!("<a href=#case-{number}>{}</a>", escape(&case.name));
        vec![link, EvalReport::percent(case.with_skill), EvalReport::percent(case.without_skill), mark.into()]
    });
    let trigger_rows = report.triggers.iter().map(|eval| {
        let model = format!("{} {}", eval.model_passes.map_or("", mark), EvalReport::percent(eval.trigger_rate));
        vec![
            escape(&eval.query),
            (if eval.should_trigger { "yes" } else { "no" }).into(),
            model,
            mark(eval.router_passes).into(),
        ]
    });
    let tables = [
        table(&[&[""], &ArmSummary::HEADINGS[..]].concat(), arms),
        table(&["case", new, old, ""], case_rows),
        table(&["request", "should load the skill", "the model loads it", "search"], trigger_rows),
    ];
    let cases: String = (0..plan.cases.len()).map(|case| case_section(plan, case, trials, [new, old])).collect();
    format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\n\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{title}</title><style>\n{}</style>\n<h1>{title}</h1>\n<p><b>{}</b></p>\n{problems}\n{}\n{cases}",
        include_str!("page.css"),
        escape(&report.conclusion()),
        tables.concat(),
    )
}

/// The cells must be markup already.
fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: String = rows.into_iter().map(|cells| format!("<tr><td>{}\n", cells.join("<td>"))).collect();
    if rows.is_empty() { rows } else { format!("<table><tr><th>{}\n{rows}</table>", headings.join("<th>")) }
}

fn mark(passed: bool) -> &'static str {
    if passed { "<span class=good>✓</span>" } else { "<span class=bad>✗</span>" }
}

fn case_section(plan: &EvalPlan, at: usize, trials: &[TrialResult], labels: [&str; 2]) -> String {
    let case = &plan.cases[at];
    let mut html = format!("<h2 id=case-{}>{}</h2><pre>{}</pre>\n", at + 1, escape(&case.name), escape(&case.prompt));
    if !case.expected_output.is_empty() {
        html += &format!("<p><small>Expected: {}</small></p>", escape(&case.expected_output));
    }
    let own = Vec::from_iter(trials.iter().filter(|trial| trial.case == at));
    for pair in own.chunk_by(|one, other| one.run == other.run) {
        let sides: String = pair.iter().map(|trial| side(trial, labels[trial.arm])).collect();
        html += &format!("<div class=pair>{sides}</div>\n");
    }
    html
}

fn side(trial: &TrialResult, label: &str) -> String {
    let mut html = format!("<div><h3>Run {}, {label}</h3>", trial.run);
    if let Some(transcript) = &trial.transcript {
        html += &format!("<pre>{}</pre>", escape(&transcript.answer));
        for (lines, noun) in [(&transcript.calls, "call"), (&transcript.files, "file")]
            .into_iter()
            .filter(|(lines, _)| !lines.is_empty())
        {
            let items: String =
                lines.iter().map(|line| format!("<li><code>{}</code>", escape(&clip(line, 2_000)))).collect();
            html += &format!("<details><summary>{}</summary><ul>{items}</ul></details>", counted(lines.len(), noun));
        }
    }
    let grades: String = match &trial.grades {
        Ok(grades) => (grades.iter())
            .map(|grade| {
                format!(
                    "<li>{} {}<br><small>{}</small>",
                    mark(grade.passed),
                    escape(&grade.text),
                    escape(&grade.evidence)
                )
            })
            .collect(),
        Err(error) => format!("<li class=bad>No result: {}", escape(error.message())),
    };
    format!("{html}<ul>{grades}</ul></div>")
}
