//! Programs that never outlive the one that started them, however it ends.

use std::{
    ffi::OsStr,
    fs::{self, File, Permissions},
    io::Write,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{
        LazyLock, Mutex,
        atomic::{AtomicU32, Ordering},
    },
};

use rustix::process::{Pid, Signal, kill_process};

use crate::eventually;

/// Leads the process group of everything the rig starts. Its input closes when this process ends.
struct Janitor {
    shell: Child,
    directory: PathBuf,
}

static JANITOR: LazyLock<Janitor> = LazyLock::new(|| {
    let directory = std::env::temp_dir().join(format!("stowage-{:08x}", fastrand::u32(..)));
    make_directory(&directory);
    let script = r#"read -r _; trap '' TERM; kill -TERM 0; sleep 2; rm -rf "$0"; kill -KILL 0"#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).arg(&directory).process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    Janitor { shell: shell.spawn().expect("sh starts"), directory }
});

/// Open to others, because PostgreSQL runs as another user when we are root.
fn make_directory(path: &Path) {
    fs::create_dir(path).expect("the temporary directory is writable");
    fs::set_permissions(path, Permissions::from_mode(0o755)).expect("the directory is ours");
}

/// A new, empty directory that is removed when this process ends.
pub fn scratch_dir(name: &str) -> PathBuf {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let path = JANITOR.directory.join(format!("{name}-{}", COUNT.fetch_add(1, Ordering::Relaxed)));
    make_directory(&path);
    path
}

/// The directory of one of the sets of programs in `install.py`, which is installed on first use.
pub fn installed(set: &str) -> PathBuf {
    output(Command::new("python3").args(["-c", include_str!("../install.py"), set])).trim().into()
}

/// The directory of the servers and their clients.
pub fn tools() -> &'static Path {
    static TOOLS: LazyLock<PathBuf> = LazyLock::new(|| installed("servers"));
    &TOOLS
}

/// A command that finds the rig's tools first on its `PATH`.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    // With a bare name and a changed `PATH`, each start would fork the whole of the tests' process.
    let tool = Some(tools().join(program.as_ref())).filter(|path| path.is_file());
    let mut command = tool.map_or_else(|| Command::new(program), Command::new);
    command.env("PATH", format!("{}:{}", tools().display(), std::env::var("PATH").unwrap_or_default()));
    command
}

/// What a command prints. It must succeed.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let program = command.get_program().to_owned();
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {program:?}: {error}"));
    assert!(output.status.success(), "{program:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// What a command prints when given `input`, or its complaint if it fails.
pub fn run_with_input(command: &mut Command, input: &str) -> Result<String, String> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("the program starts");
    let mut pipe = child.stdin.take().expect("a pipe");
    let done = std::thread::scope(|scope| {
        scope.spawn(move || pipe.write_all(input.as_bytes()));
        child.wait_with_output().expect("the program ends")
    });
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if done.status.success() { Ok(text(&done.stdout)) } else { Err(text(&done.stderr)) }
}

/// A running server. Dropping it kills it.
pub struct Process {
    command: Mutex<Command>,
    child: Mutex<Child>,
    /// The file that has all that it prints.
    pub log: PathBuf,
}

impl Process {
    pub fn spawn(mut command: Command) -> Self {
        let log = scratch_dir("log").join("output");
        Self::attach(&mut command, &log);
        Self { child: Mutex::new(Self::launch(&mut command)), command: Mutex::new(command), log }
    }

    fn attach(command: &mut Command, log: &Path) {
        let file = File::options().create(true).append(true).open(log).expect("the log opens");
        command.stdin(Stdio::null()).stdout(file.try_clone().expect("the log opens twice")).stderr(file);
        command.process_group(JANITOR.shell.id() as i32);
    }

    fn launch(command: &mut Command) -> Child {
        command.spawn().unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()))
    }

    fn child(&self) -> std::sync::MutexGuard<'_, Child> {
        self.child.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    pub fn id(&self) -> u32 {
        self.child().id()
    }

    /// Everything that it has printed, across restarts.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.child().try_wait().expect("the child is ours")
    }

    /// Waits until `probe` succeeds, and fails at once if the process ends first.
    #[track_caller]
    pub fn await_ready<T, E: std::fmt::Debug>(&self, mut probe: impl FnMut() -> Result<T, E>) -> T {
        eventually("a server to start", || {
            assert!(self.exit_status().is_none(), "a server ended as it started:\n{}", self.log());
            probe()
        })
    }

    /// SIGKILL.
    pub fn kill(&self) {
        let mut child = self.child();
        _ = child.kill();
        _ = child.wait();
    }

    pub fn signal(&self, signal: Signal) {
        let mut child = self.child();
        if child.try_wait().expect("the child is ours").is_none() {
            _ = kill_process(Pid::from_child(&child), signal);
        }
    }

    /// SIGTERM, and the wait for its end.
    pub fn terminate(&self) -> ExitStatus {
        self.signal(Signal::TERM);
        eventually("a server to stop", || self.exit_status().ok_or("still running"))
    }

    /// Kills it if it still runs, and runs the same command again.
    pub fn restart(&self) {
        self.kill();
        *self.child() = Self::launch(&mut self.command.lock().expect("no launch has failed"));
    }

    /// From the next restart on, `program` runs with the same arguments and added variables.
    pub fn replace_program(&self, program: impl AsRef<OsStr>) {
        let (mut old, mut new) = (self.command.lock().expect("no launch has failed"), Command::new(program));
        new.args(old.get_args()).envs(old.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Self::attach(&mut new, &self.log);
        *old = new;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let (log, command) = (self.log(), self.command.lock().map(|it| it.get_program().to_owned()).ok());
            let tail: Vec<_> = log.lines().rev().take(30).collect();
            eprintln!("--- the end of the log of {command:?}");
            tail.iter().rev().for_each(|line| eprintln!("{line}"));
        }
    }
}
