//! The report as a bar chart in SVG.

use std::fmt::{self, Write};

use crate::report::{Row, Section, Verdict};

const WIDTH: f64 = 980.0;
const LINE: f64 = 20.0;
/// Where the axis starts and ends, in pixels and in powers of ten.
const AXIS: [(f64, i32); 2] = [(470.0, -2), (850.0, 4)];

fn position(advantage: f64) -> f64 {
    let [(left, low), (right, high)] = AXIS.map(|(x, power)| (x, f64::from(power)));
    left + (advantage.log10().clamp(low, high) - low) / (high - low) * (right - left)
}

fn text(svg: &mut String, (x, y): (f64, f64), style: &str, words: &str) -> fmt::Result {
    let words = words.replace('&', "&amp;").replace('<', "&lt;").replace('`', "");
    writeln!(svg, r#"<text x="{x:.0}" y="{y:.0}" {style}>{words}</text>"#)
}

fn bar(svg: &mut String, y: f64, row: &Row) -> fmt::Result {
    let (level, end) = (position(1.0), position(row.advantage()));
    let colour = if row.verdict() == Verdict::Missed { "#d55e00" } else { "#0072b2" };
    let (x, width, top) = (level.min(end), (end - level).abs().max(1.0), y - 11.0);
    text(svg, (24.0, y), "", &format!("{}, against {}", row.name, row.peer))?;
    writeln!(
        svg,
        r#"<rect x="{x:.1}" y="{top}" width="{width:.1}" height="13" fill="{colour}"/>"#
    )?;
    if let Some(x) = row.wanted_advantage().map(position) {
        writeln!(svg, r#"<path d="M{x:.1} {}v17" stroke="black" stroke-width="2"/>"#, top - 2.0)?;
    }
    text(svg, (WIDTH - 12.0, y), r#"text-anchor="end""#, &row.ratio_text())
}

/// One bar for each row, from level to our advantage over its peer, with a tick at its target.
pub(crate) fn draw(sections: &[Section]) -> Result<String, fmt::Error> {
    let sections = || sections.iter().filter(|section| !section.rows.is_empty());
    let lines: f64 = sections().map(|section| section.rows.len() as f64 + 1.5).sum();
    let (top, bold) = (76.0, r#"font-weight="bold""#);
    let height = top + (lines + 0.5) * LINE;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" \
         font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\">\n\
         <rect width=\"{WIDTH}\" height=\"{height}\" fill=\"white\"/>\n"
    );
    text(
        &mut svg,
        (12.0, 24.0),
        &format!(r#"{bold} font-size="15""#),
        "The peer's cost over ours",
    )?;
    let key = "Further right is better. A black tick is the target, and an orange bar misses it.";
    text(&mut svg, (12.0, 44.0), "", key)?;
    for power in AXIS[0].1..=AXIS[1].1 {
        let (x, colour) = (position(10f64.powi(power)), if power == 0 { "#777" } else { "#ddd" });
        let scale = 10u32.pow(power.unsigned_abs());
        let label = if power < 0 { format!("1/{scale}") } else { scale.to_string() };
        writeln!(svg, r#"<path d="M{x:.1} {top}V{}" stroke="{colour}"/>"#, height - 8.0)?;
        text(&mut svg, (x, top - 6.0), r#"text-anchor="middle""#, &label)?;
    }
    let mut y = top;
    for section in sections() {
        y += LINE;
        text(&mut svg, (12.0, y), bold, section.title)?;
        for row in &section.rows {
            y += LINE;
            bar(&mut svg, y, row)?;
        }
        y += LINE / 2.0;
    }
    Ok(svg + "</svg>\n")
}
