//! The functions that the driver supplies: `printf`, `assert`, `malloc` and `free`.

use super::address::TargetKind;
use super::slice::{Next, Slice};
use crate::memory::Purpose;
use crate::ptx::alu::printf;
use crate::ptx::isa::{LaneMask, Space, lanes};
use crate::ptx::program::{Builtin, Call};
use crate::report::Complaint;
use crate::{Error, FindingKind};

/// The most output that waits for the host to take it.
const MAX_OUTPUT: usize = 64 << 20;
/// The most of an assertion's text that is read.
const MAX_TEXT: u64 = 4096;

impl Slice<'_> {
    pub(super) fn call_builtin(
        &mut self,
        builtin: Builtin,
        call: &Call,
        active: LaneMask,
    ) -> Result<Next, Error> {
        for lane in lanes(active) {
            let registers = self.registers();
            let argument =
                |index| call.arguments.get(index).map_or(0, |&src| registers.row(src)[lane]);
            let [first, second, third, fourth] = [0, 1, 2, 3].map(argument);
            let result = match builtin {
                Builtin::Printf => self.print(lane, first, second)?,
                Builtin::AssertFail => {
                    let [text, file, function] =
                        [first, second, fourth].map(|at| self.text(lane, at));
                    return Err(
                        self.trap(1 << lane, assertion(&text, &file, third as u32, &function))
                    );
                }
                Builtin::Malloc => {
                    self.world.memory.alloc(self.grid.device, first, 16, Purpose::Heap).unwrap_or(0)
                }
                Builtin::Free => self.free(lane, first).map(|()| 0)?,
            };
            if let Some(&row) = call.results.first() {
                self.registers().row_mut(row)[lane] = result;
            }
        }
        Ok(self.advance())
    }

    /// The byte at a generic address, with no check for races. The error is the address.
    fn byte(&self, lane: usize, address: u64) -> Result<u8, u64> {
        let target =
            self.target(address, Space::Generic).filter(|t| t.holds(address)).ok_or(address)?;
        let offset = (address - target.base) as usize;
        let region = match target.kind {
            TargetKind::Local => return Ok(self.warp.stacks[lane][offset]),
            TargetKind::Parameters => return Ok(self.grid.parameters[offset]),
            TargetKind::Shared(rank) => &self.blocks[rank].shared,
            TargetKind::Global | TargetKind::Constant => {
                self.world.memory.at_or_before(address).ok_or(address)?
            }
        };
        Ok(region.bytes.load::<1>(offset) as u8)
    }

    /// As much of a C string as can be read.
    fn text(&self, lane: usize, address: u64) -> String {
        let bytes = (0..MAX_TEXT).map_while(|i| self.byte(lane, address.wrapping_add(i)).ok());
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into()
    }

    fn print(&mut self, lane: usize, format: u64, arguments: u64) -> Result<u64, Error> {
        let (text, count) = printf(format, arguments, &mut |address| self.byte(lane, address))
            .map_err(|address| {
                let complaint = self.out_of_bounds(address, 1, Space::Generic);
                self.fault(FindingKind::OutOfBounds, 1 << lane, complaint)
            })?;
        if self.world.output.len() + text.len() > MAX_OUTPUT {
            return Err(self.limit(&format!(
                "`printf` passed the limit of {} MiB; print less",
                MAX_OUTPUT >> 20
            )));
        }
        self.world.output += &text;
        Ok(count.into())
    }

    fn free(&mut self, lane: usize, address: u64) -> Result<(), Error> {
        let region = self.world.memory.starting_at(address);
        if address != 0 && !region.is_ok_and(|region| matches!(region.purpose, Purpose::Heap)) {
            let message =
                format!("`free` of {address:#x}, which is not from `malloc` or is already freed");
            let complaint = Complaint::new(message, "", "free each allocation once");
            return Err(self.fault(FindingKind::OutOfBounds, 1 << lane, complaint));
        }
        self.world.memory.free(address);
        Ok(())
    }
}

fn assertion(text: &str, file: &str, line: u32, function: &str) -> String {
    let mut message = format!("assertion failed: {text}");
    if !file.is_empty() {
        message += &format!(", at {file}:{line}");
    }
    if !function.is_empty() {
        message += &format!(", in {function}");
    }
    message
}
