//! Runs the program to its end. A signal that would end this process goes to the program instead,
//! so that the summary is still printed and the temporary directory removed.

use std::io;
use std::process::Command;

/// Gives the program's status as a shell would.
#[cfg(target_os = "linux")]
pub(super) fn supervise(command: &mut Command) -> io::Result<u8> {
    use std::os::unix::process::ExitStatusExt;

    signals::catch();
    let mut child = command.spawn()?;
    signals::forward_to(child.id() as i32);
    let status = child.wait();
    signals::forward_to(0);
    let status = status?;
    if status.signal().is_some() {
        errln!("atomscope: the program was ended by {status}");
    }
    Ok(status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn supervise(command: &mut Command) -> io::Result<u8> {
    Ok(command.status()?.code().unwrap_or(1) as u8)
}

#[cfg(target_os = "linux")]
mod signals {
    use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

    static CHILD: AtomicI32 = AtomicI32::new(0);
    /// A signal that has come and is not yet passed on.
    static PENDING: AtomicI32 = AtomicI32::new(0);

    pub(super) fn catch() {
        for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGHUP] {
            // SAFETY: all zeros is a valid action, and the handler has the type that its flag asks.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, std::ptr::null(), &mut action);
                // What is ignored, as under `nohup`, stays so for the program.
                if action.sa_sigaction != libc::SIG_IGN {
                    action.sa_sigaction = handle as *const () as usize;
                    action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
                    libc::sigaction(signal, &action, std::ptr::null_mut());
                }
            }
        }
    }

    /// With 0, signals go nowhere.
    pub(super) fn forward_to(child: i32) {
        CHILD.store(child, SeqCst);
        deliver();
    }

    extern "C" fn handle(signal: i32, details: *mut libc::siginfo_t, _: *mut libc::c_void) {
        // SAFETY: the kernel passes valid details.
        let is_from_terminal = unsafe { (*details).si_code } == libc::SI_KERNEL;
        // The terminal signals the program too.
        if !is_from_terminal {
            PENDING.store(signal, SeqCst);
            deliver();
        }
    }

    fn deliver() {
        if let child @ 1.. = CHILD.load(SeqCst)
            && let signal @ 1.. = PENDING.swap(0, SeqCst)
        {
            // SAFETY: it touches no memory, and may be called in a handler.
            unsafe { libc::kill(child, signal) };
        }
    }
}
