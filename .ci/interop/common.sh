# What the checks against outside MCP clients share. Source it from the repository's root.

NODE=22.22.3
interop=$PWD/.ci/interop
scratch=$(mktemp -d)
started=()
trap 'kill "${started[@]}" 2>/dev/null || true; rm -rf "$scratch"' EXIT

# Installs PACKAGE@VERSION into a folder of its own, and names that folder in $package.
# The suite and the Inspector need Node 22, so that comes first, from conda-forge.
npm_package() {
    local node=$CI_TOOLS/node-$NODE
    [ -x "$node/bin/node" ] || micromamba create -q -y -p "$node" -c conda-forge "nodejs=$NODE"
    PATH=$node/bin:$PATH
    package=$CI_TOOLS/npm-${1##*/}
    if [ ! -e "$package/installed" ]; then
        npm install --silent --no-audit --no-fund --prefix "$package" "$1"
        touch "$package/installed"
    fi
}

# Makes $workspace, and keeps toolcell away from the configuration and state of whoever runs this.
enter_scratch() {
    export XDG_CONFIG_HOME=$scratch/config XDG_STATE_HOME=$scratch/state XDG_CACHE_HOME=$CI_TOOLS/cache
    export NO_PROXY=127.0.0.1,localhost no_proxy=127.0.0.1,localhost
    unset MCP_APPROVE
    workspace=$scratch/workspace
    mkdir "$workspace"
}

# await PATTERN COMMAND...: starts the command, and names the first match in its output in $awaited.
await() {
    local said
    said=$(mktemp -p "$scratch")
    "${@:2}" >"$said" 2>&1 &
    started+=($!)
    until awaited=$(grep -Po -m1 "$1" "$said"); do
        kill -0 $! 2>/dev/null || { cat "$said" >&2; return 1; }
        sleep 0.1
    done
}

# Starts a command that prints the address it listens on, and names that address in $url.
listen() {
    await 'https?://[^ ]+/mcp' "$@"
    url=$awaited
}
