# A tag such as v0.2.0 publishes both packages. Run a failed job again: it skips what is already out.
#
# Before the first release, add this workflow, with the environment "release", to PyPI as a pending
# publisher. npm accepts a trusted publisher only for a package that exists, so put a short-lived
# token in that environment's secret NPM_TOKEN. After the first release, add the trusted publisher
# on npm and delete the secret.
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

  # npm goes first, since it is the one that can fail on a first release, and PyPI never takes a
  # version back.
  npm:
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Publish to npm
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          name=n8n-nodes-hardwall version="${GITHUB_REF_NAME#v}"
          file="./$name-$version.tgz"
          published="$(npm view "$name@$version" dist.shasum 2>/dev/null || true)"
          if [ "$published" = "$(sha1sum "$file" | cut -d' ' -f1)" ]; then
            echo "npm already has this file."
            exit 0
          fi
          if [ -n "$NPM_TOKEN" ]; then
            # npm reads the token from the variable, so the file holds only its name.
            echo "//registry.npmjs.org/:_authToken=\${NPM_TOKEN}" > .npmrc
          elif ! npm view "$name" name >/dev/null 2>&1; then
            echo "::error::npm has no $name yet, so it cannot trust this workflow. Set the secret" \
              "NPM_TOKEN, or publish the .tgz of this run by hand. Then run this job again."
            exit 1
          fi
          npm publish "$file" --access public --provenance

  pypi:
    needs: npm
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: dist
      - run: rm dist/*.tgz
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          skip-existing: true
