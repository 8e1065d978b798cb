//! What a scan and a find move through global memory, counted on the simulator.
//!
//! A copy of the PTX gets an atomic on shared memory for each unit that a load, a store or an atomic
//! moves. The kernels have no such atomics of their own, and the simulator counts them.

use anyhow::{Context, Result};
use atomscope_bench::PTX;
use atomscope_bench::containers::{find_range, group_by, running_sums};
use atomscope_kernel::{Call, Executor, Grid, Module};
use atomscope_patterns::{MapBuffer, scan_words};

use super::{SEEDS, unchecked};
use crate::report::{Row, Target};

const TICK: &str = "red.relaxed.cta.shared.add.u32 [meter], 1;";

/// An instruction that may reach global memory.
struct Access<'a> {
    guard: &'a str,
    address: &'a str,
    bytes: usize,
}

impl<'a> Access<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let guard = line.split_whitespace().next().filter(|word| word.starts_with('@'));
        let opcode = line.split_whitespace().nth(guard.iter().len())?;
        let parts = Vec::from_iter(opcode.split('.'));
        let is_elsewhere =
            |part: &&str| ["param", "shared", "local"].iter().any(|s| part.starts_with(s));
        if !["ld", "st", "atom", "red"].contains(&parts[0]) || parts.iter().any(is_elsewhere) {
            return None;
        }
        let number = |part: &&str| part.get(1..)?.parse::<usize>().ok();
        let bytes = parts.iter().filter_map(number).product::<usize>() / 8;
        let address = line.split_once('[')?.1.split_once(']')?.0;
        Some(Self { guard: guard.unwrap_or_default(), address, bytes })
    }

    /// A tick for every four bytes.
    fn words(&self) -> String {
        format!("{} {TICK}\n", self.guard).repeat(self.bytes.div_ceil(4))
    }

    /// A tick if it is in another 32-byte sector than the thread's last access.
    fn sectors(&self) -> String {
        let (base, offset) = self.address.split_once('+').unwrap_or((self.address, "0"));
        let guard = self.guard;
        format!(
            "{guard} add.s64 %sector, {base}, {offset};\n shr.u64 %sector, %sector, 5;\n\
             setp.ne.u64 %moved, %sector, %last;\n mov.b64 %last, %sector;\n @%moved {TICK}\n"
        )
    }
}

/// Runs a call with `ticks` before each access of its entry, and returns how many there were.
fn meter(
    exec: &Executor,
    (grid, call): (Grid, Call<'_>),
    entry: &str,
    ticks: fn(&Access<'_>) -> String,
) -> Result<f64> {
    let ptx = PTX.ptx(super::ARCH)?;
    let start = ptx.find(&format!(".entry {entry}(")).context("the kernel is not in the PTX")?;
    let open = start + ptx[start..].find("\n{").context("the kernel has no body")? + 2;
    let (body, rest) = ptx[open..].split_once("\n}\n").context("the kernel has no end")?;
    let metered = |line| Access::parse(line).as_ref().map(ticks).unwrap_or_default() + line + "\n";
    let module = Module::from_ptx(format!(
        "{}\n.shared .u32 meter;\n.reg .b64 %sector, %last;\n.reg .pred %moved;\n{}}}\n{rest}",
        &ptx[..open],
        String::from_iter(body.lines().map(metered)),
    ));
    let count =
        || exec.counters().context("the simulator counts nothing").map(|c| c.shared_atomics);
    let before = count()?;
    // SAFETY: it is the same kernel, but for atomics on a word of its own.
    exec.launch(grid, unsafe { call.with_module(&module) })?;
    Ok((count()? - before) as f64)
}

pub(super) fn rows() -> Result<Vec<Row>> {
    let exec = unchecked()?;
    let len = 1 << 18;
    let (input, mut output) = (exec.upload(&vec![1; len])?, exec.zeros(len)?);
    let mut words = exec.zeros(scan_words::<u32>(len, 256))?;
    let moved = Result::<Vec<_>>::from_iter(SEEDS.map(|seed| {
        exec.set_seed(seed);
        output.fill(0)?;
        let launch = (Grid::new(16, 256), running_sums(&input, &mut output, &mut words));
        let moved = meter(&exec, launch, "running_sums", |access| access.words())?;
        anyhow::ensure!(output.download()?.into_iter().eq(1..=len as u32), "a scan was wrong");
        Ok(4.0 * moved / len as f64)
    }))?;
    let (name, input) = ("Scan of `u32`, global memory", SEEDS.map(|_| 4.0));
    let mut rows =
        vec![Row::new(name, "bytes", &moved, ("its input", &input), Target::AtMost(2.1))];

    let keys = 1 << 13;
    let mut map = MapBuffer::new(&exec, 2 * keys as usize)?;
    let present = exec.upload(&Vec::from_iter(0..keys))?;
    exec.launch(Grid::new(8, 256), group_by(&present, map.inserting()))?;
    for (name, first, hits) in [("there", 0, keys as i64), ("absent", keys, 0)] {
        let launch = (Grid::new(1, 1), find_range(map.reading(), first, first + keys, hits));
        let each = meter(&exec, launch, "find_range", |access| access.sectors())? / keys as f64;
        let name = format!("Find in a half-full map of `u64` to `i64`, key {name}");
        rows.push(Row::new(name, "sectors", &[each], ("one", &[1.0]), Target::AtMost(1.5)));
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Verdict;

    #[test]
    fn only_global_accesses_count_and_by_their_width() {
        let bytes = |line| Access::parse(line).map(|access| access.bytes);
        assert_eq!(bytes("\tld.global.nc.v4.b32 \t{%r1, %r2, %r3, %r4}, [%rd1+16];"), Some(16));
        assert_eq!(bytes("@%p1 st.relaxed.gpu.global.b64 [%rd1], %rd2;"), Some(8));
        assert_eq!(bytes("ld.shared.b32 %r1, [%r2];").or(bytes("add.s32 %r1, %r1, 1;")), None);
    }

    #[atomscope_testkit::needs(device)]
    #[test]
    fn a_scan_and_a_find_move_little_more_than_they_must() {
        for (row, least) in rows().unwrap().iter().zip([2.0, 1.0, 1.0]) {
            println!("{row}");
            assert!(row.verdict() == Verdict::Met && row.advantage().recip() >= least, "{row}");
        }
    }
}
