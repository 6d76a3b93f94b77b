name: cheap-eyes
version: "1.0.0"
slug: cheap_eyes
description: "MCP server that reads big logs, documents and web pages for an AI agent: masked, checked and cheap"
arch: [amd64, aarch64]
# PLACEHOLDER: no image is published yet. The release workflow pushes one, and prints the name to put here.
image: placeholder.invalid/cheap-eyes/app
ports:
  3400/tcp: 3400
watchdog: tcp://[HOST]:[PORT:3400]
# Writable for `export_dir`. Home Assistant's own folder, with its secrets.yaml, is not mapped.
map:
  - type: share
    read_only: false
  - type: media
    read_only: false
backup_exclude: ["results*"]
options:
  openrouter_key: ""
  models: []
  defaults: {}
  max_price_usd_per_mtok: {}
  daily_budget_usd: 1.0
  read_roots: [/share, /media]
  results_retention_days: 14
  export_retention_days: 0
  time_default_tz: local
  url_input: true
  log_level: info
schema:
  openrouter_key: password
  http_token: str?
  models:
    - alias: str
      ids: str
      reasoning: list(none|low|default)?
      base_url: url?
  defaults:
    extract: str?
    draft: str?
    edits: str?
    schema: str?
  max_price_usd_per_mtok:
    in: float(0,)?
    out: float(0,)?
  daily_budget_usd: float(0.01,)
  read_roots: [str]
  export_dir: str?
  results_retention_days: int(1,)
  export_retention_days: int(0,)
  time_default_tz: str
  https_proxy: str?
  url_input: bool
  url_contact: str?
  log_level: list(trace|debug|info|notice|warning|error|fatal)
