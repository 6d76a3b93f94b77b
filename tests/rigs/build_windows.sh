#!/bin/bash
# Builds for x86_64-pc-windows-gnu with mingw (Debian: gcc-mingw-w64-x86-64-win32). Arguments go to `cargo build`.
#
# With rustup, add the target first. Without it, set CROSS_RUST to a toolchain that has the sources of the standard
# library, which is then built too: micromamba create -p "$CROSS_RUST" -c conda-forge rust=1.100.0 rust-src=1.100.0
set -euo pipefail
if [ -n "${CROSS_RUST:-}" ]; then
    export PATH=$CROSS_RUST/bin:$PATH RUSTC_BOOTSTRAP=1
    set -- -Zbuild-std=std,panic_unwind "$@"
fi
exec cargo build --target x86_64-pc-windows-gnu "$@"
