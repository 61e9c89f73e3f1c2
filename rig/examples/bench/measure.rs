//! Clocks, gauges, and the table that the figures go into.

use std::{
    fs,
    ops::Range,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use rig::{Process, Stowage};

pub fn row(figure: &str, measured: String, floor: String, target: &str) {
    println!("| {figure} | {measured} | {floor} | {target} |");
}

pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

pub fn in_parallel(threads: usize, range: Range<usize>, work: impl Fn(usize) + Sync) -> Duration {
    let queue = Mutex::new(range);
    let next = || queue.lock().expect("no holder panics").next();
    let worker = || std::iter::from_fn(next).for_each(&work);
    timed(|| thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(worker)))))
}

/// To the nanosecond, but only of the threads that still run.
pub fn cpu_time(of: &Stowage) -> Duration {
    let threads = fs::read_dir(format!("/proc/{}/task", of.process.id())).expect("it runs").flatten();
    let nanoseconds = |stat: String| stat.split(' ').next()?.parse::<u64>().ok();
    Duration::from_nanos(
        threads.filter_map(|it| nanoseconds(fs::read_to_string(it.path().join("schedstat")).ok()?)).sum(),
    )
}

fn seconds_of_cpu(of: &Process) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{}/stat", of.id())).expect("it runs");
    let user_and_system = stat.split(' ').skip(13).take(2);
    user_and_system.map(|hundredths| hundredths.parse::<f64>().expect("Linux says") / 100.0).sum()
}

/// The percentage of all cores that a process takes in the next `window`.
pub fn cpu_share(of: &Process, window: Duration) -> f64 {
    let (before, cores) = (seconds_of_cpu(of), thread::available_parallelism().expect("Linux says").get());
    thread::sleep(window);
    100.0 * (seconds_of_cpu(of) - before) / window.as_secs_f64() / cores as f64
}

/// Also gives, in words, the CPU time that each of the `processes` has taken during `work`.
pub fn profiled<T>(processes: &[(&str, &Process)], work: impl FnOnce() -> T) -> (T, String) {
    let before: Vec<_> = processes.iter().map(|(_, it)| seconds_of_cpu(it)).collect();
    let result = work();
    let taken = processes
        .iter()
        .zip(before)
        .map(|((name, it), before)| format!("{name} {:.1}s", seconds_of_cpu(it) - before));
    (result, taken.collect::<Vec<_>>().join(", "))
}

pub fn peak_memory(of: &Stowage) -> String {
    let status = fs::read_to_string(format!("/proc/{}/status", of.process.id())).expect("it runs");
    let kilobytes = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<f64>().ok());
    format!("{:.1} MiB", kilobytes.expect("Linux says") / 1024.0)
}

pub fn percentile(mut times: Vec<Duration>, percent: usize) -> String {
    times.sort();
    format!("{:.2} ms", times[(times.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1000.0)
}

/// The sum of a provider's series whose line has every one of `parts`.
pub fn metric(of: &Stowage, parts: &[&str]) -> f64 {
    let text = of.metrics.get("/metrics").success();
    let lines =
        text.as_str().unwrap_or_default().lines().filter(|line| parts.iter().all(|part| line.contains(part)));
    lines.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum()
}
