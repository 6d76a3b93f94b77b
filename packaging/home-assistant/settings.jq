# The app's options, as a cheap-eyes config file. The key, the token and the proxy go by environment instead.

def trimmed: sub("^\\s+"; "") | sub("\\s+$"; "");
# The form leaves a cleared field as an empty string.
def filled: map_values(if type == "string" then trimmed else . end) | with_entries(select(.value != null and .value != ""));

def alias:
  {ids: (.ids // "" | split(",") | map(trimmed | select(. != "")))}
  + if .reasoning == "low" then {params: {reasoning: {effort: "low"}}}
    elif .reasoning == "default" then {params: {reasoning: {enabled: true}}}
    else {} end
  # The app sends no key to another server, so such a server is the user's own and free.
  + if .base_url then {base_url, price: {in: 0, out: 0}} else {} end;

def price_cap:
  if length == 1 then "max_price_usd_per_mtok: set both `in` and `out`, or neither\n" | halt_error(1)
  elif length == 0 then null
  else . end;

filled
| (.models // [] | map(filled)) as $models
| if ($models | unique_by(.alias) | length) < ($models | length)
  then "models: two entries have the same alias\n" | halt_error(1) else . end
| {
    read_roots: (.read_roots // [] | map(trimmed | select(. != ""))),
    models: ($models | map({key: (.alias // ""), value: alias}) | from_entries),
    defaults: (if $models == [] then {} else .defaults // {} | filled end),
    max_price_usd_per_mtok: (.max_price_usd_per_mtok // {} | filled | price_cap),
    write_roots: [.export_dir // empty],
    time: {default_tz: (.time_default_tz // "local")},
    daily_budget_usd, export_dir, results_retention_days, export_retention_days, url_input, url_contact
  }
| filled
