#!/bin/sh
# Upload, submit, stream and fetch, with curl alone. Start `vitalfew serve` first.
set -eu
url=${VITALFEW_URL:-http://127.0.0.1:8000}
call() { curl -sS --fail-with-body -H "Authorization: Bearer ${VITALFEW_API_KEY:-}" "$@"; }
first_id() { cut -d '"' -f 4; }

dataset=$(call --data-binary "@$(dirname "$0")/demo1.csv" "$url/v1/datasets" | first_id)
job=$(call "$url/v1/jobs" -H "Content-Type: application/json" -d '{
  "dataset": "'"$dataset"'", "response": "y", "seed": 1,
  "method": {"name": "sams", "max_size": 4, "model_size": 7}
}' | first_id)

echo "The stream, each event cut short:"
call --no-buffer "$url/v1/jobs/$job/events" | cut -c 1-120

echo "The best models:"
call "$url/v1/jobs/$job/result?format=csv" | sed -n 1,4p

call --output raster.png "$url/v1/jobs/$job/plots/raster.png"
call --output report.html "$url/v1/jobs/$job/report"
echo "Wrote raster.png and report.html."
