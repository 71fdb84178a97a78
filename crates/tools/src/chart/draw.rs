//! Draws a chart as SVG.

use std::error::Error;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::data::{Chart, ChartKind, MAX_SERIES};

const SIZE: (u32, u32) = (900, 500);
const FONT: &str = "system-ui, 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif";
const COLOURS: [u32; MAX_SERIES] = [
    0x2563eb, 0xea580c, 0x16a34a, 0xdc2626, 0x9333ea, 0x0891b2, 0xca8a04, 0xdb2777, 0x475569, 0x65a30d, 0x92400e,
    0x6366f1,
];

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type DrawResult = Result<(), Box<dyn Error>>;

pub(super) fn svg(chart: &Chart) -> Result<String, Box<dyn Error>> {
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        page.fill(&WHITE)?;
        page.draw(&Text::new(chart.title.as_str(), (24, 18), (FONT, 24)))?;
        let has_legend = chart.kind == ChartKind::Pie || chart.series.iter().any(|(name, _)| !name.is_empty());
        let (plot, side) = page.margin(56, 8, 8, 24).split_horizontally(if has_legend { 660 } else { SIZE.0 });
        if chart.kind == ChartKind::Pie {
            pie(chart, &plot, &side)?;
        } else {
            axes(chart, &plot)?;
            legend(&side, chart.series.iter().map(|(name, _)| name.clone()).filter(|_| has_legend))?;
        }
        page.present()?;
    }
    Ok(svg)
}

fn colour(at: usize) -> RGBColor {
    let [_, red, green, blue] = COLOURS[at % COLOURS.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

fn legend(area: &Canvas<'_>, names: impl Iterator<Item = String>) -> DrawResult {
    for (at, name) in names.enumerate() {
        let top = 8 + 26 * at as i32;
        area.draw(&Rectangle::new([(16, top), (28, top + 12)], colour(at).filled()))?;
        area.draw(&Text::new(name, (36, top), (FONT, 16)))?;
    }
    Ok(())
}

fn pie(chart: &Chart, plot: &Canvas<'_>, side: &Canvas<'_>) -> DrawResult {
    let sizes: Vec<f64> =
        chart.series.iter().flat_map(|(_, values)| values).map(|value| value.unwrap_or(0.0)).collect();
    let colours: Vec<_> = (0..sizes.len()).map(colour).collect();
    let blank = vec![""; sizes.len()];
    let mut pie = Pie::new(&(340, 270), &200.0, &sizes, &colours, &blank);
    pie.start_angle(-90.0);
    plot.draw(&pie)?;
    let total: f64 = sizes.iter().sum();
    legend(side, chart.labels.iter().zip(&sizes).map(|(label, size)| format!("{label} {:.1}%", 100.0 * size / total)))
}

fn axes(chart: &Chart, plot: &Canvas<'_>) -> DrawResult {
    let count = chart.labels.len();
    let position = |at: usize| chart.positions.as_ref().map_or(at as f64, |positions| positions[at]);
    let x_range =
        if chart.positions.is_some() { padded_range((0..count).map(position)) } else { -0.5..count as f64 - 0.5 };
    let values = chart.series.iter().flat_map(|(_, values)| values).flatten().copied();
    let mut frame = ChartBuilder::on(plot)
        .x_label_area_size(36)
        .y_label_area_size(84)
        .build_cartesian_2d(x_range, padded_range(values.chain((chart.kind == ChartKind::Bar).then_some(0.0))))?;
    let label = |at: &f64| match chart.positions {
        Some(_) => format_number(at),
        None if *at > -0.01 && (at - at.round()).abs() < 0.01 => {
            chart.labels.get(at.round() as usize).cloned().unwrap_or_default()
        }
        None => String::new(),
    };
    // Estimate the widest label in pixels, and show only as many labels as fit without overlapping.
    let widest =
        chart.labels.iter().map(|label| label.chars().map(|c| if c.is_ascii() { 8 } else { 14 }).sum::<usize>()).max();
    let room = plot.dim_in_pixel().0 as usize / (widest.unwrap_or(0) + 24);
    frame
        .configure_mesh()
        .disable_x_mesh()
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.08))
        .label_style((FONT, 15))
        .x_labels(room.clamp(2, if chart.positions.is_some() { 10 } else { count.max(1) + 1 }))
        .x_label_formatter(&label)
        .y_label_formatter(&format_number)
        .draw()?;
    let width = 0.8 / chart.series.len() as f64;
    for (number, (_, values)) in chart.series.iter().enumerate() {
        let points: Vec<Option<(f64, f64)>> =
            values.iter().enumerate().map(|(at, value)| Some((position(at), (*value)?))).collect();
        let series_colour = colour(number);
        let known = points.iter().flatten().copied();
        if chart.kind == ChartKind::Bar {
            let left = |x: f64| x - 0.4 + width * number as f64;
            frame.draw_series(
                known.map(|(x, y)| Rectangle::new([(left(x), 0.0), (left(x) + width, y)], series_colour.filled())),
            )?;
            continue;
        }
        for segment in points.split(Option::is_none) {
            let line = segment.iter().flatten().copied();
            if chart.kind == ChartKind::Line && segment.len() > 1 {
                frame.draw_series(LineSeries::new(line, series_colour.stroke_width(2)))?;
            } else {
                frame.draw_series(line.map(|point| Circle::new(point, 3, series_colour.filled())))?;
            }
        }
    }
    Ok(())
}

/// Returns the range of the values with a margin around it. The range is never empty.
fn padded_range(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let room = if high - low > 1e-9 * high.abs().max(1e-9) { (high - low) * 0.05 } else { high.abs().max(1.0) * 0.05 };
    (if low == 0.0 { 0.0 } else { low - room })..high + room
}

fn format_number(number: &f64) -> String {
    if number.abs() >= 1e9 {
        format!("{number:.2e}")
    } else {
        format!("{number:.8}").trim_end_matches('0').trim_end_matches('.').into()
    }
}
