//! The kernel descriptor: the 64 bytes from which the hardware sets a wave up.

/// What the first scalar registers can be given, in the order of their bits and registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::amd) enum Preloaded {
    ScratchBuffer,
    Packet,
    Queue,
    Arguments,
    DispatchId,
    FlatScratch,
    StackSize,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::amd) struct Descriptor {
    pub shared_bytes: u32,
    pub stack_bytes: u32,
    /// The offset of the first instruction in the image.
    pub entry: u64,
    resources: [u32; 2],
    properties: u32,
}

impl Descriptor {
    pub(super) fn read(image: &[u8], offset: u64) -> Option<Self> {
        let bytes = image.get(offset as usize..)?.first_chunk::<64>()?;
        let word = |at: usize| u32::from_le_bytes(bytes.as_chunks().0[at / 4]);
        Some(Self {
            shared_bytes: word(0),
            stack_bytes: word(4),
            entry: offset.wrapping_add(u64::from(word(16)) | u64::from(word(20)) << 32),
            resources: [word(48), word(52)],
            properties: word(56),
        })
    }

    /// What the kernel asks for, each with its number of registers.
    pub(in crate::amd) fn preloaded(&self) -> impl Iterator<Item = (Preloaded, usize)> {
        use Preloaded::*;
        let all = [ScratchBuffer, Packet, Queue, Arguments, DispatchId, FlatScratch, StackSize];
        let sized = all.into_iter().zip([4, 2, 2, 2, 2, 2, 1]);
        sized.filter(|&(what, _)| self.properties >> what as u32 & 1 == 1)
    }

    /// The axes whose block index is given, each with its register.
    pub(in crate::amd) fn block_registers(&self) -> impl Iterator<Item = (usize, usize)> {
        let first = (self.resources[1] >> 1 & 31) as usize;
        (0..3).filter(|axis| self.resources[1] >> (7 + axis) & 1 == 1).zip(first..)
    }

    /// Whether recursion or an indirect call hid the size of the stack from the compiler.
    pub(in crate::amd) fn has_dynamic_stack(&self) -> bool {
        self.properties >> 11 & 1 == 1
    }

    /// Whether floats round to nearest, keep subnormals, and treat NaNs as IEEE 754 says.
    pub(in crate::amd) fn has_ieee_floats(&self) -> bool {
        self.resources[0] & 0x00AF_F000 == 0x00AF_0000
    }
}
