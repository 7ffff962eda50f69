#!/usr/bin/env bash
# Usage: package_test.sh [installed|fetched|pip]...
#
# Builds examples/ outside the tree, in each way that an application can take the library, and
# requires yolo-cli's results of them. `installed` takes build/; the others take the latest commit.

# shellcheck source=tools/lib/common.sh
source "$(dirname -- "$0")/../../tools/lib/common.sh"

(($#)) || set -- installed fetched pip
require git jq pkg-config cc=gcc
configure
build build --target yolo-cli
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/examples" .

# Integers, because they are the same to the bit whatever compiles them.
scene=$root/weights/scenes/scene-1.jpg
"$root/build/yolo-cli" quantize -m "$root/weights/underwater-demo.cfg" --scheme int8 --fast \
  --calib "$scene" -o model.safetensors >/dev/null
"$root/build/yolo-cli" detect -m model.safetensors "$scene" |
  jq -r '.detections[] | [.label, .score, .box[]] | @tsv' |
  awk '{printf "%s %.6f %.2f %.2f %.2f %.2f\n", $1, $2, $3, $4, $5, $6}' >expected
[[ -s expected ]] || die "yolo-cli found nothing"

agrees() { "$@" model.safetensors "$scene" | diff expected - || die "$* differs from yolo-cli"; }

# build_examples FOLDER CMAKE_OPTION...
build_examples() {
  cmake -S examples -B "$@" >&2
  cmake --build "$1" --parallel "$jobs" >&2
  agrees "$1/detect-cpp"
  agrees "$1/detect-c"
  "$1/cameras" model.safetensors "$scene"{,,,} >counts
  [[ $(sort -u counts) == "$(wc -l <expected)" ]] || die "the cameras differ"
}

check_library() {
  local stray
  stray=$(nm -DC --defined-only "$1" | awk '/::State::/ || !/^[0-9a-f]+ . ([a-z ]+ for )?yolo(_|::)/')
  [[ -z $stray ]] || die "$1 exports more than its API:"$'\n'"$stray"
  strip "$1" -o stripped.so
  say "The shared library is $(stat -c %s stripped.so) bytes, stripped."
  (($(stat -c %s stripped.so) < 3000000)) || die "that is too large"
}

test_installed() {
  local shared prefix flags
  printf '#define STB_IMAGE_IMPLEMENTATION\n#include <stb/stb_image.h>\n' >own_stb.c
  for shared in ON OFF; do
    configure -DBUILD_SHARED_LIBS=$shared -DCMAKE_INSTALL_LIBDIR=lib
    build build
    cmake --install "$root/build" --prefix "$work/staged" >&2
    prefix=$work/moved-$shared
    mv staged "$prefix"
    "$prefix/bin/yolo-cli" --version
    build_examples "found-$shared" -DCMAKE_PREFIX_PATH="$prefix"
    read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs yolo)
    cc -std=c99 -Wall -Wpedantic -Werror -c examples/detect.c "${flags[@]}"
    cc detect.o own_stb.c "${flags[@]}" -lm -Wl,-rpath,"$prefix/lib" -o by-pkg-config
    agrees ./by-pkg-config
  done
  check_library moved-ON/lib/libyolo.so
}

# One build serves three checks: FetchContent, Clang, and the thread sanitizer.
test_fetched() {
  require clang++=clang
  apt_install libclang-rt-dev
  local sanitize=-fsanitize=thread
  CC=clang CXX=clang++ build_examples fetched -DYOLO_GIT_URL="file://$root" \
    -DYOLO_GIT_TAG="$(git -C "$root" rev-parse HEAD)" -DBUILD_SHARED_LIBS=ON -DYOLO_WERROR=ON \
    -DCMAKE_BUILD_TYPE=Custom -DCMAKE_C_FLAGS="$sanitize" -DCMAKE_CXX_FLAGS="$sanitize"
  fetched/cameras "$root/weights/underwater-demo.cfg" "$scene"{,} >/dev/null
}

test_pip() {
  apt_install python3-venv python3-numpy python3-setuptools python3-wheel
  /usr/bin/python3 -m venv --system-site-packages venv
  # Without optimisation, to save minutes: the other tests have run this code with it.
  CMAKE_ARGS=-DCMAKE_BUILD_TYPE=Custom venv/bin/pip install --no-cache-dir --no-index \
    --no-build-isolation \
    "git+file://$root@$(git -C "$root" rev-parse HEAD)" >&2
  agrees venv/bin/python examples/detect.py
}

for way; do declare -F "test_$way" >/dev/null || wrong_usage; done
for way; do
  say "== $way"
  "test_$way"
done
