//! The functions that a module calls and does not define.

use super::items::Item;
use crate::error::{Error, Result};

/// The driver supplies these when it loads a module.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "__assertfail", "malloc", "free"];

/// `core` compares slices with `memcmp` or `bcmp`. `compiler_builtins` has them, but takes no
/// part in LTO.
const COMPARE: &str = "\
.func (.param .b32 order) NAME(.param .b64 left, .param .b64 right, .param .b64 length)
{
\t.reg .pred %p;
\t.reg .b32 %a, %b;
\t.reg .b64 %left, %right, %count;
\tld.param.b64 %left, [left];
\tld.param.b64 %right, [right];
\tld.param.b64 %count, [length];
\tmov.b32 %a, 0;
$L__NAME_next:
\tsetp.eq.b64 %p, %count, 0;
\t@%p bra $L__NAME_done;
\tld.u8 %a, [%left];
\tld.u8 %b, [%right];
\tsub.s32 %a, %a, %b;
\tadd.s64 %left, %left, 1;
\tadd.s64 %right, %right, 1;
\tsub.s64 %count, %count, 1;
\tsetp.eq.b32 %p, %a, 0;
\t@%p bra $L__NAME_next;
$L__NAME_done:
\tst.param.b32 [order], %a;
\tret;
}
";

/// Joins the items into a module, or fails if it calls a function that it lacks. Otherwise that
/// would come to light only when a driver loaded it.
pub(super) fn resolve(package: &str, items: &[Item<'_, '_>]) -> Result<String> {
    let mut ptx = String::new();
    for item in items {
        match item.name.filter(|_| item.lines[0].starts_with(".extern ")) {
            Some(name @ ("memcmp" | "bcmp")) => ptx += &COMPARE.replace("NAME", name),
            Some(name) if !SYSTEM_CALLS.contains(&name) => {
                return Err(Error(format!(
                    "error: the device code of `{package}` calls `{name}`, which no crate defines\n\
                     help: a GPU has no C library. Take mathematical functions from the `libm` \
                     crate, or define `{name}` in Rust with #[unsafe(no_mangle)]."
                )));
            }
            _ => ptx.extend(item.lines.iter().flat_map(|line| [line, "\n"])),
        }
    }
    Ok(ptx)
}
