fn main() -> std::process::ExitCode {
    regweave_cli::main(std::env::args_os().collect()).into()
}
