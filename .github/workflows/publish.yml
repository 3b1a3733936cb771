# A tag such as v0.1.0 publishes both packages. PyPI and npm must each list this workflow, with the
# environment "release", as a trusted publisher; no token is stored.
name: Publish

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  build:
    needs: test
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: '3.13'
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      # npm's provenance needs the package to name the repository that built it.
      - run: npm pkg set "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: make dist
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(.venv/bin/hardwall --version)"
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/

  publish:
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: build
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: mkdir dist && mv build/*.whl build/*.tar.gz dist/
      - uses: pypa/gh-action-pypi-publish@release/v1
      - run: npm publish ./build/*.tgz --access public --provenance
