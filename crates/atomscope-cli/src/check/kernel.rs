//! Finds the kernel to check among the modules of a file.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use atomscope_sim::{Entry, Module};

/// How many kernels an error lists.
const LISTED: usize = 20;

pub(super) fn find(file: &Path, name: Option<&str>) -> Result<(Module, Entry)> {
    let path = file.display();
    let texts = atomscope_driver::read_ptx(file).map_err(|error| match error.kind() {
        ErrorKind::InvalidData => anyhow!("{path}: {error}"),
        _ => anyhow!("cannot read {path}: {error}"),
    })?;
    kernels(&texts, name).and_then(|all| choose(all, name)).with_context(|| path.to_string())
}

/// Each kernel once, from the first module that has it.
fn kernels(texts: &[Vec<u8>], name: Option<&str>) -> Result<Vec<(Module, Entry)>> {
    // A program's other source files may well use what the simulator lacks.
    let word = name.and_then(|name| name.rsplit("::").next()).unwrap_or_default();
    let mut wanted: Vec<_> =
        texts.iter().filter(|text| String::from_utf8_lossy(text).contains(word)).collect();
    if wanted.is_empty() {
        wanted.extend(texts);
    }
    let (mut all, mut names) = (Vec::new(), std::collections::HashSet::new());
    for text in wanted {
        let module = Module::parse(text)?;
        let new = module.entries().filter(|entry| names.insert(entry.name().to_owned()));
        all.extend(new.map(|entry| (module.clone(), entry)));
    }
    Ok(all)
}

fn choose(all: Vec<(Module, Entry)>, name: Option<&str>) -> Result<(Module, Entry)> {
    if let Some(exact) = all.iter().find(|(_, entry)| Some(entry.name()) == name) {
        return Ok(exact.clone());
    }
    // C++ mangles each part of a name as its length and then its text.
    let mangled = name.map(|name| {
        name.split("::").map(|part| format!("{}{part}", part.len())).collect::<String>()
    });
    let matches = |(_, entry): &&(Module, Entry)| {
        mangled.as_ref().is_none_or(|m| entry.name().starts_with("_Z") && entry.name().contains(m))
    };
    let list = |kernels: &[(Module, Entry)]| {
        let names: Vec<_> = kernels.iter().take(LISTED).map(|(_, entry)| entry.name()).collect();
        let more = kernels.len() - names.len();
        names.join(", ") + &if more == 0 { String::new() } else { format!(", and {more} more") }
    };
    match &all.iter().filter(matches).cloned().collect::<Vec<_>>()[..] {
        _ if all.is_empty() => {
            bail!("the module has no kernel; compile one that is `__global__` or `#[kernel]`")
        }
        [only] => Ok(only.clone()),
        [] => bail!(
            "there is no kernel `{}`; pass --entry with one of: {}",
            name.unwrap_or_default(),
            list(&all)
        ),
        several => bail!(
            "there are {} kernels to choose from; pass --entry with one of: {}",
            several.len(),
            list(several)
        ),
    }
}
