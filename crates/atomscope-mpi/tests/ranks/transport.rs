//! The TCP jobs really use TCP, the others do not, and all stay on the loopback.

use std::mem::ManuallyDrop;
use std::net::TcpStream;
use std::os::fd::FromRawFd;

use atomscope_mpi::prelude::*;
use atomscope_mpi_launch::Transport;

use crate::job::{Sample, on_ranks, setup};

const OPERATIONS: u64 = 200;

/// What this process has received on all its TCP connections, by the kernel's count.
fn bytes_received() -> u64 {
    /// Where `tcpi_bytes_received` lies in Linux's `tcp_info`, in words.
    const BYTES_RECEIVED: usize = 16;
    let names = std::fs::read_dir("/proc/self/fd").unwrap().map(|entry| entry.unwrap().file_name());
    let received = |fd: i32| {
        let mut info = [0u64; BYTES_RECEIVED + 1];
        let (to, mut len) = (info.as_mut_ptr().cast(), size_of_val(&info) as libc::socklen_t);
        // SAFETY: the buffer has `len` bytes. It fails on anything but a TCP socket.
        if unsafe { libc::getsockopt(fd, libc::IPPROTO_TCP, libc::TCP_INFO, to, &mut len) } != 0 {
            return None;
        }
        // SAFETY: it is an open TCP socket, and is not closed here.
        let peer = ManuallyDrop::new(unsafe { TcpStream::from_raw_fd(fd) }).peer_addr().ok()?;
        assert!(peer.ip().to_canonical().is_loopback(), "connected to {peer}");
        Some(info[BYTES_RECEIVED])
    };
    names.filter_map(|name| received(name.to_str()?.parse().ok()?)).sum()
}

#[test]
fn operations_cross_a_socket_only_over_tcp() {
    on_ranks(Sample { shared: 2, tcp: 3 }, |team| {
        let window = Window::<u64, op::Add>::new(team, team.size() as usize, 0).unwrap();
        for rank in (0..team.size()).filter(|&rank| rank != team.rank()) {
            let (cell, before) = (window.cell_on(rank, 0).unwrap(), bytes_received());
            (0..OPERATIONS).for_each(|_| _ = cell.fetch_add(1, Relaxed).unwrap());
            let bytes = bytes_received() - before;
            match setup().0 {
                Transport::Tcp => assert!(bytes >= 8 * OPERATIONS, "{bytes} bytes"),
                Transport::Shared => assert!(bytes < OPERATIONS, "{bytes} bytes"),
            }
        }
        team.barrier().unwrap();
        let each = OPERATIONS * (team.size() as u64 - 1);
        assert_eq!(window.read(..).unwrap(), vec![each; window.len()]);
    });
}
