//! Finding what a device build wrote, and what it read.
//!
//! Cargo keeps the files of every configuration in `deps`, each with a hash in its name. One
//! directory up it puts the latest run's archive and list of sources, with no hash.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Context, Error, Result};
use crate::home::{entries, read};

/// The files of the latest run.
#[derive(Debug)]
pub(crate) struct Outputs {
    /// Cargo's list of the sources of the crate and its path dependencies.
    source_list: PathBuf,
    /// `deps/NAME-HASH`, to which rustc's own files add an extension.
    stem: PathBuf,
}

impl Outputs {
    /// Removes earlier lists of sources, so that [`Self::find`] sees only the next run's.
    pub(crate) fn forget(profile_dir: &Path) -> Result<()> {
        with_extension(profile_dir, "d").try_for_each(|list| {
            fs::remove_file(&list).cannot(format_args!("remove {}", list.display()))
        })
    }

    pub(crate) fn find(profile_dir: &Path) -> Result<Self> {
        let find = || {
            let source_list = with_extension(profile_dir, "d").next()?;
            let latest = source_list.with_extension("a");
            let mut archives = with_extension(&profile_dir.join("deps"), "a");
            let archive = archives.find(|archive| same_contents(archive, &latest))?;
            let name = archive.file_stem()?.to_str()?.strip_prefix("lib")?;
            Some(Self { source_list, stem: archive.with_file_name(name) })
        };
        let directory = profile_dir.display();
        find().ok_or_else(|| Error(format!("error: no PTX in {directory}: run `cargo clean`")))
    }

    pub(crate) fn assembly(&self) -> Result<String> {
        read(&self.stem.with_extension("s"))
    }

    pub(crate) fn sources(&self) -> Result<BTreeSet<PathBuf>> {
        Ok(prerequisites(&read(&self.source_list)?))
    }

    /// The environment variables that the crate reads with `env!` or `option_env!`.
    pub(crate) fn variables(&self) -> Result<BTreeSet<String>> {
        let dep_info = read(&self.stem.with_extension("d"))?;
        let settings = dep_info.lines().filter_map(|line| line.strip_prefix("# env-dep:"));
        Ok(settings.filter_map(|setting| Some(setting.split('=').next()?.into())).collect())
    }
}

fn with_extension<'a>(
    directory: &Path,
    extension: &'a str,
) -> impl Iterator<Item = PathBuf> + use<'a> {
    entries(directory).filter(move |path| path.extension().is_some_and(|e| e == extension))
}

fn same_contents(a: &Path, b: &Path) -> bool {
    let length = |path| fs::metadata(path).map(|metadata| metadata.len()).ok();
    length(a) == length(b) && fs::read(a).ok() == fs::read(b).ok()
}

/// The paths after the colon of a Makefile rule, in which a backslash escapes a space.
fn prerequisites(rule: &str) -> BTreeSet<PathBuf> {
    let list = rule.lines().next().and_then(|line| line.split_once(": ")).map_or("", |p| p.1);
    list.replace("\\ ", "\0").split(' ').map(|path| path.replace('\0', " ").into()).collect()
}
