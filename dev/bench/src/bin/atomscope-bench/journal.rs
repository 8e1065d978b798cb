//! The GPU's results as they come: a line of JSON for each comparison that has ended, in order.
//!
//! It outlives the process that wrote it, and its length tells the next one where to go on.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::report::Row;

#[derive(Debug)]
pub(crate) struct Journal(PathBuf);

impl Journal {
    /// Starts an empty one.
    pub(crate) fn create(path: &Path) -> Result<Self> {
        File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self::open(path))
    }

    pub(crate) fn open(path: &Path) -> Self {
        Self(path.into())
    }

    fn text(&self) -> Result<String> {
        fs::read_to_string(&self.0).with_context(|| format!("cannot read {}", self.0.display()))
    }

    /// How many comparisons have ended.
    pub(crate) fn len(&self) -> Result<usize> {
        Ok(self.text()?.matches('\n').count())
    }

    pub(crate) fn failures(&self) -> Result<usize> {
        let entries: Vec<Value> =
            self.text()?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        Ok(entries.iter().filter(|entry| entry.get("failed").is_some()).count())
    }

    pub(crate) fn measured(&self, name: &str, setting: &str, rows: &[Row]) -> Result<()> {
        let rows: Vec<_> = rows.iter().map(Row::to_json).collect();
        self.append(&json!({ "comparison": name, "setting": setting, "rows": rows }))
    }

    pub(crate) fn failed(&self, name: &str, why: &str) -> Result<()> {
        self.append(&json!({ "comparison": name, "failed": why }))
    }

    /// One write, so that a process that is killed leaves no half line.
    fn append(&self, entry: &Value) -> Result<()> {
        let file = File::options().append(true).open(&self.0);
        file.and_then(|mut file| file.write_all(format!("{entry}\n").as_bytes()))
            .with_context(|| format!("cannot write {}", self.0.display()))
    }
}
