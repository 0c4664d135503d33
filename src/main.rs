//! The `autoscaling-apiserver` command.

fn main() -> std::process::ExitCode {
    autoscaling_apiserver::cli::main()
}
