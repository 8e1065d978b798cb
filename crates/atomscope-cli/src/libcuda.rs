//! The stand-in that `atomscope run` loads as `libcuda.so` and `libcudart.so`. On Linux, build.rs
//! links this as a shared library.

#![cfg_attr(shared_driver, no_main)]

extern crate atomscope_driver as _;

// The file lies on the `PATH`, so someone will run it. No loader has prepared it then, and only
// bare system calls work: write(2, message, length) and exit(2).
#[cfg(all(shared_driver, target_arch = "x86_64"))]
std::arch::global_asm!(
    ".globl atomscope_not_a_program",
    "atomscope_not_a_program:",
    "mov eax, 1; mov edi, 2; lea rsi, [rip + 2f]; lea rdx, [rip + 3f]; sub rdx, rsi; syscall",
    "mov eax, 60; mov edi, 2; syscall",
    r#"2: .ascii "error: this is a library; use it with `atomscope run -- PROGRAM`\n""#,
    "3:",
);

#[cfg(not(shared_driver))]
fn main() -> std::process::ExitCode {
    eprintln!("error: this file serves `atomscope run`, which is for Linux only");
    2.into()
}
