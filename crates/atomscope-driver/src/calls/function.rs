//! A kernel's attributes.

use atomscope_sim::Launch;

use super::{context, library};
use crate::abi::{Code, Pointer, Result};
use crate::driver::{Function, Handle, Session};

/// Few enough that registers never limit occupancy.
const NOMINAL_REGISTERS: i32 = 32;

const MAX_DYNAMIC_SHARED: u32 = 8;
const CARVEOUT: u32 = 9;
const CLUSTER_WIDTH: u32 = 11;
const CLUSTER_DEPTH: u32 = 13;
const LARGE_CLUSTERS: u32 = 14;
const CLUSTER_POLICY: u32 = 15;

impl Function {
    pub(super) fn max_threads(&self) -> u32 {
        let required = self
            .entry
            .required_block()
            .and_then(|block| block.into_iter().reduce(u32::saturating_mul));
        required.or(self.entry.max_threads()).unwrap_or(u32::MAX).min(Launch::MAX_BLOCK_THREADS)
    }

    pub(super) fn max_cluster_blocks(&self) -> u32 {
        if self.allows_large_clusters { Launch::MAX_CLUSTER_BLOCKS } else { 8 }
    }

    pub(super) fn required_cluster(&self) -> Option<[u32; 3]> {
        (self.cluster != [0; 3]).then(|| self.cluster.map(|blocks| blocks.max(1)))
    }
}

/// A function, or a library's kernel in the current context.
pub(super) fn find(s: &mut Session, handle: Handle) -> Result<&mut Function> {
    let context = s.current();
    library::function_in(s, context, handle).and_then(|handle| s.functions.get_mut(handle))
}

pub(crate) fn attribute(
    s: &mut Session,
    out: Pointer<i32>,
    attribute: u32,
    handle: Handle,
) -> Result {
    out.write(value(s, attribute, handle)?)
}

pub(crate) fn value(s: &mut Session, attribute: u32, handle: Handle) -> Result<i32> {
    let function = find(s, handle)?.clone();
    Ok(match attribute {
        0 => function.max_threads() as i32,
        1 => function.static_shared as i32,
        // Constant memory is the module's, and there is no L1 cache to prefer.
        2 | 7 => 0,
        3 => function.entry.local_bytes() as i32,
        4 => NOMINAL_REGISTERS,
        // The architecture of the PTX, and of the code that runs.
        5 => function.target as i32,
        6 => s.card.arch as i32,
        MAX_DYNAMIC_SHARED => function.max_dynamic_shared as i32,
        CARVEOUT => function.carveout,
        10 => function.entry.required_cluster().is_some().into(),
        CLUSTER_WIDTH..=CLUSTER_DEPTH => {
            function.cluster[(attribute - CLUSTER_WIDTH) as usize] as i32
        }
        LARGE_CLUSTERS => function.allows_large_clusters.into(),
        CLUSTER_POLICY => function.cluster_policy,
        _ => return Err(Code::INVALID_VALUE),
    })
}

pub(crate) fn set_attribute(s: &mut Session, handle: Handle, attribute: u32, value: i32) -> Result {
    let most = s.card.block_shared_bytes;
    let function = find(s, handle)?;
    let room = most.saturating_sub(function.static_shared);
    match (attribute, value) {
        (MAX_DYNAMIC_SHARED, 0..) if value as u32 <= room => {
            function.max_dynamic_shared = value as u32
        }
        (CARVEOUT, -1..=100) => function.carveout = value,
        (CLUSTER_WIDTH..=CLUSTER_DEPTH, 0..) => {
            Code::NOT_PERMITTED.unless(function.entry.required_cluster().is_none())?;
            function.cluster[(attribute - CLUSTER_WIDTH) as usize] = value as u32;
        }
        (LARGE_CLUSTERS, _) => function.allows_large_clusters = value != 0,
        (CLUSTER_POLICY, 0..=2) => function.cluster_policy = value,
        _ => return Err(Code::INVALID_VALUE),
    }
    Ok(())
}

pub(crate) fn set_cache_preference(s: &mut Session, handle: Handle, preference: u32) -> Result {
    find(s, handle).and(context::check_cache_preference(preference))
}

pub(crate) fn module(s: &mut Session, out: Pointer<Handle>, handle: Handle) -> Result {
    out.write(find(s, handle)?.module)
}

pub(crate) fn name(s: &mut Session, out: Pointer<usize>, handle: Handle) -> Result {
    out.write(find(s, handle)?.name.as_ptr().expose_provenance())
}

pub(crate) fn parameter(
    s: &mut Session,
    handle: Handle,
    index: usize,
    offset: Pointer<usize>,
    size: Pointer<usize>,
) -> Result {
    let parameter = find(s, handle)?.entry.parameters().nth(index).ok_or(Code::INVALID_VALUE)?;
    offset.write(parameter.offset)?;
    size.write_if_wanted(parameter.size)
}
