//! Special registers. Those that follow from others are computed here.

use super::{Decoder, Result};
use crate::ptx::alu::{Mode, bits, integer, predicate};
use crate::ptx::isa::{Space, Src, Type};
use crate::ptx::program::{Constant, Op, Special, Variable};

/// The special register with this name, if the machine supplies it as it is.
pub(super) fn plain_special(name: &str) -> Option<Special> {
    let name = name.strip_prefix('%')?;
    if let Some((vector, axis)) = name.split_once('.') {
        let axis = ["x", "y", "z"].iter().position(|&known| known == axis)? as u8;
        return Some(match vector {
            "tid" => Special::Tid(axis),
            "ntid" => Special::Ntid(axis),
            "ctaid" => Special::Ctaid(axis),
            "nctaid" => Special::Nctaid(axis),
            "clusterid" => Special::ClusterId(axis),
            "nclusterid" => Special::NclusterId(axis),
            "cluster_ctaid" => Special::ClusterCtaid(axis),
            "cluster_nctaid" => Special::ClusterNctaid(axis),
            _ => return None,
        });
    }
    Some(match name {
        "cluster_ctarank" => Special::ClusterCtarank,
        "cluster_nctarank" => Special::ClusterNctarank,
        "laneid" => Special::LaneId,
        "warpid" => Special::WarpId,
        "nwarpid" => Special::NwarpId,
        "smid" => Special::SmId,
        "nsmid" => Special::NsmId,
        "gridid" => Special::GridId,
        "clock" | "clock64" => Special::Clock,
        "globaltimer" | "globaltimer_lo" => Special::GlobalTimer,
        "dynamic_smem_size" => Special::DynamicSharedSize,
        "total_smem_size" | "aggr_smem_size" => Special::TotalSharedSize,
        _ => Special::Environment(name.strip_prefix("envreg")?.parse().ok().filter(|&n| n < 32)?),
    })
}

impl Decoder<'_> {
    /// Reads a name that is not declared, and so must be a special register.
    pub(super) fn special(&mut self, name: &str, ty: Type) -> Result<Src> {
        if (ty == Type::Pred) == (name == "%is_explicit_cluster") {
            match name {
                "%is_explicit_cluster" => {
                    let sources = [self.read(Special::IsExplicitCluster)?, self.number(1)];
                    let mode = Mode { variant: predicate::EQUAL, ..Type::U32.into() };
                    return self.test(predicate::compare_integers(mode.ty), mode, &sources);
                }
                "%reserved_smem_offset_1" => return Ok(self.reserved_shared()),
                "%clock_hi" => return self.upper_word(Special::Clock),
                "%globaltimer_hi" => return self.upper_word(Special::GlobalTimer),
                "%lanemask_eq" => return self.shifted_by_lane(1),
                "%lanemask_ge" => return self.shifted_by_lane(!0),
                "%lanemask_gt" => return self.shifted_by_lane(!1),
                "%lanemask_lt" => return self.lanes_below(1),
                "%lanemask_le" => return self.lanes_below(2),
                _ => {}
            }
            if let Some(special) = plain_special(name) {
                return self.read(special);
            }
        }
        self.find(name).and(Err(self.invalid("an operand is not a value")))
    }

    pub(super) fn read(&mut self, special: Special) -> Result<Src> {
        self.temporary(Type::B64, |dst| Op::Special { dst, special })
    }

    /// The driver sets shared memory aside for cooperative groups' tiles of several warps.
    fn reserved_shared(&mut self) -> Src {
        let variables = &mut self.program.variables;
        let id = *self.reserved_shared.get_or_insert_with(|| {
            variables.push(Variable::new("reserved shared memory", Space::Shared, 512, 16));
            variables.len() - 1
        });
        self.constant(Constant::Variable(id, 0))
    }

    fn upper_word(&mut self, special: Special) -> Result<Src> {
        let whole = self.read(special)?;
        self.upper_half(whole, Type::B32)
    }

    fn shifted_by_lane(&mut self, pattern: u64) -> Result<Src> {
        let sources = [self.number(pattern), self.read(Special::LaneId)?];
        self.compute(bits::shl, Type::B64, &sources)
    }

    fn lanes_below(&mut self, bit: u64) -> Result<Src> {
        let sources = [self.shifted_by_lane(bit)?, self.number(1)];
        self.compute(integer::sub, Type::B64, &sources)
    }
}
