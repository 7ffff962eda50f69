#!/usr/bin/env bash
# Usage: get_model_test.sh YOLO_CLI
#
# Tests tools/get-model against a server on loopback. A copy of the script runs in a temporary tree
# whose table lists the demo model, so the real address is never contacted.

# shellcheck source=tools/lib/common.sh
source "$(dirname -- "$0")/../../tools/lib/common.sh"

(($# == 1)) || wrong_usage
cli=$1
demo=$root/weights/underwater-demo
work=$(mktemp -d)
trap '[[ ! ${server-} ]] || kill "$server"; rm -rf "$work"' EXIT
export no_proxy=127.0.0.1

tree="$work/a checkout"
mkdir -p "$tree/tools/lib" "$tree/cfg"
cp "$root/tools/get-model" "$tree/tools"
cp "$root/tools/lib/common.sh" "$tree/tools/lib"
cp "$demo.cfg" "$tree/cfg/tiny.cfg"
cp "$demo.names" "$tree/cfg/tiny.names"

mkfifo "$work/port"
python3 - "$demo.weights" >"$work/port" 2>"$work/requests" <<'PYTHON' &
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

good = Path(sys.argv[1]).read_bytes()
bodies = {
    "/good": good,
    "/short": good[:-1],
    "/long": good + b"x",
    "/cut": good[:100],
    "/corrupt": good[:-1] + bytes([good[-1] ^ 1]),
}

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = bodies.get(self.path, b"")
        self.send_response(302 if self.path == "/redirect" else 200 if body else 404)
        self.send_header("Location", "/good")
        self.send_header("Content-Length", len(good if self.path == "/cut" else body))
        self.end_headers()
        self.wfile.write(body)

server = HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
PYTHON
server=$!
read -r port <"$work/port" || die "the server did not start: $(<"$work/requests")"
host=http://127.0.0.1:$port
echo "tiny $host/good $(wc -c <"$demo.weights") $(sha256sum <"$demo.weights" | cut -c 1-64)" \
  >"$tree/tools/lib/models.txt"

check() { "$@" || die "line ${BASH_LINENO[0]}: failed: $*"$'\n'"$(<"$work/stderr")"; }
said() { grep -qF -- "$1" "$work/stderr"; }
printed() { [[ $(<"$work/stdout") == "$1" ]]; }
requests() { grep -c GET "$work/requests"; }

# exits STATUS ARGUMENT...
exits() {
  local status=0
  (cd "$work" && "$tree/tools/get-model" "${@:2}" >stdout 2>stderr) || status=$?
  ((status == $1))
}

holds_the_model() {
  local extension
  for extension in cfg names weights; do cmp "$demo.$extension" "$1/tiny.$extension" || return; done
  [[ $(ls -A "$1") == $'tiny.cfg\ntiny.names\ntiny.weights' ]]
}

# refuses PATH MESSAGE: a bad download fails, says why and leaves nothing.
refuses() {
  exits 1 tiny --url "$host/$1" --dir bad && said "$2" && printed "" && [[ ! $(ls -A "$work/bad") ]]
}

echo "A download leaves a model that yolo-cli opens"
check exits 0 tiny
check printed "$tree/models/tiny.cfg"
check holds_the_model "$tree/models"
check "$cli" detect -m "$(<"$work/stdout")" "$root/weights/scenes" >/dev/null

echo "A mirror may redirect, and DIR is relative to the caller"
check exits 0 tiny --url "$host/redirect" --dir "my models"
check printed "my models/tiny.cfg"
check holds_the_model "$work/my models"
check grep -q /redirect "$work/requests"

echo "Bad downloads are refused"
check refuses missing 404
check refuses cut "cannot download"
check refuses long "cannot download"
check refuses short "bytes, not"
check refuses corrupt SHA-256

echo "Verified weights are not downloaded again, and a missing file is restored"
before=$(requests)
rm "$tree/models/tiny.names"
check exits 0 tiny
check holds_the_model "$tree/models"
check test "$(requests)" = "$before"

echo "The user's own files are kept"
echo "# edited" >>"$tree/models/tiny.cfg"
check exits 0 tiny
check said Keeping
check grep -q "# edited" "$tree/models/tiny.cfg"
echo retrained >"$tree/models/tiny.weights"
check exits 1 tiny
check said "not the official file"
check grep -qx retrained "$tree/models/tiny.weights"

echo "A cascade's files are each checked, and then given to the importer"
cp "$root/tools/import-mtcnn" "$tree/tools"
read -r _ _ size sha256 <"$tree/tools/lib/models.txt"
printf "mtcnn $host/elsewhere/%s $size $sha256\n" good corrupt >>"$tree/tools/lib/models.txt"
check exits 1 mtcnn --url "$host/"
check said "$host/corrupt is not the official file"
check test "$(ls "$tree/models/mtcnn/caffe")" = good
cp "$demo.weights" "$tree/models/mtcnn/caffe/corrupt"
check exits 1 mtcnn
check said "import-mtcnn: $tree/models/mtcnn/caffe/det1.caffemodel: No such file"

echo "Wrong usage exits with 2"
check exits 2
check exits 2 tiny --url
check exits 2 tiny --force
check exits 2 huge
check said "unknown model 'huge'"

echo "Every real model has its cfg and names"
while read -r name _; do
  check test -f "$root/cfg/$name.cfg"
  check test -f "$root/cfg/$name.names"
done < <(grep -v '^#\|^mtcnn ' "$root/tools/lib/models.txt")
