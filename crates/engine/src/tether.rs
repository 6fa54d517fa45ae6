//! Shell scripts that run beside the program and end with it, however it ends.
//!
//! A script's file descriptor 3 is a socket whose other end this process holds. `read _ <&3` returns when that
//! end is closed, which the kernel does even after SIGKILL or `os._exit`.

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::settings::environment;

/// The program's own files get the numbers that they get under CPython.
const LOWEST_DESCRIPTOR: i32 = 200;
const LONGEST_CLEAN_UP: Duration = Duration::from_secs(2);

/// In a forked child, dropping it lets go of the script without stopping it.
pub struct Tether {
    socket: UnixStream,
    process_group: u32,
}

impl Tether {
    /// The script is left an orphan in a process group of its own, so that the program's `os.wait()` never
    /// meets it and Ctrl-C does not reach it.
    pub fn start(script: &str, configure: impl FnOnce(&mut Command) -> &mut Command) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        // The script's own tools must be found even if the program's PATH is bare.
        let path = [&environment().path, OsStr::new("/usr/bin:/bin")].join(OsStr::new(":"));
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", &format!("exec 3<&0; {{ {script}\n}} &"), "frazil"])
            .env("PATH", path)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0);
        let mut shell = configure(&mut command).spawn()?;
        // Waiting fails if the program ignores SIGCHLD, but only once the shell has ended.
        let _ = shell.wait();
        Ok(Self { socket: out_of_the_way(ours), process_group: shell.id() })
    }

    /// From now on the script runs only on a processor that nothing else wants.
    pub fn yield_processor(&self) {
        const NICEST: i32 = 19;
        // The number of a group that has ended may have gone to another.
        if !self.is_done(Duration::ZERO) {
            // SAFETY: it takes only numbers.
            unsafe { libc::setpriority(libc::PRIO_PGRP, self.process_group, NICEST) };
        }
    }

    /// Waits at most this long for the script to end, or to write to the socket.
    pub fn is_done(&self, patience: Duration) -> bool {
        let mut request = libc::pollfd { fd: self.socket.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one local request.
        unsafe { libc::poll(&raw mut request, 1, patience.as_millis() as i32) > 0 }
    }

    /// Has the script clean up, and waits until all of its processes have gone.
    pub fn cut(&self) {
        let _ = self.socket.shutdown(Shutdown::Write);
        while self.is_done(LONGEST_CLEAN_UP) {
            match (&self.socket).read(&mut [0; 16]) {
                Ok(1..) => {}
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                _ => break,
            }
        }
    }
}

fn out_of_the_way(socket: UnixStream) -> UnixStream {
    // SAFETY: the socket is open, and nothing else owns the copy.
    unsafe {
        match libc::fcntl(socket.as_raw_fd(), libc::F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR) {
            copy @ 0.. => UnixStream::from_raw_fd(copy),
            _ => socket,
        }
    }
}
