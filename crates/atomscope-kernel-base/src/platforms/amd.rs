//! What AMD's GPUs and their simulator share: a call's code, its limits and its arguments.

use std::sync::{LazyLock, Mutex};

use atomscope_sim::amd::{CodeObject, Kernel};

use crate::launch::module::Loaded;
use crate::launch::{grid, lock};
use crate::{Call, DeviceInfo, Error, ErrorKind, Grid, Module};

/// A kernel takes a value that is no scalar as vectors of at most this many bytes.
const CHUNK: usize = 128;

/// Reads the module's code object for this architecture once, for every executor in the process.
pub(super) fn code(module: &Module, arch: &str) -> Result<CodeObject, Error> {
    static READ: LazyLock<Loaded<Mutex<Vec<CodeObject>>>> = LazyLock::new(Loaded::new);
    let file = module.code_object(arch)?;
    let read = READ.get_or_load(module, || Ok(Mutex::default()))?;
    let mut read = lock(&read);
    if let Some(code) = read.iter().find(|code| code.arch() == arch) {
        return Ok(code.clone());
    }
    let code = CodeObject::parse(file);
    let code = code.map_err(|cause| Error::new(ErrorKind::InvalidPtx, cause.to_string()))?;
    if code.arch() != arch {
        let message =
            format!("there is no code for {arch}: the code object is for {}", code.arch());
        return Err(Error::new(ErrorKind::NoCode, message));
    }
    read.push(code.clone());
    Ok(code)
}

pub(super) fn kernel<'a>(code: &'a CodeObject, call: &Call<'_>) -> Result<&'a Kernel, Error> {
    code.kernel(call.entry()).ok_or_else(|| call.module().missing_entry())
}

/// Refuses what the limits of every device do not cover.
pub(super) fn check(
    kernel: &Kernel,
    grid: &Grid,
    call: &Call<'_>,
    on: &DeviceInfo,
) -> Result<(), Error> {
    let most = kernel.max_threads() as usize;
    grid::within(grid.threads().count(), most, "threads per block of this kernel", on)?;
    let left = on.max_shared_bytes.saturating_sub(kernel.static_shared_bytes() as usize);
    grid::within(call.shared_bytes(), left, "bytes of dynamic shared memory for this kernel", on)?;
    let along = grid.blocks().zip(grid.threads(), |blocks, size| blocks as usize * size as usize);
    let longest = along.x.max(along.y).max(along.z);
    grid::within(longest, u32::MAX as usize, "threads along one axis", on)?;
    arguments(kernel, call).map(drop)
}

/// The bytes of each of the kernel's parameters. A vector is padded to a power of two.
pub(super) fn arguments(kernel: &Kernel, call: &Call<'_>) -> Result<Vec<Vec<u8>>, Error> {
    let wanted: Vec<_> = kernel.parameters().iter().map(|place| place.len()).collect();
    let whole: Vec<_> = call.arguments.parameters().collect();
    if whole.iter().map(|bytes| bytes.len()).eq(wanted.iter().copied()) {
        return Ok(whole.into_iter().map(Vec::from).collect());
    }
    let chunks: Vec<_> = whole.iter().flat_map(|bytes| bytes.chunks(CHUNK)).collect();
    let fits = |(chunk, &size): (&&[u8], &usize)| {
        size == chunk.len() || size == chunk.len().next_power_of_two().max(4)
    };
    // Only a `#[kernel]` has vectors, and only its signature vouches for a value that is padded.
    let is_ours = call.arguments.signature.is_some();
    if !is_ours || chunks.len() != wanted.len() || !chunks.iter().zip(&wanted).all(fits) {
        let given: Vec<_> = whole.iter().map(|bytes| bytes.len()).collect();
        let message = format!("its parameters have {wanted:?} bytes, but the arguments {given:?}");
        return Err(Error::invalid(message));
    }
    let pad = |(chunk, size): (&[u8], usize)| [chunk, &[0; CHUNK][chunk.len()..size]].concat();
    Ok(chunks.into_iter().zip(wanted).map(pad).collect())
}
