//! `cuGetProcAddress`: from a base name and a version of CUDA to a symbol.

use super::symbol::Symbol;
use super::{table, unsupported};
use crate::abi::{Code, Pointer, Result, Text};
use crate::driver::version;

static SYMBOLS: &[Symbol] = without_session! {
    cuGetProcAddress(name, out, version, flags) 11030 => address_or_fail;
    cuGetProcAddress_v2(name, out, version, flags, status) 12000 => address;
};

pub(super) const PER_THREAD_DEFAULT_STREAM: u64 = 2;

const FOUND: i32 = 0;
const NO_SUCH_SYMBOL: i32 = 1;
const VERSION_TOO_OLD: i32 = 2;

impl Symbol {
    fn is_per_thread(&self) -> bool {
        self.name.ends_with("_ptsz") || self.name.ends_with("_ptds")
    }

    fn base_name(&self) -> &str {
        self.name.split_once('_').map_or(self.name, |(base, _)| base)
    }
}

pub(super) fn address(
    name: Text,
    out: Pointer<usize>,
    version: u32,
    flags: u64,
    status: Pointer<i32>,
) -> Result {
    Code::INVALID_VALUE
        .unless(version <= version::claimed() && flags <= PER_THREAD_DEFAULT_STREAM)?;
    let name = name.bytes()?;
    let mut versions = [SYMBOLS, table::BEFORE_INIT, table::AFTER_INIT, unsupported::SYMBOLS]
        .into_iter()
        .flatten()
        .filter(|symbol| symbol.base_name().as_bytes() == name)
        .filter(|symbol| flags == PER_THREAD_DEFAULT_STREAM || !symbol.is_per_thread())
        .peekable();
    let failure = if versions.peek().is_some() { VERSION_TOO_OLD } else { NO_SUCH_SYMBOL };
    let found = (versions.filter(|symbol| symbol.since <= version))
        .max_by_key(|symbol| (symbol.since, symbol.is_per_thread()));
    out.write(found.map_or(0, |symbol| (symbol.address)()))?;
    status.write_if_wanted(if found.is_some() { FOUND } else { failure })
}

/// The first version has no status, and so fails where it finds nothing.
fn address_or_fail(name: Text, out: Pointer<usize>, version: u32, flags: u64) -> Result {
    address(name, out, version, flags, Pointer::NULL)?;
    Code::NOT_FOUND.unless(out.read()? != 0)
}
