//! What `atomscope-kernel` does on a lesser machine.

use atomscope_kernel::prelude::*;
use atomscope_kernel::{Error, ErrorKind};
use atomscope_kernel_tests::cells::{count_everywhere, pay, pay_one};
use atomscope_kernel_tests::indices::visit;
use atomscope_testkit::needs;

use super::on_driver;
use crate::exits_with;

fn run(options: &str, program: impl FnOnce()) {
    let (_, stderr) = exits_with(0, on_driver(options, program).env_remove("ATOMSCOPE_ON"));
    assert!(stderr.contains("simulated device"), "the program never used the driver: {stderr}");
}

fn one() -> Grid {
    Grid::new(1, 1)
}

/// Each device pays into every device's account, all at once.
fn pay_each_other(devices: &Devices) -> Result<[u64; 2], Error> {
    let mut accounts = [devices[0].zeros(1)?, devices[1].zeros(1)?];
    let cells = accounts.each_mut().map(Buffer::cells);
    devices.launch([(one(), pay(&cells)), (one(), pay(&cells))])?;
    Ok([accounts[0].download()?[0][0], accounts[1].download()?[0][0]])
}

#[needs(device)]
#[test]
fn gpus_with_native_atomics_share_a_lock() {
    run("--devices 2 --no-host-atomics", || {
        let devices = Devices::new(Place::Gpu, 2).unwrap();
        assert!(devices.has_system_atomics() && !devices[0].info().host_atomics);
        assert_eq!(pay_each_other(&devices).unwrap(), [2, 2]);
    });
}

#[needs(device)]
#[test]
fn gpus_without_them_are_refused_a_lock_that_they_would_use_at_once() {
    run("--devices 2 --no-peer-atomics", || {
        let devices = Devices::new(Place::Gpu, 2).unwrap();
        assert!(!devices.has_system_atomics());
        let refusal = pay_each_other(&devices).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::InvalidArgument);
        for phrase in ["`pay`", "`accounts[1]`", "no native atomics"] {
            assert!(refusal.to_string().contains(phrase), "{refusal}");
        }
        let mut account = devices[0].upload_locked(&[0]).unwrap();
        let cell = account.cells();
        assert!(devices.launch([(one(), pay_one(cell)), (one(), pay_one(cell))]).is_err());

        // One at a time they may, and a device whose grid is empty is no user.
        devices[1].launch(one(), pay_one(cell)).unwrap();
        devices[0].launch(one(), pay_one(cell)).unwrap();
        devices.launch([(Grid::new(0, 1), pay_one(cell)), (one(), pay_one(cell))]).unwrap();
        assert_eq!(account.download_locked().unwrap(), [3]);

        // Nothing lends a plain atomic's value, so that is left to the user.
        let mut count = devices[0].zeros(1).unwrap();
        let cell = count.cells();
        devices.launch([(); 2].map(|()| (one(), count_everywhere(cell)))).unwrap();
        assert_eq!(count.download().unwrap(), [2]);
    });
}

fn visit_once(exec: &Executor) -> Result<Vec<u32>, Error> {
    let mut visits = exec.zeros(1)?;
    exec.launch(one(), visit(&mut visits))?;
    visits.download()
}

fn check_passed_over(reason: &str, remedy: &str) {
    let auto = Executor::auto().unwrap();
    assert_eq!((auto.place(), visit_once(&auto).unwrap()), (Place::Host, vec![1001]));
    assert!(auto.to_string().contains(reason), "{auto}");
    let refusal = visit_once(&Executor::gpu(0).unwrap()).unwrap_err().to_string();
    assert!(refusal.contains(remedy) && !refusal.contains("archs"), "{refusal}");
}

#[needs(device)]
#[test]
fn a_card_too_old_is_passed_over() {
    run("--arch sm_60", || check_passed_over("(sm_60) is older than sm_70", "Use a newer GPU"));
}

#[needs(device)]
#[test]
fn a_driver_too_old_is_passed_over() {
    run("--driver 12.3", || check_passed_over("that of CUDA 12.3", "CUDA 12.4 (550) at least"));
}

#[needs(device)]
#[test]
fn the_oldest_card_and_driver_that_will_do_are_taken() {
    run("--arch sm_70 --driver 12.4", || {
        let auto = Executor::auto().unwrap();
        assert!(auto.stream().is_some(), "{auto}");
        assert_eq!(visit_once(&auto).unwrap(), [1001]);
    });
}
