//! A private copy of the user's communicator, and the collective calls on it.
//!
//! Each caller makes sure first that all ranks make the same call with the same counts. A buffer
//! goes in by value and is leaked on an error, after which MPI might still use it.

use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::slice;

use bytemuck::Pod;
use mpi::Rank;
use mpi::ffi::{self, MPI_Comm, MPI_Datatype};
use mpi::topology::Communicator;

use super::{call, state};
use crate::error::{Error, Result};

/// A value that can be combined with another in any order, with the same result.
pub(crate) trait Merge: Pod {
    fn merge(&mut self, other: &Self);
}

#[derive(Debug)]
pub(crate) struct Comm {
    pub(super) raw: MPI_Comm,
    pub(crate) rank: Rank,
    pub(crate) ranks: Rank,
}

impl Comm {
    pub(crate) fn duplicate(of: &(impl Communicator + ?Sized)) -> Result<Self> {
        state::enter()?;
        if of.test_inter() {
            return Err(Error::invalid(
                "a team cannot span an intercommunicator: `merge` it first",
            ));
        }
        let theirs = of.as_raw();
        // SAFETY: the communicator is live, this thread may call MPI, and each result has a place.
        unsafe {
            let (mut raw, mut handler) = (ffi::RSMPI_COMM_NULL, ffi::RSMPI_ERRORS_RETURN);
            call!(MPI_Comm_get_errhandler(theirs, &mut handler))?;
            // The copy inherits this, and a failure to make it is then no abort either.
            call!(MPI_Comm_set_errhandler(theirs, ffi::RSMPI_ERRORS_RETURN))?;
            let copied = call!(MPI_Comm_dup(theirs, &mut raw));
            ffi::MPI_Comm_set_errhandler(theirs, handler);
            ffi::MPI_Errhandler_free(&mut handler);
            copied.map(|()| Self { raw, rank: of.rank(), ranks: of.size() })
        }
    }

    /// # Safety
    ///
    /// Nothing uses it afterwards.
    pub(crate) unsafe fn free(&self) -> Result<()> {
        let mut raw = self.raw;
        // SAFETY: it is live, and the caller vouches for the rest.
        unsafe { call!(MPI_Comm_free(&mut raw)) }
    }

    /// Lets MPI serve the operations that other ranks aim at this one.
    pub(crate) fn progress(&self) -> Result<()> {
        let mut found = 0;
        // SAFETY: the communicator is live.
        unsafe {
            let (source, tag) = (ffi::RSMPI_ANY_SOURCE, ffi::RSMPI_ANY_TAG);
            call!(MPI_Iprobe(source, tag, self.raw, &mut found, ffi::RSMPI_STATUS_IGNORE))
        }
    }

    pub(crate) fn barrier(&self) -> Result<()> {
        // SAFETY: the communicator is live.
        unsafe { call!(MPI_Barrier(self.raw)) }
    }

    /// The bitwise or of each word, over all ranks.
    pub(crate) fn or(&self, words: Vec<u64>) -> Result<Vec<u64>> {
        // SAFETY: the datatype is that of the elements, and the operation is one of MPI's own.
        unsafe { self.all_reduce(words, ffi::RSMPI_UINT64_T, ffi::RSMPI_BOR) }
    }

    /// The lowest rank on which `holds`, if any.
    pub(crate) fn first(&self, holds: bool) -> Result<Option<Rank>> {
        let mine = vec![if holds { self.rank } else { self.ranks }];
        // SAFETY: as in `or`.
        let first = unsafe { self.all_reduce(mine, ffi::RSMPI_INT32_T, ffi::RSMPI_MIN) }?[0];
        Ok((first < self.ranks).then_some(first))
    }

    /// Each value, merged over all ranks. There are fewer than 2^31.
    pub(crate) fn merge<T: Merge>(&self, values: Vec<T>) -> Result<Vec<T>> {
        // SAFETY: the datatype has a `T`'s size, and the operation is only used with it.
        unsafe {
            let (mut datatype, mut op) = (ffi::RSMPI_DATATYPE_NULL, ffi::RSMPI_BOR);
            call!(MPI_Type_contiguous(size_of::<T>() as c_int, ffi::RSMPI_UINT8_T, &mut datatype))?;
            call!(MPI_Type_commit(&mut datatype))?;
            call!(MPI_Op_create(Some(merge_into::<T>), 1, &mut op))?;
            let merged = self.all_reduce(values, datatype, op)?;
            call!(MPI_Op_free(&mut op))?;
            call!(MPI_Type_free(&mut datatype)).map(|()| merged)
        }
    }

    /// # Safety
    ///
    /// `datatype` describes a `T`, and `op` applies to it.
    unsafe fn all_reduce<T: Pod>(
        &self,
        values: Vec<T>,
        datatype: MPI_Datatype,
        op: ffi::MPI_Op,
    ) -> Result<Vec<T>> {
        let count = count(values.len());
        let mut buffers = ManuallyDrop::new((values.clone(), values));
        let (from, to) = (buffers.0.as_ptr().cast(), buffers.1.as_mut_ptr().cast());
        // SAFETY: both buffers have `count` elements.
        unsafe { call!(MPI_Allreduce(from, to, count, datatype, op, self.raw)) }?;
        Ok(ManuallyDrop::into_inner(buffers).1)
    }

    /// The text that the rank `from` gives.
    pub(crate) fn text_of(&self, from: Rank, text: &str) -> Result<String> {
        let mine = if self.rank == from { text.as_bytes() } else { &[] };
        let len = self.or(vec![mine.len() as u64])?[0] as usize;
        let mut bytes = ManuallyDrop::new(mine.to_vec());
        bytes.resize(len, 0);
        let (buffer, count) = (bytes.as_mut_ptr().cast(), count(len));
        // SAFETY: the buffer has `count` bytes.
        unsafe { call!(MPI_Bcast(buffer, count, ffi::RSMPI_UINT8_T, from, self.raw)) }?;
        Ok(String::from_utf8_lossy(&ManuallyDrop::into_inner(bytes)).into_owned())
    }

    /// Sends each rank its share of `words`, which lie in the order of the ranks, and returns what
    /// arrived, in that order too. Fewer than 2^31 words leave or arrive.
    pub(crate) fn exchange(&self, words: Vec<u64>, shares: &[usize]) -> Result<Vec<u64>> {
        assert!(shares.len() == self.ranks as usize && shares.iter().sum::<usize>() == words.len());
        let sent = Vec::from_iter(shares.iter().copied().map(count));
        let mut counts = ManuallyDrop::new((sent.clone(), sent));
        // SAFETY: each buffer has a count for each rank.
        unsafe {
            let (from, to) = (counts.0.as_ptr().cast(), counts.1.as_mut_ptr().cast());
            call!(MPI_Alltoall(from, 1, ffi::RSMPI_INT32_T, to, 1, ffi::RSMPI_INT32_T, self.raw))?;
        }
        let (sent, received) = ManuallyDrop::into_inner(counts);
        let arriving = vec![0u64; received.iter().map(|&count| count as usize).sum()];
        let mut all = ManuallyDrop::new((
            (words, starts(&sent), sent),
            (arriving, starts(&received), received),
        ));
        let ((words, sent_from, sent), (arriving, received_at, received)) = &mut *all;
        // SAFETY: on each side the runs lie end to end, and fill the buffer.
        unsafe {
            call!(MPI_Alltoallv(
                words.as_ptr().cast(),
                sent.as_ptr(),
                sent_from.as_ptr(),
                ffi::RSMPI_UINT64_T,
                arriving.as_mut_ptr().cast(),
                received.as_ptr(),
                received_at.as_ptr(),
                ffi::RSMPI_UINT64_T,
                self.raw,
            ))?;
        }
        Ok(ManuallyDrop::into_inner(all).1.0)
    }
}

/// A length as MPI takes it. Callers split their work so that it fits.
pub(super) fn count(len: usize) -> c_int {
    len.try_into().expect("a message has fewer than 2^31 elements")
}

fn starts(counts: &[c_int]) -> Vec<c_int> {
    let start =
        |next: &mut usize, &len: &c_int| Some(count(std::mem::replace(next, *next + len as usize)));
    counts.iter().scan(0, start).collect()
}

unsafe extern "C" fn merge_into<T: Merge>(
    from: *mut c_void,
    into: *mut c_void,
    count: *mut c_int,
    _: *mut MPI_Datatype,
) {
    // SAFETY: MPI passes two separate arrays of `count` values, which need not be aligned.
    let (from, into) = unsafe {
        let bytes = *count as usize * size_of::<T>();
        (slice::from_raw_parts(from.cast(), bytes), slice::from_raw_parts_mut(into.cast(), bytes))
    };
    let size = size_of::<T>();
    for (from, into) in from.chunks_exact(size).zip(into.chunks_exact_mut(size)) {
        let mut merged: T = bytemuck::pod_read_unaligned(into);
        merged.merge(&bytemuck::pod_read_unaligned(from));
        into.copy_from_slice(bytemuck::bytes_of(&merged));
    }
}
