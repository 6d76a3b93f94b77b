# A tag such as v1.0.0 publishes a release. Started by hand, it builds the programs and packages, and publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          # With the C runtime linked in, nothing else has to be installed.
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, flags: -Ctarget-feature=+crt-static }
    runs-on: ${{ matrix.runner }}
    env:
      RUSTUP_TOOLCHAIN: "1.100"
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v7
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: cargo build --release --locked --package cheap-eyes --target "$TARGET"
      - name: Run a job, and compare the version with the tag
        run: |
          program=target/$TARGET/release/cheap-eyes
          "$program" run "who may copy the software?" LICENSE
          [ "$GITHUB_REF_TYPE" != tag ] || [ "$("$program" --version)" = "cheap-eyes ${GITHUB_REF_NAME#v}" ]
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: target/${{ matrix.target }}/release/cheap-eyes${{ runner.os == 'Windows' && '.exe' || '' }}
          if-no-files-found: error

  packages:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
          package-manager-cache: false
      - uses: actions/download-artifact@v8
        with:
          path: programs
      - run: python3 packaging/assemble.py programs dist
      - if: github.event_name == 'push'
        run: gh release create "$GITHUB_REF_NAME" dist/downloads/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
      # Each package must list this workflow as a trusted publisher in its npm settings. No token is stored.
      - name: Publish to npm, the launcher last
        if: github.event_name == 'push' && vars.PUBLISH_TO_NPM == 'true'
        run: for package in ./dist/npm/platforms/*.tgz ./dist/npm/*.tgz; do npm publish "$package"; done

  images:
    needs: build
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: "*-linux-musl"
          path: programs
      - uses: docker/setup-qemu-action@v4
      - uses: docker/setup-buildx-action@v4
      - name: Push the server and the Home Assistant app
        run: |
          mv programs/x86_64-unknown-linux-musl programs/amd64
          mv programs/aarch64-unknown-linux-musl programs/arm64
          image=ghcr.io/${GITHUB_REPOSITORY,,} version=${GITHUB_REF_NAME#v}
          push=(docker buildx build --push --platform "linux/amd64,linux/arm64"
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY")
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          "${push[@]}" --build-context programs=programs --tag "$image:$version" --tag "$image:latest" \
            --file packaging/docker/Dockerfile .
          "${push[@]}" --build-arg "SERVER_IMAGE=$image:$version" --build-arg "BUILD_VERSION=$version" \
            --tag "$image-app:$version" packaging/home-assistant
          grep -qx "image: $image-app" packaging/home-assistant/config.yaml ||
            echo "::warning::Put 'image: $image-app' in packaging/home-assistant/config.yaml"
        env:
          GH_TOKEN: ${{ github.token }}
