//! Compares the lines that a qualified name selects with those that each language's own parser reports.
//!
//! The text is masked first, as it is in the product.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use eyes_code::{Language, ParsedFile, SymbolPath, parse_definitions};
use eyes_mask::Masker;
use eyes_text::FileId;
use rayon::prelude::*;
use syn::spanned::Spanned;
use syn::visit::Visit;

const SAMPLED_CRATES: [&str; 8] = ["tokio", "hyper", "serde_json", "regex", "rayon", "url", "clap_builder", "rusqlite"];

/// A qualified name with its first and last line.
type Function = (String, u64, u64);

/// Asserts that each qualified name of each file selects exactly the functions that have it.
fn assert_functions_match(language: Language, functions_by_file: BTreeMap<PathBuf, Vec<Function>>, min_count: usize) {
    let masker = Masker::new(&[7; 32], &[], &[]).unwrap();
    let mismatches: Vec<String> = functions_by_file
        .par_iter()
        .flat_map(|(path, functions)| find_mismatches(language, &masker, path, functions))
        .collect();
    let function_count: usize = functions_by_file.values().map(Vec::len).sum();
    println!(
        "{}: {function_count} functions in {} files, {} mismatches",
        language.name(),
        functions_by_file.len(),
        mismatches.len()
    );
    assert!(function_count >= min_count);
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

fn find_mismatches(language: Language, masker: &Masker, path: &Path, functions: &[Function]) -> Vec<String> {
    let text = masker.mask(&String::from_utf8_lossy(&std::fs::read(path).unwrap()));
    let definitions = parse_definitions(language, &text).unwrap();
    let file = ParsedFile { file: FileId::FIRST, text: text.as_masked_str(), definitions: &definitions };
    let mut expected_by_name: BTreeMap<&str, Vec<(u64, u64)>> = BTreeMap::new();
    functions.iter().for_each(|(name, first, last)| expected_by_name.entry(name).or_default().push((*first, *last)));
    let mut mismatches = Vec::new();
    for (name, expected) in expected_by_name {
        let found = SymbolPath::new(name).find_best_definitions(file).into_iter().map(|index| &definitions[index]);
        // A class, a module or a variable may share the name, as may a function inside a macro invocation.
        let comparable = found.filter(|found| {
            found.kind.is_callable()
                && (language == Language::Python
                    || expected.iter().any(|(first, last)| (*first..=*last).contains(&found.signature_line)))
        });
        let actual: Vec<_> = comparable.map(|found| (found.first_line, found.last_line)).collect();
        if actual != expected {
            mismatches.push(format!("{}#{name}: expected {expected:?}, got {actual:?}", path.display()));
        }
    }
    mismatches
}

fn read_json_output<T: serde::de::DeserializeOwned>(command: &mut Command) -> T {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
#[ignore = "needs python3"]
fn matches_python_ast_on_standard_library() {
    let functions = read_json_output(Command::new("python3").args(["-c", include_str!("list_functions.py")]));
    assert_functions_match(Language::Python, functions, 10_000);
}

#[derive(Default)]
struct FunctionCollector {
    scope: Vec<String>,
    functions: Vec<Function>,
}

impl FunctionCollector {
    fn visit_scope(&mut self, name: String, visit_children: impl FnOnce(&mut Self)) {
        self.scope.push(name);
        visit_children(self);
        self.scope.pop();
    }

    fn visit_function(
        &mut self,
        signature: &syn::Signature,
        item: &impl Spanned,
        visit_children: impl FnOnce(&mut Self),
    ) {
        self.visit_scope(signature.ident.to_string(), |collector| {
            let span = item.span();
            collector.functions.push((collector.scope.join("::"), span.start().line as u64, span.end().line as u64));
            visit_children(collector);
        });
    }
}

impl<'ast> Visit<'ast> for FunctionCollector {
    fn visit_item_fn(&mut self, item: &'ast syn::ItemFn) {
        self.visit_function(&item.sig, item, |collector| syn::visit::visit_item_fn(collector, item));
    }

    fn visit_impl_item_fn(&mut self, item: &'ast syn::ImplItemFn) {
        self.visit_function(&item.sig, item, |collector| syn::visit::visit_impl_item_fn(collector, item));
    }

    fn visit_trait_item_fn(&mut self, item: &'ast syn::TraitItemFn) {
        self.visit_function(&item.sig, item, |collector| syn::visit::visit_trait_item_fn(collector, item));
    }

    fn visit_item_mod(&mut self, item: &'ast syn::ItemMod) {
        self.visit_scope(item.ident.to_string(), |collector| syn::visit::visit_item_mod(collector, item));
    }

    fn visit_item_trait(&mut self, item: &'ast syn::ItemTrait) {
        self.visit_scope(item.ident.to_string(), |collector| syn::visit::visit_item_trait(collector, item));
    }

    fn visit_item_impl(&mut self, item: &'ast syn::ItemImpl) {
        // The methods of an `impl` for a tuple or a function pointer have no qualified name.
        if let Some(name) = get_type_name(&item.self_ty) {
            self.visit_scope(name, |collector| syn::visit::visit_item_impl(collector, item));
        }
    }
}

fn get_type_name(self_type: &syn::Type) -> Option<String> {
    match self_type {
        syn::Type::Path(path) => path.path.segments.last().map(|segment| segment.ident.to_string()),
        syn::Type::Reference(reference) => get_type_name(&reference.elem),
        _ => None,
    }
}

fn collect_rust_functions(directory: &Path, functions_by_file: &mut BTreeMap<PathBuf, Vec<Function>>) {
    for path in std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            collect_rust_functions(&path, functions_by_file);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let mut collector = FunctionCollector::default();
            collector.visit_file(&syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap());
            functions_by_file.insert(path, collector.functions);
        }
    }
}

#[test]
#[ignore = "needs the sources of the workspace's dependencies"]
fn matches_syn_on_sampled_dependencies() {
    let metadata: serde_json::Value =
        read_json_output(Command::new(env!("CARGO")).args(["metadata", "--format-version=1"]));
    let mut functions_by_file = BTreeMap::new();
    for package in metadata["packages"].as_array().unwrap() {
        if SAMPLED_CRATES.contains(&package["name"].as_str().unwrap()) {
            let manifest = Path::new(package["manifest_path"].as_str().unwrap());
            collect_rust_functions(&manifest.with_file_name("src"), &mut functions_by_file);
        }
    }
    assert_functions_match(Language::Rust, functions_by_file, 5_000);
}
