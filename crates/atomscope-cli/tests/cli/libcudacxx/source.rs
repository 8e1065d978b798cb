//! One PTX module with each call twice: by atomscope from rustc, and by libcu++ from nvcc.

use std::fmt::Write;

use atomscope_testkit::device::Scratch;
use atomscope_testkit::programs;

/// Our name and libcu++'s.
pub(super) type Name = (&'static str, &'static str);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Call {
    pub ty: Name,
    pub op: &'static str,
    pub order: Name,
    pub scope: Name,
}

impl Call {
    pub(super) fn bits(self) -> u32 {
        self.ty.0[1..].parse().unwrap()
    }

    pub(super) fn is_float(self) -> bool {
        self.ty.0.starts_with('f')
    }

    /// An expression in the atomic `a` and the operands `x` and `y`, in Rust and in C++.
    fn expressions(self) -> (String, String) {
        let (ours, op) = (format!("{}, {}", self.order.0, self.scope.0), self.op);
        let theirs = format!("cuda::memory_order_{}", self.order.1);
        match op {
            "load" => (format!("a.load({ours})"), format!("a.load({theirs})")),
            "store" => (format!("a.store(x, {ours}); x"), format!("(a.store(x, {theirs}), x)")),
            "swap" => (format!("a.swap(x, {ours})"), format!("a.exchange(x, {theirs})")),
            "compare_exchange" => (
                format!(
                    "a.compare_exchange(x, y, {}, Relaxed, {}).unwrap_or_else(|found| found)",
                    self.order.0, self.scope.0
                ),
                format!(
                    "(a.compare_exchange_strong(x, y, {theirs}, cuda::memory_order_relaxed), x)"
                ),
            ),
            "add_fetch" => (format!("a.add_fetch(x, {ours})"), "a += x".into()),
            _ => (format!("a.{op}(x, {ours})"), format!("a.{op}(x, {theirs})")),
        }
    }
}

const RUST: &str = "
use atomscope::prelude::*;

fn value<T: Copy>(bits: u64) -> T { unsafe { core::mem::transmute_copy(&bits) } }
fn bits<T>(value: T) -> u64 { let mut bits = 0u64; unsafe { (&raw mut bits).cast::<T>().write(value) }; bits }

#[unsafe(no_mangle)]
#[allow(unused_variables)]
pub unsafe extern \"C\" fn ours(call: u32, cell: *mut u8, x: u64, y: u64) -> u64 {
    match call { CALLS _ => 0 }
}";

/// The kernels take a cell of 8 bytes for each thread, or one for all.
const CUDA: &str = r#"
#include <cuda/atomic>
#include <cstdint>
#include <cstring>

template <class T> __device__ T value(uint64_t bits) { T value; memcpy(&value, &bits, sizeof value); return value; }
template <class T> __device__ uint64_t bits(T value) { uint64_t bits = 0; memcpy(&bits, &value, sizeof value); return bits; }

extern "C" __device__ uint64_t ours(unsigned call, void *cell, uint64_t x, uint64_t y);
extern "C" __device__ __noinline__ uint64_t theirs(unsigned call, void *cell, uint64_t p, uint64_t q) {
    switch (call) { CALLS }
    return 0;
}

// Each thread makes one call, by the library that `sides` has in the bit for its number's parity.
extern "C" __global__ void apply(uint64_t call, uint64_t sides, char *cells, uint64_t stride, uint64_t (*operands)[2], uint64_t *results) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    auto [x, y] = operands[i];
    results[i] = sides >> i % 2 & 1 ? ours(call, cells + i * stride, x, y) : theirs(call, cells + i * stride, x, y);
}

// One library raises a flag after a plain store, and the other waits for it before a plain load.
extern "C" __global__ void hand_over(uint64_t raise, uint64_t read, uint64_t we_raise, uint64_t *words) {
    if (blockIdx.x == 0) {
        words[1] = 42;
        we_raise ? ours(raise, words, 1, 0) : theirs(raise, words, 1, 0);
    } else {
        while (!(we_raise ? theirs(read, words, 0, 0) : ours(read, words, 0, 0))) {}
        words[2] = words[1];
    }
}"#;

pub(super) fn ptx(calls: &[Call]) -> String {
    let (mut arms, mut cases) = (String::new(), String::new());
    for (number, call) in calls.iter().enumerate() {
        let ((rust, cuda), (ours, theirs)) = (call.ty, call.expressions());
        writeln!(
            arms,
            "{number} => bits({{ let a = unsafe {{ Atomic::<{rust}>::from_ptr(cell.cast()) }}; \
             let (x, y) = (value::<{rust}>(x), value::<{rust}>(y)); {ours} }}),"
        )
        .unwrap();
        writeln!(
            cases,
            "case {number}: {{ cuda::atomic_ref<{cuda}, cuda::thread_scope_{}> a(*({cuda} *)cell); \
             [[maybe_unused]] {cuda} x = value<{cuda}>(p), y = value<{cuda}>(q); \
             return bits<{cuda}>({theirs}); }}",
            call.scope.1
        )
        .unwrap();
    }
    let options = ["-ptx", "-rdc=true", "-arch=compute_90"];
    let theirs = programs::build(&[("theirs.cu", &CUDA.replace("CALLS", &cases))], &options);
    let theirs = std::fs::read_to_string(theirs).unwrap();
    let ours = Scratch::new("libcudacxx", &RUST.replace("CALLS", &arms)).uses("atomscope", &[]);
    let ours = ours.compile(90).unwrap_or_else(|error| panic!("{error}"));

    // nvcc's header is the newer, and our definition takes the place of its declaration.
    const HEADER_END: &str = ".address_size 64";
    let name = theirs.find(" ours\n").or(theirs.find(" ours(")).unwrap();
    let declaration =
        theirs[..name].rfind(".extern").unwrap()..=name + theirs[name..].find(';').unwrap();
    let mut joined = theirs;
    joined.replace_range(declaration, ours.split_once(HEADER_END).unwrap().1);
    joined
}
