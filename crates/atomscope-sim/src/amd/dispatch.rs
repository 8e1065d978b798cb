//! One launch: its checks, its arguments in memory, and the order of its blocks.

use std::sync::Arc;

use super::code::CodeObject;
use super::memory::Memory;
use super::object::{Descriptor, Hidden, Kernel};
use super::program::Program;
use crate::{Error, Launch};

/// The shared memory of one block on gfx942.
pub(super) const MAX_SHARED_BYTES: u32 = 64 << 10;
/// The stack that HIP gives a kernel whose need the compiler could not work out.
const DYNAMIC_STACK_BYTES: u32 = 1024;
const MAX_STACK_BYTES: u32 = 128 << 10;
/// The dispatch packet comes first, and a compiler may read a little past the arguments.
const PACKET_BYTES: usize = 64;

/// A code object in a device's memory.
#[derive(Clone, Debug)]
pub(super) struct Loaded {
    pub code: CodeObject,
    pub program: Arc<Program>,
    pub device: u32,
    pub base: u64,
}

#[derive(Debug)]
pub(super) struct Dispatch {
    pub module: Loaded,
    pub kernel: String,
    pub descriptor: Descriptor,
    pub shape: Launch,
    /// The index of the first instruction.
    pub entry: usize,
    /// The address of the dispatch packet, which the arguments follow.
    pub packet: u64,
    pub shared_bytes: u32,
    pub stack_bytes: u32,
}

fn count(dim: [u32; 3]) -> u64 {
    dim.iter().fold(1, |product, &size| product.saturating_mul(size.into()))
}

/// The place of the `index`th of `dim`, with x changing fastest.
pub(super) fn unflatten(index: u64, dim: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = dim.map(u64::from);
    [index % x, index / x % y, index / x / y].map(|part| part as u32)
}

impl Dispatch {
    pub(super) fn new(
        module: &Loaded,
        name: &str,
        shape: &Launch,
        arguments: &[&[u8]],
        memory: &mut Memory,
    ) -> Result<Self, Error> {
        let invalid = |why: String| Error::InvalidLaunch(format!("cannot launch `{name}`: {why}"));
        let kernel = module.code.kernel(name);
        let kernel = kernel.ok_or_else(|| invalid("the code object has no such kernel".into()))?;
        check(kernel, shape, arguments).map_err(invalid)?;
        let descriptor = kernel.descriptor;
        let entry = module.program.index_at(descriptor.entry);
        let least_stack = if descriptor.has_dynamic_stack() { DYNAMIC_STACK_BYTES } else { 0 };
        let mut dispatch = Self {
            module: module.clone(),
            kernel: name.into(),
            descriptor,
            shape: *shape,
            entry: entry.ok_or_else(|| invalid("it starts at no instruction".into()))?,
            packet: 0,
            shared_bytes: descriptor.shared_bytes + shape.shared_bytes,
            stack_bytes: descriptor.stack_bytes.max(least_stack),
        };
        let len = 2 * PACKET_BYTES + kernel.argument_bytes;
        dispatch.packet = memory.allocate(len as u64, u64::MAX, "the kernel's arguments")?;
        let (packet, segment) = memory.range(dispatch.packet, len)?.split_at_mut(PACKET_BYTES);
        dispatch.write_packet(packet);
        dispatch.write_arguments(kernel, arguments, segment);
        Ok(dispatch)
    }

    pub(super) fn arguments(&self) -> u64 {
        self.packet + PACKET_BYTES as u64
    }

    pub(super) fn blocks(&self) -> u64 {
        count(self.shape.grid)
    }

    pub(super) fn threads(&self) -> u32 {
        count(self.shape.block) as u32
    }

    fn write_packet(&self, packet: &mut [u8]) {
        let mut put = |at: usize, bytes: &[u8]| packet[at..][..bytes.len()].copy_from_slice(bytes);
        put(2, &[3]);
        for (axis, (&threads, &blocks)) in self.shape.block.iter().zip(&self.shape.grid).enumerate()
        {
            put(4 + 2 * axis, &(threads as u16).to_le_bytes());
            put(12 + 4 * axis, &(threads * blocks).to_le_bytes());
        }
        put(24, &self.stack_bytes.to_le_bytes());
        put(28, &self.shared_bytes.to_le_bytes());
        put(40, &self.arguments().to_le_bytes());
    }

    fn write_arguments(&self, kernel: &Kernel, arguments: &[&[u8]], segment: &mut [u8]) {
        for (place, argument) in kernel.parameters().iter().zip(arguments) {
            segment[place.clone()].copy_from_slice(argument);
        }
        for (hidden, place) in &kernel.hidden {
            let value = match *hidden {
                Hidden::Blocks(axis) => self.shape.grid[axis],
                Hidden::Threads(axis) => self.shape.block[axis],
                Hidden::Dimensions => 3,
                Hidden::DynamicSharedBytes => self.shape.shared_bytes,
            };
            let bytes = segment[place.clone()].iter_mut().zip(value.to_le_bytes());
            bytes.for_each(|(byte, value)| *byte = value);
        }
    }
}

fn check(kernel: &Kernel, shape: &Launch, arguments: &[&[u8]]) -> Result<(), String> {
    let wanted: Vec<_> = kernel.parameters().iter().map(|place| place.len()).collect();
    let given: Vec<_> = arguments.iter().map(|argument| argument.len()).collect();
    let (threads, most) = (count(shape.block), kernel.max_threads().min(Launch::MAX_BLOCK_THREADS));
    let shared = u64::from(kernel.static_shared_bytes()) + u64::from(shape.shared_bytes);
    let is_too_long = |axis: usize| shape.grid[axis].checked_mul(shape.block[axis]).is_none();
    Err(if wanted != given {
        format!("its parameters have {wanted:?} bytes, but the arguments {given:?}")
    } else if threads == 0 || count(shape.grid) == 0 {
        "the grid or the block is empty".into()
    } else if threads > most.into() {
        format!("a block has {threads} threads; use at most {most}")
    } else if (0..3).any(is_too_long) {
        "an AMD GPU has fewer than 2^32 threads along each axis; use fewer blocks".into()
    } else if shared > MAX_SHARED_BYTES.into() {
        format!("a block has {shared} bytes of shared memory; use at most {MAX_SHARED_BYTES}")
    } else if kernel.descriptor.stack_bytes > MAX_STACK_BYTES {
        format!("a thread's stack is over {MAX_STACK_BYTES} bytes; keep less on it")
    } else if shape.cluster.is_some_and(|cluster| count(cluster) != 1) || shape.dependent {
        "gfx942 has no clusters and no dependent launches".into()
    } else if !kernel.descriptor.has_ieee_floats() {
        "it flushes subnormals or leaves IEEE mode, which is not interpreted; build it without"
            .into()
    } else {
        return Ok(());
    })
}
