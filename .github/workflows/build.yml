name: Test and bundle

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-22.04, run: ./run, built: betahat licences}
          - {os: macos-latest, run: ./run, built: Betahat.app licences}
          - {os: windows-latest, run: ./run.cmd, built: betahat licences}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    env:
      QT_QPA_PLATFORM: offscreen
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: System libraries
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          xargs sudo apt-get install -y r-cran-sandwich desktop-file-utils poppler-utils < resources/betahat_resources/debian-packages.txt
      - name: Test
        run: ${{ matrix.run }} test
      - name: Bundle
        run: ${{ matrix.run }} bundle
      - name: Self-test of the bundle
        run: dist/betahat/betahat --self-test
      - name: Pack, keeping permissions and links
        run: |
          cp -R dist/betahat/licences dist/
          tar -C dist -czf "betahat-$RUNNER_OS.tar.gz" ${{ matrix.built }}
      - uses: actions/upload-artifact@v4
        with:
          name: betahat-${{ runner.os }}
          path: betahat-*.tar.gz
