//! Lanes, waves, blocks and devices working together.

use std::collections::BTreeSet;

use atomscope_sim::amd::CodeObject;
use atomscope_sim::{Config, Launch};
use atomscope_testkit::needs;

use crate::decoding::assert_reads_as_objdump;
use crate::{Rig, assert_says, compile, line};

#[needs(clang)]
#[test]
fn every_thread_knows_its_place() {
    let mut rig = Rig::of(
        "#define A(what) __builtin_amdgcn_##what()
        KERNEL place(u32 *out) {
            u32 x = A(workgroup_id_x) * A(workgroup_size_x) + A(workitem_id_x);
            u32 y = A(workgroup_id_y) * A(workgroup_size_y) + A(workitem_id_y);
            u32 z = A(workgroup_id_z) * A(workgroup_size_z) + A(workitem_id_z);
            out[(z * A(grid_size_y) + y) * A(grid_size_x) + x] += x | y << 8 | z << 16 | A(grid_size_z) << 24;
        }",
    );
    let mut out = vec![0u32; 10 * 9 * 20];
    let shape = Launch::new([2, 3, 4], [5, 3, 5]);
    rig.launch("place", shape, &mut [bytemuck::cast_slice_mut(&mut out)]).unwrap();
    let expected = (0..1800).map(|i| (i % 10) | (i / 10 % 9) << 8 | (i / 90) << 16 | 20 << 24);
    assert!(out.into_iter().eq(expected));
}

#[needs(clang)]
#[test]
fn a_barrier_joins_the_waves_of_a_block() {
    let mut rig = Rig::of(
        "extern SHARED u32 dynamic[];
        KERNEL reverse(u32 *out) {
            SHARED u32 fixed[200];
            fixed[THREAD] = ID, dynamic[THREAD] = 1000;
            BARRIER;
            out[ID] = fixed[199 - THREAD] + dynamic[199 - THREAD];
        }",
    );
    let (mut out, mut shape) = (vec![0u32; 20 * 200], line(20, 200));
    shape.shared_bytes = 800;
    rig.launch("reverse", shape, &mut [bytemuck::cast_slice_mut(&mut out)]).unwrap();
    assert!(out.into_iter().eq((0..4000).map(|i| i / 200 * 200 + 199 - i % 200 + 1000)));
    assert_eq!(rig.machine.take_findings(), []);
}

#[needs(clang)]
#[test]
fn lanes_exchange_values() {
    type Expected = fn(u32) -> u32;
    let cases: [(&str, Expected); 15] = [
        ("ds_bpermute(4 * (l * 5 + 1), l)", |l| (l * 5 + 1) % 64),
        ("ds_permute(4 * (l + 3), l)", |l| (l + 61) % 64),
        ("ds_swizzle(l, 0x041F)", |l| l ^ 1),
        ("ds_swizzle(l, 0x801B)", |l| l ^ 3),
        ("readlane(l * 3, 41)", |_| 123),
        ("mbcnt_hi(0xFF, __builtin_amdgcn_mbcnt_lo(0x5, 0))", |l| {
            (0xFF_0000_0005u64 & ((1 << l) - 1)).count_ones()
        }),
        ("ballot_w64(l % 3 == 0) >> 32", |_| 0x9249_2492),
        ("update_dpp(99u, l, 0x102, 15, 15, false)", |l| if l % 16 < 14 { l + 2 } else { 99 }),
        ("update_dpp(99u, l, 0x113, 15, 15, true)", |l| if l % 16 >= 3 { l - 3 } else { 0 }),
        ("update_dpp(99u, l, 0x121, 5, 15, false)", |l| {
            if l / 16 % 2 == 0 { l / 16 * 16 + (l + 15) % 16 } else { 99 }
        }),
        ("update_dpp(99u, l, 0x140, 15, 1, false)", |l| if l % 16 < 4 { l ^ 15 } else { 99 }),
        ("update_dpp(99u, l, 0x134, 15, 15, false)", |l| (l + 1) % 64),
        ("update_dpp(99u, l, 0xB1, 15, 15, false)", |l| l ^ 1),
        ("update_dpp(99u, l, 0x155, 15, 15, false)", |l| l / 16 * 16 + 5),
        ("wave_reduce_max_u32(l ^ 64, 0)", |_| 127),
    ];
    let kernel = |(i, (call, _)): (usize, &(&str, _))| {
        format!("KERNEL k{i}(u32 *out) {{ u32 l = THREAD; out[l] = __builtin_amdgcn_{call}; }}\n")
    };
    let file = compile(&cases.iter().enumerate().map(kernel).collect::<String>(), &[]);
    assert_reads_as_objdump(&file);
    let mut rig = Rig::new(&file, Config::default());
    for (i, (call, expected)) in cases.into_iter().enumerate() {
        let expected: Vec<_> = (0..64).map(expected).collect();
        assert_eq!(rig.words(&format!("k{i}"), 1, 64, 64).unwrap(), expected, "{call}");
    }
}

/// LLVM turns a wave's atomics into one, by a scan whose lane shifts are of its own choosing.
#[needs(clang)]
#[test]
fn the_compilers_own_scans_give_each_lane_its_range() {
    let source = "KERNEL claim(u32 *out) {
        u32 count = ID % 5;
        if (ID % 7 == 3) return;
        u32 first = __scoped_atomic_fetch_add(out, count, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
        for (u32 i = 0; i < count; i++) out[1 + first + i]++;
    }";
    let total = (0..300).filter(|id| id % 7 != 3).map(|id| id % 5).sum::<u32>();
    for (strategy, sign) in [("DPP", "_dpp"), ("Iterative", "v_writelane")] {
        let file =
            compile(source, &["-mllvm", &format!("-amdgpu-atomic-optimizer-strategy={strategy}")]);
        assert!(atomscope_testkit::clang::objdump(&file).contains(sign));
        let out =
            Rig::new(&file, Config::default()).words("claim", 3, 100, 1 + total as usize).unwrap();
        assert!(out[0] == total && out[1..].iter().all(|&claims| claims == 1), "{strategy}");
    }
}

#[needs(clang)]
#[test]
fn spilled_registers_come_back() {
    let source = r#"KERNEL __attribute__((amdgpu_waves_per_eu(8, 8))) crowd(u32 *out) {
        volatile u32 *mine = out + THREAD;
        u32 kept[72], sum = 0;
        _Pragma("unroll") for (int i = 0; i < 72; i++) kept[i] = *mine + i * THREAD;
        asm volatile("" : "+a"(kept[9]));
        _Pragma("unroll") for (int i = 72; i--;) *mine = sum = sum * 3 + kept[i];
    }"#;
    let file = compile(source, &[]);
    assert_reads_as_objdump(&file);
    assert_says(atomscope_testkit::clang::objdump(&file), &["v_accvgpr_write", "scratch_load"]);
    let expected =
        |t: u32| (0..72).rev().fold(0u32, |sum, i| sum.wrapping_mul(3).wrapping_add(i * t));
    let out = Rig::new(&file, Config::default()).words("crowd", 1, 5, 5).unwrap();
    assert!(out.into_iter().eq((0..5).map(expected)));
}

#[needs(clang)]
#[test]
fn a_seed_picks_the_schedule_and_replays_it() {
    let mut rig =
        Rig::of("KERNEL last(u32 *out) { __atomic_exchange_n(out, ID, __ATOMIC_RELAXED); }");
    let mut winner = |seed| {
        rig.machine.reseed(seed);
        rig.words("last", 4, 128, 1).unwrap()[0]
    };
    let winners: Vec<_> = (0..60).map(&mut winner).collect();
    assert!((0..60).map(winner).eq(winners.iter().copied()));
    assert_eq!(winners.iter().map(|id| id / 64).collect::<BTreeSet<_>>().len(), 8);
    assert!(winners.iter().map(|id| id % 64).collect::<BTreeSet<_>>().len() > 20);
}

pub(crate) const MEETING: &str = "KERNEL meet(u32 *cells) {
    __atomic_fetch_add(cells, 1, __ATOMIC_RELEASE);
    while (__atomic_load_n(cells, __ATOMIC_ACQUIRE) < 40) {}
}";

#[needs(clang)]
#[test]
fn blocks_and_devices_wait_for_each_other() {
    let (file, mut config) = (compile(MEETING, &[]), Config::default());
    config.devices = 2;
    let mut rig = Rig::new(&file, config);
    assert_eq!(rig.words("meet", 40, 1, 1).unwrap(), [40]);

    let machine = &mut rig.machine;
    let cell = machine.alloc(0, 4).unwrap().to_le_bytes();
    for module in [rig.module, machine.load(1, &CodeObject::parse(&file).unwrap()).unwrap()] {
        machine.launch(module, "meet", &line(20, 1), &[&cell]).unwrap();
    }
    machine.synchronize().unwrap();
}

#[needs(clang)]
#[test]
fn a_long_wait_that_ends_is_no_deadlock() {
    let mut rig = Rig::of(
        "KERNEL slow(u32 *out) {
            u32 x = 1;
            if (BLOCK == 0) {
                for (u32 i = 0; i < 60000; i++) x = x * x + 1;
                __atomic_store_n(out, x | 1, __ATOMIC_RELEASE);
            }
            while (!__atomic_load_n(out, __ATOMIC_ACQUIRE)) BARRIER;
        }
        KERNEL timed(u32 *out) {
            auto start = __builtin_amdgcn_s_memrealtime();
            while (__builtin_amdgcn_s_memrealtime() - start < 200000) {}
            *out = 1;
        }",
    );
    assert_ne!(rig.words("slow", 2, 65, 1).unwrap(), [0]);
    assert_eq!(rig.words("timed", 1, 1, 1).unwrap(), [1]);
}
