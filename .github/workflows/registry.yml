name: registry

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    if: github.event_name != 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./

  publish:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    concurrency: publish
    permissions:
      contents: write # to move refs/toolcrib/published
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # Two green pull requests can conflict, and against the previous push alone the next one would hide that.
      - name: Find the last commit published
        id: published
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          remote=(git -c 'credential.helper=!gh auth git-credential')
          "${remote[@]}" fetch --quiet origin '+refs/toolcrib/*:refs/toolcrib/*'
          commit=$(git for-each-ref --format='%(objectname)' refs/toolcrib/published)
          tip=$("${remote[@]}" ls-remote origin "$GITHUB_REF" | cut -f1)
          head=$(git rev-parse HEAD)
          # An old run that is started again must not bring back what has been revoked since.
          if [ -n "$commit" ] && [ "$head" != "$commit" ] && [ "$head" != "$tip" ] &&
            { git merge-base --is-ancestor HEAD "$commit" || [ "$commit" = "$tip" ]; }; then
            echo "::error::A later commit has been published: $commit"
            exit 1
          fi
          echo "commit=$commit" >> "$GITHUB_OUTPUT"
      - uses: ./
        with:
          base: ${{ steps.published.outputs.commit }}
          out: dist
      - uses: actions/upload-artifact@v7
        with:
          name: catalog
          path: dist
          if-no-files-found: error
      - name: Record the commit published
        env:
          GH_TOKEN: ${{ github.token }}
        run: git -c 'credential.helper=!gh auth git-credential' push --quiet origin +HEAD:refs/toolcrib/published
