//! Definitions in each language that has a grammar.

use eyes_code::{FileKind, Language, MAX_PARSED_BYTES, ParseError, parse_definitions};
use eyes_text::estimate_tokens;

use crate::Fixture;

#[track_caller]
fn assert_outline(path: &str, text: &str, expected_rows: &[&str]) {
    assert_eq!(Fixture::new(path, text).format_outline().lines().collect::<Vec<_>>(), expected_rows);
}

#[test]
fn outlines_python() {
    let text = "import os\nLIMIT = 3\n\n# A comment.\n@cache\nclass Pool(Base):\n    size = 1\n\n    @property\n    async def close(\n        self,\n        force: bool,\n    ) -> None:  # Trailing.\n        def inner():\n            pass\n        # After the body.\n\ntype Key[T] = list[T]\n";
    let expected = [
        "L2 variable LIMIT",
        "L5-L15 class Pool(Base)",
        " L9-L15 async def close(self, force: bool) -> None",
        "  L14-L15 def inner()",
        "L18 type Key[T] = list[T]",
    ];
    assert_outline("a.py", text, &expected);
}

#[test]
fn outlines_rust_including_items_in_macro_invocations() {
    let text = "//! Crate doc.\n// Plain.\n/// Doc.\n\n#[derive(Debug)]\npub struct Pool<T>(T);\nimpl<T> Drop for a::Pool<T> {\n    fn drop(&mut self) {}\n}\ncfg_unix! {\n    /// Doc.\n    pub fn open() {\n        let a = 1;\n    }\n}\nmacro_rules! twice {\n    () => { fn hidden() {} };\n}\n";
    let expected = [
        "L3-L6 pub struct Pool<T>",
        "L7-L9 impl<T> Drop for a::Pool<T>",
        " L8 fn drop(&mut self)",
        "L11-L14 pub fn open()",
        "L16-L18 macro_rules! twice",
    ];
    assert_outline("a.rs", text, &expected);
    assert_eq!(Fixture::new("a.rs", text).find_ranges("Pool"), [(3, 6)]);
    assert_eq!(Fixture::new("a.rs", text).find_ranges("Pool::drop"), [(8, 8)]);
}

#[test]
fn outlines_javascript() {
    let text = "const fs = require('fs');\n/**\n * Doc.\n */\n\nPool.prototype.close = function (force) {\n  const local = 1;\n};\nexport const open = async (path) => {\n  return 1;\n}; // Trailing.\nexport default class Tank extends Base {\n  #drain() {}\n  fill = () => {};\n}\nmodule.exports = function create() {};\nconst api = {\n  get(id) {},\n  put: function (id) {},\n};\n";
    let expected = [
        "L2-L8 Pool.prototype.close = function (force)",
        "L9-L11 function open = async (path) =>",
        "L12-L15 class Tank extends Base",
        " L13 method #drain()",
        " L14 method fill = () =>",
        "L16 function create()",
        "L17-L20 variable api",
        " L18 method get(id)",
        " L19 function put: function (id)",
    ];
    assert_outline("a.js", text, &expected);
    let fixture = Fixture::new("a.js", text);
    for (name, expected) in [("Pool.close", (2, 8)), ("Pool.prototype.close", (2, 8)), ("Tank.#drain", (13, 13))] {
        assert_eq!(fixture.find_ranges(name), [expected], "{name}");
    }
}

#[test]
fn outlines_typescript_and_tsx() {
    let text = "export interface Options {\n  read(size: number): void;\n}\n/** Doc. */\n@Component({})\nexport abstract class View<T> {\n  /** Doc. */\n  @Input()\n  render(): T {\n    return 1;\n  }\n}\nnamespace Util {\n  export type Id = string;\n  export enum Mode { A }\n}\nexport function parse(a: string): void;\nexport function parse(a: unknown) {}\n";
    let expected = [
        "L1-L3 interface Options",
        " L2 method read(size: number): void",
        "L4-L12 abstract class View<T>",
        " L7-L11 method render(): T",
        "L13-L16 namespace Util",
        " L14 type Id = string",
        " L15 enum Mode",
        "L17 function parse(a: string): void",
        "L18 function parse(a: unknown)",
    ];
    assert_outline("a.ts", text, &expected);
    assert_outline(
        "a.tsx",
        "const App = ({ a }: Props) => (\n  <b>{a}</b>\n);\n",
        &["L1-L3 function App = ({ a }: Props) =>"],
    );
}

#[test]
fn outlines_go() {
    let text = "package a\n\n// Pool is a pool.\ntype Pool[T any] struct {\n\tsize int\n}\n\nconst (\n\tA = 1\n\tB = 2\n)\n\n// Close closes.\nfunc (p *Pool[T]) Close() error {\n\treturn nil\n}\n";
    let expected =
        ["L3-L6 type Pool[T any] struct", "L9-L10 variables A, B", "L13-L16 func (p *Pool[T]) Close() error"];
    assert_outline("a.go", text, &expected);
    assert_eq!(Fixture::new("a.go", text).find_ranges("Pool.Close"), [(13, 16)]);
}

#[test]
fn outlines_java_and_c_sharp() {
    let java = "package a;\n/** Doc. */\npublic class Pool {\n  static final int MAX = 1;\n  int size;\n  Pool() {}\n  /** Doc. */\n  @Override\n  public void close() throws IOException {\n  }\n  record Entry(int a) {}\n}\n";
    let expected = [
        "L2-L12 public class Pool",
        " L4 variable MAX",
        " L6 method Pool()",
        " L7-L10 method public void close() throws IOException",
        " L11 record Entry(int a)",
    ];
    assert_outline("Pool.java", java, &expected);
    let c_sharp = "namespace A.B\n{\n    /// <summary>Doc.</summary>\n    [Serializable]\n    public class Pool\n    {\n        public int Size { get; set; }\n#if DEBUG\n        /// Doc.\n        [Obsolete]\n        public async Task Close<T>(int a) => await Run();\n#endif\n    }\n}\n";
    let expected = [
        "L1-L14 namespace A.B",
        " L3-L13 public class Pool",
        "  L7 property public int Size",
        "  L9-L11 method public async Task Close<T>(int a)",
    ];
    assert_outline("Pool.cs", c_sharp, &expected);
    assert_eq!(Fixture::new("Pool.cs", c_sharp).find_ranges("A.B.Pool.Close"), [(9, 11)]);
}

#[test]
fn outlines_c() {
    let text = "#define MAX 3\nint open_pool(void);\ntypedef struct pool {\n  int (*read)(void);\n} pool;\n/* Doc. */\nLIB_API struct pool *\nfind_pool(int id)\n{\n  return 0;\n}\n#define TWICE(a) \\\n  ((a) * 2)\nint open_pool(void) { return 1; }\n";
    let fixture = Fixture::new("a.c", text);
    let cases =
        [("MAX", (1, 1)), ("pool", (3, 5)), ("find_pool", (6, 11)), ("TWICE", (12, 13)), ("open_pool", (14, 14))];
    for (name, expected) in cases {
        assert_eq!(fixture.find_ranges(name), [expected], "{name}");
    }
    assert_eq!(fixture.find_ranges("read"), []);
}

#[test]
fn outlines_cpp_with_attribute_macros() {
    let text = "LIB_NAMESPACE_BEGIN\nnamespace db {\nclass LIB_API Pool final : public Base {\n public:\n  void close() LIB_NOEXCEPT;\n  bool operator->() const { return true; }\n};\n// Doc.\ntemplate <class T>\nLIB_INLINE void Pool::close() LIB_NOEXCEPT {\n}\nPool::~Pool() {}\n}\n";
    let fixture = Fixture::new("a.hpp", text);
    let cases = [("db::Pool", (3, 7)), ("Pool::close", (8, 11)), ("Pool::operator->", (6, 6)), ("~Pool", (12, 12))];
    for (name, expected) in cases {
        assert_eq!(fixture.find_ranges(name), [expected], "{name}");
    }
}

#[test]
fn outlines_ruby_php_and_shell() {
    let ruby = "module Db\n  # Doc.\n  class Pool < Base\n    # Doc.\n    def self.open(a)\n    end\n    private def empty?\n      true\n    end\n  end\nend\n";
    let expected = ["L1-L11 module Db", " L2-L10 class Pool < Base", "  L4-L6 def self.open(a)", "  L7-L9 def empty?"];
    assert_outline("a.rb", ruby, &expected);
    assert_eq!(Fixture::new("a.rb", ruby).find_ranges("Db::Pool#empty?"), [(7, 9)]);
    let php = "<?php\nnamespace A;\nfinal class Pool {\n  const MAX = 1;\n  /** Doc. */\n  #[Pure]\n  public function close(int $a): void {\n  }\n}\n";
    assert_outline(
        "a.php",
        php,
        &["L3-L9 final class Pool", " L4 variable MAX", " L5-L8 public function close(int $a): void"],
    );
    let shell = "#!/bin/sh\nlog::info() {\n  echo \"}\"\n}\n# Doc.\nfunction stop {\n  cat <<EOF\n}\nEOF\n}\n";
    assert_outline("a.sh", shell, &["L2-L4 function log::info()", "L5-L10 function stop"]);
    assert_eq!(Fixture::new("a.sh", shell).find_ranges("log::info"), [(2, 4)]);
}

#[test]
fn prefers_fully_qualified_match_and_returns_all_overloads() {
    let text = "def open(): pass\nclass A:\n    def open(self): pass\n    @property\n    def size(self): pass\n    @size.setter\n    def size(self, a): pass\n    def _operator_hook(self): pass\n";
    let fixture = Fixture::new("a.py", text);
    assert_eq!(fixture.find_ranges("open"), [(1, 1)]);
    assert_eq!(fixture.find_ranges("A.open()"), [(3, 3)]);
    assert_eq!(fixture.find_ranges("size"), [(4, 5), (6, 7)]);
    assert_eq!(fixture.find_ranges("A._operator_hook"), [(8, 8)]);
    assert_eq!(fixture.find_ranges("B.open"), []);
}

#[test]
fn returns_definitions_around_syntax_errors() {
    let files = [
        ("a.py", "def first():\n    return 1\n\nx = = 3 $\n\ndef last():\n    return 2\n"),
        ("a.js", "function first() {\n}\n\ncall(1 2 @);\n\nfunction last() {\n}\n"),
        ("a.rs", "fn first() {\n}\n\nstruct = 3;\n\nfn last() {\n}\n"),
        ("a.c", "int first() {\n}\n\nint = = 3;\n\nint last() {\n}\n"),
    ];
    for (path, text) in files {
        let fixture = Fixture::new(path, text);
        assert_eq!([fixture.find_ranges("first"), fixture.find_ranges("last")], [[(1, 2)], [(6, 7)]], "{path}");
    }
}

#[test]
fn skips_only_the_definition_with_an_unclosed_bracket() {
    let files = [
        (
            "a.py",
            "class A:\n    def first(self): pass\n    def broken(x:\n        y = (1,\n\n    def last(self): pass\n",
        ),
        ("a.js", "\nfunction first() {}\nfunction broken( {\n  if (x) {\n}\nfunction last() {}\n"),
        ("A.java", "class A {\n  void first() {}\n  void broken( {\n    if (x) {\n  }\n  void last() {}\n}\n"),
    ];
    for (path, text) in files {
        let fixture = Fixture::new(path, text);
        assert_eq!([fixture.find_ranges("first"), fixture.find_ranges("last")], [[(2, 2)], [(6, 6)]], "{path}");
    }
}

#[test]
fn parses_text_with_unquoted_masks() {
    let files = [
        (
            "A.java",
            "class A {\n  int first() { int pin = [token]; return f([id:96abccce-k3f9]); }\n  int last() { return map[key]; }\n}\n",
        ),
        ("a.go", "package a\nfunc first() { pin := [token]; f([uuid:96abccce-k3f9]) }\nfunc last() { m[key] = 1 }\n"),
        ("a.c", "\nint first() { int pin = [token]; return [id:96abccce-k3f9]; }\nint last() { return map[key]; }\n"),
    ];
    for (path, text) in files {
        let fixture = Fixture::new(path, text);
        assert_eq!([fixture.find_ranges("first"), fixture.find_ranges("last")], [[(2, 2)], [(3, 3)]], "{path}");
    }
}

#[test]
fn abbreviates_outline_to_a_tenth_of_the_file() {
    let body = "    total = compute(first_argument, second_argument) + offset\n".repeat(12);
    let functions = (0..40).map(|index| {
        format!("def step_{index}(first_argument: int, second_argument: str, offset: float = 1.5) -> dict[str, int]:\n{body}\n")
    });
    let text: String = functions.collect();
    let outline = Fixture::new("a.py", &text).format_outline();
    assert!(estimate_tokens(&outline) * 10 <= estimate_tokens(&text));
    assert_eq!(outline.lines().count(), 40);
    assert!(outline.starts_with("L1-L13 def step_0("), "{outline}");
}

#[test]
fn limits_nesting_depth_and_rejects_oversized_text() {
    let nested = format!("{}{}", "function a() {".repeat(5000), "}".repeat(5000));
    assert_eq!(parse_definitions(Language::JavaScript, &nested).unwrap().len(), 64);
    assert_eq!(parse_definitions(Language::C, &" ".repeat(MAX_PARSED_BYTES + 1)), Err(ParseError::TooLarge));
}

#[test]
fn classifies_files_by_extension_and_shebang() {
    assert_eq!(FileKind::from_path("src/Main.hs"), Some(FileKind::OtherSource));
    assert_eq!(FileKind::from_path("A.PY.gz"), Some(FileKind::Parsed(Language::Python)));
    assert_eq!(FileKind::from_path("app.log"), Some(FileKind::Text));
    assert_eq!(FileKind::from_path("v1.2/deploy"), None);
    assert_eq!(FileKind::from_shebang("#!/usr/bin/env -S python3.14 -u\n"), FileKind::Parsed(Language::Python));
    assert_eq!(FileKind::from_shebang("#!/usr/bin/perl\n"), FileKind::OtherSource);
    assert_eq!(FileKind::from_shebang("# Notes\n"), FileKind::Text);
}
