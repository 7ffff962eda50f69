#!/usr/bin/env bash
# Usage: bench/scale.sh YOLO_CLI
#
# Prints the time and the peak memory of detect on 1,000 and on 10,000 small images, with the demo
# model on two threads.

# shellcheck source=tools/lib/common.sh
source "$(dirname -- "$0")/../tools/lib/common.sh"

(($# == 1)) || wrong_usage
require /usr/bin/time=time ffmpeg
detect=("$(realpath -- "$1")" detect -m "$root/weights/underwater-demo.cfg" --threads 2)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ffmpeg -v error -i "$root/weights/scenes/scene-1.jpg" -s 160x120 -q:v 2 small.jpg </dev/null
ffmpeg -v error -i small.jpg small.ppm </dev/null

# measure JOB ARGUMENT...
measure() {
  { /usr/bin/time -f "| $1 | $count | %e | %U + %S | %M |" "${detect[@]}" "${@:2}" >/dev/null; } 2>&1
}
repeat() { for ((index = 0; index < count; ++index)); do echo "$1"; done; }

echo '| Job | Images | Seconds | CPU seconds | Peak KiB |'
echo '|---|---|---|---|---|'
for count in 1000 10000; do
  mkdir "$count"
  seq -f "$count/IMG_%05g.jpg" "$count" | xargs -n 500 sh -c 'tee "$@" <small.jpg >/dev/null' sh
  measure 'A folder' "$count" -o "$count.jsonl"
  measure 'Resuming it, with all done' "$count" -o "$count.jsonl" --resume
  measure 'With --draw and --labels' "$count" --draw "$count-out" --labels "$count-out"
  repeat small.ppm | xargs cat | measure 'Frames on -' -
done
