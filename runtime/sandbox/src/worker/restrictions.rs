//! Confines the worker process, so that it can only compute and talk to its host.

use std::error::Error;

#[cfg(not(unix))]
pub(super) fn apply(_memory: u64, _seconds: u64) -> Result<(), Box<dyn Error>> {
    Ok(())
}

#[cfg(unix)]
pub(super) fn apply(memory: u64, seconds: u64) -> Result<(), Box<dyn Error>> {
    /// For the stack, the parser and messages, which the script's heap does not count.
    const OTHER_MEMORY: u64 = 512 << 20;

    close_other_files();
    let limits = [
        (libc::RLIMIT_CORE, 0),
        (libc::RLIMIT_FSIZE, 0),
        (libc::RLIMIT_NOFILE, 0),
        (libc::RLIMIT_NPROC, 0),
        // These two limits are a backstop for a compromised worker, and the first also for a script that computes while
        // its clock is paused. Normally the host's timeout and the heap limit apply first.
        (libc::RLIMIT_CPU, seconds.saturating_mul(2).saturating_add(10)),
        (libc::RLIMIT_DATA, memory.saturating_mul(2).saturating_add(OTHER_MEMORY)),
    ];
    for (resource, most) in limits {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: both calls get a valid `rlimit`.
        let failed = unsafe {
            libc::getrlimit(resource, &mut limit);
            limit.rlim_cur = limit.rlim_max.min(most as libc::rlim_t);
            // With room up to the hard limit, the worker ends by SIGXCPU, which the host can tell from a crash.
            let room = libc::rlim_t::from(resource == libc::RLIMIT_CPU);
            limit.rlim_max = limit.rlim_max.min(limit.rlim_cur.saturating_add(room));
            libc::setrlimit(resource, &limit) != 0
        };
        // macOS refuses a data limit below what is already mapped.
        if failed && cfg!(target_os = "linux") {
            return Err(std::io::Error::last_os_error().into());
        }
    }
    #[cfg(target_os = "linux")]
    filter_system_calls()?;
    Ok(())
}

/// Closes all files but standard input and output. The worker may have inherited some that were not close-on-exec.
#[cfg(unix)]
fn close_other_files() {
    const FIRST: i32 = libc::STDERR_FILENO;
    // SAFETY: nothing in a worker owns a file but its standard input and output.
    unsafe {
        #[cfg(target_os = "linux")]
        if libc::syscall(libc::SYS_close_range, FIRST, u32::MAX, 0) == 0 {
            return;
        }
        for file in FIRST..libc::getdtablesize().min(1 << 16) {
            libc::close(file);
        }
    }
}

/// Allows only the system calls listed here. Others fail with `EPERM` instead of killing the process, because libc
/// tries to open the time zone's file, and copes if it can't.
#[cfg(target_os = "linux")]
fn filter_system_calls() -> Result<(), Box<dyn Error>> {
    use seccompiler::SeccompCmpOp::{Eq, MaskedEq};
    use seccompiler::{BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule};

    let only_if = |argument, comparison, value: i32| {
        let condition = SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value as u64)?;
        SeccompRule::new(vec![condition]).map(|rule| vec![rule])
    };
    let not_executable = only_if(2, MaskedEq(libc::PROT_EXEC as u64), 0)?;
    let conditional = [
        (libc::SYS_read, only_if(0, Eq, libc::STDIN_FILENO)?),
        (libc::SYS_write, only_if(0, Eq, libc::STDOUT_FILENO)?),
        (libc::SYS_mmap, not_executable.clone()),
        (libc::SYS_mprotect, not_executable),
        (libc::SYS_madvise, only_if(2, Eq, libc::MADV_DONTNEED)?),
    ];
    let memory = [libc::SYS_brk, libc::SYS_mremap, libc::SYS_munmap];
    let time = [libc::SYS_clock_gettime, libc::SYS_gettimeofday, libc::SYS_futex, libc::SYS_sched_yield];
    // Without these, a crash would loop in its signal handler.
    let signals = [libc::SYS_rt_sigaction, libc::SYS_rt_sigprocmask, libc::SYS_rt_sigreturn, libc::SYS_sigaltstack];
    let others = [libc::SYS_getrandom, libc::SYS_restart_syscall, libc::SYS_exit, libc::SYS_exit_group];
    let always = memory.into_iter().chain(time).chain(signals).chain(others).map(|call| (call, Vec::new()));

    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    let rules = always.chain(conditional).collect();
    let filter = SeccompFilter::new(rules, refuse, SeccompAction::Allow, std::env::consts::ARCH.try_into()?)?;
    Ok(seccompiler::apply_filter_all_threads(&BpfProgram::try_from(filter)?)?)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::{TcpListener, TcpStream};
    use std::os::unix::process::CommandExt;
    use std::process::Command;
    use std::{env, fs, io};

    const NAME: &str = "worker::restrictions::tests::files_sockets_and_programs_are_out_of_reach";

    /// Runs in a copy of the test program, and prints the error number of each attempt, or 0.
    fn attempt(file: &str) -> ! {
        let address = env::var("ADDRESS").unwrap();
        let mut program = Command::new("/bin/true");
        let confined = env::var("CONFINED").unwrap() == "true";
        if confined {
            super::apply(1 << 30, 60).unwrap();
        }
        let code = |result: io::Result<()>| result.map_or_else(|error| error.raw_os_error().unwrap(), |()| 0);
        let opened = code(fs::File::open(file).map(drop));
        let connected = code(TcpStream::connect(address).map(drop));
        let ran = code(if confined { Err(program.exec()) } else { program.status().map(drop) });
        println!("\nattempts: {opened} {connected} {ran}");
        std::process::exit(0)
    }

    #[test]
    fn files_sockets_and_programs_are_out_of_reach() {
        if let Ok(file) = env::var("SECRET_FILE") {
            attempt(&file);
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let attempts = |confined: bool| {
            let mut copy = Command::new(env::current_exe().unwrap());
            copy.args(["--exact", NAME, "--nocapture"]).env("SECRET_FILE", file.path());
            copy.env("ADDRESS", listener.local_addr().unwrap().to_string()).env("CONFINED", confined.to_string());
            let output = String::from_utf8(copy.output().unwrap().stdout).unwrap();
            output.lines().find_map(|line| line.strip_prefix("attempts: ")).expect(&output).to_owned()
        };
        assert_eq!(attempts(true), format!("{0} {0} {0}", libc::EPERM));
        assert!(listener.accept().is_err());
        assert_eq!(attempts(false), "0 0 0");
        assert!(listener.accept().is_ok());
    }
}
