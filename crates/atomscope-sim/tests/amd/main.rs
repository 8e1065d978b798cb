//! The gfx942 interpreter, held to llvm-objdump and to what clang compiles.

mod arithmetic;
mod decoding;
mod faults;
mod files;
mod waves;

use atomscope_sim::amd::{CodeObject, Machine, ModuleId};
use atomscope_sim::{Config, Error, Launch};
use atomscope_testkit::clang;

/// What HIP's headers would give.
const PRELUDE: &str = r#"
#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device))
#define SHARED __attribute__((shared))
#define THREAD __builtin_amdgcn_workitem_id_x()
#define BLOCK __builtin_amdgcn_workgroup_id_x()
#define ID (BLOCK * __builtin_amdgcn_workgroup_size_x() + THREAD)
#define BARRIER (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), \
    __builtin_amdgcn_s_barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
typedef unsigned u32;
"#;

fn compile(source: &str, options: &[&str]) -> Vec<u8> {
    clang::hip(&format!("{PRELUDE}{source}"), "gfx942", options)
}

/// A machine with one code object loaded.
struct Rig {
    machine: Machine,
    module: ModuleId,
}

impl Rig {
    fn new(file: &[u8], config: Config) -> Self {
        let mut machine = Machine::new(config).unwrap();
        let code = CodeObject::parse(file).unwrap();
        let module = machine.load(0, &code).unwrap_or_else(|error| panic!("{error}"));
        Self { machine, module }
    }

    fn of(source: &str) -> Self {
        Self::new(&compile(source, &[]), Config::default())
    }

    /// Runs a kernel whose parameters are these buffers, and reads them back.
    fn launch(
        &mut self,
        kernel: &str,
        shape: Launch,
        buffers: &mut [&mut [u8]],
    ) -> Result<(), Error> {
        let mut addresses = Vec::new();
        for buffer in &*buffers {
            let address = self.machine.alloc(0, buffer.len() as u64)?;
            self.machine.write(address, buffer)?;
            addresses.push(address.to_le_bytes());
        }
        let arguments: Vec<&[u8]> = addresses.iter().map(|address| &address[..]).collect();
        self.machine.launch(self.module, kernel, &shape, &arguments)?;
        self.machine.synchronize()?;
        for (buffer, address) in buffers.iter_mut().zip(addresses) {
            self.machine.read(u64::from_le_bytes(address), buffer)?;
            self.machine.free(u64::from_le_bytes(address))?;
        }
        Ok(())
    }

    /// Runs a kernel on one buffer of `len` zeroed words.
    fn words(
        &mut self,
        kernel: &str,
        blocks: u32,
        threads: u32,
        len: usize,
    ) -> Result<Vec<u32>, Error> {
        let mut words = vec![0u32; len];
        self.launch(kernel, line(blocks, threads), &mut [bytemuck::cast_slice_mut(&mut words)])?;
        Ok(words)
    }
}

fn line(blocks: u32, threads: u32) -> Launch {
    Launch::new([blocks, 1, 1], [threads, 1, 1])
}

#[track_caller]
fn assert_says(text: impl ToString, phrases: &[&str]) {
    let text = text.to_string();
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in: {text}");
    }
}
