//! Line info that points at the user's code.
//!
//! LLVM's `.loc` names the innermost inlined function, which for an atomic is always a line of
//! ours. The chain of callers is in `.debug_info` only as one address range for each call, which
//! is wrong once a loop is unrolled. But verbose assembly has the exact chain in a comment:
//!
//! ```text
//! .loc 2 41 9    // src/cuda.rs:41:9 @[ src/atomic.rs:80:5 @[ /user-code/src/lib.rs:12:14 ] ]
//! ```
//!
//! So each `.loc` is rewritten to the innermost frame that is the user's, and all other debugging
//! matter is dropped: with `.target ..., debug`, ptxas would not optimise.

use std::collections::HashMap;
use std::fmt::Write;

/// What the paths of the workspace's files are remapped to start with. Without it, every crate's
/// root would be `src/lib.rs` in those comments.
pub(crate) const MARK: &str = "/user-code";

/// A file's number, a line and a column.
type Place = (usize, u32, u32);

/// Line 0 means "no line". It stops code from being blamed on the line before.
const NOWHERE: Place = (1, 0, 0);

/// Rewrites verbose PTX. `is_users` is asked once about each marked file, without the mark.
pub(super) fn rewrite(ptx: &str, is_users: impl Fn(&str) -> bool) -> String {
    let mut files = Files { is_users, numbers: HashMap::new(), names: Vec::new() };
    let mut output = String::with_capacity(ptx.len() / 2);
    let (mut wanted, mut written) = (NOWHERE, NOWHERE);
    let mut in_asm = false;
    for line in ptx.lines().take_while(|line| !is_debug_trailer(line)) {
        let text = line.trim();
        let is_asm = in_asm || text == "// begin inline asm";
        in_asm = is_asm && text != "// end inline asm";
        let code = if is_asm { line } else { without_comment(line) };
        if !is_asm && text.starts_with(".loc\t") {
            wanted = line.split_once("// ").and_then(|c| files.place(c.1)).unwrap_or(NOWHERE);
        } else if text.starts_with("$L__func_end") {
            wanted = NOWHERE;
        } else if text.starts_with(".target") {
            let _ = writeln!(output, "{}", code.replace(", debug", ""));
        } else if !code.is_empty() && !is_debug_label(text) {
            if wanted != written && (is_asm || is_instruction(code)) {
                let _ = writeln!(output, "\t.loc\t{} {} {}", wanted.0, wanted.1, wanted.2);
                written = wanted;
            }
            let _ = writeln!(output, "{code}");
        }
    }
    for (index, name) in files.names.iter().enumerate() {
        let _ = writeln!(output, "\t.file\t{} \"{}\"", index + 1, escape(name));
    }
    output
}

/// The user's files, numbered from 1 as they are met.
struct Files<'a, F> {
    is_users: F,
    numbers: HashMap<&'a str, Option<usize>>,
    names: Vec<&'a str>,
}

impl<'a, F: Fn(&str) -> bool> Files<'a, F> {
    /// The first frame in a chain that is the user's.
    fn place(&mut self, chain: &'a str) -> Option<Place> {
        chain.trim_end_matches(" ]").split(" @[ ").find_map(|frame| {
            let (path, line, column) = parse_frame(frame).filter(|frame| frame.1 != 0)?;
            let name = path.strip_prefix(MARK)?.strip_prefix(['/', '\\'])?;
            Some((self.number(name)?, line, column))
        })
    }

    fn number(&mut self, name: &'a str) -> Option<usize> {
        *self.numbers.entry(name).or_insert_with(|| {
            (self.is_users)(name).then(|| {
                self.names.push(name);
                self.names.len()
            })
        })
    }
}

/// Splits `path:line:column`, or `path:line`.
fn parse_frame(frame: &str) -> Option<(&str, u32, u32)> {
    let number_off = |text| {
        let (rest, number) = str::rsplit_once(text, ':')?;
        Some((rest, number.parse().ok()?))
    };
    let (rest, last) = number_off(frame)?;
    Some(number_off(rest).map_or((rest, last, 0), |(path, line)| (path, line, last)))
}

/// Whether this is the start of the file table or the debugging sections, which end a module.
fn is_debug_trailer(line: &str) -> bool {
    line.starts_with("\t.file\t") || line.starts_with("\t.section\t.debug_")
}

fn is_debug_label(text: &str) -> bool {
    text.starts_with("$L__tmp") || text.starts_with("$L__func_begin")
}

fn is_instruction(code: &str) -> bool {
    code.strip_prefix('\t').is_some_and(|c| c.starts_with(|c: char| c == '@' || c.is_lowercase()))
}

fn without_comment(line: &str) -> &str {
    match line.split_once("//") {
        Some((code, _)) if !code.contains('"') => code.trim_end(),
        _ => line.trim_end(),
    }
}

/// PTX is ASCII, and its strings have C's escapes.
fn escape(path: &str) -> String {
    let escape_byte = |byte| match byte {
        b'\\' => "/".into(),
        b' '..=b'~' if byte != b'"' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    path.bytes().map(escape_byte).collect()
}

#[cfg(test)]
mod tests {
    use super::rewrite;

    const VERBOSE: &str = "\
.target sm_70, debug
.entry k()  // @k
{
\t.reg .b32 %r<3>;
$L__func_begin0:
\t.loc\t1 6 0  // /user-code/k/é.rs:6:0
// %bb.0:
\t.loc\t2 4 7  // src/a.rs:4:7 @[ /user-code/ours.rs:5:6 @[ /user-code/k/é.rs:8:14 ] ]
\tadd.s32 %r2, %r1, 1;
$L__tmp1:
\t.loc\t2 9 1  // src/a.rs:9:1 @[ /user-code/k/é.rs:8:14 ]
\t// begin inline asm
fence.sc.gpu; // kept
\t// end inline asm
\t.loc\t1 0 14  // :0:14
$L__BB0_1:  // %loop
\tbra.uni $L__BB0_1;
\t.loc\t2 4 7  // /user-code/b.rs:0 @[ /user-code/b.rs:3 @[ /user-code/k/é.rs:9:1 ] ]
\tret;
$L__func_end0:
}
\t.file\t1 \"/user-code/k/é.rs\"
\t.section\t.debug_info
\t{
\t}
";

    #[test]
    fn each_loc_becomes_the_innermost_frame_of_the_users() {
        let expected = "\
.target sm_70
.entry k()
{
\t.reg .b32 %r<3>;
\t.loc\t1 8 14
\tadd.s32 %r2, %r1, 1;
\t// begin inline asm
fence.sc.gpu; // kept
\t// end inline asm
$L__BB0_1:
\t.loc\t1 0 0
\tbra.uni $L__BB0_1;
\t.loc\t2 3 0
\tret;
}
\t.file\t1 \"k/\\303\\251.rs\"
\t.file\t2 \"b.rs\"
";
        assert_eq!(rewrite(VERBOSE, |name| name != "ours.rs"), expected);
    }

    #[test]
    fn no_loc_names_a_file_that_is_not_declared() {
        let ptx = rewrite(VERBOSE, |_| false);
        assert!(!ptx.contains(".loc") && !ptx.contains(".file"), "{ptx}");
    }
}
