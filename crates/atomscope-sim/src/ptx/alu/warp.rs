//! Which lane a shuffle reads.

use crate::ptx::isa::ShuffleMode;

/// The lane that `lane` reads, given its operands `b` and `c`, and whether that was in range.
/// Out of range, a lane reads itself.
#[inline]
pub(crate) fn shuffle_source(mode: ShuffleMode, lane: usize, b: u64, c: u64) -> (usize, bool) {
    let (own, b) = (lane as i32, b as i32 & 31);
    let (clamp, segment) = (c as i32 & 31, (c >> 8) as i32 & 31);
    let first = own & segment;
    let bound = first | clamp & !segment;
    let source = match mode {
        ShuffleMode::Up => own - b,
        ShuffleMode::Down => own + b,
        ShuffleMode::Butterfly => own ^ b,
        ShuffleMode::Index => first | b & !segment,
    };
    let in_range = if mode == ShuffleMode::Up { source >= bound } else { source <= bound };
    (if in_range { source as usize } else { lane }, in_range)
}
