//! The metadata note, in MessagePack: the architecture, and each kernel's arguments.

use std::ops::Range;

use rmpv::Value;

use super::{Descriptor, LoadError};

/// More than any runtime takes.
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

/// One kernel of a [`CodeObject`](crate::amd::CodeObject).
#[derive(Clone, Debug)]
pub struct Kernel {
    name: String,
    parameters: Vec<Range<usize>>,
    max_threads: u32,
    pub(in crate::amd) hidden: Vec<(Hidden, Range<usize>)>,
    /// The size of all arguments, the hidden ones too.
    pub(in crate::amd) argument_bytes: usize,
    pub(in crate::amd) descriptor: Descriptor,
}

/// An argument that the runtime adds. Those that are not here are zero.
#[derive(Clone, Copy, Debug)]
pub(in crate::amd) enum Hidden {
    Blocks(usize),
    Threads(usize),
    Dimensions,
    DynamicSharedBytes,
}

impl Kernel {
    /// The name that a launch gives.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where each explicit argument goes, in bytes.
    pub fn parameters(&self) -> &[Range<usize>] {
        &self.parameters
    }

    /// The most threads in a block that it was compiled for.
    pub fn max_threads(&self) -> u32 {
        self.max_threads
    }

    /// The shared memory that a block has before any dynamic part.
    pub fn static_shared_bytes(&self) -> u32 {
        self.descriptor.shared_bytes
    }
}

/// The architecture and the kernels. `descriptor` finds one by its symbol.
pub(super) fn read(
    mut note: &[u8],
    descriptor: &dyn Fn(&str) -> Option<Descriptor>,
) -> Result<(String, Vec<Kernel>), LoadError> {
    let root =
        rmpv::decode::read_value_with_max_depth(&mut note, 32).map_err(LoadError::damaged)?;
    let read = || {
        // As in `amdgcn-amd-amdhsa--gfx942:xnack-`.
        let arch = root["amdhsa.target"].as_str()?.split_once("--")?.1.split(':').next()?;
        let kernels = root["amdhsa.kernels"].as_array()?.iter().map(|k| kernel(k, descriptor));
        Some((arch.into(), kernels.collect::<Option<_>>()?))
    };
    read().ok_or_else(|| LoadError::damaged("its metadata does not describe its kernels"))
}

fn kernel(entry: &Value, descriptor: &dyn Fn(&str) -> Option<Descriptor>) -> Option<Kernel> {
    let size = |value: &Value| Some(value.as_u64()? as usize).filter(|&n| n <= MAX_ARGUMENT_BYTES);
    let mut kernel = Kernel {
        name: entry[".name"].as_str()?.into(),
        parameters: Vec::new(),
        max_threads: size(&entry[".max_flat_workgroup_size"])? as u32,
        hidden: Vec::new(),
        argument_bytes: size(&entry[".kernarg_segment_size"])?,
        descriptor: descriptor(entry[".symbol"].as_str()?)?,
    };
    for argument in entry[".args"].as_array().into_iter().flatten() {
        let offset = size(&argument[".offset"])?;
        let bytes = offset..offset + size(&argument[".size"])?;
        if bytes.end > kernel.argument_bytes {
            return None;
        }
        match argument[".value_kind"].as_str()?.strip_prefix("hidden_") {
            None => kernel.parameters.push(bytes),
            Some(kind) => kernel.hidden.extend(hidden(kind).map(|hidden| (hidden, bytes))),
        }
    }
    Some(kernel)
}

fn hidden(kind: &str) -> Option<Hidden> {
    let axis = |name| ["x", "y", "z"].iter().position(|&axis| axis == name);
    match kind.rsplit_once('_')? {
        ("block_count", name) => axis(name).map(Hidden::Blocks),
        ("group_size", name) => axis(name).map(Hidden::Threads),
        ("grid", "dims") => Some(Hidden::Dimensions),
        ("dynamic_lds", "size") => Some(Hidden::DynamicSharedBytes),
        _ => None,
    }
}
