fn main() -> std::process::ExitCode {
    opseq::main()
}
