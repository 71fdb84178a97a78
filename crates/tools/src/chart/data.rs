//! The arguments of `chart_generate`, and their validation.

use jineng_action::Fault;
use jineng_text::{clip, one_line};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

const MAX_POINTS: usize = 20_000;
/// The most series in a chart, and the most slices in a pie. Each of them needs a colour of its own.
pub(super) const MAX_SERIES: usize = 12;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ChartArguments {
    #[serde(default)]
    chart_type: ChartKind,
    #[serde(default)]
    title: String,
    /// {labels, values}, or {x, y}, or {labels, series: [{name, values}]}.
    data: ChartData,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum ChartKind {
    #[default]
    Line,
    Bar,
    Scatter,
    Pie,
}

#[derive(Deserialize, JsonSchema)]
struct ChartData {
    #[serde(default, alias = "x")]
    labels: Vec<Value>,
    /// Numbers. A null leaves a gap.
    #[serde(default, alias = "y")]
    values: Vec<Value>,
    #[serde(default)]
    series: Vec<NamedSeries>,
}

#[derive(Deserialize, JsonSchema)]
struct NamedSeries {
    #[serde(default, alias = "label")]
    name: String,
    #[serde(default, alias = "y", alias = "data")]
    values: Vec<Value>,
}

/// A chart whose data has been validated. Every series has one value for each label.
pub(super) struct Chart {
    pub kind: ChartKind,
    pub title: String,
    pub labels: Vec<String>,
    /// The x coordinate of each point, if every label is a number and this kind of chart has a numeric x axis.
    pub positions: Option<Vec<f64>>,
    /// The name and the values of each series. `None` is a gap.
    pub series: Vec<(String, Vec<Option<f64>>)>,
}

impl Chart {
    /// Validates the arguments, and shortens texts that would not fit.
    pub fn new(ChartArguments { chart_type: kind, title, data }: ChartArguments) -> Result<Self, Fault> {
        let given = if data.series.is_empty() {
            vec![NamedSeries { name: String::new(), values: data.values }]
        } else {
            data.series
        };
        let count = if data.labels.is_empty() { given[0].values.len() } else { data.labels.len() };
        if given.len() > MAX_SERIES || count * given.len() > MAX_POINTS {
            return Err(Fault::invalid(
                format!("a chart takes {MAX_SERIES} series and {MAX_POINTS} points at most"),
                "give fewer points or series",
            ));
        }
        let shorten = |text: &str, length| clip(&one_line(text), length).into_owned();
        let series = |NamedSeries { name, values }: NamedSeries| {
            if values.len() != count {
                return Err(Fault::invalid(
                    format!("there are {count} labels and {} values", values.len()),
                    "give one value for each label",
                ));
            }
            Ok((shorten(&name, 24), values.iter().map(number).collect::<Result<Vec<_>, _>>()?))
        };
        let series = given.into_iter().map(series).collect::<Result<Vec<_>, _>>()?;
        let mut all = series.iter().flat_map(|(_, values)| values).flatten();
        if all.clone().all(|value| kind == ChartKind::Pie && *value == 0.0) {
            return Err(Fault::invalid("there is nothing to draw", "give `data` some `values`"));
        }
        if kind == ChartKind::Pie && (series.len() > 1 || count > MAX_SERIES || all.any(|value| *value < 0.0)) {
            return Err(Fault::invalid("a pie takes one series of up to 12 values, none negative", "use a bar chart"));
        }
        let labels = if data.labels.is_empty() { (1..=count).map(Value::from).collect() } else { data.labels };
        let is_numeric = matches!(kind, ChartKind::Line | ChartKind::Scatter);
        let positions = labels.iter().map(|label| label.as_f64().filter(|at| is_numeric && at.abs() < 1e18)).collect();
        let labels = labels
            .iter()
            .map(|label| label.as_str().map_or_else(|| label.to_string(), |text| shorten(text, 20)))
            .collect();
        Ok(Self { kind, title: shorten(&title, 60), labels, positions, series })
    }
}

/// Reads a number, which may be written as text. Returns `None` for null.
fn number(value: &Value) -> Result<Option<f64>, Fault> {
    let parsed = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.abs() < 1e18);
    if parsed.is_some() || value.is_null() {
        return Ok(parsed);
    }
    Err(Fault::invalid(
        format!("{} cannot be plotted", clip(&value.to_string(), 40)),
        "give numbers, and null for a gap",
    ))
}
