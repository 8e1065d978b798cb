//! Whole kernels for gfx942, beside their CUDA twins as clang compiles them.

use anyhow::{Context, Result, anyhow, ensure};
use atomscope_testkit::clang;
use atomscope_testkit::device::{Gfx, Scratch};

use super::flow::Flow;
use super::listing::{self, Code};
use super::source::HIP_PRELUDE;
use crate::code::twins::{CUDA, NEARLY, TWINS};
use crate::report::{Row, Target};

const GFX942: Gfx = Gfx::SAMPLE[0];

/// A SIMD's 512 vector registers go to at most 8 waves, 8 at a time.
fn resident_waves(code: &Code<'_>) -> usize {
    (512 / code.vector_registers().next_multiple_of(8)).min(8)
}

pub(in crate::code) fn rows() -> Result<Vec<Row>> {
    let rust = concat!(include_str!("../../../../twins.rs"), "atomscope_kernel::embed_ptx!();");
    let ours = Scratch::new("amd-twins", rust)
        .uses("atomscope", &["half"])
        .uses("atomscope-kernel", &[])
        .uses("atomscope-patterns", &[])
        .dependency(r#"half = { version = "2", default-features = false }"#);
    let ours =
        clang::objdump(&ours.compile_amd(GFX942, false).map_err(|printed| anyhow!(printed))?);
    let cuda = CUDA.replace("#include", "//");
    let hip = [HIP_PRELUDE, include_str!("cuda_names.hip"), &cuda].concat();
    let options = ["-w", "-fatomic-fine-grained-memory", "-fatomic-remote-memory"];
    let theirs = clang::objdump(&clang::hip(&hip, &GFX942.to_string(), &options));
    let (ours, theirs) = (listing::kernels(&ours), listing::kernels(&theirs));

    let (mut rows, mut as_light) = (Vec::new(), 0);
    for (entry, name) in TWINS {
        let both = ours.get(entry).zip(theirs.get(entry));
        let (ours, theirs) = both.with_context(|| format!("a listing has no `{entry}`"))?;
        let row = |part: &str, ours: usize, theirs: usize| {
            let name = format!("{GFX942}: {name}{part}");
            Row::new(name, "instr.", &[ours as f64], ("clang", &[theirs as f64]), NEARLY)
        };
        rows.push(row("", ours.len(), theirs.len()));
        if let [Some(ours), theirs] = [ours, theirs].map(|code| Flow::of(code).hottest()) {
            let theirs = theirs.unwrap_or_default();
            let is_fair = ours.bytes >= theirs.bytes;
            ensure!(is_fair, "a turn of `{entry}` does less than its twin's: unroll the two alike");
            rows.push(row(", loop", ours.instructions, theirs.instructions));
        }
        let is_light = ours.count("scratch_") == 0
            && ours.count("global_") + ours.count("flat_") <= theirs.count("global_")
            && resident_waves(ours) >= resident_waves(theirs);
        as_light += usize::from(is_light);
    }
    let peer = "those with no more global accesses, no spills and no lower occupancy";
    let (all, some) = ([TWINS.len() as f64], [as_light as f64]);
    rows.push(Row::new(
        format!("{GFX942}: twins"),
        "kernels",
        &all,
        (peer, &some),
        Target::AtMost(1.0),
    ));
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Section, Verdict};

    #[atomscope_testkit::needs(amd, clang)]
    #[test]
    fn whole_kernels_are_nearly_as_short_as_clangs() {
        let section = Section { title: "Twins", setting: "gfx942".into(), rows: rows().unwrap() };
        println!("{section}");
        let missed = section.rows.iter().filter(|row| row.verdict() != Verdict::Met);
        assert_eq!(Vec::from_iter(missed.map(|row| &*row.name)), [""; 0]);
        assert_eq!(section.rows.iter().filter(|row| row.name.ends_with(", loop")).count(), 5);
    }
}
