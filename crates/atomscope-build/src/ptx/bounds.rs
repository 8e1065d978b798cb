//! Launch bounds, for which Rust has no attribute.
//!
//! A kernel with a fixed size of block says so in a comment. As `.reqntid`, that lets ptxas share
//! the registers out among just so many threads, and has the driver refuse any other launch.

const COMMENT: &str = "// atomscope block ";

/// Moves each such comment into the header of its entry.
pub(super) fn declare(ptx: &str) -> String {
    let mut output = String::with_capacity(ptx.len());
    let (mut in_header, mut body) = (false, 0);
    for line in ptx.lines() {
        if let Some(size) = line.trim().strip_prefix(COMMENT) {
            output.insert_str(body, &format!(".reqntid {size}\n"));
            continue;
        }
        in_header |= line.starts_with(".visible .entry ");
        if in_header && line == "{" {
            (in_header, body) = (false, output.len());
        }
        output.extend([line, "\n"]);
    }
    output
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_entry_with_the_comment_gets_bounds() {
        let free = ".visible .entry a()\n{\n\tret;\n}\n.visible .entry b(\n\t.param .u32 n\n)\n";
        let ptx = format!("{free}{{\n{{\n}}\n\t// atomscope block 16, 8, 1\n}}\n");
        assert_eq!(super::declare(&ptx), format!("{free}.reqntid 16, 8, 1\n{{\n{{\n}}\n}}\n"));
    }
}
