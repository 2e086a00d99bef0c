#!/usr/bin/env bash
# Checks that docs/options.md is what the program's schemas say, or with --update rewrites it.
# usage: reference.sh KEELSON [--update]
set -euo pipefail
keelson=$1
page=$(dirname "$0")/../../docs/options.md

reference() {
    cat <<'TEXT'
# Options

Every key of a deck, as `keelson describe` prints it; [decks.md](decks.md) gives the syntax. The
keys under `matrix` and `solver` in the app's list go with any `type`, which adds those of its own
section. `tests/integration/reference.sh build/bin/keelson --update` writes this page.
TEXT
    "$keelson" list | while read -r kind name _; do
        printf '\n## %s: %s\n\n```text\n' "$kind" "$name"
        # The app's section has already shown what all methods share.
        "$keelson" describe "$kind" "$name" | sed -e '/^Options of every krylov/,$d' -e '/^$/d'
        echo '```'
    done
}

if [[ ${2:-} == --update ]]; then
    reference >"$page"
elif ! reference | diff "$page" -; then
    echo "docs/options.md is out of date; run: $0 $keelson --update"
    exit 1
fi
