//! The emitter's questions, asked of an AMD GPU. There is no text to emit: LLVM writes the code.

use alloc::string::ToString;

use super::lowering::{Gfx, Method, Target};
use crate::backends::cuda::emit::{Error, Lowering, Operation, Request};

const NAMES: [(&str, Gfx); 5] = [
    ("gfx90a", Gfx::Gfx90a),
    ("gfx942", Gfx::Gfx942),
    ("gfx1030", Gfx::Gfx1030),
    ("gfx1100", Gfx::Gfx1100),
    ("gfx1201", Gfx::Gfx1201),
];

impl Request {
    /// How Rust compiled for the AMD architecture `arch`, such as `gfx942`, does the request, with
    /// or without the promise of coarse-grained memory. A generic address counts as a global one.
    ///
    /// # Errors
    ///
    /// If the request is impossible there, or `arch` is not known.
    pub fn lowering_on_amd(&self, arch: &str, coarse_grained: bool) -> Result<Lowering, Error> {
        let Some(&(_, gfx)) = NAMES.iter().find(|known| known.0 == arch) else {
            let valid = NAMES.map(|known| known.0).join(", ");
            return Err(Error::Name { what: "AMD architecture", name: arch.to_string(), valid });
        };
        // sm_90 has every type, so this fails only for what is impossible everywhere.
        if self.arch(90).lowering()? == Lowering::Private {
            return Ok(Lowering::Private);
        }
        let (operation, ty) = self.operation.in_memory(self.ty);
        if ty.size() > 8 && operation != Operation::Fence {
            return Err(Error::TooWideForAmd { ty: self.ty });
        }
        let target = Target { gfx, is_coarse: coarse_grained };
        let method = match (operation, operation.op()) {
            (_, Some(op)) => target.method(op, ty, self.scope, self.space),
            (Operation::Swap | Operation::CompareExchange, _) if ty.size() < 4 => Method::Loop,
            _ => Method::Instruction,
        };
        Ok(match method {
            Method::Instruction | Method::NegatedAdd => Lowering::Instruction,
            Method::MaskedWord => Lowering::MaskedWord,
            Method::FloatBits => Lowering::FloatBits,
            Method::Loop => Lowering::Loop,
        })
    }
}
