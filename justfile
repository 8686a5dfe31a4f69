# List the recipes.
default:
    @just --list

# Run every test.
test:
    cargo test --workspace

# Check the formatting and the lints.
lint:
    cargo fmt --all --check
    cargo clippy --workspace --all-targets --all-features -- --deny warnings
    bash .ci/python

# Run the criterion benchmarks whose names contain the filter.
bench *filter:
    cargo bench --package statlearn-benches -- {{ filter }}

# Time statlearn beside other libraries; see docs/performance.md.
[positional-arguments]
compare *arguments:
    bash benches/compare/run "$@"

# Draw the manual's gallery again.
gallery:
    cargo test --package statlearn-tests --test plot every_picture
    for picture in $(grep -o '[a-z_]*\.svg' docs/gallery.md); do cp "target/tmp/$picture" docs/gallery; done

# Check that each feature of each crate builds alone, and that the packages build from their own files.
features:
    #!/usr/bin/env bash
    set -euo pipefail
    for manifest in crates/*/Cargo.toml; do
        for feature in "" $(sed -n '/^\[features\]/,/^$/s/^\([a-z0-9-]*\) = .*/\1/p' "$manifest"); do
            echo "$manifest $feature"
            cargo check --quiet --manifest-path "$manifest" --no-default-features --features "$feature"
        done
    done
    cargo package --workspace --allow-dirty

# Check the other targets. It needs their standard libraries, and Debian's gcc-aarch64-linux-gnu and qemu-user.
cross: cross-wasm cross-neon

# Check that the library compiles for WebAssembly.
cross-wasm *flags:
    cargo check --target wasm32-unknown-unknown --package statlearn {{ flags }}

# Run the kernels' tests on NEON, under qemu.
cross-neon *flags:
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
    cargo test --target aarch64-unknown-linux-gnu --package statlearn-linalg-utils --test kernels {{ flags }}

# Build the reference.
doc:
    cargo doc --workspace --all-features --no-deps

# Run everything that CI does.
ci:
    bash .ci/run
