"""python windows_console.py SIGN RESULT COMMAND... runs a command on this process's console.

Once the file SIGN exists it presses Ctrl-C. RESULT gets the exit status and the screen, as JSON.
"""

import ctypes
import json
import msvcrt
import signal
import subprocess
import sys
import time
from ctypes import wintypes
from pathlib import Path

if __name__ == "__main__":
    sign, result, *command = sys.argv[1:]
    kernel = ctypes.windll.kernel32
    kernel.SetConsoleCtrlHandler(None, False)  # a test runner may have had Ctrl-C turned off
    signal.signal(signal.SIGINT, lambda *_: None)
    with Path("CONOUT$").open("wb", buffering=0) as screen:
        process = subprocess.Popen(command, stdout=screen, stderr=screen)
        while process.poll() is None and not Path(sign).exists():
            time.sleep(0.05)
        kernel.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
        status, text = process.wait(), ctypes.create_unicode_buffer(4000)
        handle, count = wintypes.HANDLE(msvcrt.get_osfhandle(screen.fileno())), wintypes.DWORD()
        kernel.ReadConsoleOutputCharacterW(handle, text, len(text) - 1, 0, ctypes.byref(count))
    Path(result).write_text(json.dumps([status, " ".join(text.value.split())]))
