//! Sending a batch with one-sided operations, in which the owners take no part.

use atomscope::op::{Op, Supports};
use atomscope::order::Relaxed;
use atomscope_patterns::Operator;

use crate::element::Element;
use crate::encoding::operand;
use crate::error::Result;
use crate::layout::Address;
use crate::mode::Allows;
use crate::raw::Block;
use crate::window::Window;

/// The longest gap between two updates that is filled with the operation's identity. Each further
/// block costs MPICH about as much as this many elements, and Open MPI a round trip.
const GAP: usize = 32;

/// Once this many words wait, they leave.
const WORDS: usize = 1 << 19;

/// Applies updates whose indices ascend.
pub(super) fn send<T, M, F>(window: &Window<T, M>, op: F, batch: &[(usize, T)]) -> Result<()>
where
    T: Element + Supports<F>,
    M: Allows<F>,
    F: Op + Operator<T>,
{
    if !window.is_native() {
        return batch
            .iter()
            .try_for_each(|&(at, value)| window.cell(at)?.apply(op, value, Relaxed));
    }
    let blank = operand::<T, M, F>(op.identity());
    let (mut blocks, mut words) = (Vec::<Block>::new(), Vec::new());
    for (sent, &(index, value)) in (1..).zip(batch) {
        let start = window.layout.global(index)?;
        match blocks.last_mut().and_then(|block| Some((gap(block, start)?, block))) {
            Some((gap, block)) => {
                words.resize(words.len() + gap, blank);
                block.len += gap + 1;
            }
            None => blocks.push(Block { start, len: 1 }),
        }
        words.push(operand::<T, M, F>(value));
        if words.len() >= WORDS || sent == batch.len() {
            // SAFETY: each block begins and ends at an element of one rank, and has its words.
            words = unsafe { window.win.apply_all(&blocks, words) }?;
            words.clear();
            blocks.clear();
        }
    }
    Ok(())
}

/// The number of elements between the block and `next`, if the block should grow to there.
#[inline(always)]
fn gap(block: &Block, next: Address) -> Option<usize> {
    let gap = next.offset.checked_sub(block.start.offset + block.len)?;
    (block.start.rank == next.rank && gap <= GAP).then_some(gap)
}
