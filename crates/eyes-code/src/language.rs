//! Classification of files by name: the languages that have a grammar, other source code, and everything else.

/// Extensions of programming languages that have no grammar here.
const OTHER_SOURCE_EXTENSIONS: &str = "abap ada adb ads agda asm astro awk bat cbl cjsx cl clj cljc cljs cmake cmd cob \
    coffee cr d dart dpr eex el elm erb erl ex exs f f03 f08 f77 f90 f95 fnl fish fs fsi fsx glsl gleam gradle groovy hcl hlsl gd hack hrl hs hsc hx idr janet jsonnet \
    jl kt kts lean lhs lisp ll lsp lua luau m metal ml mli mm mojo nim nix odin pas pl pm proto ps1 psm1 purs pxd pyx r raku res \
    rkt roc s sas sbt sc scala scm sml sol ss st sv svelte swift tcl tf thrift v vala vb vbs vhd vhdl vim vue wat wgsl zig";

/// A language whose definitions can be extracted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    /// C.
    C,
    /// C++, and `.h` headers of either language.
    Cpp,
    /// C#.
    CSharp,
    /// Go.
    Go,
    /// Java.
    Java,
    /// JavaScript, including JSX.
    JavaScript,
    /// CommonMark. Its definitions are sections.
    Markdown,
    /// PHP.
    Php,
    /// Python.
    Python,
    /// Ruby.
    Ruby,
    /// Rust.
    Rust,
    /// Bash and other POSIX-like shells.
    Shell,
    /// TypeScript with JSX.
    Tsx,
    /// TypeScript.
    TypeScript,
}

impl Language {
    /// Returns the display name.
    pub fn name(self) -> &'static str {
        match self {
            Self::C => "C",
            Self::Cpp => "C++",
            Self::CSharp => "C#",
            Self::Go => "Go",
            Self::Java => "Java",
            Self::JavaScript => "JavaScript",
            Self::Markdown => "Markdown",
            Self::Php => "PHP",
            Self::Python => "Python",
            Self::Ruby => "Ruby",
            Self::Rust => "Rust",
            Self::Shell => "shell",
            Self::Tsx => "TSX",
            Self::TypeScript => "TypeScript",
        }
    }

    fn from_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "c" => Self::C,
            "h" | "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" | "h++" | "inl" | "ipp" | "tcc" | "cu"
            | "cuh" | "ino" | "cppm" => Self::Cpp,
            "cs" | "csx" => Self::CSharp,
            "go" => Self::Go,
            "java" => Self::Java,
            "js" | "mjs" | "cjs" | "jsx" => Self::JavaScript,
            "md" | "markdown" | "mdx" => Self::Markdown,
            "php" | "phtml" => Self::Php,
            "py" | "pyi" | "pyw" => Self::Python,
            "rb" | "rake" | "gemspec" => Self::Ruby,
            "rs" => Self::Rust,
            "sh" | "bash" | "zsh" | "ksh" | "bashrc" | "zshrc" => Self::Shell,
            "tsx" => Self::Tsx,
            "ts" | "mts" | "cts" => Self::TypeScript,
            _ => return None,
        })
    }
}

/// What a file contains, as far as code search is concerned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// Source code or Markdown, from which definitions can be extracted.
    Parsed(Language),
    /// Source code in a language that has no grammar here.
    OtherSource,
    /// Anything else.
    Text,
}

impl FileKind {
    /// Classifies a file by the extension of `path`, ignoring a compression suffix. Returns `None` if the name has no
    /// extension; [`Self::from_shebang`] then decides.
    pub fn from_path(path: &str) -> Option<Self> {
        let file_name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
        let uncompressed = [".gz", ".zst", ".bz2", ".xz"].iter().find_map(|suffix| file_name.strip_suffix(suffix));
        let Some((_, extension)) = uncompressed.unwrap_or(&file_name).rsplit_once('.') else {
            return match file_name.as_str() {
                "rakefile" | "gemfile" => Some(Self::Parsed(Language::Ruby)),
                "makefile" | "dockerfile" | "justfile" | "jenkinsfile" => Some(Self::OtherSource),
                _ => None,
            };
        };
        Some(match Language::from_extension(extension) {
            Some(language) => Self::Parsed(language),
            None if OTHER_SOURCE_EXTENSIONS.split(' ').any(|known| known == extension) => Self::OtherSource,
            None => Self::Text,
        })
    }

    /// Classifies a file by the interpreter that the first line of `text` names.
    pub fn from_shebang(text: &str) -> Self {
        let Some(command) = text.lines().next().and_then(|line| line.strip_prefix("#!")) else { return Self::Text };
        let mut words = command.split_whitespace().filter_map(|word| word.rsplit('/').next());
        let interpreter = words.find(|word| *word != "env" && !word.starts_with('-')).unwrap_or_default();
        match interpreter.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "sh" | "bash" | "dash" | "ksh" | "zsh" => Self::Parsed(Language::Shell),
            "python" | "pypy" | "uv" => Self::Parsed(Language::Python),
            "node" | "nodejs" => Self::Parsed(Language::JavaScript),
            "ruby" => Self::Parsed(Language::Ruby),
            "php" => Self::Parsed(Language::Php),
            _ => Self::OtherSource,
        }
    }

    /// Returns the language, if definitions can be extracted.
    pub fn language(self) -> Option<Language> {
        if let Self::Parsed(language) = self { Some(language) } else { None }
    }

    /// Returns whether the file is source code in a language that tree-sitter parses here.
    pub fn has_grammar(self) -> bool {
        self.is_source() && self.language().is_some()
    }

    /// Returns whether the file is source code in any language.
    pub fn is_source(self) -> bool {
        !matches!(self, Self::Text | Self::Parsed(Language::Markdown))
    }
}
