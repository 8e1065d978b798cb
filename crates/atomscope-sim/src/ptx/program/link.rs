//! What depends on the kernel and the device: the layout of shared memory, and constant rows.

use rustc_hash::FxHashMap;

use super::{Callee, Constant, FIRST_FUNCTION_ADDRESS, FunctionId, Op, Program, VariableId};
use crate::ptx::isa::{Row, Space, WARP_SIZE};

/// A kernel and the functions that it can reach, with every address filled in.
#[derive(Debug, Default)]
pub(crate) struct Linked {
    constants: Vec<Box<[Row]>>,
    /// The static shared variables in use, by rising offset from the start of the block's memory.
    /// A gap follows each, so that an overrun misses the next.
    pub shared: Vec<(VariableId, u64)>,
    /// Where dynamic shared memory starts, after them.
    pub dynamic_shared_offset: u64,
    /// The size of the static variables, and where dynamic memory would start, with no gaps.
    pub static_shared_size: u64,
    pub packed_dynamic_offset: u64,
}

impl Linked {
    /// The rows for [`super::Registers::constants`] in a frame of this function.
    #[inline]
    pub(crate) fn constants(&self, function: FunctionId) -> &[Row] {
        &self.constants[function]
    }
}

impl Program {
    /// Links a kernel. `address_of` places global and constant variables, each in its own space;
    /// a block's memory starts at `shared_base` in [`Space::Shared`].
    pub(crate) fn link(
        &self,
        kernel: FunctionId,
        shared_base: u64,
        address_of: &dyn Fn(VariableId) -> u64,
    ) -> Linked {
        let reachable = self.reachable_from(kernel);
        let mut linked = self.lay_out_shared(&reachable);
        let offsets: FxHashMap<_, _> = linked.shared.iter().copied().collect();
        let dynamic = linked.dynamic_shared_offset;
        let value = |constant: &Constant| match *constant {
            Constant::Bits(bits) => bits,
            Constant::Function(id) => FIRST_FUNCTION_ADDRESS + id as u64,
            Constant::Variable(id, offset) => match self.variables[id].space {
                Space::Shared => shared_base + offsets.get(&id).unwrap_or(&dynamic),
                _ => address_of(id),
            }
            .wrapping_add_signed(offset),
        };
        linked.constants.resize_with(self.functions.len(), Box::default);
        for id in reachable {
            let constants = self.functions[id].constants.iter();
            linked.constants[id] = constants.map(|c| [value(c); WARP_SIZE]).collect();
        }
        linked
    }

    /// A call through a pointer is taken to reach every device function.
    pub(crate) fn reachable_from(&self, kernel: FunctionId) -> Vec<FunctionId> {
        let mut seen = vec![false; self.functions.len()];
        let mut found = vec![kernel];
        let (mut next, mut has_all) = (0, false);
        while let Some(&caller) = found.get(next) {
            next += 1;
            for instruction in &self.functions[caller].code {
                let Op::Call(call) = &instruction.op else { continue };
                let callees = match call.callee {
                    Callee::Function(id) => id..id + 1,
                    Callee::Pointer(_) if !std::mem::replace(&mut has_all, true) => 0..seen.len(),
                    _ => continue,
                };
                found.extend(callees.filter(|&id| {
                    self.functions[id].kernel.is_none() && !std::mem::replace(&mut seen[id], true)
                }));
            }
        }
        found
    }

    fn lay_out_shared(&self, functions: &[FunctionId]) -> Linked {
        let mut used: Vec<VariableId> = (functions.iter())
            .flat_map(|&id| &self.functions[id].constants)
            .filter_map(|constant| match *constant {
                Constant::Variable(id, _) if self.variables[id].space == Space::Shared => Some(id),
                _ => None,
            })
            .collect();
        used.sort_unstable();
        used.dedup();

        let mut linked = Linked::default();
        let (mut dynamic_align, mut end) = (16, 0u64);
        for id in used {
            let variable = &self.variables[id];
            if variable.dynamic {
                dynamic_align = variable.align.max(dynamic_align);
            } else {
                let offset = linked.static_shared_size.next_multiple_of(variable.align);
                linked.static_shared_size = offset + variable.size;
                let start = end.next_multiple_of(variable.align.max(16));
                linked.shared.push((id, start));
                end = start + variable.size + variable.size.clamp(64, 1024);
            }
        }
        linked.packed_dynamic_offset = linked.static_shared_size.next_multiple_of(dynamic_align);
        linked.dynamic_shared_offset = end.next_multiple_of(dynamic_align);
        linked
    }
}
