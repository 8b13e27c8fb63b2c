- id: toolcrib-check
  name: toolcrib check
  description: Check the staged registry against what is published.
  entry: toolcrib check --staged
  language: python
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0
  always_run: true # or a commit that only deletes would skip it
  pass_filenames: false
  verbose: true # or warnings would be hidden
