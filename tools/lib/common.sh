# shellcheck shell=bash
# What the scripts share. Messages and build logs go to stderr, which leaves stdout to results.

set -euo pipefail

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

say() { printf '%s\n' "$@" >&2; }
die() { say "${0##*/}: $*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# Prints the comment at the top of the calling script.
usage() { sed -n '2,/^$/s/^# \?//p' "$0"; }
wrong_usage() { usage >&2; exit 2; }

apt_get() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q "$@" >&2
}

apt_installed() { [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]; }
apt_offers() { [[ $(LC_ALL=C apt-cache policy "$1") == *'Candidate: '[0-9]* ]]; }
apt_has_lists() { [[ $(apt-get indextargets 'Created-By: Packages') ]]; }

# apt_install PACKAGE...: installs those that are missing and that this release has. It never fails,
# since the caller either checks the outcome or can do without.
apt_install() {
  have apt-get || return 0
  local package missing=() offered=()
  for package; do
    # A package that the release lacks must not ask for a password at every run.
    if ! apt_installed "$package" && { apt_offers "$package" || ! apt_has_lists; }; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)) && ! have sudo; then
    say "Cannot install ${missing[*]} without root or sudo."
    return 0
  fi

  say "Installing ${missing[*]}"
  [[ ${apt_updated-} ]] || apt_get update || true # One broken source need not stop the others.
  apt_updated=1
  for package in "${missing[@]}"; do
    if apt_offers "$package"; then offered+=("$package"); fi
  done
  ((${#offered[@]})) || return 0
  apt_get install -y --no-install-recommends "${offered[@]}" || say "Could not install ${offered[*]}."
}

# require PROGRAM[=PACKAGE]...: installs the programs that are missing, or stops and names them.
require() {
  local item packages=() missing=()
  for item; do have "${item%=*}" || packages+=("${item#*=}"); done
  ((${#packages[@]})) || return 0
  apt_install "${packages[@]}"
  for item; do have "${item%=*}" || missing+=("${item#*=}"); done
  ((${#missing[@]} == 0)) || die "please install ${missing[*]}, then run this again"
}

# configure [CMAKE_OPTION...]: sets up build/ as the release preset does; CMake 3.16 has no presets.
# CMake fetches whichever library apt does not bring.
configure() {
  local programs=(cmake make) libraries=(libeigen3-dev libstb-dev nlohmann-json3-dev libcli11-dev)
  libraries+=(pkg-config libwebp-dev libtiff-dev) # Without these, two formats are refused.
  [[ ${CXX-} ]] || programs+=("c++=g++")
  [[ $* != *YOLO_BUILD_TESTS=ON* ]] || libraries+=(doctest-dev)
  [[ $* != *YOLO_BUILD_BENCHMARKS=ON* ]] || libraries+=(libbenchmark-dev)
  require "${programs[@]}"
  apt_install ca-certificates "${libraries[@]}"
  cmake -S "$root" -B "$root/build" -DCMAKE_BUILD_TYPE=Release "$@" >&2
}

# build FOLDER [CMAKE_BUILD_OPTION...]
build() { cmake --build "$root/$1" --parallel "$jobs" "${@:2}" >&2; }

# run_tests FOLDER [CTEST_OPTION...]
run_tests() {
  (cd "$root/$1" && ctest --output-on-failure --no-tests=error --parallel "$jobs" "${@:2}")
}
