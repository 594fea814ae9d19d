# What the checks of added components share. Source it from the repository's root.

source .ci/interop/common.sh
root=$PWD
enter_scratch
# Every crate that these checks build shares its dependencies.
export CARGO_TARGET_DIR=$CI_TOOLS/components-target

# A copy of the binary that has no checkout around it.
mkdir "$scratch/bin"
cp "$TOOLCELL" "$scratch/bin/toolcell"
PATH=$scratch/bin:$PATH
cd "$workspace"

# expect TEXT COMMAND...: the command's output and error output hold the text.
expect() {
    local said
    said=$("${@:2}" 2>&1) || true
    [[ $said == *"$1"* ]] || { printf 'expected `%s` from %s, but got:\n%s\n' "$1" "${*:2}" "$said" >&2; return 1; }
}

# call TOOL JSON: through the official client.
call() {
    npm_package @modelcontextprotocol/client@2.6.0 >&2
    # Node looks for packages beside the script.
    cp "$root/.ci/components/call.mjs" "$package/"
    node "$package/call.mjs" "$1" "$2" toolcell serve "$workspace" --allow '*'
}

# Starts a server that prints `listening on HOST:PORT`, and names that in $host.
start() {
    await 'listening on \K127[0-9.:]+' "$@"
    host=$awaited
}

# Serves the workspace over TLS at $host, with a certificate that only this check trusts.
start_https() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=toolcell \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
        -keyout "$scratch/key.pem" -out "$scratch/cert.pem" 2>/dev/null
    start python3 "$root/.ci/components/serve.py" "$scratch/cert.pem" "$scratch/key.pem"
}

trusting() {
    SSL_CERT_FILE=$scratch/cert.pem "$@"
}
