# Builds the executables and the npm packages, and leaves them in a draft release. It publishes nothing.
name: Release

on: workflow_dispatch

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
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl, platform: linux-x64 }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, platform: linux-arm64 }
          - { os: macos-latest, target: aarch64-apple-darwin, platform: darwin-arm64 }
          - { os: macos-latest, target: x86_64-apple-darwin, platform: darwin-x64 }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, platform: win32-x64 }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      PLATFORM: ${{ matrix.platform }}
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - run: rustup target add "$TARGET"
      - run: cargo build --locked --profile dist --package segue-cli --target "$TARGET"
      - name: Try it, and archive it
        run: |
          program=segue
          [[ $RUNNER_OS != Windows ]] || program=segue.exe
          mkdir -p "dist/$PLATFORM"
          cp "target/$TARGET/dist/$program" LICENSE README.md "dist/$PLATFORM"
          "dist/$PLATFORM/$program" demo
          tar -czf "dist/segue-$TARGET.tar.gz" -C "dist/$PLATFORM" "$program" LICENSE README.md
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=$(cargo pkgid segue-cli | sed 's/.*[@#]//')
          binaries=()
          for binary in dist/*/segue*; do
            binaries+=("$(basename "$(dirname "$binary")")=$binary")
          done
          node npm/assemble.js packages "$version" "${binaries[@]}"
          npm pack --pack-destination dist ./packages/*
          cd dist
          sha256sum -- *.tar.gz *.tgz >SHA256SUMS
          gh release create "v$version" --draft --target "$GITHUB_SHA" --title "segue $version" --generate-notes \
            -- *.tar.gz *.tgz SHA256SUMS
