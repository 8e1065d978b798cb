//! Scatters and histograms, which combine on each rank and then send few messages.

mod buffers;
mod combine;
mod exchange;
mod send;

use atomscope::Integer;
use atomscope::op::{Add, Op, Supports};
use atomscope_patterns::Operator;

use self::combine::Combiner;
use crate::element::Element;
use crate::error::Result;
use crate::mode::{Allows, Mode};
use crate::window::Window;

impl<T: Element, M: Mode> Window<T, M> {
    /// Combines each value into the element with its global index. Other ranks take no part.
    ///
    /// `op` is `Add`, `Mul`, `Min`, `Max`, `And`, `Or` or `Xor`. The updates to one element are
    /// combined here first, and are then relaxed atomics like any other. All are complete when it
    /// returns. Its memory does not grow with their number.
    ///
    /// ```standalone_crate
    /// use atomscope_mpi::prelude::*;
    ///
    /// let universe = mpi::initialize().unwrap();
    /// let team = Team::new(&universe.world())?;
    ///
    /// let cheapest = Window::<u32, op::Min>::new(&team, 3, u32::MAX)?;
    /// cheapest.scatter(op::Min, [(2, 30), (0, 20), (2, 10)])?;
    /// team.barrier()?;
    /// assert_eq!(cheapest.read(..)?, [20, u32::MAX, 10]);
    /// # Ok::<(), atomscope_mpi::Error>(())
    /// ```
    ///
    /// A [`Mixed`](crate::Mixed) window takes two round trips for each element that is named, and
    /// Open MPI one for each update that lies far from any other. For those, use
    /// [`scatter_together`](Self::scatter_together).
    ///
    /// # Errors
    ///
    /// If an index names no element. It and any like it were left out, and all others were
    /// combined.
    pub fn scatter<F: Op + Operator<T>, I: Integer>(
        &self,
        op: F,
        updates: impl IntoIterator<Item = (I, T)>,
    ) -> Result<()>
    where
        T: Supports<F>,
        M: Allows<F>,
    {
        let mut combiner = Combiner::new(op, self.len(), updates.into_iter());
        while let batch @ [_, ..] = combiner.next_batch() {
            send::send(self, op, batch)?;
        }
        combiner.finish()
    }

    /// Collective, and a barrier. As [`scatter`](Self::scatter), with the updates of every rank.
    ///
    /// Each rank sends its updates to their owners, which apply them. So it takes few messages in
    /// any mode and on any MPI, however far apart the indices lie.
    ///
    /// # Errors
    ///
    /// On every rank, if any has an index that names no element. All others were combined.
    pub fn scatter_together<F: Op + Operator<T>, I: Integer>(
        &self,
        op: F,
        updates: impl IntoIterator<Item = (I, T)>,
    ) -> Result<()>
    where
        T: Supports<F>,
        M: Allows<F>,
    {
        let mut combiner = Combiner::new(op, self.len(), updates.into_iter());
        exchange::exchange(self, op, &mut combiner)?;
        self.team.share(combiner.finish())
    }

    /// Adds one to the element that each key names: a [`scatter`](Self::scatter) of ones.
    ///
    /// # Errors
    ///
    /// If a key names no element. It and any like it were left out, and all others were counted.
    pub fn histogram<K: Integer>(&self, keys: impl IntoIterator<Item = K>) -> Result<()>
    where
        T: Integer,
        M: Allows<Add>,
    {
        self.scatter(Add, keys.into_iter().map(|key| (key, T::one())))
    }
}
