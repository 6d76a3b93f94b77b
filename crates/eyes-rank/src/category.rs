//! Categories of secondary text, which repeats the vocabulary of the code that it refers to and would outrank it.

/// A kind of secondary text. It ranks lower unless the task requests it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Category {
    /// Tests, fixtures, benchmarks and fuzz targets.
    Test,
    /// Example programs.
    Example,
    /// Release notes.
    Changelog,
    /// A package manager's lock file.
    LockFile,
    /// Generated, minified or vendored code.
    Generated,
    /// Prose that accompanies source code. The caller assigns it, as it is secondary only next to code.
    Documentation,
}

impl Category {
    /// Returns the categories that `word`, a lowercase word of a task, requests.
    pub(crate) fn from_query_word(word: &str) -> &'static [Self] {
        match word.strip_suffix('s').unwrap_or(word) {
            "test" | "tested" | "testing" | "spec" | "fixture" | "bench" | "benchmark" => &[Self::Test],
            "example" | "sample" | "demo" | "usage" | "doctest" => &[Self::Example, Self::Documentation],
            "changelog" | "changed" | "history" | "released" | "introduced" | "deprecated" => &[Self::Changelog],
            "lock" | "lockfile" | "locked" | "pinned" | "dependency" | "dependencie" => &[Self::LockFile],
            "version" => &[Self::Changelog, Self::LockFile],
            "generated" | "vendor" | "vendored" | "minified" | "bundled" => &[Self::Generated],
            "doc" | "documentation" | "documented" | "readme" | "manual" | "guide" | "tutorial" | "install"
            | "license" | "licence" => &[Self::Documentation],
            _ => &[],
        }
    }

    /// Classifies a file by its relative `path`. `is_source` is whether the file is source code.
    pub fn from_path(path: &str, is_source: bool) -> Option<Self> {
        let mut components = path.rsplit(['/', '\\']);
        let file_name = components.next()?;
        Self::from_file_name(file_name, is_source)
            .or_else(|| components.find_map(|directory| Self::from_directory_name(directory, is_source)))
    }

    fn from_file_name(file_name: &str, is_source: bool) -> Option<Self> {
        const GENERATED_SUFFIXES: [&str; 9] =
            [".min", ".pb", "_pb2", "_pb2_grpc", ".generated", "_generated", ".g", ".Designer", ".bundle"];
        let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
        if is_source {
            let is_generated = GENERATED_SUFFIXES.iter().any(|suffix| stem.ends_with(suffix));
            let is_test = is_test_name(stem) || stem == "conftest" || stem.ends_with("_spec");
            return is_test.then_some(Self::Test).or(is_generated.then_some(Self::Generated));
        }
        if file_name.ends_with(".lock")
            || stem.ends_with("-lock")
            || matches!(file_name, "go.sum" | "npm-shrinkwrap.json")
        {
            return Some(Self::LockFile);
        }
        let is_changelog = stem.to_lowercase().starts_with("changelog")
            || matches!(stem, "CHANGES" | "HISTORY" | "History" | "NEWS" | "RELEASES");
        is_changelog.then_some(Self::Changelog).or(file_name.ends_with(".map").then_some(Self::Generated))
    }

    fn from_directory_name(directory: &str, is_source: bool) -> Option<Self> {
        match directory.to_lowercase().as_str() {
            "test" | "tests" | "__tests__" | "__mocks__" | "testdata" | "fixtures" | "benches" => Some(Self::Test),
            _ if !is_source => None,
            "spec" | "bench" | "benchmark" | "benchmarks" | "fuzz" | "testing" => Some(Self::Test),
            name if name.ends_with(".tests") || name.ends_with(".test") => Some(Self::Test),
            "example" | "examples" | "samples" | "demo" | "demos" | "docs" | "docs_src" => Some(Self::Example),
            "vendor" | "_vendor" | "third_party" | "node_modules" | "dist" | "generated" | "bundled" => {
                Some(Self::Generated)
            }
            _ => None,
        }
    }
}

/// Returns whether `name`, a file stem or the name of a module, class or function, follows a test naming convention.
pub fn is_test_name(name: &str) -> bool {
    let last_word = name.rsplit(['_', '.', '-']).next();
    name.starts_with("test_")
        || matches!(last_word, Some("test" | "tests" | "unittest"))
        || [".spec", "Test", "Tests"].iter().any(|suffix| name.ends_with(suffix))
}
