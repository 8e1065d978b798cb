//! Float sums that are the same however the values are shared among the ranks.

use atomscope_patterns::{ExactFloat, ExactTotal};

use crate::element::Element;
use crate::error::Result;
use crate::raw::Merge;
use crate::team::Team;

/// The most totals in one message.
const TOTALS: usize = 1 << 12;

impl<F: ExactFloat> Merge for ExactTotal<F> {
    fn merge(&mut self, other: &Self) {
        Self::merge(self, other);
    }
}

impl Team {
    /// Collective. The true sum of every rank's values, rounded once.
    ///
    /// So it has the same bits on each rank, and on any number of ranks. [`ExactTotal`] gives the
    /// rules for NaN, infinities and zeros.
    pub fn exact_sum<F>(&self, values: impl IntoIterator<Item = F>) -> Result<F>
    where
        F: ExactFloat + Element,
    {
        let mut total = [ExactTotal::from_iter(values)];
        self.merge_exact(&mut total)?;
        Ok(total[0].value())
    }

    /// Collective. Makes each total that of all ranks, on all ranks.
    ///
    /// The totals may come from a device, or from many threads:
    ///
    /// ```standalone_crate
    /// use atomscope_kernel::Executor;
    /// use atomscope_mpi::prelude::*;
    /// use atomscope_patterns::{ExactTotal, launch};
    ///
    /// let universe = mpi::initialize().unwrap();
    /// let team = Team::new(&universe.world())?;
    ///
    /// let values = Executor::host().upload(&[1e30f32, 1.0, -1e30])?;
    /// let mut totals = [launch::reduce(op::Add, &values, ExactTotal::new())?];
    /// team.merge_exact(&mut totals)?;
    /// assert_eq!(totals[0].value(), team.size() as f32);
    /// # Ok::<(), atomscope_mpi::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the ranks differ in `F` or in the number of totals.
    pub fn merge_exact<F>(&self, totals: &mut [ExactTotal<F>]) -> Result<()>
    where
        F: ExactFloat + Element,
    {
        let name = <F as crate::element::Sealed>::NAME;
        self.meet(format_args!("made {} exact sums of `{name}`", totals.len()))?;
        totals.chunks_mut(TOTALS).try_for_each(|totals| {
            self.comm().merge(totals.to_vec()).map(|merged| totals.copy_from_slice(&merged))
        })
    }
}
