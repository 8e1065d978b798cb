//! The table of native read-modify-write forms: which instruction serves which operation and type,
//! and from which architecture and PTX version.
//!
//! PTX has no subtraction, no signed 64-bit add, no scalar float minimum or maximum, no 64-bit
//! `inc`, and no integer arithmetic below 32 bits. Each form here exists as `atom` and as `red`.
//! Its `min` and `max` on vectors of halves are left out: they do not keep a NaN's bits, as ours do.

use super::target::Target;
use crate::enums::{Op, Type};

/// Calls `$all!` with the table. The `asm!` is stamped out from it, and the emitter reads
/// it as [`Form`]s.
///
/// The last column is the instruction that computes the same float sum in registers, down to which
/// NaN it gives.
macro_rules! native_forms {
    ($all:ident) => {
        $all! {
        //  name        operation  types                          instruction        registers sm  PTX
            add_u32     Add        [U32 I32]                      "add.u32"          reg32     70  60;
            add_u64     Add        [U64 I64 Usize Isize]          "add.u64"          reg64     70  60;
            min_u32     Min        [U32]                          "min.u32"          reg32     70  60;
            min_s32     Min        [I32]                          "min.s32"          reg32     70  60;
            min_u64     Min        [U64 Usize]                    "min.u64"          reg64     70  60;
            min_s64     Min        [I64 Isize]                    "min.s64"          reg64     70  60;
            max_u32     Max        [U32]                          "max.u32"          reg32     70  60;
            max_s32     Max        [I32]                          "max.s32"          reg32     70  60;
            max_u64     Max        [U64 Usize]                    "max.u64"          reg64     70  60;
            max_s64     Max        [I64 Isize]                    "max.s64"          reg64     70  60;
            and_b32     And        [U32 I32]                      "and.b32"          reg32     70  60;
            and_b64     And        [U64 I64 Usize Isize]          "and.b64"          reg64     70  60;
            or_b32      Or         [U32 I32]                      "or.b32"           reg32     70  60;
            or_b64      Or         [U64 I64 Usize Isize]          "or.b64"           reg64     70  60;
            xor_b32     Xor        [U32 I32]                      "xor.b32"          reg32     70  60;
            xor_b64     Xor        [U64 I64 Usize Isize]          "xor.b64"          reg64     70  60;
            inc_u32     IncMod     [U32]                          "inc.u32"          reg32     70  60;
            dec_u32     DecMod     [U32]                          "dec.u32"          reg32     70  60;
            add_f32     Add        [F32]                          "add.f32"          reg32     70  60  "add.rn.f32";
            add_f64     Add        [F64]                          "add.f64"          reg64     70  60  "add.rn.f64";
            add_f16     Add        [F16]                          "add.noftz.f16"    reg16     70  63  "add.rn.f16";
            add_f16x2   Add        [F16x2]                        "add.noftz.f16x2"  reg32     70  63  "add.rn.f16x2";
            add_bf16    Add        [Bf16]                         "add.noftz.bf16"   reg16     90  78  "add.rn.bf16";
            add_bf16x2  Add        [Bf16x2]                       "add.noftz.bf16x2" reg32     90  78  "add.rn.bf16x2";
            // Global memory only.
            add_f32x2   Add        [F32x2]                        "add.v2.f32"       vector2   90  81;
            add_f32x4   Add        [F32x4]                        "add.v4.f32"       vector4   90  81;
            add_f16x4   Add        [F16x4]                 "add.noftz.v2.f16x2"      vector2   90  81;
            add_f16x8   Add        [F16x8]                 "add.noftz.v4.f16x2"      vector4   90  81;
            add_bf16x4  Add        [Bf16x4]                "add.noftz.v2.bf16x2"     vector2   90  81;
            add_bf16x8  Add        [Bf16x8]                "add.noftz.v4.bf16x2"     vector4   90  81;
        }
    };
}
#[allow(unused_imports, reason = "only the asm uses it")]
pub(crate) use native_forms;

/// One row of the table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Form {
    pub ty: Type,
    pub instruction: &'static str,
    pub needs: Target,
    pub sum: Option<&'static str>,
}

macro_rules! lookup {
    ($($name:ident $op:ident [$($type:ident)*] $text:literal $registers:ident $sm:literal $ptx:literal $($sum:literal)?;)*) => {
        /// The instruction that is exactly this operation, if `target` has one.
        pub(crate) const fn form(op: Op, ty: Type, target: Target) -> Option<Form> {
            let (instruction, needs, sum): (_, _, &[&str]) = match (op, ty) {
                $((Op::$op, $(Type::$type)|*) => ($text, Target { sm: $sm, ptx: $ptx }, &[$($sum)?]),)*
                _ => return None,
            };
            if target.has(needs) { Some(Form { ty, instruction, needs, sum: sum.first().copied() }) } else { None }
        }
    };
}

native_forms!(lookup);
