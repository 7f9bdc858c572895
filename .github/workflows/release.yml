name: Release

on:
  workflow_dispatch:
    inputs:
      version:
        description: The version in package.json, such as 1.2.3 or 1.3.0-rc.1.
        required: true

permissions:
  contents: read

concurrency: release

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: "20.19"
      - name: Check the version
        run: node scripts/release.js --dry-run -- "$VERSION"
        env:
          VERSION: ${{ inputs.version }}
      - run: npm ci
      - name: Check that dist/ is built from this source
        run: npm run bundle -- --check

  test:
    needs: check
    uses: ./.github/workflows/ci.yml

  # No dependency's code runs in a job that may write.
  tag:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: write
    outputs:
      tag: ${{ steps.tag.outputs.tag }}
      prerelease: ${{ steps.tag.outputs.prerelease }}
      latest: ${{ steps.tag.outputs.latest }}
    steps:
      - uses: actions/checkout@v5
        with:
          token: ${{ secrets.RELEASE_TOKEN || github.token }}
      - id: tag
        name: Tag the version, and move the major tag
        run: node scripts/release.js -- "$VERSION"
        env:
          VERSION: ${{ inputs.version }}

  # A job of its own, so that it can be run again once the tag exists.
  publish:
    needs: tag
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: write
    steps:
      - name: Publish the release notes
        run: gh release create "$TAG" --verify-tag --generate-notes --prerelease="$PRERELEASE" --latest="$LATEST"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ needs.tag.outputs.tag }}
          PRERELEASE: ${{ needs.tag.outputs.prerelease }}
          LATEST: ${{ needs.tag.outputs.latest }}
