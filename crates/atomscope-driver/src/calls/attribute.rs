//! What the simulated device says of itself.

use atomscope_sim::Launch;

use crate::abi::{Code, Pointer, Result};
use crate::driver::Session;
use crate::driver::card::{DEFAULT_SHARED_BYTES, MULTIPROCESSORS};

pub(crate) fn of_device(s: &mut Session, out: Pointer<u32>, attribute: u32, device: u32) -> Result {
    out.write(value(s, attribute, device)?)
}

pub(crate) fn value(s: &mut Session, attribute: u32, device: u32) -> Result<u32> {
    s.device(device)?;
    let card = s.card;
    Ok(match attribute {
        1..=3 => Launch::MAX_BLOCK_THREADS, // threads in a block, and along x and y
        4 => 64,                            // threads along z
        5 | 11 => i32::MAX as u32,          // blocks along x; pitch
        6 | 7 => 65_535,                    // blocks along y and z
        8 => DEFAULT_SHARED_BYTES,          // shared memory of a block
        9 => 64 << 10,                      // constant memory
        10 => 32,                           // warp size
        12 | 82 => 64 << 10,                // registers of a block, and of a multiprocessor
        13 | 36 => 1_000_000,               // nominal clock rates, in kHz
        14 | 30 => 512,                     // texture and surface alignment
        16 => MULTIPROCESSORS,
        33 => device + 1, // PCI bus
        37 => 64,         // width of the memory bus
        38 => 1 << 20,    // L2 cache
        39 => card.threads,
        40 | 87 => 2,         // copy engines; single to double speed
        51 => 32,             // texture pitch alignment
        75 => card.arch / 10, // compute capability
        76 => card.arch % 10,
        81 => card.shared_bytes,
        97 => card.block_shared_bytes, // shared memory of a block that asks
        106 => card.blocks,
        111 => card.reserved_shared_bytes,
        120 => (card.arch >= 90).into(),        // cluster launches
        131 | 134 => -1i32 as u32,              // no NUMA node
        15 | 31 | 78 | 90 | 95 => 1,            // overlap, priorities, cooperative launches
        19 | 41 | 83 | 89 | 91 | 99 | 115 => 1, // mapped, managed and registered memory; pools
        79 | 80 | 126 => 1,                     // L1 caches; one synchronisation domain
        86 => s.settings.host_atomics.into(),
        // Textures, graphs' memory, virtual memory and the rest are absent.
        17..=160 => 0,
        _ => return Err(Code::INVALID_VALUE),
    })
}
