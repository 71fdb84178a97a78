//! `chart_generate`: an SVG in the skill's output folder. Text stays text in it, so any script that the viewer has a
//! font for is shown.

mod draw;

use std::sync::Arc;
use std::{fs, io};

use jineng_action::{Fault, Permission, Scope};
use jineng_text::{clip, one_line};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Keeper, Typed};

const MAX_POINTS: usize = 20_000;
const MAX_SERIES: usize = 12;
/// A skill's older charts are deleted.
const KEPT: usize = 500;

pub(crate) struct ChartGenerate(pub Arc<dyn Keeper>);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Arguments {
    #[serde(default)]
    chart_type: Kind,
    #[serde(default)]
    title: String,
    /// {labels, values}, or {x, y}, or {labels, series: [{name, values}]}.
    data: Data,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    #[default]
    Line,
    Bar,
    Scatter,
    Pie,
}

#[derive(Deserialize, JsonSchema)]
struct Data {
    #[serde(default, alias = "x")]
    labels: Vec<Value>,
    /// Numbers. A null leaves a gap.
    #[serde(default, alias = "y")]
    values: Vec<Value>,
    #[serde(default)]
    series: Vec<Named>,
}

#[derive(Deserialize, JsonSchema)]
struct Named {
    #[serde(default, alias = "label")]
    name: String,
    #[serde(default, alias = "y", alias = "data")]
    values: Vec<Value>,
}

/// Checked data. Every series has one value for each label.
struct Chart {
    kind: Kind,
    title: String,
    labels: Vec<String>,
    /// Where the points lie, if every label is a number and the kind has a numeric axis.
    positions: Option<Vec<f64>>,
    series: Vec<(String, Vec<Option<f64>>)>,
}

impl Typed for ChartGenerate {
    type Arguments = Arguments;
    const NAME: &'static str = "chart_generate";
    const DESCRIPTION: &'static str = "Draws a chart as SVG in the skill's output folder. Gives output_path.";
    const PERMISSION: Permission = Permission::Storage;

    fn call(&self, arguments: Arguments, scope: &Scope) -> Result<Value, Fault> {
        let svg = draw::svg(&Chart::new(arguments)?)
            .map_err(|error| Fault::failed(format!("the chart cannot be drawn: {error}"), ""))?;
        let folder = self.0.output_folder(scope.actor());
        let name = hex::encode(&Sha256::digest(&svg)[..6]);
        let path = folder.join(format!("chart-{name}.svg"));
        let save = || -> io::Result<()> {
            fs::create_dir_all(&folder)?;
            fs::write(&path, &svg)?;
            let mut charts: Vec<_> = fs::read_dir(&folder)?
                .flatten()
                .filter(|file| file.file_name().to_string_lossy().starts_with("chart-"))
                .collect();
            charts.sort_by_cached_key(|file| std::cmp::Reverse(file.metadata().and_then(|data| data.modified()).ok()));
            charts.iter().skip(KEPT).for_each(|old| drop(fs::remove_file(old.path())));
            Ok(())
        };
        save().map_err(|error| {
            Fault::failed(format!("the chart cannot be saved in {}: {error}", folder.display()), "")
        })?;
        scope.record_file(&path);
        Ok(json!({"output_path": path.to_string_lossy()}))
    }
}

impl Chart {
    fn new(Arguments { chart_type: kind, title, data }: Arguments) -> Result<Self, Fault> {
        let given =
            if data.series.is_empty() { vec![Named { name: String::new(), values: data.values }] } else { data.series };
        let count = if data.labels.is_empty() { given[0].values.len() } else { data.labels.len() };
        if given.len() > MAX_SERIES || count * given.len() > MAX_POINTS {
            return Err(Fault::invalid(
                format!("a chart takes {MAX_SERIES} series and {MAX_POINTS} points at most"),
                "thin the data out",
            ));
        }
        let tame = |text: &str, length| clip(&one_line(text), length).into_owned();
        let series = |Named { name, values }: Named| {
            if values.len() != count {
                return Err(Fault::invalid(
                    format!("there are {count} labels and {} values", values.len()),
                    "give one value for each label",
                ));
            }
            Ok((tame(&name, 24), values.iter().map(number).collect::<Result<Vec<_>, _>>()?))
        };
        let series = given.into_iter().map(series).collect::<Result<Vec<_>, _>>()?;
        let mut all = series.iter().flat_map(|(_, values)| values).flatten();
        if all.clone().all(|value| kind == Kind::Pie && *value == 0.0) {
            return Err(Fault::invalid("there is nothing to draw", "give `data` some `values`"));
        }
        if kind == Kind::Pie && (series.len() > 1 || count > draw::COLOURS.len() || all.any(|value| *value < 0.0)) {
            return Err(Fault::invalid("a pie takes one series of up to 12 values, none negative", "use a bar chart"));
        }
        let labels = if data.labels.is_empty() { (1..=count).map(Value::from).collect() } else { data.labels };
        let is_numeric = matches!(kind, Kind::Line | Kind::Scatter);
        let positions = labels.iter().map(|label| label.as_f64().filter(|at| is_numeric && at.abs() < 1e18)).collect();
        let labels = labels
            .iter()
            .map(|label| label.as_str().map_or_else(|| label.to_string(), |text| tame(text, 20)))
            .collect();
        Ok(Self { kind, title: tame(&title, 60), labels, positions, series })
    }
}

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
