//! Compiles the handles that the `mpi` crate lacks, against the MPI that it found.

fn main() {
    println!("cargo:rerun-if-changed=src/raw/handles.c");
    // `mpi-sys` is built first, and has already explained a missing MPI.
    let library = build_probe_mpi::probe().expect("an MPI, as `mpi-sys` found");
    let mut build = cc::Build::new();
    if let Some(mpicc) = library.mpicc {
        build.compiler(mpicc);
    }
    build.includes(library.include_paths).file("src/raw/handles.c").compile("atomscope_mpi");
}
