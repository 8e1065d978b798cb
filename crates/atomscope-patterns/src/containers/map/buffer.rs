//! The host's side of a hash map.

use std::marker::PhantomData;

use atomscope_kernel::{Arg, Buffer, Executor, Place};
use bytemuck::Pod;

use super::contents::{Contents, ContentsArgs};
use super::layout::{LEN, Shape, Size};
use super::phases::{Map, MapArgs, MapEraser, MapEraserArgs, MapReader, MapReaderArgs};
use super::rehash::rehash;
use super::table::{Table, TableArgs};
use crate::error::Error;

/// A hash map of fixed capacity in an executor's memory. [`Map`] has an example.
///
/// A launch borrows it for one phase: [`inserting`](Self::inserting), [`erasing`](Self::erasing) or
/// [`reading`](Self::reading). So no kernel can both insert and erase:
///
/// ```compile_fail,E0499
/// # use atomscope_kernel::Executor;
/// let mut map = atomscope_patterns::MapBuffer::<u32, u32>::new(&Executor::host(), 9).unwrap();
/// let arguments = (map.inserting(), map.erasing());
/// ```
#[derive(Debug)]
pub struct MapBuffer<K, V> {
    header: Buffer<[usize; 2]>,
    words: Buffer<u64>,
    size: Size,
    types: PhantomData<(K, V)>,
}

/// A hash set of fixed capacity in an executor's memory. [`MapEraser`] has an example.
pub type SetBuffer<K> = MapBuffer<K, ()>;

impl<K: Pod, V: Pod> MapBuffer<K, V> {
    /// An empty map with room for exactly `capacity` keys. It has two entries for each, or up to
    /// eight in a small map on the host.
    ///
    /// # Errors
    ///
    /// If there is not enough memory.
    pub fn new(exec: &Executor, capacity: usize) -> Result<Self, Error> {
        let shape = Shape::of::<K, V>();
        let size = Size::new(capacity, shape, exec.info().place == Place::Host);
        // A size that saturates is more than any buffer can have.
        let words = size.entries().saturating_mul(shape.stride).div_ceil(8);
        Ok(Self { header: exec.zeros(1)?, words: exec.zeros(words)?, size, types: PhantomData })
    }

    /// The most keys that it can hold.
    pub fn capacity(&self) -> usize {
        self.size.capacity
    }

    /// The number of keys, once earlier launches have ended.
    ///
    /// # Errors
    ///
    /// If the copy fails, or an earlier launch on a GPU has.
    #[doc(alias = "len")]
    pub fn count(&self) -> Result<usize, Error> {
        Ok(self.header.download()?[0][LEN])
    }

    /// The argument for a kernel's [`Map`].
    pub fn inserting(&mut self) -> impl Arg<'_, Map<'static, K, V>> {
        MapArgs { table: self.table(), _types: [] }
    }

    /// The argument for a kernel's [`MapEraser`].
    pub fn erasing(&mut self) -> impl Arg<'_, MapEraser<'static, K, V>> {
        MapEraserArgs { table: self.table(), _types: [] }
    }

    /// The argument for a kernel's [`MapReader`].
    pub fn reading(&self) -> impl Arg<'_, MapReader<'static, K, V>> {
        MapReaderArgs { contents: self.contents(), _types: [] }
    }

    /// Copies every key and its value to the host, in no fixed order.
    ///
    /// # Errors
    ///
    /// If the copy fails, or an earlier launch on a GPU has.
    #[doc(alias = "retrieve_all")]
    pub fn download(&self) -> Result<Vec<(K, V)>, Error> {
        let (header, words) = (self.header.download()?, self.words.download()?);
        let contents = Contents { header: &header[0], words: &words, size: self.size };
        let reader = MapReader { contents, _types: [] };
        Ok((0..self.size.entries()).filter_map(|entry| reader.pair(entry)).collect())
    }

    /// Moves the keys to new memory of this capacity, without leaving the device.
    ///
    /// Erased keys lengthen searches until their entries are reused, or until this.
    ///
    /// # Errors
    ///
    /// [`Error::Shape`] if there are more keys than that. Also if there is not enough memory, or
    /// the launch fails. The map is then as it was.
    #[doc(alias("reserve", "resize"))]
    pub fn rehash(&mut self, capacity: usize) -> Result<(), Error> {
        let count = self.count()?;
        if count > capacity {
            return Err(Error::Shape(format!(
                "a capacity of {capacity} cannot hold the map's {count} keys: ask for at least that"
            )));
        }
        let exec = self.words.executor();
        let mut new = Self::new(exec, capacity)?;
        // SAFETY: `new` was made for this shape.
        let call = unsafe { rehash(Shape::of::<K, V>(), self.contents(), new.table()) };
        exec.launch(exec.strided_grid(self.size.entries()), call)?;
        exec.synchronize()?;
        *self = new;
        Ok(())
    }

    fn table(&mut self) -> impl Arg<'_, Table<'static>> {
        TableArgs { header: &mut self.header, words: &mut self.words, size: self.size }
    }

    fn contents(&self) -> impl Arg<'_, Contents<'static>> {
        ContentsArgs { header: &self.header, words: &self.words, size: self.size }
    }
}
