//! The lock that hangs on AMD. It needs the kernels built with `ATOMSCOPE_AMD=gfx942`.

use atomscope_kernel::{ErrorKind, Grid, Simulator, Target};

use crate::mutex::run_tickets;

#[test]
#[ignore = "needs ATOMSCOPE_AMD=gfx942"]
fn a_guard_works_between_waves_and_hangs_within_one() {
    let exec = Simulator::new().target(Target::Gfx(0x942)).executor().unwrap();
    run_tickets(&exec, Grid::new(9, 1), 1, None).unwrap();
    let error = run_tickets(&exec, Grid::new(1, 2), 1, None).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Deadlock, "{error}");
    assert!(error.to_string().contains("waiting for its own wave"), "{error}");
}
