# Builds the image, the chart and the npm package for a version tag. They are kept as artifacts of the run, and nothing
# is pushed to a registry.
name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yaml

  build:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: azure/setup-helm@v4
        with:
          version: v3.19.0
      - name: Read the version
        run: |
          version=$(node scripts/version.js --check "$GITHUB_REF_NAME")
          echo "VERSION=$version" >> "$GITHUB_ENV"
          mkdir release
      - name: Build the chart
        run: helm package charts/runtimefit --destination release
      - name: Build the npm package
        # The chart's archive has the same file name, so the package gets a folder of its own.
        run: |
          npm ci
          mkdir release/npm
          npm pack --pack-destination release/npm
      - name: Build the image
        run: |
          docker build --tag "runtimefit:$VERSION" --label "org.opencontainers.image.version=$VERSION" .
          test "$(docker run --rm "runtimefit:$VERSION" --version)" = "$VERSION"
          docker save --output "release/runtimefit-$VERSION-image.tar" "runtimefit:$VERSION"
      - uses: actions/upload-artifact@v4
        with:
          name: runtimefit-${{ github.ref_name }}
          path: release
          if-no-files-found: error
