//! One kernel of a crate's PTX, by itself.
//!
//! The driver compiles all of a module when it loads it, which takes seconds where there are many
//! kernels. So each is loaded when it is first launched, as a module of its own.

const ENTRY: &str = "\n.visible .entry ";

/// Whether the kernels of PTX from `atomscope-build` can do without each other. They cannot if they
/// share a `static`. rustc's own constants, such as a vtable, may be copied.
pub(super) fn can_split(ptx: &str) -> bool {
    let is_variable = |line: &&str| {
        let declaration = line.trim_start_matches(".visible ").trim_start_matches(".weak ");
        declaration.starts_with(".global ")
    };
    let is_constant = |line: &str| {
        let declaration = line.split('=').next().unwrap_or(line);
        declaration.contains(" anon_$_") || declaration.contains(" vtable_$_")
    };
    ptx.lines().filter(is_variable).all(is_constant)
}

/// The PTX with no entry but this one. The driver drops the functions that it does not call.
pub(super) fn only(ptx: &str, entry: &str) -> String {
    let mut parts = ptx.split(ENTRY);
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_wanted = part.strip_prefix(entry).is_some_and(|rest| rest.starts_with('('));
        if is_wanted {
            text.extend([ENTRY, part]);
        } else {
            text.extend(["\n", &part[length(part)..]]);
        }
    }
    text
}

/// The bytes up to the end of the function that `text` starts in. Only inline assembly may have
/// another brace at the start of a line.
fn length(text: &str) -> usize {
    let (mut length, mut in_asm) = (0, false);
    for line in text.split_inclusive('\n') {
        length += line.len();
        match line.trim_end() {
            "\t// begin inline asm" => in_asm = true,
            "\t// end inline asm" => in_asm = false,
            "}" if !in_asm => break,
            _ => {}
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_entry_is_kept_with_all_that_is_no_entry() {
        let asm = "\t// begin inline asm\n{\n}\n\t// end inline asm\n";
        let [long, short] = ["sum_f32", "sum"]
            .map(|name| format!(".visible .entry {name}()\n{{\n{asm}\tret;\n}}\n"));
        let (head, function, files) = (".version 8.4\n", ".func f()\n{\n}\n", "\t.file\t1 \"a\"\n");
        let ptx = [head, &long, function, &short, files].concat();
        assert_eq!(only(&ptx, "sum"), [head, function, &short, files].concat());
        assert_eq!(only(&ptx, "sum_f32"), [head, &long, function, files].concat());
    }

    #[test]
    fn a_static_keeps_the_kernels_together() {
        assert!(can_split(".global .align 1 .b8 anon_$_1[2] = {1, 2};\n\tld.global.b32 %r1, [a];"));
        assert!(!can_split(".global .align 4 .b8 _RCOUNT[4];"));
        assert!(!can_split(".visible .global .u64 TABLE[1] = { anon_$_1};"));
    }
}
