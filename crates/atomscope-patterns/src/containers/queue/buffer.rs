//! The host's side of a queue.

use atomscope_kernel::{Arg, Buffer, Executor};
use bytemuck::Pod;

use super::ends::{Queue, QueueArgs};
use super::ring::{LINE, PERMITS, POP, PUSH, RingArgs, TICKETS};
use crate::error::Error;

/// A bounded queue in an executor's memory. [`Queue`] has an example.
///
/// It keeps its items from one launch to the next. After a launch that failed, make a new one.
#[derive(Debug)]
pub struct QueueBuffer<T> {
    counters: Buffer<[[i64; LINE]; 2]>,
    stamps: Buffer<u32>,
    cells: Buffer<T>,
    capacity: usize,
}

impl<T: Pod> QueueBuffer<T> {
    /// A queue with room for exactly `capacity` items, which starts with these.
    ///
    /// Its memory is that of the next power of two, with 4 more bytes for each item.
    ///
    /// # Errors
    ///
    /// [`Error::Shape`] if the items do not fit. Also if there is not enough memory.
    pub fn new(exec: &Executor, capacity: usize, items: &[T]) -> Result<Self, Error> {
        let len = items.len();
        if len > capacity {
            return Err(Error::Shape(format!(
                "a capacity of {capacity} cannot hold {len} items: ask for at least that"
            )));
        }
        let count = capacity.checked_next_power_of_two().unwrap_or(usize::MAX);
        let (mut stamps, mut cells) = (exec.zeros(count)?, exec.zeros(count)?);
        if len > 0 {
            stamps.upload(&Vec::from_iter((0..count).map(|cell| u32::from(cell < len))))?;
            cells.upload(&[items, &vec![T::zeroed(); count - len]].concat())?;
        }
        let mut counters = [[0; LINE]; 2];
        counters[PUSH][TICKETS] = len as i64;
        counters[PUSH][PERMITS] = (capacity - len) as i64;
        counters[POP][PERMITS] = len as i64;
        Ok(Self { counters: exec.upload(&[counters])?, stamps, cells, capacity })
    }

    /// The most items that it can hold.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The argument for a kernel's [`Queue`].
    pub fn lend(&mut self) -> impl Arg<'_, Queue<'static, T>> {
        let Self { counters, stamps, cells, capacity } = self;
        QueueArgs { ring: RingArgs { counters, stamps, capacity: *capacity }, cells }
    }

    /// Copies the items to the host, the front one first. They stay in the queue.
    ///
    /// # Errors
    ///
    /// If the copy fails, or an earlier launch on a GPU has.
    pub fn download(&self) -> Result<Vec<T>, Error> {
        let (counters, cells) = (self.counters.download()?[0], self.cells.download()?);
        let tickets = counters[POP][TICKETS]..counters[PUSH][TICKETS];
        Ok(tickets.map(|ticket| cells[ticket as usize % cells.len()]).collect())
    }
}
