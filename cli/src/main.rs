//! The `bvm` command.

fn main() -> std::process::ExitCode {
    bvm_cli::run(std::env::args_os()).into()
}
