//! A piece of work that has been checked, which a stream or a graph can take.

use atomscope_sim::Launch;

use super::{Driver, Handle, Session, Stream, report};
use crate::abi::{Code, Result, Untyped};

#[derive(Clone)]
pub(crate) enum Work {
    Nothing,
    Kernel { function: Handle, launch: Launch, parameters: Vec<u8> },
    Copy { to: Side, from: Side, extent: Extent },
    Fill { to: Side, extent: Extent, pattern: Vec<u8> },
    Host { function: extern "C" fn(usize), data: usize },
}

/// Bytes in a row, rows in a slice, and slices.
pub(crate) type Extent = [usize; 3];

/// One end of a copy, and how its rows are laid out.
#[derive(Clone, Copy)]
pub(crate) struct Side {
    pub start: Untyped,
    /// Whether the machine does not know it, as it knows device and pinned memory.
    pub is_pageable: bool,
    pub is_on_device: bool,
    pub pitch: usize,
    pub rows_in_slice: usize,
}

impl Side {
    pub(crate) fn rows(self, [_, height, depth]: Extent) -> impl Iterator<Item = Untyped> {
        let slice =
            move |z: usize| (0..height).map(move |y| (z * self.rows_in_slice + y) * self.pitch);
        (0..depth).flat_map(slice).map(move |offset| self.start.at(offset))
    }
}

impl Driver {
    /// Queues work with no wait. Pageable memory is read and written when the stream gets there.
    pub(crate) fn enqueue(&mut self, stream: Stream, work: &Work) -> Result {
        match *work {
            Work::Nothing => {}
            Work::Kernel { function, ref launch, ref parameters } => {
                let function = self.functions.get(function)?;
                let (module, name) = (function.part, function.entry.name());
                self.machine.launch(stream.queue, module, name, launch, parameters)?;
                self.queued(parameters.len() as u64);
                report::launched();
            }
            Work::Copy { to, from, extent } => self.enqueue_copy(stream, to, from, extent)?,
            Work::Fill { to, extent, ref pattern } => {
                let count = (extent[0] / pattern.len()) as u64;
                for row in to.rows(extent) {
                    self.machine.fill(stream.queue, row.address(), pattern, count)?;
                    self.queued(0);
                }
            }
            Work::Host { function, data } => self.call_program(stream, move |status| {
                if status.is_ok() {
                    function(data);
                }
            })?,
        }
        Ok(())
    }

    /// The rows of pageable memory pass through a buffer on the device.
    fn enqueue_copy(&mut self, stream: Stream, to: Side, from: Side, extent: Extent) -> Result {
        let ([width, height, depth], mut buffers) = (extent, Vec::new());
        let device = self.contexts.get(stream.context)?.device;
        let mut place = |side: Side| -> Result<Vec<u64>> {
            if !side.is_pageable {
                return Ok(side.rows(extent).map(Untyped::address).collect());
            }
            let start = self.machine.alloc(device, (width * height * depth) as u64)?;
            buffers.push(start);
            Ok((0..height * depth).map(|row| start + (row * width) as u64).collect())
        };
        let (to_rows, from_rows) = (place(to)?, place(from)?);

        if from.is_pageable {
            let rows = from.rows(extent).zip(from_rows.clone());
            self.touch_host(stream, rows, move |driver, (row, buffer)| {
                Ok(driver.machine.write(buffer, &row.read_bytes(width)?)?)
            })?;
        }
        for (&to_row, from_row) in to_rows.iter().zip(from_rows) {
            self.machine.copy(stream.queue, to_row, from_row, width as u64)?;
            self.queued(0);
        }
        if to.is_pageable {
            self.touch_host(stream, to.rows(extent).zip(to_rows), move |driver, (row, buffer)| {
                let mut bytes = vec![0; width];
                driver.machine.read(buffer, &mut bytes)?;
                row.write_bytes(&bytes)
            })?;
        }
        for buffer in buffers {
            let end = self.machine.record(stream.queue)?;
            self.free_after(end, buffer);
        }
        Ok(())
    }

    fn touch_host<T>(
        &mut self,
        stream: Stream,
        mut rows: impl Iterator<Item = T> + Send + 'static,
        touch: impl Fn(&mut Driver, T) -> Result + Send + 'static,
    ) -> Result {
        self.call_in_order(stream, move |s, _| {
            if s.usable(stream.context).is_ok() && rows.try_for_each(|row| touch(s, row)).is_err() {
                report::problem("out-of-bounds", "a graph copies host memory that has been freed");
                s.fail_contexts(Code::ILLEGAL_ADDRESS);
            }
        })
    }
}

impl Session {
    /// Gives work to a stream, or to the graph that the stream is capturing.
    pub(crate) fn submit(&mut self, stream: Handle, work: &Work) -> Result {
        if self.capture(stream, work)? {
            return Ok(());
        }
        self.queue(stream).and_then(|stream| self.enqueue(stream, work))
    }
}
