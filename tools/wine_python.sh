#!/usr/bin/env bash
# wine_python.sh FOLDER ARGUMENTS... runs the Windows Python that `make windows-test` put in FOLDER.
set -euo pipefail

home=$(realpath "$1")
shift

# Wine shows the root as Z:. Its own C runtime lacks functions that numpy calls.
export WINEPREFIX=$home/wine WINEDEBUG=-all WINEPATH=Z:$home/python/Library/bin
export WINEDLLOVERRIDES='ucrtbase=n,b;mscoree=;mshtml='
export PYTHONPATH=Z:$home/site PYTHONDONTWRITEBYTECODE=1
# There is no node for Windows here.
unset NODE_PATH

# Python under Wine cannot start with a file for its output, but can with a pipe.
wine "$home/python/python.exe" "$@" </dev/null 2>&1 | cat
