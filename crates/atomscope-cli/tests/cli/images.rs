//! `check` and the driver find the PTX in fatbins, programs and `cuobjdump`'s listings.

use std::path::{Path, PathBuf};

use atomscope_testkit::{cuda, needs, programs};

use crate::{atomscope, exits_with};

const FIRST: &str = r#"extern "C" __global__ void first(int *out) { *out = __CUDA_ARCH__; }"#;
const SECOND: &str = r#"extern "C" __global__ void second(int *out) { *out = 2; } int main() {}"#;
const TWO_ARCHS: [&str; 2] = [
    "-gencode=arch=compute_80,code=compute_80",
    "-gencode=arch=compute_90,code=[sm_90,compute_90]",
];

fn source() -> String {
    format!("#ifndef __CUDA_ARCH__\n#define __CUDA_ARCH__ 0\n#endif\n{FIRST}")
}

pub(crate) fn fatbin(option: &str) -> PathBuf {
    programs::build(&[("first.cu", &source())], &[&TWO_ARCHS[..], &["-fatbin", option]].concat())
}

pub(crate) fn program() -> PathBuf {
    programs::build(&[("first.cu", &source()), ("second.cu", SECOND)], &TWO_ARCHS)
}

fn save(name: &str, bytes: &[u8]) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

#[track_caller]
fn check(status: i32, file: &Path, options: &str) -> String {
    let mut command = atomscope(&format!("check --grid 1 --block 1 --arg i32[1] {options}"));
    let (stdout, stderr) = exits_with(status, command.arg(file));
    stdout + &stderr
}

#[track_caller]
fn assert_gives(file: &Path, entry: &str, value: u32) {
    let printed = check(0, file, &format!("--entry {entry}"));
    assert!(printed.contains(&format!("i32[1] = {value}\n")), "{printed}");
}

#[track_caller]
fn assert_refused(file: &Path, words: &str) {
    let printed = check(2, file, "");
    assert!(printed.contains(words), "{printed}");
}

/// With the flags of its first entry.
fn compressed_fatbins() -> [(Vec<u8>, u16); 2] {
    [("--compress-mode=size", 0x8000), ("--compress-mode=speed", 0x2000)]
        .map(|(option, flag)| (std::fs::read(fatbin(option)).unwrap(), flag))
}

#[needs(cuda_tools)]
#[test]
fn a_fatbin_gives_its_newest_ptx_however_it_is_compressed() {
    let plain = (std::fs::read(fatbin("--no-compress")).unwrap(), 0);
    for (bytes, flag) in compressed_fatbins().into_iter().chain([plain]) {
        assert_eq!(u16::from_le_bytes([bytes[56], bytes[57]]) & 0xA000, flag);
        assert_gives(&save("whole.fatbin", &bytes), "first", 900);
    }
}

#[needs(cuda_tools)]
#[test]
fn a_program_and_its_listing_give_each_source_files_kernels() {
    let (listing, _) = exits_with(0, cuda::tool("cuobjdump").arg("-ptx").arg(program()));
    let windows = format!("\u{feff}{}", listing.replace('\n', "\r\n"));
    let wide: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [program(), save("listing.ptx", listing.as_bytes()), save("wide.ptx", &wide)] {
        assert_gives(&file, "first", 900);
        assert_gives(&file, "second", 2);
        assert_refused(&file, "2 kernels to choose from");
    }
}

#[test]
fn a_listing_keeps_its_line_numbers() {
    let section = |kind| format!("\nFatbin {kind} code:\n================\narch = sm_80\n\n");
    let module =
        ".version 7.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 p) {\ntrap; }";
    let listing = section("elf") + &section("ptx") + module;
    assert!(check(1, &save("lines.ptx", listing.as_bytes()), "").contains("PTX line 15: trap;"));
    assert_refused(&save("machine.ptx", section("elf").as_bytes()), "-arch=compute_90");
}

#[needs(cuda_tools)]
#[test]
fn a_cut_damaged_or_oversized_image_is_refused() {
    for (whole, _) in compressed_fatbins() {
        for length in [4, 15, 16, 40, 100, whole.len() - 1] {
            assert_refused(&save("bad.fatbin", &whole[..length]), "cut short or damaged");
        }
        // The first entry's sizes: of its header, its payload and its packed and unpacked text.
        // Its architecture is made the newest.
        for (offset, value, words) in [
            (20, 0, "damaged"),
            (24, u32::MAX, "damaged"),
            (32, 9, "damaged"),
            (72, 9, "damaged"),
            (72, 100 << 20, "more than 64 MiB"),
            (76, u32::MAX, "more than 256 MiB"),
        ] {
            let mut bytes = whole.clone();
            bytes[44] = 99;
            bytes[offset..offset + 4].copy_from_slice(&value.to_le_bytes());
            assert_refused(&save("bad.fatbin", &bytes), words);
        }
    }
    let program = std::fs::read(program()).unwrap();
    let cut = save("bad.elf", &program[..program.len() / 2]);
    assert_refused(&cut, "cut short or damaged");
    std::fs::File::options().write(true).open(&cut).unwrap().set_len(5 << 30).unwrap();
    assert_refused(&cut, "larger than 1 GiB");
    std::fs::remove_file(cut).unwrap();
    assert_refused(&programs::build(&[("first.cu", FIRST)], &["-cubin"]), "a cubin");
    assert_refused(&cuda::library_directory().join("libcudart.so.13"), "no CUDA code");
}
