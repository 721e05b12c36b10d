#!/usr/bin/env bash
# wine_python.sh FOLDER ARGUMENTS... runs the Windows Python that `make windows-test` put in FOLDER.
set -euo pipefail

home=$(realpath "$1")
shift

# Wine shows the root as Z:. Its own C and C++ runtimes fail numpy and the Alembic exporter.
export WINEPREFIX=$home/wine WINEDEBUG=-all WINEPATH=Z:$home/python/Library/bin
export WINEDLLOVERRIDES='ucrtbase,msvcp140=n,b;mscoree=;mshtml='
export PYTHONPATH=Z:$home/site PYTHONDONTWRITEBYTECODE=1
[[ -z ${NEBULA_TEST_DATA:-} ]] || NEBULA_TEST_DATA=Z:$(realpath "$NEBULA_TEST_DATA")
# There is no node for Windows here.
unset NODE_PATH

# Python under Wine cannot start with a file for its output, but can with a pipe.
wine "$home/python/python.exe" "$@" </dev/null 2>&1 | cat
