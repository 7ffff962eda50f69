#!/usr/bin/env bash
# Usage: jobs_test.sh YOLO_CLI
#
# Runs the recipes of docs/jobs.md as they are written, a live stream, a kill and a closed pipe.

# shellcheck source=tools/lib/common.sh
source "$(dirname -- "$0")/../../tools/lib/common.sh"

(($# == 1)) || wrong_usage
if ! have ffmpeg || ! have parallel; then
  [[ ! ${CI-} ]] || die "ffmpeg or parallel is missing"
  exit 77
fi

PATH=$(cd "$(dirname -- "$1")" && pwd):$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export PARALLEL_HOME=$work
ln -s "$root/weights" weights
mkdir photos
cp weights/scenes/*.jpg photos
cp photos/scene-1.jpg "photos/it's a \"copy\".jpg"
detect=(yolo-cli detect -m weights/underwater-demo.cfg)

# recipe HEADING: runs the first block of code under it.
recipe() {
  local code
  code=$(awk -v heading="$1" '$0 == heading { under = 1 }
    under && /^```/ { if (inside++) exit; next } inside' "$root/docs/jobs.md")
  [[ $code == *yolo-cli* ]] || die "docs/jobs.md has no recipe under '$1'"
  bash -euo pipefail -c "$code" </dev/null
}

"${detect[@]}" photos >expected.jsonl
recipe '## Resume'
cmp results.jsonl expected.jsonl
recipe '### GNU parallel'
cmp <(sort all.jsonl) <(sort expected.jsonl)
rm -r results
SLURM_CPUS_PER_TASK=2 SLURM_ARRAY_TASK_ID=2 recipe '### Slurm'
cmp results/2.jsonl <(sed -n 2p expected.jsonl)

ffmpeg -v error -i weights/scenes/scene-%d.jpg -frames:v 3 -c:v mpeg4 -q:v 2 dive.mp4 </dev/null
recipe '## Video'
[[ -s annotated.mp4 && $(grep -c '"label":"fish"' dive.jsonl) == 3 ]] || die "the video went wrong"

# A frame's line comes while the stream is still open.
black_frame=$'P5 1 1 255\n\x01'
mkfifo frames.pipe lines.pipe
"${detect[@]}" - --threads 2 <frames.pipe >lines.pipe &
exec 3>frames.pipe 4<lines.pipe
for frame in 1 2 3; do
  printf %s "$black_frame" >&3
  read -rt 60 line <&4 || die "no line comes for frame $frame"
  [[ $line == *"\"frame\":$frame,"* ]] || die "frame $frame gives $line"
done

# Nobody reads the next one.
exec 4<&-
printf %s "$black_frame" >&3
exec 3>&-
status=0
wait $! || status=$?
((status == 1)) || die "a closed pipe exits with $status, not 1"

# The last input is a pipe with no writer, so the job is surely unfinished when it is killed.
for format in jsonl csv darknet coco; do
  job=("${detect[@]}" photos/scene-{1,2}.jpg last.jpg --format "$format" --labels "$format-labels")
  mkfifo last.jpg
  "${job[@]}" -o "$format" &
  until grep -qs scene-2 "$format"; do
    kill -0 $! || die "the $format job has ended by itself"
    sleep 0.01
  done
  kill -9 $!
  wait $! 2>/dev/null || true
  rm last.jpg
  cp photos/scene-3.jpg last.jpg
  "${job[@]}" -o "$format" --resume
  "${job[@]}" | cmp - "$format"
  rm last.jpg
done
