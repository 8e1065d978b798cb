//! Arithmetic in every active lane.

use super::wave::{Wave, each_lane};
use crate::amd::alu::Type;
use crate::amd::alu::integer::extend;
use crate::amd::program::{ACCUMULATORS, Destination, EXEC, LANES, Operand, Source, Vector};

type Values = [u64; LANES];

/// What an instruction has computed and not yet written.
struct Results {
    values: Values,
    flags: u64,
    lanes: u64,
}

impl Source {
    #[inline(always)]
    fn prepare(&self, mut bits: u64) -> u64 {
        if let Some(field) = self.field {
            bits = extend(bits >> field.shift, field.bits.into(), field.signed);
        }
        let sign = 1 << (self.ty.bits() - 1);
        if self.absolute {
            bits &= !sign;
        }
        self.ty.widen(if self.negated { bits ^ sign } else { bits })
    }

    fn is_as_stored(&self) -> bool {
        let is_modified = self.field.is_some() || self.absolute || self.negated;
        !is_modified && matches!(self.ty, Type::U32 | Type::U64 | Type::I64 | Type::F64)
    }
}

impl Destination {
    /// The register's new value.
    #[inline(always)]
    fn finish(&self, value: u64, old: u32) -> u64 {
        let bits = self.ty.narrow(if self.clamps { self.ty.clamp(value) } else { value });
        let Some(field) = self.field else { return bits };
        // A 16-bit result has nothing above it, whatever part of the register it goes to.
        let width = u32::from(field.bits);
        let placed = extend(bits, width.min(self.ty.bits()), field.signed) << field.shift;
        let outside = !(((1 << width) - 1) << field.shift);
        placed | if self.keeps_rest { u64::from(old) & outside } else { 0 }
    }
}

impl Wave {
    pub(super) fn vector(&mut self, vector: &Vector) {
        let results = self.compute(vector);
        self.commit(vector, &results);
    }

    pub(super) fn vector_pair(&mut self, [low, high]: &[Vector; 2]) {
        let results = [self.compute(low), self.compute(high)];
        self.commit(low, &results[0]);
        self.commit(high, &results[1]);
    }

    /// The register that an operand means: 0 to 2 are the sources, and 3 the destination.
    #[inline]
    fn register(&mut self, named: u16, operand: usize) -> usize {
        if self.indexed >> operand & 1 == 0 || named >= ACCUMULATORS {
            return named.into();
        }
        let register = usize::from(named) + usize::from(self.index());
        self.reserve(register + 2);
        register
    }

    /// Reads a source as it is stored. Returns whether it is the same in every lane, and prepared.
    #[inline]
    fn fetch(&mut self, source: &Source, index: usize, values: &mut Values) -> bool {
        match source.operand {
            Operand::Vector(named) => {
                let first = self.register(named, index);
                values.iter_mut().zip(&self.vectors[first]).for_each(|(to, &low)| *to = low.into());
                if source.ty.bits() == 64 {
                    let upper = values.iter_mut().zip(&self.vectors[first + 1]);
                    upper.for_each(|(to, &high)| *to |= u64::from(high) << 32);
                }
            }
            Operand::Lane => values.iter_mut().zip(0..).for_each(|(to, lane)| *to = lane),
            uniform => {
                values.fill(source.prepare(self.uniform(uniform)));
                return true;
            }
        }
        false
    }

    fn compute(&mut self, vector: &Vector) -> Results {
        let exec = self.exec();
        let (mut operands, mut lanes) = ([[0; LANES]; 3], exec);
        for (index, (source, values)) in vector.sources.iter().zip(&mut operands).enumerate() {
            let Some(source) = source else { break };
            let is_prepared = self.fetch(source, index, values);
            if let (0, Some(shift)) = (index, &vector.shift) {
                let own = *values;
                for (lane, from) in shift.from.iter().enumerate() {
                    let from = from.filter(|&from| exec >> from & 1 == 1);
                    values[lane] = from.map_or(0, |from| own[usize::from(from)]);
                    lanes &= !(u64::from(from.is_none() && !shift.reads_zero) << lane);
                }
                lanes &= shift.enabled;
            }
            if !is_prepared && !source.is_as_stored() {
                each_lane(lanes).for_each(|lane| values[lane] = source.prepare(values[lane]));
            }
        }
        let mask = vector.mask_in.map_or(0, |mask| self.uniform(mask));
        let mut results = Results { values: [0; LANES], flags: 0, lanes };
        let [a, b, c] = &operands;
        for lane in each_lane(lanes) {
            let (value, flag) =
                vector.function.call([a[lane], b[lane], c[lane]], mask >> lane & 1 == 1);
            results.values[lane] = value;
            results.flags |= u64::from(flag) << lane;
        }
        results
    }

    fn commit(&mut self, vector: &Vector, results: &Results) {
        if let Some(to) = &vector.to {
            let (first, is_wide) = (self.register(to.register, 3), to.ty.bits() == 64);
            for lane in each_lane(results.lanes) {
                let bits = to.finish(results.values[lane], self.vectors[first][lane]);
                self.vectors[first][lane] = bits as u32;
                if is_wide {
                    self.vectors[first + 1][lane] = (bits >> 32) as u32;
                }
            }
        }
        if let Some(pair) = vector.mask_out {
            self.set(pair, Type::U64, results.flags);
        }
        if vector.sets_exec {
            self.set(EXEC, Type::U64, results.flags);
        }
    }
}
