//! Tests that run as MPI jobs. Each starts `mpiexec` on this same program: see `job`.

mod bulk;
mod contended;
mod errors;
mod failures;
mod job;
mod orders;
mod parity;
mod spy;
mod sums;
mod transport;
mod values;
mod windows;
mod work;

#[test]
fn what_mpi_cannot_give_does_not_compile() {
    atomscope_testkit::refused::check("misuse", &["atomscope_mpi"]);
}
