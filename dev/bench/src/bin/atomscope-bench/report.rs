//! Figures beside their peers and targets, as Markdown and as JSON.

use std::fmt;

use anyhow::{Context, Result};
use serde_json::{Value, json};

/// What a row's ratio is, and what it must be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Target {
    /// The peer's cost over ours is at least this.
    AtLeast(f64),
    /// Our cost over the peer's is at most this.
    AtMost(f64),
    /// The peer's cost over ours, with no bound.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Met,
    /// The median ratio misses the target, but at least a quarter of the repeats meet it.
    WithinNoise,
    Missed,
    NoTarget,
}

/// One comparison. Every figure is a cost, so less is better.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) name: String,
    pub(crate) peer: String,
    pub(crate) target: Target,
    unit: &'static str,
    /// Our cost and the peer's, in each repeat.
    costs: Vec<(f64, f64)>,
}

impl Row {
    /// The head of a Markdown table whose rows are printed one at a time.
    pub(crate) const HEAD: &str =
        "| Measure | Ours | Peer | Theirs | Ratio | Target |  |\n|---|---|---|---|---|---|---|";

    /// Compares costs that were measured in turn, so that `ours[i]` is paired with `theirs[i]`.
    pub(crate) fn new(
        name: impl Into<String>,
        unit: &'static str,
        ours: &[f64],
        (peer, theirs): (&str, &[f64]),
        target: Target,
    ) -> Self {
        let costs = ours.iter().copied().zip(theirs.iter().copied()).collect();
        Self { name: name.into(), peer: peer.into(), target, unit, costs }
    }

    /// The comparison with whichever of `peers` does best.
    pub(crate) fn against_fastest<'a>(
        name: &str,
        unit: &'static str,
        ours: &[f64],
        peers: impl Iterator<Item = (&'a str, &'a Vec<f64>)>,
        target: Target,
    ) -> Result<Self> {
        let rows = peers.map(|(peer, theirs)| Self::new(name, unit, ours, (peer, theirs), target));
        rows.min_by(|a, b| a.advantage().total_cmp(&b.advantage())).context("there is no peer")
    }

    fn quantile(&self, part: f64, figure: impl Fn(f64, f64) -> f64) -> f64 {
        quantile(self.costs.iter().map(|&(ours, theirs)| figure(ours, theirs)), part)
    }

    /// The peer's cost over ours.
    pub(crate) fn advantage(&self) -> f64 {
        self.quantile(0.5, |ours, theirs| theirs / ours)
    }

    /// The least advantage that meets the target.
    pub(crate) fn wanted_advantage(&self) -> Option<f64> {
        match self.target {
            Target::AtLeast(bound) => Some(bound),
            Target::AtMost(bound) => Some(bound.recip()),
            Target::None => None,
        }
    }

    fn ratio(&self) -> f64 {
        let advantage = self.advantage();
        if matches!(self.target, Target::AtMost(_)) { advantage.recip() } else { advantage }
    }

    /// The ratio, with which way round it is.
    pub(crate) fn ratio_text(&self) -> String {
        let way = match (self.target, self.unit.contains("s/")) {
            (Target::AtMost(_), true) => "the time",
            (Target::AtMost(_), false) => "as much",
            (_, true) => "the speed",
            (_, false) => "smaller",
        };
        format!("{}× {way}", figure(self.ratio()))
    }

    pub(crate) fn verdict(&self) -> Verdict {
        match self.wanted_advantage() {
            None => Verdict::NoTarget,
            Some(wanted) if self.advantage() >= wanted => Verdict::Met,
            Some(wanted) if self.quantile(0.75, |ours, theirs| theirs / ours) >= wanted => {
                Verdict::WithinNoise
            }
            Some(_) => Verdict::Missed,
        }
    }

    fn medians(&self) -> (f64, f64) {
        (self.quantile(0.5, |ours, _| ours), self.quantile(0.5, |_, theirs| theirs))
    }

    fn cells(&self) -> [String; 7] {
        let cost = |cost| format!("{} {}", figure(cost), self.unit);
        let ((ours, theirs), verdict) = (self.medians(), self.verdict().to_string());
        let (name, peer, target) = (self.name.clone(), self.peer.clone(), self.target.to_string());
        [name, cost(ours), peer, cost(theirs), self.ratio_text(), target, verdict]
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({
            "name": self.name, "peer": self.peer, "unit": self.unit, "costs": self.costs,
            "ratio": self.ratio(), "target": self.target.to_string(),
            "verdict": self.verdict().to_string(),
        })
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "| {} |", self.cells().join(" | "))
    }
}

/// The value that `part` of the others are below.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, part: f64) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * part) as usize]
}

/// Three significant digits, or a whole number.
fn figure(value: f64) -> String {
    match value {
        _ if value >= 100.0 || value.fract() == 0.0 => format!("{value:.0}"),
        10.0.. => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

/// The rows that were measured in one place.
#[derive(Debug)]
pub(crate) struct Section {
    pub(crate) title: &'static str,
    /// Where they were measured, and on what input.
    pub(crate) setting: String,
    pub(crate) rows: Vec<Row>,
}

impl Section {
    pub(crate) fn to_json(&self) -> Value {
        let rows: Vec<_> = self.rows.iter().map(Row::to_json).collect();
        json!({ "title": self.title, "setting": self.setting, "rows": rows })
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "## {}\n\n{}", self.title, self.setting)?;
        if self.rows.is_empty() {
            return Ok(());
        }
        let head = ["Measure", "Ours", "Peer", "Theirs", "Ratio", "Target", ""].map(String::from);
        let mut lines: Vec<_> =
            [head].into_iter().chain(self.rows.iter().map(Row::cells)).collect();
        let widths: [usize; 7] = std::array::from_fn(|column| {
            lines.iter().map(|line| line[column].chars().count()).fold(1, usize::max)
        });
        lines.insert(1, widths.map(|width| "-".repeat(width)));
        writeln!(f)?;
        for line in lines {
            line.iter().zip(widths).try_for_each(|(cell, width)| write!(f, "| {cell:width$} "))?;
            writeln!(f, "|")?;
        }
        Ok(())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtLeast(bound) => write!(f, "≥ {bound}"),
            Self::AtMost(bound) => write!(f, "≤ {bound}"),
            Self::None => Ok(()),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Met => "met",
            Self::WithinNoise => "within noise",
            Self::Missed => "MISSED",
            Self::NoTarget => "",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(ours: [f64; 5], target: Target) -> Verdict {
        Row::new("", "ns/item", &ours, ("", &[10.0; 5]), target).verdict()
    }

    #[test]
    fn a_verdict_follows_the_median_and_the_upper_quartile() {
        assert_eq!(verdict([5.0, 5.0, 5.0, 9.0, 9.0], Target::AtLeast(2.0)), Verdict::Met);
        assert_eq!(verdict([5.0, 5.0, 6.0, 9.0, 9.0], Target::AtLeast(2.0)), Verdict::WithinNoise);
        assert_eq!(verdict([5.0, 6.0, 6.0, 9.0, 9.0], Target::AtLeast(2.0)), Verdict::Missed);
        assert_eq!(verdict([40.0; 5], Target::AtMost(4.0)), Verdict::Met);
        assert_eq!(verdict([41.0; 5], Target::AtMost(4.0)), Verdict::Missed);
    }
}
