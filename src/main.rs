/// glibc's slows down as the heap grows. This one costs 4 MiB, and saves a fifth of the CPU at 10,000 buckets.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    stowage::run()
}
