#!/usr/bin/env bash
# Installs Hookline outside the checkout, from its .deb and from a clone of HEAD,
# and sees each binary's demo make a verified delivery. It needs no root.
set -euo pipefail
repository=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
demo=
trap '[[ -z $demo ]] || kill "$demo" 2>/dev/null; rm -rf "$work"' EXIT
cd "$work"

# Without -trimpath, the builds reuse what others with CGO_ENABLED=0 have cached.
export CGO_ENABLED=0 GOFLAGS=${GOFLAGS-}

fail() {
	echo "$1" >&2
	exit 1
}

run_demo() {
	: >demo.log
	"$1" demo --port 0 >>demo.log 2>&1 &
	demo=$!
	local deadline=$((SECONDS + 60))
	until grep -m1 'verified, answered 2' demo.log; do
		if ((SECONDS > deadline)) || ! kill -0 "$demo"; then
			fail "$1 made no verified delivery: $(cat demo.log)"
		fi
		sleep 0.2
	done
	kill "$demo"
	wait "$demo" || fail "$1 did not stop in order: $(cat demo.log)"
	demo=
}

echo "From the package:"
VERSION=0.0.0-check DIST=dist "$repository/packaging/build.sh" "linux/$(go env GOARCH)" >/dev/null
(cd dist && sha256sum --check --quiet SHA256SUMS)
dpkg-deb --extract dist/*.deb root
tar -xzOf dist/*.tar.gz --wildcards '*/hookline' | cmp - root/usr/bin/hookline
[[ $(root/usr/bin/hookline --version) == "hookline 0.0.0-check" ]] || fail "the binary does not know its version"
root/usr/bin/hookline config check --config root/etc/hookline/hookline.yaml >/dev/null
run_demo root/usr/bin/hookline

echo "From a clone:"
git -c advice.detachedHead=false clone --quiet --depth 1 "file://$repository" clone
GOBIN=$work/bin go -C clone install ./cmd/hookline
rm -rf clone
run_demo bin/hookline
