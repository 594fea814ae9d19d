/// A walk's threads free what the others made, which has glibc's allocator wait on its locks.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    toolcell::cli::main()
}
