#!/bin/sh
# Print the path of a Python that has one of the given versions and can make virtual environments.
#
#   sh tools/find_python.sh 3.11 3.13
#
# If PYTHON is set, it is the only one tried.

# Each candidate is run, because a pyenv shim can exist for a version that is not active, and
# Debian's Python lacks `ensurepip` until python3-venv is installed.
try() {
  "$1" -c '
import ensurepip, sys, venv
if "%d.%d" % sys.version_info[:2] not in sys.argv[1].split():
    sys.exit(1)
print(sys.executable)' "$versions" 2>/dev/null && exit 0
}

versions=$*
wanted=$(echo "$versions" | sed 's/ / or /g')

if [ -n "${PYTHON:-}" ]; then
  try "$PYTHON"
  echo "error: PYTHON=$PYTHON is not a working Python $wanted with the venv module." >&2
  exit 1
fi

try python3
pyenv_root=$(pyenv root 2>/dev/null || echo "${PYENV_ROOT:-$HOME/.pyenv}")
IFS=:
for version; do
  for folder in $PATH "$pyenv_root/versions/$version"*/bin; do
    try "$folder/python$version"
  done
done

echo "error: found no Python $wanted with the venv module, and bpy needs exactly that version." >&2
echo "Install one (on Debian or Ubuntu: apt-get install python$1-venv)," \
  "or name it: make PYTHON=/path/to/python$1" >&2
exit 1
