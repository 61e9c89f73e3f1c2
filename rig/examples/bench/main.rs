//! `bench STOWAGE [calls|waits|scale]`: prints each figure beside its floor, measured in the same run.

mod calls;
mod scale;
mod stage;
mod waits;

use std::{fs, path::Path, time::Duration};

use rig::{Stowage, command};

use self::stage::Stage;

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let program = Path::new(arguments.first().expect("usage: bench STOWAGE [calls|waits|scale]"));
    let is_wanted = |part: &str| arguments.get(1).is_none_or(|only| only == part);
    println!("| Figure | Measured | Floor | Target |\n|---|---|---|---|");
    if is_wanted("calls") {
        calls::run(program);
    }
    if is_wanted("waits") {
        waits::run(&Stage::start(program));
    }
    if is_wanted("scale") {
        scale::run(Stage::start(program));
    }
}

fn row(figure: &str, measured: String, floor: String, target: &str) {
    println!("| {figure} | {measured} | {floor} | {target} |");
}

/// On one core.
fn serve(program: &Path) -> Stowage {
    let mut serve = command("taskset");
    serve.args(["--cpu-list", "0"]).arg(program).args(["serve", "--insecure"]);
    Stowage::start(serve)
}

fn cpu_time(of: &Stowage) -> Duration {
    let threads = fs::read_dir(format!("/proc/{}/task", of.process.id())).expect("it runs").flatten();
    let nanoseconds = |stat: String| stat.split(' ').next()?.parse::<u64>().ok();
    Duration::from_nanos(
        threads.filter_map(|it| nanoseconds(fs::read_to_string(it.path().join("schedstat")).ok()?)).sum(),
    )
}

fn peak_memory(of: &Stowage) -> String {
    let status = fs::read_to_string(format!("/proc/{}/status", of.process.id())).expect("it runs");
    let kilobytes = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<f64>().ok());
    format!("{:.1} MiB", kilobytes.expect("Linux says") / 1024.0)
}

fn percentile(mut times: Vec<Duration>, percent: usize) -> String {
    times.sort();
    format!("{:.2} ms", times[times.len() * percent / 100].as_secs_f64() * 1000.0)
}
