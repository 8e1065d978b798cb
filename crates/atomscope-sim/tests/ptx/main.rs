//! The simulator reads real PTX and computes what the ISA says.

mod arithmetic;
mod errors;
mod forms;
mod nvcc;
mod properties;
mod syntax;

use atomscope_sim::{Config, Error, Finding, Launch, Machine, Module};
use bytemuck::Pod;

const HEADER: &str = ".version 8.8\n.target sm_100\n.address_size 64\n";

/// A module whose kernel `test` has registers of each size, and its output's address in `%out`.
fn kernel(globals: &str, body: &str) -> String {
    format!(
        "{HEADER}{globals}\n.visible .entry test(.param .u64 in, .param .u64 out) {{\n\
         .reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<4>; .reg .b64 %d<4>, %out;\n\
         ld.param.u64 %out, [out];\n{body}\n}}\n"
    )
}

fn parse(ptx: &str) -> Module {
    Module::parse(ptx.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

/// One launch of a kernel that takes an input buffer and an output buffer.
struct Run<'a> {
    module: &'a Module,
    entry: &'a str,
    launch: Launch,
    config: Config,
}

struct Outcome<T> {
    result: Result<(), Error>,
    output: Vec<T>,
    findings: Vec<Finding>,
    printed: String,
}

impl<'a> Run<'a> {
    fn new(module: &'a Module, entry: &'a str, blocks: u32, threads: u32) -> Self {
        let launch = Launch::new([blocks, 1, 1], [threads, 1, 1]);
        Self { module, entry, launch, config: Config::default() }
    }

    fn outcome<T: Pod>(&self, input: &[impl Pod], outputs: usize) -> Outcome<T> {
        let mut machine = Machine::new(self.config.clone()).unwrap();
        let (module, stream) =
            (machine.load(0, self.module).unwrap(), machine.create_stream(0).unwrap());
        let mut output = vec![T::zeroed(); outputs];
        let sizes = [size_of_val(input), size_of_val(&output[..])];
        let buffers = sizes.map(|size| machine.alloc(0, size as u64).unwrap());
        machine.write(buffers[0], bytemuck::cast_slice(input)).unwrap();
        machine
            .launch(stream, module, self.entry, &self.launch, bytemuck::bytes_of(&buffers))
            .unwrap();
        let result = machine.synchronize(stream);
        machine.read(buffers[1], bytemuck::cast_slice_mut(&mut output)).unwrap();
        Outcome {
            result,
            output,
            findings: machine.take_findings(),
            printed: machine.take_output(),
        }
    }

    /// The output of a run that must have no finding.
    fn output<T: Pod>(&self, input: &[impl Pod], outputs: usize) -> Vec<T> {
        let outcome = self.outcome(input, outputs);
        outcome.result.unwrap_or_else(|error| panic!("{}: {error}", self.entry));
        assert!(outcome.findings.is_empty(), "{}", outcome.findings[0]);
        outcome.output
    }
}
