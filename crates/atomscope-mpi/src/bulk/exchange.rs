//! Sending batches to their owners in a collective call, in which each applies its own.
//!
//! While all ranks are inside one round, none has an operation on the window under way. That is the
//! one time at which a rank may change its part directly.

use std::ops::Range;

use atomscope::Integer;
use atomscope::op::Op;
use atomscope_patterns::Operator;

use super::combine::Combiner;
use crate::element::Element;
use crate::encoding::{decode, encode};
use crate::error::Result;
use crate::mode::Mode;
use crate::window::Window;

/// The most updates that reach a rank in one round, even if all ranks have the same target.
const ARRIVING: usize = 1 << 21;

pub(super) fn exchange<T: Element, M: Mode, F: Op + Operator<T>, I: Integer>(
    window: &Window<T, M>,
    op: F,
    combiner: &mut Combiner<T, F, impl Iterator<Item = (I, T)>>,
) -> Result<()> {
    let (team, number) = (&window.team, window.number);
    let most = (ARRIVING / team.size() as usize).max(1);
    // For each rank, what is still to go to it of the batch.
    let mut unsent: Vec<Range<usize>> = Vec::new();
    loop {
        if unsent.iter().all(Range::is_empty) {
            let batch = combiner.next_batch();
            let position = |index| batch.partition_point(|update| update.0 < index);
            let parts = (0..team.size()).map(|rank| window.layout.part(rank));
            unsent = parts.map(|part| position(part.start)..position(part.end)).collect();
        }
        let call = format_args!("scattered together into window {number}, with `{op:?}`");
        if !team.any(call, !combiner.batch().is_empty())? {
            return Ok(());
        }
        let (mut words, mut shares) = (Vec::new(), Vec::new());
        for range in &mut unsent {
            let updates = &combiner.batch()[range.clone()][..range.len().min(most)];
            words.extend(updates.iter().flat_map(|&(index, value)| [index as u64, value.to_raw()]));
            shares.push(2 * updates.len());
            range.start += updates.len();
        }
        let arrived = team.comm().exchange(words, &shares)?;
        let first = window.layout.part(team.rank()).start;
        let apply = |part: &mut [T::Wire]| {
            for &[index, value] in arrived.as_chunks().0 {
                let word = &mut part[index as usize - first];
                *word = encode::<T, M>(op.combine(decode::<T, M>(*word), T::from_raw(value)));
            }
        };
        // SAFETY: every rank has come to this round, and runs none of the user's code until the
        // barrier. `F` is one of the core's operations.
        unsafe { window.win.with_part(apply) }?;
        team.comm().barrier()?;
    }
}
