//! `cudaDeviceProp`, laid out from the driver's attributes.

use self::Field::{Dropped, Ints, Size, Zeros};
use crate::abi::{Result, Untyped};
use crate::calls::{attribute, device};
use crate::driver::Session;

/// A run of fields, by the numbers of the attributes that they hold.
#[derive(Clone, Copy)]
enum Field {
    Size(u32),
    Ints(&'static [u32]),
    /// Integers that CUDA 12 has and 13 does not.
    Dropped(&'static [u32]),
    /// So many integers.
    Zeros(usize),
}

/// What follows the name, the identifiers and the size of memory.
#[rustfmt::skip]
const FIELDS: &[Field] = &[
    // Blocks and grids, the compute capability, and alignments.
    Size(8), Ints(&[12, 10]), Size(11), Ints(&[1, 2, 3, 4, 5, 6, 7]), Dropped(&[13]), Size(9),
    Ints(&[75, 76]), Size(14), Size(51),
    Dropped(&[15]), Ints(&[16]), Dropped(&[17]), Ints(&[18, 19]), Dropped(&[20]),
    // The largest textures and surfaces.
    Zeros(39), Dropped(&[69]), Size(30),
    // From `concurrentKernels`.
    Ints(&[31, 32, 33, 34, 50, 35, 40, 41]), Dropped(&[36]), Ints(&[37, 38, 108, 39, 78, 79, 80]),
    // From `sharedMemPerMultiprocessor`.
    Size(81), Ints(&[82, 83, 84, 85, 86]), Dropped(&[87]), Ints(&[88, 89, 90, 91, 95]), Dropped(&[96]),
    // From `sharedMemPerBlockOptin`.
    Size(97), Ints(&[100, 101, 106, 109]), Size(111),
    Ints(&[99, 112, 113, 114, 115, 116, 117, 118, 119, 121, 125, 120, 129]),
    // CUDA 12 has these among its spare words.
    Ints(&[130, 131, 133, 134, 139, 140, 143]), Zeros(56),
];

pub(crate) fn write<const CUDA_12: bool>(s: &mut Session, out: Untyped, ordinal: u32) -> Result {
    const NAME: usize = 256;
    const MEMORY: usize = 288;
    const START: usize = MEMORY + 8;
    s.device(ordinal)?;
    let mut bytes = vec![0; START];
    for &field in FIELDS {
        match field {
            Size(attribute) => {
                bytes.resize(bytes.len().next_multiple_of(8), 0);
                bytes.extend(u64::from(attribute::value(s, attribute, ordinal)?).to_ne_bytes());
            }
            Dropped(_) if !CUDA_12 => {}
            Ints(attributes) | Dropped(attributes) => {
                for &attribute in attributes {
                    bytes.extend(attribute::value(s, attribute, ordinal)?.to_ne_bytes());
                }
            }
            Zeros(count) => bytes.resize(bytes.len() + 4 * count, 0),
        }
    }
    out.write_bytes(&bytes)?;
    device::name(s, out, NAME as i32, ordinal)?;
    device::uuid(s, out.at(NAME), ordinal)?;
    device::total_memory(s, out.at(MEMORY).cast(), ordinal)
}
