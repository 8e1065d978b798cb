//! Halves and vectors, on the host, the simulator and a GPU.

use atomscope::{Half, num_traits::ToPrimitive, op};
use atomscope_cases::*;
use atomscope_kernel::{Instance, Simulator, prelude::*};
use atomscope_testkit::{cuda, needs, on_executors};
use bytemuck::{Pod, cast_slice};
use half::{bf16, f16};

/// Holds `Half` on `T`, which is one `E` or two, to the `half` crate: for every bit pattern, and
/// for the `f32`s at and beside the tie that follows it.
fn check<E, T, W>(exec: &Executor, narrow: fn(f32) -> E)
where
    E: Float + Into<f32> + std::ops::Div<Output = E>,
    T: Half<Wide = W> + Pod,
    W: Pod,
    HalvesKernel<T, W>: Instance,
{
    let bits: Vec<u16> = (0..=u16::MAX).collect();
    let others: Vec<_> = bits
        .iter()
        .map(|&x| if x % 2 == 0 { x.wrapping_mul(40_503) } else { x ^ 0x8123 })
        .collect();
    let (a, b): (&[E], &[E]) = (cast_slice(&bits), cast_slice(&others));
    let near_tie = |i: usize| {
        let (low, high): (f32, f32) = (a[i].into(), a[(i + 1) % a.len()].into());
        f32::from_bits(
            (low / 2.0 + high / 2.0).to_bits().wrapping_add(i as u32 % 3).wrapping_sub(1),
        )
    };
    let wide: Vec<_> = (0..a.len()).map(near_tie).collect();

    let [first, second] = [a, b].map(|values| exec.upload::<T>(cast_slice(values)).unwrap());
    let (given, count) = (exec.upload::<W>(cast_slice(&wide)).unwrap(), first.len());
    let (mut widened, mut results) = (exec.zeros(count).unwrap(), exec.zeros(count).unwrap());
    let call = halves::<T, W>(&first, &second, &given, &mut widened, &mut results);
    exec.launch(Grid::new(4, 64), call).unwrap();
    let (widened, results) = (widened.download().unwrap(), results.download().unwrap());
    let (widened, results): (&[f32], &[E]) = (cast_slice(&widened), cast_slice(&results));

    let same = |x: f32, y: f32| x.to_bits() == y.to_bits() || (x.is_nan() && y.is_nan());
    let width = a.len() / count;
    for (i, (&a, &b)) in a.iter().zip(b).enumerate() {
        assert!(same(widened[i], a.into()), "widening {a:?}");
        for (n, expected) in [narrow(wide[i]), a + b, a - b, a * b, a / b].into_iter().enumerate() {
            let found = results[(i / width * 5 + n) * width + i % width];
            assert!(
                same(found.into(), expected.into()),
                "result {n} of {a:?}, {b:?}, {}: {found:?}",
                wide[i]
            );
        }
    }
}

#[on_executors]
fn halves_have_the_half_crate_s_bits(exec: &Executor) {
    check::<f16, f16, f32>(exec, f16::from_f32);
    check::<f16, [f16; 2], [f32; 2]>(exec, f16::from_f32);
    check::<bf16, bf16, f32>(exec, bf16::from_f32);
    check::<bf16, [bf16; 2], [f32; 2]>(exec, bf16::from_f32);
}

#[needs(device)]
#[test]
fn so_has_bf16_where_it_has_no_instructions() {
    let old = Simulator::new().capability(70).devices(1).unwrap();
    check::<bf16, bf16, f32>(&old[0], bf16::from_f32);
}

#[needs(device, cuda_tools)]
#[test]
fn on_sm_90_they_are_instructions() {
    let ptx = PTX.ptx(90).unwrap();
    for ty in ["f16", "f16x2", "bf16", "bf16x2"] {
        for op in ["add", "sub", "mul"] {
            assert!(ptx.contains(&format!("\t{op}.rn.{ty} ")), "no {op} on {ty}");
        }
    }
    assert!(ptx.contains("cvt.rn.bf16.f32") && ptx.contains("cvt.rn.f16.f32"));
    assert!(cuda::sass(ptx, 90).contains("F2F"));
}

#[on_executors]
fn a_vector_add_mixes_with_adds_to_its_elements(exec: &Executor) {
    fn check<T: Float + ToPrimitive>(exec: &Executor)
    where
        [T; 4]: Value + Pod + op::Supports<op::Add>,
        AddFourKernel<T>: Instance,
    {
        // Only the first of these is aligned.
        for first in [4, 3, 2] {
            let (mut cells, mut olds) = (exec.zeros(9).unwrap(), exec.zeros(64).unwrap());
            exec.launch(Grid::new(2, 32), add_four::<T>(&mut cells, first, &mut olds)).unwrap();
            let number = |x: &T| x.to_usize().unwrap();
            let expected = (0..9).map(|i| if (first..first + 4).contains(&i) { 144 } else { 0 });
            assert!(cells.download().unwrap().iter().map(number).eq(expected));
            for element in 0..4 {
                let olds = olds.download().unwrap();
                let olds: std::collections::HashSet<_> =
                    olds.iter().map(|old| number(&old[element])).collect();
                assert_eq!(olds.len(), 64);
            }
        }
    }
    check::<f32>(exec);
    check::<f16>(exec);
    check::<bf16>(exec);
}
