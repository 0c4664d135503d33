//! Finds the manifests in folders, and tells those that Helm owns or the user excludes.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;
use std::{fs, io};

use super::files::STANDARD_INPUT;
use super::{ReadError, Reason};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const CHART: &str = "Chart.yaml";
/// `ci` has values to test a chart with, and `tests` its unit tests.
const CHART_FOLDERS: [&str; 5] = ["templates", "files", "values", "ci", "tests"];

/// A pattern of `--exclude`.
#[derive(Clone, Debug)]
pub struct Glob(glob::Pattern);

impl FromStr for Glob {
    type Err = glob::PatternError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim_start_matches("./").trim_end_matches('/').parse().map(Self)
    }
}

impl Glob {
    /// Whether it matches the whole path, or an end of the part below `root`.
    fn matches(&self, root: &Path, path: &Path) -> bool {
        let options =
            glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        let ends = std::iter::successors(path.strip_prefix(root).ok(), |end| {
            let mut parts = end.components();
            parts.next().and(Some(parts.as_path())).filter(|rest| !rest.as_os_str().is_empty())
        });
        let whole = path.strip_prefix(Component::CurDir).unwrap_or(path);
        ends.chain([whole]).any(|end| self.0.matches_path_with(end, options))
    }
}

/// A file to read.
pub(super) struct File {
    pub path: PathBuf,
    /// Its name in its folder's real path, unless it was named and not found.
    pub found_at: Option<PathBuf>,
    pub skip: Option<Reason>,
}

/// What the paths of a command line stand for.
#[derive(Default)]
pub(super) struct Walk {
    /// In the order of the paths, and in a folder of their names.
    pub files: Vec<File>,
    /// The real paths of those in and above the folders.
    pub kustomizations: Vec<PathBuf>,
    pub faults: Vec<ReadError>,
}

impl Walk {
    pub fn add(&mut self, root: &Path, exclude: &[Glob]) {
        if root == Path::new(STANDARD_INPUT) || !root.is_dir() {
            return self.files.push(File { path: root.into(), found_at: None, skip: None });
        }
        let skip = root.canonicalize().ok().and_then(|real| self.look_above(&real));
        let mut visited = HashSet::new();
        let mut pending = vec![File { path: root.into(), found_at: None, skip }];
        while let Some(next) = pending.pop() {
            if next.found_at.is_some() {
                self.files.push(next);
                continue;
            }
            match self.entries(&next, &mut visited) {
                Ok(entries) => pending.extend(entries.into_iter().rev().map(|entry| {
                    let is_excluded = exclude.iter().any(|glob| glob.matches(root, &entry.path));
                    File { skip: is_excluded.then_some(Reason::Excluded).or(entry.skip), ..entry }
                })),
                Err(_) if next.skip.is_some() => {}
                Err(error) => {
                    self.faults.push(ReadError::new(&next.path.display().to_string(), None, error));
                }
            }
        }
    }

    /// Notes the kustomizations above a folder in its repository, and says if a chart owns it.
    fn look_above(&mut self, real: &Path) -> Option<Reason> {
        let mut skip = None;
        let below_top = real.ancestors().take_while(|folder| !folder.join(".git").exists());
        for (parent, name) in below_top.filter_map(|folder| folder.parent().zip(folder.file_name()))
        {
            let paths = KUSTOMIZATIONS.iter().map(|name| parent.join(name));
            self.kustomizations.extend(paths.filter(|path| path.is_file()));
            if is_of_chart(name, true) && parent.join(CHART).is_file() {
                skip = Some(Reason::HelmChart);
            }
        }
        skip
    }

    /// The manifests in a folder, and its folders, which get no `found_at`. There are none if a
    /// symbolic link has led here before.
    fn entries(&mut self, folder: &File, visited: &mut HashSet<PathBuf>) -> io::Result<Vec<File>> {
        let real = folder.path.canonicalize()?;
        // An excluded link must not hide the folder that it leads to.
        let is_link_away = folder.skip == Some(Reason::Excluded) && folder.path.is_symlink();
        if is_link_away || !visited.insert(real.clone()) {
            return Ok(Vec::new());
        }
        let mut names = Vec::new();
        for entry in fs::read_dir(&folder.path)? {
            let entry = entry?;
            let (name, r#type) = (entry.file_name(), entry.file_type()?);
            let is_folder = r#type.is_dir() || (r#type.is_symlink() && entry.path().is_dir());
            if !is_folder && KUSTOMIZATIONS.iter().any(|known| name == *known) {
                self.kustomizations.push(real.join(&name));
            }
            if !name.as_encoded_bytes().starts_with(b".") && (is_folder || is_manifest(&name)) {
                names.push((name, is_folder));
            }
        }
        names.sort();
        let is_chart = names.iter().any(|(name, _)| name == CHART);
        let entries = names.into_iter().map(|(name, is_folder)| {
            let of_chart = (is_chart && is_of_chart(&name, is_folder)).then_some(Reason::HelmChart);
            let found_at = (!is_folder).then(|| real.join(&name));
            File { path: folder.path.join(name), found_at, skip: folder.skip.or(of_chart) }
        });
        Ok(entries.collect())
    }
}

/// Whether something next to a `Chart.yaml` is the chart's own.
fn is_of_chart(name: &OsStr, is_folder: bool) -> bool {
    match is_folder {
        true => CHART_FOLDERS.iter().any(|known| name == *known),
        false => name == CHART || name.to_string_lossy().contains("values"),
    }
}

fn is_manifest(name: &OsStr) -> bool {
    let extension = Path::new(name).extension();
    extension.is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}
