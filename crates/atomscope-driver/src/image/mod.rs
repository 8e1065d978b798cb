//! Finds the PTX in what NVIDIA's tools make: a fatbin, an ELF file that holds some, or the output
//! of `cuobjdump`. Anything else is taken to be PTX, for the simulator to judge.

#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

pub(crate) mod fatbin;
mod listing;
mod module;

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use module::{MAX_PTX_BYTES, Packed};
pub(crate) use module::{Refusal, Result};
use object::{Object, ObjectSection};

pub(crate) const ELF_MAGIC: [u8; 4] = *b"\x7fELF";
/// Of a fatbin or an ELF file.
pub(crate) const MAX_BINARY_BYTES: u64 = 1 << 30;
/// Of all the PTX that is taken from one.
const MAX_TOTAL_BYTES: u64 = 256 << 20;

/// Reads the PTX modules in a file: PTX itself, a fatbin, the output of `cuobjdump -ptx`, or a
/// program, library or object file that nvcc built.
///
/// Where a source file was compiled for several architectures, its newest PTX comes first.
///
/// # Errors
///
/// If the file cannot be read, or with [`io::ErrorKind::InvalidData`] if it is cut short, is too
/// large or holds only machine code. The text has the remedy.
pub fn read_ptx(path: impl AsRef<Path>) -> io::Result<Vec<Vec<u8>>> {
    ptx_in(&read(path.as_ref())?, None).map_err(|e| io::Error::new(io::ErrorKind::InvalidData, e))
}

/// Reads no more than one byte past what may be taken, since a file can be endless.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(4).read_to_end(&mut bytes)?;
    let is_binary = bytes == ELF_MAGIC || bytes == fatbin::MAGIC;
    if is_binary && file.metadata()?.len() > MAX_BINARY_BYTES {
        return Err(io::Error::new(io::ErrorKind::InvalidData, too_large()));
    }
    file.take(if is_binary { MAX_BINARY_BYTES } else { MAX_PTX_BYTES } - 3)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn too_large() -> Refusal {
    Refusal::Damaged(format!(
        "it is larger than {} GiB; extract the part that is needed with `cuobjdump -ptx`",
        MAX_BINARY_BYTES >> 30
    ))
}

/// The modules of an image that a device of this architecture would run, the newest first.
pub(crate) fn ptx_in(bytes: &[u8], arch: Option<u32>) -> Result<Vec<Vec<u8>>> {
    let is_binary = bytes.starts_with(&ELF_MAGIC) || bytes.starts_with(&fatbin::MAGIC);
    if is_binary && bytes.len() as u64 > MAX_BINARY_BYTES {
        return Err(too_large());
    }
    // Each unit is one source file, compiled for some architectures.
    let units = if bytes.starts_with(&ELF_MAGIC) {
        fatbin::units(embedded(bytes)?)?
    } else if is_binary {
        fatbin::units(bytes)?
    } else if let Some(modules) = listing::modules(bytes)? {
        modules.into_iter().map(|module| vec![module]).collect()
    } else {
        return Ok(vec![bytes.to_vec()]);
    };

    let oldest = units.iter().flatten().map(|module| module.arch).min();
    let best = |unit: Vec<_>| {
        let suits = |module: &Packed<'_>| arch.is_none_or(|arch| module.runs_on(arch));
        unit.into_iter().filter(suits).max_by_key(|module| (module.arch, module.is_specific))
    };
    let mut chosen: Vec<_> = units.into_iter().filter_map(best).collect();
    chosen.sort_by_key(|module| Reverse(module.arch));
    if chosen.is_empty() {
        return Err(match oldest.zip(arch) {
            Some((oldest, arch)) => Refusal::NoPtx(format!(
                "its PTX is for sm_{oldest}, but the device is sm_{arch}; run it with \
                 `--arch sm_{oldest}`, or build it with `-arch=compute_{arch}`"
            )),
            None => Refusal::no_ptx("it holds machine code and no PTX"),
        });
    }
    if chosen.iter().fold(0, |sum: u64, module| sum.saturating_add(module.size)) > MAX_TOTAL_BYTES {
        return Err(Refusal::Damaged(format!(
            "its PTX unpacks to more than {} MiB; pass the object file that has the kernel",
            MAX_TOTAL_BYTES >> 20
        )));
    }
    chosen.into_iter().map(Packed::unpack).collect()
}

/// The fatbins of an ELF file.
fn embedded(bytes: &[u8]) -> Result<&[u8]> {
    const CUDA_MACHINE: [u8; 2] = 190u16.to_le_bytes();
    const CUDA_ABI: u8 = 0x33;
    if bytes.get(18..20) == Some(&CUDA_MACHINE) || bytes.get(7) == Some(&CUDA_ABI) {
        return Err(Refusal::cubin());
    }
    let damaged = |error| Refusal::damaged("ELF file", error);
    let file = object::File::parse(bytes).map_err(damaged)?;
    // With `-rdc`, the PTX is left in the second, and the first has the linked machine code.
    let section = ["__nv_relfatbin", ".nv_fatbin"].iter().find_map(|n| file.section_by_name(n));
    let section = section.ok_or_else(|| {
        Refusal::NoPtx("this ELF file has no CUDA code; pass PTX, or what nvcc built".into())
    })?;
    section.data().map_err(damaged)
}

/// Whether an ELF file names a library, or another string, for the dynamic linker.
pub(crate) fn links_to(path: &Path, library: &str) -> bool {
    let names = || {
        let cache = object::ReadCache::new(File::open(path).ok()?);
        let table = object::File::parse(&cache).ok()?.section_by_name(".dynstr")?.data().ok()?;
        Some(table.split(|&byte| byte == 0).any(|name| name == library.as_bytes()))
    };
    names() == Some(true)
}
