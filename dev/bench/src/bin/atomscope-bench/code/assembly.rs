//! The host's machine code for each operation that std has, ours beside std's.
//!
//! `bool`'s operations that read are left out. They differ by design: to us any byte but zero is
//! true, while std may assume 0 or 1.

use std::collections::HashMap;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use atomscope::emit::{Operation, Order};
use atomscope_build::internal::{Compiler, capture};
use atomscope_testkit::device::{target_dir, workspace, write_if_changed};

use crate::report::{Row, Target};

const INTEGERS: [&str; 10] =
    ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "usize", "isize"];

/// Each method, with `@` where the orders go, and the operation whose orders it takes.
const MOVES: [(&str, Operation); 5] = [
    ("load(@)", Operation::Load),
    ("store(v, @)", Operation::Store),
    ("swap(v, @)", Operation::Swap),
    ("compare_exchange(c, v, @)", Operation::CompareExchange),
    ("compare_exchange_weak(c, v, @)", Operation::CompareExchange),
];
const ARITHMETIC: [&str; 8] = ["add", "sub", "and", "or", "xor", "nand", "min", "max"];

/// The same function twice: `ours_NAME` and `std_NAME`.
#[derive(Default)]
struct Pairs {
    names: Vec<String>,
    source: String,
}

impl Pairs {
    fn add(&mut self, name: &str, ty: &str, [ours, theirs]: [String; 2]) {
        let name = format!("{name}_{ty}").to_lowercase().replace("*mut ", "ptr_");
        let atomic = match ty.strip_prefix("*mut ") {
            Some(target) => format!("AtomicPtr<{target}>"),
            None => format!("Atomic{}{}", ty[..1].to_uppercase(), &ty[1..]),
        };
        let sides =
            [("ours", format!("Atomic<{ty}>"), ours), ("std", format!("s::{atomic}"), theirs)];
        for (side, cell, body) in sides {
            self.source += &format!(
                "#[unsafe(no_mangle)] pub fn {side}_{name}(p: &{cell}, v: {ty}, c: {ty}) \
                 -> impl Sized {{ {body} }}\n"
            );
        }
        self.names.push(name);
    }

    /// Our method and std's, at each order that they take.
    fn methods(&mut self, ty: &str, [ours, theirs]: [&str; 2], like: Operation) {
        for &order in Order::ALL.iter().filter(|&&order| like.takes(order)) {
            let failure = if Operation::Load.takes(order) { order } else { Order::Relaxed };
            let orders = |path: &str| match like {
                Operation::CompareExchange => format!("{path}{order:?}, {path}{failure:?}"),
                _ => format!("{path}{order:?}"),
            };
            let name = format!("{}_{order}", ours.split('(').next().unwrap_or(ours));
            let ours = ours.replace('@', &(orders("") + ", Device"));
            let theirs = theirs.replace('@', &orders("s::Ordering::"));
            let on_cell = if like == Operation::Fence { ["", "s::"] } else { ["p.", "p."] };
            self.add(&name, ty, [on_cell[0].to_owned() + &ours, on_cell[1].to_owned() + &theirs]);
        }
    }

    fn all() -> Self {
        let mut pairs = Self::default();
        for ty in INTEGERS.into_iter().chain(["*mut u8"]) {
            MOVES.iter().for_each(|&(call, like)| pairs.methods(ty, [call; 2], like));
        }
        for ty in INTEGERS {
            for op in ARITHMETIC {
                let fetch = format!("fetch_{op}(v, @)");
                pairs.methods(ty, [&fetch; 2], Operation::Swap);
                pairs.methods(ty, [&format!("{op}(v, @);"), &(fetch + ";")], Operation::Swap);
            }
            for update in ["update(@, |x| x ^ v)", "try_update(@, |x| x.checked_add(v))"] {
                pairs.methods(ty, [update; 2], Operation::CompareExchange);
            }
        }
        MOVES[..3].iter().for_each(|&(call, like)| pairs.methods("bool", [call; 2], like));
        pairs.methods("u8", ["fence(@)"; 2], Operation::Fence);
        pairs
    }

    /// Compiles them as a user's release build would, for `target` or else the host, and returns the
    /// assembly.
    fn compile(&self, target: Option<&str>) -> Result<String> {
        let directory = target_dir().join(format!("scratch/{}-assembly", target.unwrap_or("host")));
        let manifest = format!(
            "[package]\nname = \"pairs\"\nedition = \"2024\"\n\
             [dependencies]\natomscope.path = {:?}\n[workspace]\n",
            workspace()
        );
        let prelude = "#![no_std] #![allow(warnings)]\nuse atomscope::prelude::*;\nuse core::sync::atomic as s;\n";
        write_if_changed(&directory.join("Cargo.toml"), &manifest);
        write_if_changed(&directory.join("src/lib.rs"), &format!("{prelude}{}", self.source));
        fs::copy(workspace().join("Cargo.lock"), directory.join("Cargo.lock"))?;
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.args(["rustc", "--release", "--offline", "--target-dir=target"]);
        if let Some(target) = target {
            let compiler = Compiler::detect().map_err(|error| anyhow!(error.0))?;
            let sysroot = compiler.sysroot_for(target).context("run `cargo xtask setup`")?;
            cargo.args(["--target", target]);
            cargo.env("CARGO_ENCODED_RUSTFLAGS", sysroot.rustc_flag().unwrap_or_default());
        }
        cargo.args(["--", "-Ccodegen-units=1", "--emit=asm=pairs.s"]).current_dir(&directory);
        capture(&mut cargo).map_err(|error| anyhow!(error.0))?;
        Ok(fs::read_to_string(directory.join("pairs.s"))?)
    }
}

/// Each function's instructions, with no labels' names. LLVM writes a function that equals another
/// as `name = other`.
fn functions(assembly: &str) -> HashMap<&str, Vec<&str>> {
    let (mut bodies, mut aliases) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    let mut current = "";
    // Apple's symbols start with an underscore.
    for line in assembly.lines().map(|line| line.trim_start_matches('_')) {
        if let Some((alias, original)) = line.split_once(" = ") {
            aliases.push((alias, original.trim_start_matches('_')));
        } else if line.starts_with("ours_") || line.starts_with("std_") {
            current = line.trim_end_matches(':');
        } else if line.starts_with('\t') && !line.starts_with("\t.") {
            let instruction = line.split("LBB").next().unwrap_or(line).trim();
            bodies.entry(current).or_default().push(instruction);
        }
    }
    while let Some(next) = aliases.iter().position(|(_, original)| bodies.contains_key(original)) {
        let (alias, original) = aliases.swap_remove(next);
        bodies.insert(alias, bodies[original].clone());
    }
    bodies
}

/// How many pairs there are, and a description of each whose instructions differ.
fn compare(pairs: &Pairs, target: Option<&str>) -> Result<(usize, Vec<String>)> {
    let assembly = pairs.compile(target)?;
    let functions = functions(&assembly);
    let mut differences = Vec::new();
    for name in &pairs.names {
        let [ours, theirs] = ["ours", "std"].map(|side| {
            let body = functions.get(format!("{side}_{name}").as_str());
            body.with_context(|| format!("the assembly has no `{side}_{name}`"))
        });
        let (ours, theirs) = (ours?, theirs?);
        if ours != theirs {
            differences.push(format!("{name}: {ours:?} against {theirs:?}").replace("\\t", " "));
        }
    }
    Ok((pairs.names.len(), differences))
}

pub(crate) fn row() -> Result<Row> {
    let (all, differences) = compare(&Pairs::all(), None)?;
    let (same, name) = ((all - differences.len()) as f64, "Host calls compared");
    Ok(Row::new(
        name,
        "calls",
        &[all as f64],
        ("those the same as std's", &[same]),
        Target::AtMost(1.0),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_operation_is_stds_instructions() {
        let mut pairs = Pairs::all();
        let unlike = ["p.store(v, SeqCst, Device)", "p.store(v, s::Ordering::Relaxed)"];
        pairs.add("control", "u32", unlike.map(String::from));
        let (all, mut differences) = compare(&pairs, None).unwrap();
        let control = differences.pop().expect("the pair that was made to differ does");
        assert!(all > 1000 && control.starts_with("control_u32"));
        assert!(differences.is_empty(), "{}", differences.join("\n"));
    }

    /// On x86 an acquire or a release is the same code as `Relaxed`. Here it is not.
    #[atomscope_testkit::needs(aarch64)]
    #[test]
    fn so_it_is_on_aarch64() {
        let mut pairs = Pairs::all();
        let controls = [
            ("load", ["p.load(Relaxed, Device)", "p.load(s::Ordering::Acquire)"]),
            ("store", ["p.store(v, Relaxed, Device)", "p.store(v, s::Ordering::Release)"]),
            ("add", ["p.fetch_add(v, Acquire, Device)", "p.fetch_add(v, s::Ordering::AcqRel)"]),
        ];
        for (name, unlike) in controls {
            pairs.add(&format!("control_{name}"), "u32", unlike.map(String::from));
        }
        let (all, differences) = compare(&pairs, Some("aarch64-unknown-linux-gnu")).unwrap();
        let only_controls = differences.iter().all(|line| line.starts_with("control_"));
        assert!(only_controls, "{}", differences.join("\n"));
        assert!(all > 1000 && differences.len() == controls.len());
    }
}
