//! What the machine works out about a function's code, each part when it is first needed.

mod flow;
mod live;
mod operands;
pub(crate) mod roles;
mod seeds;
mod steering;

use std::sync::OnceLock;

pub(crate) use operands::{results, sources};
pub(crate) use seeds::only_seeds_a_swap;

use self::flow::Flow;
pub(crate) use self::live::Liveness;
use crate::ptx::isa::Reg;
use crate::ptx::program::Function;

#[derive(Debug, Default)]
pub(crate) struct Analysis {
    flow: OnceLock<Flow>,
    liveness: OnceLock<Liveness>,
    steering: OnceLock<Vec<Vec<Reg>>>,
}

impl Analysis {
    fn flow(&self, function: &Function) -> &Flow {
        self.flow.get_or_init(|| Flow::of(function))
    }

    pub(crate) fn liveness(&self, function: &Function) -> &Liveness {
        self.liveness.get_or_init(|| Liveness::of(function))
    }

    /// A rank for each instruction. Lanes that have diverged meet again if the lowest runs first.
    pub(crate) fn ranks(&self, function: &Function) -> &[u32] {
        &self.flow(function).ranks
    }

    pub(crate) fn is_in_loop(&self, function: &Function, pc: u32) -> bool {
        self.flow(function).loop_of[pc as usize].is_some()
    }

    /// The rows that decide what the outermost loop around `pc` does, and when it ends.
    pub(crate) fn steering_rows(&self, function: &Function, pc: u32) -> &[Reg] {
        let flow = self.flow(function);
        let rows = self
            .steering
            .get_or_init(|| flow.loops.iter().map(|body| steering::rows(function, body)).collect());
        flow.loop_of[pc as usize].map_or(&[], |index| &rows[index as usize])
    }
}
