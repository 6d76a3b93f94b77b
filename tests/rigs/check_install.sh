#!/bin/bash
# Installs the last commit outside the checkout, by `cargo install --git` and from what `cargo package` builds, and
# runs real jobs through both programs. Arguments, such as --debug, go to `cargo install`.
set -euo pipefail
root=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# One for both builds, so that dependencies compile once. A new one: cargo would take a checkout's old build for its own.
export CARGO_TARGET_DIR=$work/target
cd "$work"

cargo install --locked --git "file://$root" --root from-git cheap-eyes "$@"
python3 -B "$root/tests/rigs/check_program.py" from-git/bin/cheap-eyes

git clone --quiet "$root" checkout
(cd checkout && cargo package --workspace --exclude eyes-mock --exclude cheap-eyes-fuzz --no-verify --target-dir "$work/packed")
rm -rf checkout
mkdir crates
for package in packed/package/*.crate; do tar -xf "$package" -C crates; done
# The libraries are in no registry yet, so their unpacked packages stand in.
for library in "$work"/crates/eyes-*; do
    name=$(basename "$library")
    set -- "$@" --config "patch.crates-io.${name%-*}.path='$library'"
done
cargo install --locked --path crates/cheap-eyes-* --root from-packages "$@"
python3 -B "$root/tests/rigs/check_program.py" from-packages/bin/cheap-eyes
