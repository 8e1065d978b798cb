//! Parity on the gfx942 interpreter. `cargo xtask test` builds for it, and runs these.

use atomscope_kernel::{Place, Target};
use atomscope_parity::{Column, Suite, Verdict};

fn suite() -> Suite {
    Suite::new().on(Place::Sim).target(Target::Gfx(0x942))
}

#[test]
fn an_architecture_that_it_was_not_built_for_is_an_error() {
    let outcome = suite().filter("fetch_add u32 relaxed device global").run(|_, _| {});
    match option_env!("ATOMSCOPE_AMD").filter(|built| built.contains("gfx942")) {
        Some(_) => assert_eq!(outcome.unwrap().columns, [Column::Rustc]),
        None => assert!(outcome.unwrap_err().to_string().contains("ATOMSCOPE_AMD=gfx942")),
    }
}

/// Turns each `flat_atomic_add` and `global_atomic_add` into the next opcode, which subtracts.
fn subtract(file: &mut [u8]) {
    for word in file.as_chunks_mut().0 {
        let bits = u32::from_le_bytes(*word);
        if bits & 0xFDFC_0000 == 0xDC00_0000 | 66 << 18 {
            *word = (bits + (1 << 18)).to_le_bytes();
        }
    }
}

#[test]
#[ignore = "needs ATOMSCOPE_AMD=gfx942"]
fn a_planted_wrong_operation_is_caught() {
    let suite = suite().filter("fetch_ u32 relaxed device global");
    assert!(suite.run(|_, _| {}).unwrap().mismatches.is_empty());
    let report = suite.tamper_object(subtract).run(|_, _| {}).unwrap();
    assert_eq!(report.verdict("add", "u32"), Some(Verdict::Differs));
    assert_eq!(report.verdict("xor", "u32"), Some(Verdict::Agrees));
    for how in ["fetch_add u32 relaxed device global, alone", "global, contended"] {
        assert!(report.mismatches.iter().any(|mismatch| mismatch.case.ends_with(how)), "{how}");
    }
}
