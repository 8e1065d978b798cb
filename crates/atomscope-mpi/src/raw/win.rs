//! One MPI window, open to all ranks from its making to its end.
//!
//! Every operation here is complete at its target when it returns. So nothing is ever outstanding:
//! a release has nothing to flush in this window or any other, and no buffer is still lent to MPI.
//! Only after an error might one be, so none lies on the stack, and an error leaks them.

use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::sync::atomic::{Ordering, fence};
use std::{ptr, slice};

use mpi::ffi::{self, MPI_Aint, MPI_Datatype, MPI_Op, MPI_Win};

use super::comm::{Comm, count};
use super::{call, state};
use crate::element::{Class, Word};
use crate::error::Result;
use crate::layout::Address;
use crate::mode::Native;

// From handles.c.
unsafe extern "C" {
    safe static ATOMSCOPE_MPI_REPLACE: MPI_Op;
    safe static ATOMSCOPE_MPI_NO_OP: MPI_Op;
    safe static ATOMSCOPE_MPI_IS_OPEN_MPI: u8;
}

/// Whether this MPI's own operation can be trusted on such words.
///
/// Over TCP, Open MPI 5.0 does a bitwise operation on one 8-byte word with the word itself as the
/// operand: an and or an or changes nothing, and an xor clears it. No call tells the transport.
#[inline(always)]
pub(crate) fn is_sound<W: Word>(native: Native) -> bool {
    let is_bitwise = matches!(native, Native::And | Native::Or | Native::Xor);
    !(is_bitwise && size_of::<W>() == 8 && ATOMSCOPE_MPI_IS_OPEN_MPI != 0)
}

/// Zeroed memory for `MPI_Win_create`. The system gives it pages only as they are written.
pub(crate) struct OwnMemory(Box<[u64]>);

impl OwnMemory {
    pub(crate) fn new<W: Word>(len: usize) -> Option<Self> {
        let bytes = len.max(1).checked_mul(size_of::<W>())?;
        bytemuck::try_zeroed_slice_box(bytes.div_ceil(8)).ok().map(Self)
    }
}

/// A run of elements on one rank.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    pub(crate) start: Address,
    pub(crate) len: usize,
}

/// Dropping it without [`free`](Self::free) leaks its memory, which MPI may still use.
///
/// # Safety
///
/// Each unsafe method needs the `W` with which it was made, and addresses that lie in the window.
#[derive(Debug)]
pub(crate) struct Win {
    raw: MPI_Win,
    datatype: MPI_Datatype,
    /// The one operation beside `MPI_NO_OP`. It is that too where all is compare-and-swap.
    op: MPI_Op,
    /// This rank's part.
    base: *mut c_void,
    len: usize,
    own: Option<*mut [u64]>,
    /// The operand, the value to compare with, and the result of a single operation.
    scratch: *mut [u64; 3],
}

impl Win {
    /// Collective. This rank's part has `len` words, which MPI allocates unless they are given.
    ///
    /// # Safety
    ///
    /// `own` was made for `len` of `W`. The part is initialised before any operation.
    pub(crate) unsafe fn new<W: Word>(
        comm: &Comm,
        (len, own): (usize, Option<OwnMemory>),
        (class, native): (Class, Option<Native>),
    ) -> Result<Self> {
        let own = own.map(|memory| Box::into_raw(memory.0));
        // MPIs differ over an empty part, so there is none.
        let (bytes, unit) = ((len.max(1) * size_of::<W>()) as MPI_Aint, size_of::<W>() as c_int);
        let mut base = own.map_or(ptr::null_mut(), <*mut _>::cast::<c_void>);
        // SAFETY: the memory has `bytes` bytes, and is only freed after the window.
        let raw = unsafe {
            let (mut raw, info) = (ffi::RSMPI_WIN_NULL, ffi::RSMPI_INFO_NULL);
            if own.is_some() {
                call!(MPI_Win_create(base, bytes, unit, info, comm.raw, &mut raw))?;
            } else {
                let base = (&raw mut base).cast();
                call!(MPI_Win_allocate(bytes, unit, info, comm.raw, base, &mut raw))?;
            }
            call!(MPI_Win_set_errhandler(raw, ffi::RSMPI_ERRORS_RETURN))?;
            // No rank ever takes an exclusive lock, so there is nothing to check.
            call!(MPI_Win_lock_all(ffi::MPI_MODE_NOCHECK as c_int, raw))?;
            raw
        };
        let (datatype, op) = (datatype::<W>(class), op(native));
        Ok(Self { raw, datatype, op, base, len, own, scratch: Box::into_raw(Box::default()) })
    }

    /// Collective.
    ///
    /// # Safety
    ///
    /// No method is called afterwards, unless MPI has ended or failed: then each returns at once.
    pub(crate) unsafe fn free(&self) -> Result<()> {
        let mut raw = self.raw;
        // SAFETY: the window is live. Once it is not, MPI no longer uses the memory.
        unsafe {
            call!(MPI_Win_unlock_all(raw))?;
            call!(MPI_Win_free(&mut raw))?;
            drop((Box::from_raw(self.scratch), self.own.map(|memory| Box::from_raw(memory))));
        }
        Ok(())
    }

    /// Whether this rank's part began as zeros.
    pub(crate) fn was_zeroed(&self) -> bool {
        self.own.is_some()
    }

    /// Orders this process's own reads and writes with the operations on the window.
    #[inline]
    pub(crate) fn sync(&self) -> Result<()> {
        fence(Ordering::AcqRel);
        // SAFETY: the window is live.
        unsafe { call!(MPI_Win_sync(self.raw)) }
    }

    /// Writes the word at `offset` in this rank's part, past MPI. [`sync`](Self::sync) must follow.
    ///
    /// # Safety
    ///
    /// See the type. No rank has begun to use the window.
    #[inline]
    pub(crate) unsafe fn initialise<W: Word>(&self, offset: usize, word: W) -> Result<()> {
        state::usable()?;
        // SAFETY: MPI has not ended, so the memory is there. The caller vouches for the rest.
        unsafe { self.base.cast::<W>().add(offset).write(word) };
        Ok(())
    }

    /// Lends this rank's part, past MPI.
    ///
    /// # Safety
    ///
    /// See the type. No rank uses the window until a barrier after this, nor does `change`.
    pub(crate) unsafe fn with_part<W: Word>(&self, change: impl FnOnce(&mut [W])) -> Result<()> {
        self.sync()?;
        // SAFETY: it is `len` initialised words, which nothing else uses.
        change(unsafe { slice::from_raw_parts_mut(self.base.cast(), self.len) });
        self.sync()
    }

    /// Lays out the words of a single operation, and returns their places and the result's.
    #[inline(always)]
    fn lend<W: Word>(&self, operand: W, expected: Option<W>) -> [*mut c_void; 3] {
        let first = self.scratch.cast::<u64>();
        // SAFETY: there are three places, each fit for any word, and no operation is under way.
        unsafe {
            first.cast::<W>().write(operand);
            if let Some(expected) = expected {
                first.add(1).cast::<W>().write(expected);
            }
            [first.cast(), first.add(1).cast(), first.add(2).cast()]
        }
    }

    /// Completes a single operation that MPI has just accepted.
    #[inline(always)]
    fn flush(&self, at: Address) -> Result<()> {
        // SAFETY: the window is live, and MPI checks the rank.
        unsafe { call!(usable MPI_Win_flush(at.rank, self.raw)) }
    }

    /// Does the window's operation, or with no operand only reads. Returns the old word.
    #[inline(always)]
    pub(crate) unsafe fn fetch<W: Word>(&self, at: Address, operand: Option<W>) -> Result<W> {
        state::usable()?;
        let op = if operand.is_some() { self.op } else { ATOMSCOPE_MPI_NO_OP };
        let [operand, _, old] = self.lend(operand.unwrap_or(W::zeroed()), None);
        let (offset, word) = (at.offset as MPI_Aint, self.datatype);
        // SAFETY: the datatype is that of `W`, and the flush has the result written.
        unsafe {
            call!(usable MPI_Fetch_and_op(operand, old, word, at.rank, offset, op, self.raw))?;
            self.flush(at).map(|()| old.cast::<W>().read())
        }
    }

    /// Does the window's operation.
    #[inline(always)]
    pub(crate) unsafe fn apply<W: Word>(&self, at: Address, operand: W) -> Result<()> {
        state::usable()?;
        let [operand, ..] = self.lend(operand, None);
        let (to, word, op) = (at.offset as MPI_Aint, self.datatype, self.op);
        // SAFETY: the datatype is that of `W`.
        unsafe {
            call!(usable MPI_Accumulate(operand, 1, word, at.rank, to, 1, word, op, self.raw))?;
        }
        self.flush(at)
    }

    /// Writes `new` if it finds `expected`. Returns what it found.
    #[inline(always)]
    pub(crate) unsafe fn compare_and_swap<W: Word>(
        &self,
        at: Address,
        expected: W,
        new: W,
    ) -> Result<W> {
        state::usable()?;
        let [new, expected, old] = self.lend(new, Some(expected));
        let (to, word) = (at.offset as MPI_Aint, self.datatype);
        // SAFETY: as in `fetch`.
        unsafe {
            call!(usable MPI_Compare_and_swap(new, expected, old, word, at.rank, to, self.raw))?;
            self.flush(at).map(|()| old.cast::<W>().read())
        }
    }

    /// Reads the blocks into `words`, end to end. They fill it, and each has under 2^31 elements.
    pub(crate) unsafe fn read<W: Word>(&self, blocks: &[Block], words: Vec<W>) -> Result<Vec<W>> {
        let (mut words, word) = (ManuallyDrop::new(words), self.datatype);
        let mut next = words.as_mut_ptr();
        for &Block { start, len } in blocks {
            // SAFETY: the datatype is that of `W`, and there is room for the block.
            unsafe {
                call!(MPI_Get_accumulate(
                    ptr::null(),
                    0,
                    word,
                    next.cast(),
                    count(len),
                    word,
                    start.rank,
                    start.offset as MPI_Aint,
                    count(len),
                    word,
                    ATOMSCOPE_MPI_NO_OP,
                    self.raw,
                ))?;
                next = next.add(len);
            }
        }
        self.flush_all().map(|()| ManuallyDrop::into_inner(words))
    }

    /// Does the window's operation on the blocks, in one call for each rank, and returns `words`.
    ///
    /// The blocks ascend and do not overlap. Their operands fill `words`, which has under 2^31.
    pub(crate) unsafe fn apply_all<W: Word>(
        &self,
        blocks: &[Block],
        words: Vec<W>,
    ) -> Result<Vec<W>> {
        let (words, mut sent) = (ManuallyDrop::new(words), 0..0);
        for blocks in blocks.chunk_by(|a, b| a.start.rank == b.start.rank) {
            sent = sent.end..sent.end + blocks.iter().map(|b| b.len).sum::<usize>();
            // SAFETY: the caller vouches for the blocks, and `words` lives until the flush.
            unsafe { self.start_on_one_rank(blocks, &words[sent.clone()]) }?;
        }
        self.flush_all().map(|()| ManuallyDrop::into_inner(words))
    }

    unsafe fn start_on_one_rank<W: Word>(&self, blocks: &[Block], words: &[W]) -> Result<()> {
        let (Address { rank, offset }, word) = (blocks[0].start, self.datatype);
        let (from, len, to) = (words.as_ptr().cast(), count(words.len()), offset as MPI_Aint);
        if let [_] = blocks {
            // SAFETY: the datatype is that of `W`, and both sides have `len` of them.
            return unsafe {
                call!(MPI_Accumulate(from, len, word, rank, to, len, word, self.op, self.raw))
            };
        }
        let distance = |block: &Block| ((block.start.offset - offset) * size_of::<W>()) as MPI_Aint;
        let starts = Vec::from_iter(blocks.iter().map(distance));
        let lens = Vec::from_iter(blocks.iter().map(|block| count(block.len)));
        // SAFETY: the shape has `len` words in all. MPI keeps a datatype that is still in use.
        unsafe {
            let (mut shape, blocks) = (ffi::RSMPI_DATATYPE_NULL, count(blocks.len()));
            call!(MPI_Type_create_hindexed(
                blocks,
                lens.as_ptr(),
                starts.as_ptr(),
                word,
                &mut shape
            ))?;
            call!(MPI_Type_commit(&mut shape))?;
            call!(MPI_Accumulate(from, len, word, rank, to, 1, shape, self.op, self.raw))?;
            call!(MPI_Type_free(&mut shape))
        }
    }

    fn flush_all(&self) -> Result<()> {
        // SAFETY: the window is live.
        unsafe { call!(MPI_Win_flush_all(self.raw)) }
    }
}

fn datatype<W: Word>(class: Class) -> MPI_Datatype {
    // SAFETY: these are constants.
    unsafe {
        match (class, size_of::<W>()) {
            (Class::Unsigned, 4) => ffi::RSMPI_UINT32_T,
            (Class::Unsigned, _) => ffi::RSMPI_UINT64_T,
            (Class::Signed, 4) => ffi::RSMPI_INT32_T,
            (Class::Signed, _) => ffi::RSMPI_INT64_T,
            (Class::Float, 4) => ffi::RSMPI_FLOAT,
            (Class::Float, _) => ffi::RSMPI_DOUBLE,
        }
    }
}

fn op(native: Option<Native>) -> MPI_Op {
    // SAFETY: these are constants.
    unsafe {
        match native {
            Some(Native::Sum) => ffi::RSMPI_SUM,
            Some(Native::Product) => ffi::RSMPI_PROD,
            Some(Native::Min) => ffi::RSMPI_MIN,
            Some(Native::Max) => ffi::RSMPI_MAX,
            Some(Native::And) => ffi::RSMPI_BAND,
            Some(Native::Or) => ffi::RSMPI_BOR,
            Some(Native::Xor) => ffi::RSMPI_BXOR,
            Some(Native::Replace) => ATOMSCOPE_MPI_REPLACE,
            None => ATOMSCOPE_MPI_NO_OP,
        }
    }
}
