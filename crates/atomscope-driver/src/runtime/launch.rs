//! Launches, and questions about a kernel.

use std::collections::BTreeMap;

use atomscope_sim::Launch;
use parking_lot::Mutex;

use super::errors::{INVALID_CONFIGURATION, MISSING_CONFIGURATION};
use super::registry::kernel;
use crate::abi::{Pointer, Result, Untyped};
use crate::calls::shape::{self, Attribute};
use crate::calls::{function, launch, library};
use crate::driver::{Handle, Session, report, thread_number};

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Dim3([u32; 3]);

/// `cudaLaunchConfig_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Config {
    grid: Dim3,
    block: Dim3,
    shared_bytes: usize,
    stream: Handle,
    attributes: Pointer<Attribute>,
    attribute_count: u32,
}

impl Config {
    fn new(grid: Dim3, block: Dim3, shared_bytes: usize, stream: Handle) -> Self {
        Self { grid, block, shared_bytes, stream, attributes: Pointer::NULL, attribute_count: 0 }
    }

    pub(crate) fn shape(self) -> Result<Launch> {
        let Self {
            grid: Dim3(grid), block: Dim3(block), stream, attributes, attribute_count, ..
        } = self;
        let shared_bytes = self.shared_bytes.try_into().unwrap_or(u32::MAX);
        shape::Config { grid, block, shared_bytes, stream, attributes, attribute_count }.shape()
    }
}

/// For each host thread, what is between the `<<< >>>` of launches whose arguments are being
/// worked out. A thread-local list would be gone before a static object's destructor has run.
static PENDING: Mutex<BTreeMap<u64, Vec<Config>>> = Mutex::new(BTreeMap::new());

pub(crate) fn push(grid: Dim3, block: Dim3, shared: usize, stream: Handle) -> Result {
    PENDING
        .lock()
        .entry(thread_number())
        .or_default()
        .push(Config::new(grid, block, shared, stream));
    Ok(())
}

pub(crate) fn pop(
    grid: Pointer<Dim3>,
    block: Pointer<Dim3>,
    shared: Pointer<usize>,
    stream: Pointer<Handle>,
) -> Result {
    let config = PENDING.lock().get_mut(&thread_number()).and_then(Vec::pop);
    let config = config.ok_or(MISSING_CONFIGURATION)?;
    grid.write(config.grid)?;
    block.write(config.block)?;
    shared.write(config.shared_bytes)?;
    stream.write(config.stream)
}

/// The runtime has an error of its own for a shape that no kernel can have.
pub(super) fn check_shape(Launch { grid, block, .. }: Launch) -> Result {
    let fits = |sides: [u32; 3], most: [u32; 3]| (0..3).all(|i| (1..=most[i]).contains(&sides[i]));
    let most = Launch::MAX_BLOCK_THREADS;
    if fits(grid, [i32::MAX as u32, 65_535, 65_535])
        && fits(block, [most, most, 64])
        && shape::volume(block) <= most
    {
        return Ok(());
    }
    let reason = format!(
        "cannot launch a grid of {grid:?} with blocks of {block:?}; use 1 to {most} threads (64 in \
         z), and at least 1 block (at most 65535 in y and z)"
    );
    Err(report::refuse(INVALID_CONFIGURATION, reason))
}

fn start(
    s: &mut Session,
    function: u64,
    launch: Launch,
    stream: Handle,
    parameters: Pointer<Untyped>,
) -> Result {
    let function = kernel(s, function)?;
    check_shape(launch)?;
    launch::start(s, function, launch, stream, parameters, Pointer::NULL)
}

pub(crate) fn plain<const COOPERATIVE: bool>(
    s: &mut Session,
    function: u64,
    grid: Dim3,
    block: Dim3,
    parameters: Pointer<Untyped>,
    shared: usize,
    stream: Handle,
) -> Result {
    let mut launch = Config::new(grid, block, shared, stream).shape()?;
    launch.cooperative = COOPERATIVE;
    start(s, function, launch, stream, parameters)
}

pub(crate) fn configured(
    s: &mut Session,
    config: Pointer<Config>,
    function: u64,
    parameters: Pointer<Untyped>,
) -> Result {
    let config = config.read()?;
    start(s, function, config.shape()?, config.stream, parameters)
}

/// Makes one of the driver's calls with the handle of a kernel.
pub(crate) fn with_kernel(
    s: &mut Session,
    function: u64,
    call: impl FnOnce(&mut Session, Handle) -> Result,
) -> Result {
    kernel(s, function).and_then(|handle| call(s, handle))
}

pub(crate) fn driver_function(s: &mut Session, out: Pointer<Handle>, function: u64) -> Result {
    let (kernel, context) = (kernel(s, function)?, s.current());
    out.write(library::function_in(s, context, kernel)?)
}

/// `cudaFuncAttributes` is three sizes and then integers, which are these of the driver's.
pub(crate) fn attributes(s: &mut Session, out: Pointer<usize>, function: u64) -> Result {
    const SIZES: [u32; 3] = [1, 2, 3];
    const INTEGERS: [u32; 13] = [0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 14];
    let kernel = kernel(s, function)?;
    for (index, attribute) in SIZES.into_iter().enumerate() {
        out.at(index).write(function::value(s, attribute, kernel)? as usize)?;
    }
    for (index, attribute) in INTEGERS.into_iter().enumerate() {
        out.at(SIZES.len()).cast().at(index).write(function::value(s, attribute, kernel)?)?;
    }
    Ok(())
}
