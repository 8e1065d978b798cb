//! Fixed sizes of block, barriers that vote, and wide loads.

use std::fmt::Debug;

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Call, Dim3, ErrorKind, Instance};
use atomscope_kernel_tests::PTX;
use atomscope_kernel_tests::tuned::*;
use atomscope_testkit::{cuda, needs, on_executors};

use crate::{alone, assert_fails, under_seeds};

fn entry(name: &str) -> &'static str {
    let (_, rest) = PTX.ptx(90).unwrap().split_once(&format!(".entry {name}(")).unwrap();
    rest.split("\n}\n").next().unwrap()
}

#[on_executors]
fn a_fixed_block_changes_no_answer(exec: &Executor) {
    type Kernel = for<'a> fn(u32, &'a mut Buffer<Report>) -> Call<'a>;
    let kernels: [(Dim3, Kernel); 4] = [
        (64.into(), |delta, out| report_line(delta, out)),
        ((8, 4).into(), |delta, out| report_box::<8, 4, 1>(delta, out)),
        ((5, 3, 3).into(), |delta, out| report_box::<5, 3, 3>(delta, out)),
        ((1, 1, 64).into(), |delta, out| report_box::<1, 1, 64>(delta, out)),
    ];
    for (threads, fixed) in kernels {
        for delta in [0, 3, 31, 32, 33, u32::MAX] {
            let run = |exec: &Executor, kernel: Kernel| {
                let mut out = exec.zeros(12 * threads.count()).unwrap();
                exec.launch(Grid::new((2, 3, 2), threads), kernel(delta, &mut out)).unwrap();
                out.download().unwrap()
            };
            let expected = run(&Executor::host(), |delta, out| report_free(delta, out));
            assert_eq!(run(exec, fixed), expected, "{threads}, {delta}");
            assert_eq!(run(exec, |delta, out| report_free(delta, out)), expected);
        }
    }
}

#[on_executors]
fn another_size_of_block_is_refused(exec: &Executor) {
    let mut out = exec.zeros(64).unwrap();
    for threads in [Dim3::from(32), (32, 2).into(), 65.into()] {
        let launched = exec.launch(Grid::new(1, threads), report_line(0, &mut out));
        let phrases = ["report_line", "blocks of (64, 1, 1)", &format!("has {threads}")];
        assert_fails(launched, ErrorKind::InvalidArgument, &phrases);
    }
    let launched = exec.launch(Grid::new((1 << 20, 1 << 12), 64), report_line(0, &mut out));
    assert_fails(launched, ErrorKind::Limit, &["4294967296 blocks of a fixed size"]);
    assert_eq!(out.download().unwrap(), [[0; 16]; 64]);
}

#[needs(device, cuda_tools)]
#[test]
fn a_fixed_block_sets_the_launch_bounds_and_needs_no_masks() {
    assert!(entry("report_box_5_3_3").contains("\n.reqntid 5, 3, 3\n{"));
    assert!(!entry("report_free").contains(".reqntid"));
    let line = entry("report_line");
    for mode in ["idx", "up", "down", "bfly"] {
        assert_eq!(line.matches(&format!("shfl.sync.{mode}")).count(), 1, "{line}");
        assert!(entry("report_free").contains(&format!("shfl.sync.{mode}")));
    }
    assert!(!line.contains("%ntid") && !line.contains("%tid.y"), "{line}");
    cuda::ptxas(PTX.ptx(90).unwrap(), 90).unwrap();
}

#[on_executors]
fn a_barrier_counts_its_votes_and_orders_memory(exec: &Executor) {
    for (threads, ayes) in [(1, 0), (1, 1), (32, 31), (100, 0), (100, 45), (100, 100)] {
        under_seeds(exec, || {
            let mut out = exec.zeros(2 * threads)?;
            exec.launch(Grid::new(2, threads as u32), vote(ayes, &mut out))?;
            let (any, all) = (usize::from(ayes > 0), usize::from(ayes == threads));
            let expected = (0..2 * threads).map(|id| [ayes, any, all, (id + 1) % threads]);
            assert_eq!(out.download()?, Vec::from_iter(expected));
            Ok(())
        });
    }
}

#[on_executors(host, ptx)]
fn a_vote_does_not_meet_a_plain_barrier(exec: &Executor) {
    let error = exec.launch(Grid::new(1, 64), vote_or_wait()).unwrap_err().to_string();
    let phrase = if exec.place() == Place::Host { "only wait" } else { "in some threads" };
    assert!(error.contains(phrase), "{error}");
}

#[on_executors]
fn vectors_and_their_ends_are_the_slice(exec: &Executor) {
    fn check<T: bytemuck::Pod + PartialEq + Debug, const N: usize>(exec: &Executor)
    where
        CopyWideKernel<T, N>: Instance,
    {
        let bytes = Vec::from_iter((0..=255).cycle().take(41 * size_of::<T>()));
        let items: Vec<T> = bytemuck::pod_collect_to_vec::<u8, _>(&bytes);
        let input = exec.upload(&items).unwrap();
        for skip in [0, 1, 3, 16, 39, 41] {
            let (mut out, mut ends) = (exec.zeros(41 - skip).unwrap(), exec.zeros(1).unwrap());
            exec.launch(alone(), copy_wide::<T, N>(&input, skip, &mut out, &mut ends)).unwrap();
            assert_eq!(out.download().unwrap(), items[skip..]);
            let head = (skip.next_multiple_of(N.min(16 / size_of::<T>())) - skip).min(41 - skip);
            assert_eq!(ends.download().unwrap(), [[head, (41 - skip - head) % N]]);
        }
    }
    let checks = [check::<u8, 1>, check::<u8, 2>, check::<u8, 16>, check::<u16, 2>];
    let more = [check::<u32, 2>, check::<u32, 4>, check::<u64, 4>, check::<[u16; 2], 4>];
    checks.into_iter().chain(more).for_each(|check| check(exec));
}

#[test]
fn items_that_are_never_aligned_make_no_vector() {
    let words = [0u128; 4];
    let (pairs, _) = bytemuck::cast_slice::<_, u16>(&words)[1..].as_chunks::<2>();
    let (head, body, tail) = atomscope_kernel::Vectors::<_, 4>::split(pairs);
    assert_eq!((head.len(), body.is_empty(), tail.len()), (15, true, 0));
}

#[on_executors]
fn each_kind_of_parameter_is_read(exec: &Executor) {
    let quads = exec.upload(&[[1.0, 2.0, 3.0, 4.0], [5.0; 4]]).unwrap();
    let (pair, mut cells) = (exec.upload(&[[1, 4]]).unwrap(), exec.upload(&[100, 200]).unwrap());
    exec.launch(Grid::new(1, 2), read_each(&quads, &pair, &mut cells)).unwrap();
    assert_eq!(cells.download().unwrap(), [115, 225]);
}

#[needs(device)]
#[test]
fn what_is_only_read_loads_whole_by_the_non_coherent_path_and_cells_do_not() {
    let loads = |name| {
        let opcodes = entry(name).lines().filter_map(|line| line.split_whitespace().next());
        let mut loads = Vec::from_iter(opcodes.filter(|opcode| opcode.starts_with("ld.global")));
        loads.sort_unstable();
        loads
    };
    assert_eq!(loads("read_each"), ["ld.global.b64", "ld.global.nc.v2.b16", "ld.global.nc.v4.b32"]);
    assert!(loads("copy_wide_u32_4").contains(&"ld.global.nc.v4.b32"));
}

#[on_executors]
fn a_temporary_buffer_is_zeroed_memory_of_an_earlier_one(exec: &Executor) {
    let mut first = exec.temporary::<u32>(100).unwrap();
    first.fill(7).unwrap();
    let (address, other) = (first.as_ptr().addr(), exec.temporary::<u32>(100).unwrap());
    assert_ne!(other.as_ptr().addr(), address);
    drop(first);
    assert_ne!(exec.temporary::<u32>(200).unwrap().as_ptr().addr(), address);
    let second = exec.temporary::<u64>(64).unwrap();
    assert_eq!((second.as_ptr().addr(), second.download().unwrap()), (address, vec![0; 64]));
}

#[on_executors]
fn a_view_is_cast_to_whole_elements(exec: &Executor) {
    let bytes = exec.upload(&[1u8, 0, 2, 0, 3, 0]).unwrap();
    let halves = bytes.view(..).unwrap().cast::<u16>().unwrap();
    assert_eq!(halves.download().unwrap(), [1, 2, 3]);
    assert_fails(halves.cast::<u32>(), ErrorKind::InvalidArgument, &["6 bytes"]);

    let pair = halves.view(1..).unwrap().cast::<[u16; 2]>().unwrap();
    let (quads, mut cells) = (exec.zeros(1).unwrap(), exec.zeros(1).unwrap());
    let launched = exec.launch(Grid::new(1, 2), read_each(&quads, pair, &mut cells));
    assert_fails(launched, ErrorKind::InvalidArgument, &["`pair` must be aligned to 4 bytes"]);

    let (pair, mut sum) =
        (halves.view(1..).unwrap().cast::<[u16; 2]>().unwrap(), exec.zeros(1).unwrap());
    exec.launch(alone(), add_pair(pair, &mut sum)).unwrap();
    assert_eq!(sum.download().unwrap(), [5]);
}
