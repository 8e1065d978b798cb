//! Finding what a device build wrote, and what it read.
//!
//! Cargo keeps the files of every configuration, each under a hash. In the profile's directory it
//! puts the latest run's product and list of sources, with no hash.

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
    /// The archive or code object, where rustc wrote it.
    product: PathBuf,
}

impl Outputs {
    /// Removes earlier lists of sources, so that [`Self::find`] sees only the next run's.
    pub(crate) fn forget(profile_dir: &Path) -> Result<()> {
        entries(profile_dir).filter(|path| has_extension(path, "d")).try_for_each(|list| {
            fs::remove_file(&list).cannot(format_args!("remove {}", list.display()))
        })
    }

    /// `extension` is that of the product.
    pub(crate) fn find(profile_dir: &Path, extension: &str) -> Result<Self> {
        let find = || {
            let source_list = entries(profile_dir).find(|path| has_extension(path, "d"))?;
            let latest = source_list.with_extension(extension);
            let mut products = intermediates(profile_dir).filter(|p| has_extension(p, extension));
            Some(Self { product: products.find(|p| same_contents(p, &latest))?, source_list })
        };
        let directory = profile_dir.display();
        find().ok_or_else(|| Error(format!("error: no code in {directory}: run `cargo clean`")))
    }

    /// One of the files that rustc wrote beside the product. Only an archive's name has a prefix.
    fn beside(&self, extension: &str) -> Result<String> {
        let name = self.product.file_name().unwrap_or_default().to_string_lossy();
        let prefix = if has_extension(&self.product, "a") { "lib".len() } else { 0 };
        read(&self.product.with_file_name(&name[prefix..]).with_extension(extension))
    }

    pub(crate) fn assembly(&self) -> Result<String> {
        self.beside("s")
    }

    pub(crate) fn product(&self) -> Result<Vec<u8>> {
        fs::read(&self.product).cannot(format_args!("read {}", self.product.display()))
    }

    pub(crate) fn sources(&self) -> Result<BTreeSet<PathBuf>> {
        Ok(prerequisites(&read(&self.source_list)?))
    }

    /// The environment variables that the crate reads with `env!` or `option_env!`.
    pub(crate) fn variables(&self) -> Result<BTreeSet<String>> {
        let dep_info = self.beside("d")?;
        let settings = dep_info.lines().filter_map(|line| line.strip_prefix("# env-dep:"));
        Ok(settings.filter_map(|setting| Some(setting.split('=').next()?.into())).collect())
    }
}

/// The files that rustc wrote. They are in `deps`, or, in cargo's newer layout, in a folder of
/// `build/PACKAGE/HASH`.
pub(crate) fn intermediates(profile_dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let units = entries(&profile_dir.join("build")).flat_map(|package| entries(&package));
    let folders = units.flat_map(|unit| ["out", "deps"].map(|name| unit.join(name)));
    folders.chain([profile_dir.join("deps")]).flat_map(|folder| entries(&folder))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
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
