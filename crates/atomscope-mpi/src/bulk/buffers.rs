//! Scatters and histograms of data that lies on an executor.
//!
//! MPI is never given a device's address. The device combines, and the smaller result is copied.

use atomscope::Integer;
use atomscope::op::{Add, Op, Supports};
use atomscope_kernel::Buffer;
use atomscope_patterns::launch::{self, Compiled, Key};
use atomscope_patterns::{Operator, Total};

use super::combine::TABLE;
use crate::element::Element;
use crate::error::{Error, Result};
use crate::mode::{Allows, Mode};
use crate::window::Window;

impl<T: Element, M: Mode> Window<T, M> {
    /// As [`scatter`](Self::scatter), of `values[i]` into the element `indices[i]`, with `Add`,
    /// `Min` or `Max`.
    ///
    /// If the window has at most 2^22 elements, and no more than there are updates, the buffers'
    /// executor combines them and only its table is copied. Otherwise the buffers are.
    ///
    /// # Errors
    ///
    /// As `scatter`; unless there is an index for each value; and if a launch or a copy fails.
    pub fn scatter_buffers<F>(&self, op: F, indices: &Buffer<u32>, values: &Buffer<T>) -> Result<()>
    where
        T: Supports<F> + Total<Item = T>,
        M: Allows<F>,
        F: Op + Operator<T> + Compiled<T>,
    {
        if indices.len() != values.len() {
            let (indices, values) = (indices.len(), values.len());
            let problem = format_args!("{indices} indices for {values} values: give one for each");
            return Err(Error::invalid(problem));
        }
        if !is_worth_a_table(self.len(), values.len()) {
            return self.scatter(op, indices.download()?.into_iter().zip(values.download()?));
        }
        let blank = op.identity();
        let mut table = values.executor().upload(&vec![blank; self.len()])?;
        let launched = unless_broken(launch::scatter(op, indices, values, &mut table))?;
        let changed = |(_, value): &(usize, T)| value.to_raw() != blank.to_raw();
        self.scatter(op, table.download()?.into_iter().enumerate().filter(changed))?;
        launched
    }

    /// As [`histogram`](Self::histogram), of keys of `u8`, `u16` or `u32`.
    ///
    /// ```standalone_crate
    /// use atomscope_kernel::Executor;
    /// use atomscope_mpi::prelude::*;
    ///
    /// let universe = mpi::initialize().unwrap();
    /// let team = Team::new(&universe.world())?;
    /// let counts = Window::<u64, op::Add>::new(&team, 256, 0)?;
    ///
    /// counts.histogram_buffer(&Executor::host().upload(b"banana")?)?;
    /// team.barrier()?;
    /// assert_eq!(counts.cell(b'a'.into())?.load(Relaxed)?, 3 * team.size() as u64);
    /// # Ok::<(), atomscope_mpi::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `histogram`, and if a launch or a copy fails.
    pub fn histogram_buffer<K: Key<u64>>(&self, keys: &Buffer<K>) -> Result<()>
    where
        T: Integer,
        M: Allows<Add>,
    {
        let bins =
            self.len().min(K::max_value().to_usize().map_or(usize::MAX, |k| k.saturating_add(1)));
        if !is_worth_a_table(bins, keys.len()) {
            return self.histogram(keys.download()?);
        }
        let mut counts = keys.executor().zeros::<u64>(bins)?;
        let launched = unless_broken(launch::histogram(keys, &mut counts))?;
        let counts = counts.download()?.into_iter().enumerate().filter(|&(_, count)| count > 0);
        self.scatter(Add, counts.map(|(bin, count)| (bin, T::from_raw(count))))?;
        launched
    }
}

fn is_worth_a_table(bins: usize, items: usize) -> bool {
    (1..=TABLE.min(items)).contains(&bins)
}

/// After an index that was out of range the table has all other items, so that error can wait.
fn unless_broken(launched: Result<(), atomscope_patterns::Error>) -> Result<Result<()>> {
    match launched {
        Err(error @ atomscope_patterns::Error::OutOfRange { .. }) => Ok(Err(error.into())),
        other => Ok(Ok(other?)),
    }
}
