//! `envtest`, and this program under the names that envtest launches.

mod apiserver;
mod arguments;
mod etcd;
mod feature_gates;
mod upstream;
mod values;

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs};

use rustix::process::getppid;

use super::block_on;
use super::unix::Signals;
use crate::BoxError;

const APISERVER: &str = "kube-apiserver";
const ETCD: &str = "etcd";
const KUBECTL: &str = "kubectl";
/// Linux's own signal for a parent's death follows the thread that started us, which Go and Java
/// may end at any time. So we look.
const PARENT_CHECK_INTERVAL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    /// The folder to fill, for KUBEBUILDER_ASSETS
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(args: Args) -> Result<(), BoxError> {
    let (folder, program) = (path::absolute(args.folder)?, env::current_exe()?);
    let links = [APISERVER, ETCD].map(|name| folder.join(name));
    if let Some(taken) = links.iter().find(|link| link.exists() && !link.is_symlink()) {
        return Err(format!(
            "{} exists and is not a link; remove it, or name another folder",
            taken.display()
        )
        .into());
    }
    let fill = || {
        fs::create_dir_all(&folder)?;
        links.iter().try_for_each(|link| replace_link(&program, link))?;
        match find_on_path(KUBECTL).filter(|_| !folder.join(KUBECTL).exists()) {
            Some(kubectl) => replace_link(&path::absolute(kubectl)?, &folder.join(KUBECTL)),
            None => Ok(()),
        }
    };
    fill().map_err(|error| format!("cannot fill {}: {error}", folder.display()))?;
    Ok(io::stdout().write_all(&[folder.as_os_str().as_bytes(), b"\n"].concat())?)
}

/// In one step, since tests may be running from the folder.
fn replace_link(target: &Path, link: &Path) -> io::Result<()> {
    let draft = link.with_extension(uuid::Uuid::new_v4().to_string());
    symlink(target, &draft)?;
    fs::rename(draft, link)
}

fn find_on_path(name: &str) -> Option<PathBuf> {
    let can_run = |file: &PathBuf| {
        fs::metadata(file).is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    };
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(can_run)
}

/// Plays the program whose name the process was started under, if it is one of envtest's.
pub fn stand_in() -> Option<Result<ExitCode, BoxError>> {
    let mut words = env::args_os();
    let program = PathBuf::from(words.next()?);
    let name = program.file_name().and_then(OsStr::to_str)?;
    if name != APISERVER && name != ETCD {
        return None;
    }
    let parent = getppid();
    Some(block_on(Box::pin(async {
        let words: Result<Vec<_>, _> = words.map(|word| word.into_string()).collect();
        let words = words.map_err(|word| format!("{} is not UTF-8", word.display()))?;
        let mut signals = Signals::that_end_the_server()?;
        let orphaned = async {
            while getppid() == parent {
                tokio::time::sleep(PARENT_CHECK_INTERVAL).await;
            }
        };
        // Whatever was acknowledged is on disk, so there is nothing to wait for.
        tokio::select! {
            outcome = apiserver::run(&words), if name == APISERVER => outcome?,
            outcome = etcd::run(&words), if name == ETCD => outcome?,
            _ = signals.next() => {}
            () = orphaned => {}
        }
        Ok(ExitCode::SUCCESS)
    })))
}
