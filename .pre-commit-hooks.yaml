- id: hardwall-lint
  name: hardwall lint
  description: Find delegation faults and the ceiling of model calls in exported n8n workflows.
  entry: hardwall lint --skip-other-files
  language: python
  files: \.json$
  # One process must see all the files to follow sub-workflows between them.
  require_serial: true
