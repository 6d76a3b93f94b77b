configuration:
  openrouter_key:
    name: OpenRouter key
    description: Optional. Without a key or a model server of your own, the built-in reader is used.
  http_token:
    name: Access token
    description: Leave it empty to get a new one at the next start. Your own needs 32 or more characters.
  models:
    name: Models
    description: Optional aliases, each with model ids separated by commas. With none, cheap models are picked for you.
  defaults:
    name: Alias per mode
    description: Which alias reads when a call names none. Ignored while there are no models.
  max_price_usd_per_mtok:
    name: Price cap
    description: Dollars per million tokens. Set both halves or neither.
  daily_budget_usd:
    name: Daily budget
    description: Dollars per UTC day.
  read_roots:
    name: Folders to read
    description: Folders or files under /share or /media.
  export_dir:
    name: Export folder
    description: Optional. Each result is also written here, and nowhere else outside the app.
  results_retention_days:
    name: Days to keep results
    description: Older results are removed from the app's own store.
  export_retention_days:
    name: Days to keep exports
    description: 0 keeps them. Only unchanged files that the app wrote are ever removed.
  time_default_tz:
    name: Time zone of logs
    description: For timestamps that name none. Use local for Home Assistant's zone, or a name such as Europe/Berlin.
  https_proxy:
    name: Proxy
    description: Optional, for OpenRouter and https pages, such as http://proxy:3128.
  url_input:
    name: Read web pages
    description: Lets a job name public http(s) addresses.
  url_contact:
    name: Contact for web sites
    description: Optional. Sent in the User-Agent to every site that is fetched.
  log_level:
    name: Log level
    description: With debug or trace, the settings in force are printed at the start.
network:
  3400/tcp: MCP over HTTP
