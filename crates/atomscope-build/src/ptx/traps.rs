//! Turning calls that can only end in `trap` into the `trap` itself.
//!
//! `core`'s panic functions are never inlined, so each bounds check would set up a call whose
//! message nothing reads. That costs registers and a stack frame, and hides the line that failed.
//!
//! An index out of bounds leaves its numbers in registers with names that the simulator looks for
//! at a `trap`. Nothing reads those, so ptxas drops them.

use std::borrow::Cow;
use std::collections::HashSet;

use super::items::{split, words};

/// Instructions whose effects no other thread can see, and that a trap therefore makes moot.
const PRIVATE: [&str; 16] = [
    "mov.", "cvta.", "cvt.", "add.", "sub.", "and.", "or.", "xor.", "shl.", "shr.", "setp.",
    "selp.", "ld.param", "ld.local", "st.param", "st.local",
];

/// `core`'s functions for a failed bounds check, and the register for each of their numbers.
const BOUNDS_CHECKS: [(&str, &[&str]); 2] = [
    ("4core9panicking18panic_bounds_check", &["%bad_index", "%bad_length"]),
    ("4core5slice5index16slice_index_fail", &["%bad_index", "%bad_end", "%bad_length"]),
];

/// Rewrites the lines of a module that has no comments outside inline assembly.
pub(super) fn inline(lines: &[&str]) -> String {
    replace_calls(lines, &trapping_functions(lines))
}

fn trapping_functions<'a>(lines: &[&'a str]) -> HashSet<&'a str> {
    let diverging = split(lines).into_iter().filter(|item| item.lines.contains(&".noreturn"));
    let functions: Vec<_> = diverging.filter_map(|item| Some((item.name?, item.lines))).collect();
    let mut traps = HashSet::new();
    while let Some((name, _)) =
        functions.iter().find(|(name, lines)| !traps.contains(name) && must_trap(lines, &traps))
    {
        traps.insert(*name);
    }
    traps
}

/// Whether every path through a function reaches a trap, having done nothing that can be seen.
fn must_trap(function: &[&str], traps: &HashSet<&str>) -> bool {
    let body: Vec<_> = function.iter().skip_while(|line| **line != "{").map(|l| l.trim()).collect();
    // Starting from "no" everywhere, a line on a loop that may never end stays "no".
    let mut from = vec![false; body.len() + 1];
    loop {
        let before = from.clone();
        for (index, &line) in body.iter().enumerate().rev() {
            let guarded = line.starts_with('@');
            let code =
                if guarded { line.split_once(' ').map_or("", |parts| parts.1) } else { line };
            let taken = if code == "trap;" || callee(code).is_some_and(|f| traps.contains(f)) {
                true
            } else if code.starts_with("bra") {
                let target = words(code).last();
                body.iter()
                    .position(|line| line.strip_suffix(':') == target)
                    .is_some_and(|i| from[i])
            } else {
                is_invisible(code) && from[index + 1]
            };
            from[index] = taken && (!guarded || from[index + 1]);
        }
        if from == before {
            return from[0];
        }
    }
}

/// Whether a line is a directive, a label, a brace or one private instruction.
fn is_invisible(line: &str) -> bool {
    let is_single = !line.trim_end_matches(';').contains(';');
    let is_code = !(line.is_empty() || line.starts_with(['.', '/']) || line.ends_with(':'));
    is_single
        && (!is_code || line == "{" || line == "}" || PRIVATE.iter().any(|p| line.starts_with(p)))
}

fn callee(line: &str) -> Option<&str> {
    line.strip_prefix("call.uni ").or_else(|| line.strip_prefix("call "))?.split(',').next()
}

/// LLVM puts each call last in a block of its own, which begins by setting up the arguments.
fn replace_calls(lines: &[&str], traps: &HashSet<&str>) -> String {
    let mut output: Vec<Cow<'_, str>> = Vec::with_capacity(lines.len());
    for &line in lines {
        let called = line.strip_prefix('\t').and_then(callee);
        let Some(called) = called.filter(|name| traps.contains(name)) else {
            output.push(line.into());
            continue;
        };
        let is_set_up = |line: &&Cow<'_, str>| line.starts_with('\t') && is_invisible(line.trim());
        let block = output.iter().rev().take_while(is_set_up).position(|line| line == "\t{");
        let set_up = output.split_off(output.len() - block.unwrap_or(0));
        output.extend(set_up.iter().rfind(|line| line.starts_with("\t.loc\t")).cloned());
        output.extend(bounds(called, &set_up).into_iter().flatten().map(Cow::Owned));
        output.push("\ttrap;".into());
    }
    output.join("\n")
}

/// The lines that put a failed bounds check's numbers in their registers, if this call is one.
fn bounds(called: &str, set_up: &[Cow<'_, str>]) -> Option<Vec<String>> {
    let (_, registers) = BOUNDS_CHECKS.iter().find(|(name, _)| called.contains(name))?;
    // The last parameter is the place in the source. With fewer, LLVM has dropped some other.
    let parameters = set_up.iter().filter(|line| line.starts_with("\t.param ")).count();
    if parameters != registers.len() + 1 {
        return None;
    }
    let (mut moves, mut wanted) = (Vec::new(), HashSet::new());
    for (index, register) in registers.iter().enumerate() {
        let store = format!("\tst.param.b64 \t[param{index}], ");
        let value = set_up.iter().find_map(|line| line.strip_prefix(&store)?.strip_suffix(';'))?;
        moves.push(format!("\t.reg .b64 \t{register};"));
        moves.push(format!("\tmov.b64 \t{register}, {value};"));
        wanted.insert(value);
    }
    // The set-up may also compute them. What only the message needs is left out.
    for line in set_up.iter().rev() {
        let operands = line.trim().split_once(char::is_whitespace).map_or("", |parts| parts.1);
        let mut operands = operands.split(',').map(|it| it.trim_matches([' ', '\t', ';']));
        if operands.next().is_some_and(|result| result.starts_with('%') && wanted.contains(result))
        {
            wanted.extend(operands.filter_map(|it| it.trim_matches(['[', ']']).split('+').next()));
            moves.insert(0, line.to_string());
        }
    }
    Some(moves)
}

#[cfg(test)]
mod tests {
    use crate::ptx::{items, link};

    /// The pass, and the removal of what it leaves unused.
    fn inline(ptx: &str) -> String {
        let ptx = super::inline(&ptx.lines().collect::<Vec<_>>());
        link::resolve("test", &items::reachable(&ptx.lines().collect::<Vec<_>>())).unwrap()
    }

    /// A kernel that calls `_Rfail`, which has this body.
    fn module(body: &str) -> String {
        format!(
            ".func _Rfail\n(\n\t.param .b64 fail_0\n)\n.noreturn;\n\
             .global .b8 anon_$_0[1] = {{7}};\n\
             .global .u64 anon_$_1[1] = {{generic(anon_$_0)}};\n\
             .visible .entry k()\n{{\n\t{{\n\t.param .b64 \tparam0;\n\t.loc\t1 5 9\n\
             \tmov.b64 \t%rd1, anon_$_1;\n\tst.param.b64 \t[param0], %rd1;\n\
             \tcall.uni _Rfail, (param0);\n\t}}\n}}\n\
             .func _Rfail(\n\t.param .b64 fail_0\n)\n.noreturn\n{{\n{body}\n}}\n\
             .func _Rabort()\n.noreturn\n{{\n\ttrap;\n}}\n"
        )
    }

    #[test]
    fn a_call_that_must_trap_becomes_a_trap_on_the_same_line() {
        let bodies = [
            "\ttrap;",
            "\tst.local.b8 \t[%rd1], 0;\n\tcall.uni _Rabort, ();",
            "\t@%p1 bra \t$L_2;\n$L_1:\n\ttrap;\n$L_2:\n\tbra.uni \t$L_1;",
        ];
        for body in bodies {
            let expected = ".visible .entry k()\n{\n\t{\n\t.loc\t1 5 9\n\ttrap;\n\t}\n}\n";
            assert_eq!(inline(&module(body)), expected, "{body}");
        }
    }

    #[test]
    fn a_bounds_check_keeps_its_numbers_and_what_computes_them() {
        let numbers = "\t.param .b64 \tparam1;\n\t.param .b64 \tparam2;\n\
             \tadd.s32 \t%r2, %r1, 1;\n\tcvt.u64.u32 \t%rd2, %r2;\n\
             \tst.param.b64 \t[param1], 256;\n\tst.param.b64 \t[param0], %rd2;\n\
             \tst.param.b64 \t[param2], %rd1;\n";
        let before = module("\ttrap;")
            .replace("\tst.param.b64 \t[param0], %rd1;\n", numbers)
            .replace("_Rfail", "_R4core9panicking18panic_bounds_check");
        let expected = ".visible .entry k()\n{\n\t{\n\t.loc\t1 5 9\n\
             \tadd.s32 \t%r2, %r1, 1;\n\tcvt.u64.u32 \t%rd2, %r2;\n\
             \t.reg .b64 \t%bad_index;\n\tmov.b64 \t%bad_index, %rd2;\n\
             \t.reg .b64 \t%bad_length;\n\tmov.b64 \t%bad_length, 256;\n\ttrap;\n\t}\n}\n";
        assert_eq!(inline(&before), expected);
    }

    #[test]
    fn a_call_that_may_do_anything_else_stays() {
        let bodies = [
            "\tst.global.b32 \t[%rd1], 1;\n\ttrap;",
            "\tmov.b32 %r1, 1; st.b32 [%rd1], %r1;\n\ttrap;",
            "$L_1:\n\t@%p1 bra \t$L_1;\n\ttrap;",
            "\t@%p1 trap;\n\texit;",
            "\tcall.uni vprintf, ();\n\ttrap;",
            "\tcall.uni _Rfail, ();",
        ];
        for body in bodies {
            let before = module(body);
            let without_abort = &before[..before.find(".func _Rabort").unwrap()];
            assert_eq!(inline(&before), without_abort, "{body}");
        }
    }
}
