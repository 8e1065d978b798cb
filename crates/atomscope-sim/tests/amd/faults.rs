//! What the interpreter reports.

use atomscope_sim::{Config, Error, Finding, FindingKind};
use atomscope_testkit::needs;

use crate::waves::MEETING;
use crate::{Rig, assert_says, compile};

#[track_caller]
fn fault(ended: Result<Vec<u32>, Error>, kind: FindingKind, phrases: &[&str]) -> Finding {
    let Err(Error::Fault(finding)) = ended else { panic!("{ended:?}") };
    assert_eq!(finding.kind, kind, "{finding}");
    assert_says(&finding, phrases);
    *finding
}

#[needs(clang)]
#[test]
fn an_access_that_goes_wrong_names_its_thread_and_its_instruction() {
    use FindingKind::{Misaligned, OutOfBounds, StackAtomic, Trap};
    let mut rig = Rig::of(
        "DEVICE const u32 table[2] = {1, 2};
        DEVICE __attribute__((noinline)) void bump(u32 *p) { __atomic_fetch_add(p, 1, __ATOMIC_RELAXED); }
        KERNEL past(u32 *out) { out[ID] = 1; }
        KERNEL before(u32 *out) { out[0] = out[(int)ID - 1]; }
        KERNEL uniform(u32 *out) { out[0] = out[99]; }
        KERNEL null(u32 **out) { out[0][ID] = 1; }
        KERNEL constant(u32 *out) { *(volatile u32 *)&table[*out] = 1; }
        KERNEL shared(u32 *out) { SHARED volatile u32 cells[8]; cells[ID] = 1; }
        KERNEL stack(u32 *out) { volatile u32 cells[8]; cells[*out + 100] = 1; }
        KERNEL odd(char *out) { bump((u32 *)(out + 2)); }
        KERNEL own(u32 *out) { u32 cell = 0; bump(ID ? out : &cell); *out = cell; }
        KERNEL trap(u32 *out) { if (ID == 70) __builtin_trap(); }",
    );
    for (kernel, kind, phrases) in [
        ("past", OutOfBounds, &["byte 396 of a buffer, which has 396", "thread 49 of block 1"][..]),
        ("past", OutOfBounds, &["past+0x", "global_store_dword"]),
        ("before", OutOfBounds, &["load at byte -4"]),
        ("uniform", OutOfBounds, &["byte 396", "s_load_dword"]),
        ("null", OutOfBounds, &["in no allocation"]),
        ("constant", OutOfBounds, &["read-only"]),
        ("shared", OutOfBounds, &["of shared memory, which has 32"]),
        ("stack", OutOfBounds, &["of the thread's stack"]),
        ("odd", Misaligned, &["not a multiple of 4"]),
        ("own", StackAtomic, &["thread 0 of block 0"]),
        ("trap", Trap, &["thread 20 of block 1", "s_trap 2"]),
    ] {
        fault(rig.words(kernel, 2, 50, 99), kind, phrases);
    }
    assert_eq!(rig.words("past", 2, 50, 100).unwrap(), [1; 100], "the machine works again");
}

#[needs(clang)]
#[test]
fn a_lock_hangs_within_a_wave_unless_its_section_is_inside_the_loop() {
    let mut rig = Rig::of(
        "#define TRY !__atomic_exchange_n(cells, 1, __ATOMIC_ACQUIRE)
        #define SECTION cells[1]++, __atomic_store_n(cells, 0, __ATOMIC_RELEASE)
        KERNEL guard(u32 *cells) { while (!(TRY)) {} SECTION; }
        KERNEL inside(u32 *cells) {
            for (bool done = false; __builtin_amdgcn_ballot_w64(!done);)
                if (!done && TRY) SECTION, done = true;
        }",
    );
    assert_eq!(rig.words("guard", 9, 1, 2).unwrap(), [0, 9]);
    let phrases = ["waiting for its own wave", "lockstep", "spin by thread"];
    fault(rig.words("guard", 3, 100, 2), FindingKind::Deadlock, &phrases);
    assert_eq!(rig.words("inside", 3, 100, 2).unwrap(), [0, 300]);
}

#[needs(clang)]
#[test]
fn a_wait_that_cannot_end_is_a_deadlock() {
    let source = "
        #define UNSET !__atomic_load_n(flag, __ATOMIC_ACQUIRE)
        KERNEL behind(u32 *flag) { while (THREAD >= 64 && UNSET) {} BARRIER; *flag = 1; }
        KERNEL around(u32 *flag) { while (UNSET) BARRIER; }
        KERNEL counting(u32 *flag) { while (UNSET) flag[1]++; }";
    let mut config = Config::default();
    (config.resident_blocks, config.step_limit) = (30, 100_000);
    let mut rig = Rig::new(&compile(&format!("{source}{MEETING}"), &[]), config);
    let found = fault(rig.words("behind", 2, 128, 1), FindingKind::Deadlock, &["at a barrier by"]);
    assert_eq!(found.places.len(), 2);
    fault(rig.words("around", 2, 128, 1), FindingKind::Deadlock, &["nothing writes"]);
    fault(rig.words("meet", 40, 1, 1), FindingKind::Deadlock, &["10 blocks cannot start"]);
    assert!(matches!(rig.words("counting", 1, 1, 2), Err(Error::Limit(_))));
}

#[needs(clang)]
#[test]
fn a_barrier_or_a_warp_operation_that_some_lanes_miss_is_a_finding() {
    let mut rig = Rig::of(
        "#define VOTE(vote) (__builtin_amdgcn_s_sleep(0), __builtin_amdgcn_ballot_w64(vote))
        KERNEL barrier(u32 *out) { if (THREAD < 69) BARRIER; }
        KERNEL shuffle(u32 *out) { if (THREAD < 5) out[THREAD] = __builtin_amdgcn_ds_bpermute(36 + 4 * THREAD, THREAD); }
        KERNEL arms(u32 *out) { if (THREAD < 5) out[0] = VOTE(THREAD > 2); out[1] = VOTE(THREAD > 3); }
        KERNEL returned(u32 *out) { if (THREAD < 5) out[0] = VOTE(THREAD > 2), out[1] = VOTE(THREAD > 3); }
        KERNEL halves(u32 *out) { if (THREAD < 32) out[0] = VOTE(THREAD > 2); out[1] = VOTE(THREAD > 3); }
        KERNEL crossed(u32 *out) { if (THREAD < 5) out[0] = VOTE(THREAD > 2); BARRIER; }",
    );
    for (kernel, phrase) in [
        ("barrier", Some("without its lanes 5-35")),
        ("shuffle", Some("lane 0 shuffles from lane 9")),
        ("arms", Some("without its lanes 5-31")),
        ("returned", None),
        ("halves", None),
        ("crossed", Some("barrier by thread 5")),
    ] {
        rig.words(kernel, 2, 100, 5).unwrap();
        let findings = rig.machine.take_findings();
        assert_eq!(findings.len(), usize::from(phrase.is_some()), "{kernel}: {findings:?}");
        for (finding, phrase) in findings.iter().zip(phrase) {
            assert_eq!(finding.kind, FindingKind::Barrier);
            assert_says(finding, &[phrase]);
        }
    }
}
