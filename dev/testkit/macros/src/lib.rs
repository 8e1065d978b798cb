//! The attributes of `atomscope-testkit`, which documents them by re-export. They only add
//! attributes and items around a function, so they need no parser and depend on nothing.

use proc_macro::{TokenStream, TokenTree};

/// Each thing that a test can need, with why the test is ignored without it.
const NEEDS: [(&str, &str); 8] = [
    ("device", "needs the device toolchain: run `cargo xtask setup`"),
    ("amd", "needs `core` for AMD GPUs: run `cargo xtask setup`"),
    ("aarch64", "needs `core` for aarch64: run `cargo xtask setup`"),
    ("cuda_tools", "needs NVIDIA's compiler tools: run `cargo xtask setup`"),
    ("clang", "needs clang and LLVM's tools: run `cargo xtask setup`"),
    ("hip", "needs AMD's HIP runtime: run `cargo xtask setup`"),
    ("python", "needs Python with cuda-bindings: run `cargo xtask setup`"),
    ("gpu", "needs a GPU; `cargo xtask test` runs it on the simulated driver"),
];

/// Ignores a test, with the reason, where one of `device`, `amd`, `aarch64`, `cuda_tools`, `clang`,
/// `python` or `gpu` is missing. Write it above `#[test]`.
#[proc_macro_attribute]
pub fn needs(list: TokenStream, test: TokenStream) -> TokenStream {
    let list = list.to_string();
    let mut output = parse(&ignore_unless(list.split(',').map(str::trim)));
    output.extend(test);
    output
}

/// Makes three tests of `fn name(executor: &Executor)`: `name::on_host`, `name::on_sim` and
/// `name::on_gpu`. A list, as in `#[on_executors(sim, gpu)]`, makes those alone. `ptx` and
/// `nvidia` stand for `sim` and `gpu` in a test that does not hold on AMD.
///
/// The crate must be able to name `atomscope_kernel`.
#[proc_macro_attribute]
pub fn on_executors(list: TokenStream, function: TokenStream) -> TokenStream {
    let is_fn = |token: &TokenTree| matches!(token, TokenTree::Ident(i) if i.to_string() == "fn");
    let name = function.clone().into_iter().skip_while(|token| !is_fn(token)).nth(1);
    let name = name.expect("`on_executors` goes on a function");
    let list = if list.is_empty() { "host, sim, gpu".into() } else { list.to_string() };
    let tests: String = list.split(',').map(|place| test_on(place.trim(), &name)).collect();
    let mut output = function;
    output.extend(parse(&format!("mod {name} {{ {tests} }}")));
    output
}

fn test_on(place: &str, function: &TokenTree) -> String {
    let (name, executor, needs): (_, _, &[_]) = match place {
        "host" => ("on_host", "Executor::new(Place::Host)", &[]),
        "sim" => ("on_sim", "Executor::sim()", &["device"]),
        "ptx" => ("on_ptx", "Simulator::new().capability(90).executor()", &["device"]),
        "gpu" => ("on_gpu", "Executor::gpu(0)", &["device", "gpu"]),
        "nvidia" => ("on_gpu_of_nvidia", "Executor::gpu(0)", &["device", "gpu"]),
        _ => panic!("`{place}` is not one of host, sim, ptx, gpu and nvidia"),
    };
    let ignore = ignore_unless(needs.iter().copied());
    format!(
        "{ignore} #[test] fn {name}() {{
            use ::atomscope_kernel::*;
            super::{function}(&{executor}.unwrap())
        }}"
    )
}

/// An `#[ignore]` attribute for the first need that is missing, or nothing.
fn ignore_unless<'a>(needs: impl Iterator<Item = &'a str>) -> String {
    let known = |need| {
        let entry = NEEDS.into_iter().find(|entry| entry.0 == need);
        entry.unwrap_or_else(|| panic!("`{need}` is not one of {:?}", NEEDS.map(|entry| entry.0)))
    };
    let needs: Vec<_> = needs.map(known).collect();
    let missing = needs.iter().find(|need| env!("MISSING").split(',').any(|name| name == need.0));
    missing.map(|(_, reason)| format!("#[ignore = {reason:?}]")).unwrap_or_default()
}

fn parse(source: &str) -> TokenStream {
    source.parse().expect("generated code has balanced brackets")
}
