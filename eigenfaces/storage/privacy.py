"""Files that only their owner can read."""

import os
import stat
import sys

_OWNER_ONLY = 0o600


def opener(path: str, flags: int) -> int:
    """For `open`: a file is private before it is emptied or given its first byte."""
    descriptor = os.open(path, flags & ~os.O_TRUNC, _OWNER_ONLY)
    try:
        if stat.S_ISREG(os.fstat(descriptor).st_mode):  # not a pipe or a terminal
            restrict(path)
            if flags & os.O_TRUNC:
                os.ftruncate(descriptor, 0)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def restrict(path: str) -> None:
    """Take a file from everyone but its owner, if its file system keeps permissions."""
    if sys.platform == "win32":
        import ctypes

        # The access list of CPython's private folders: the system, administrators and the owner.
        access, dacl = "D:P(A;;FA;;;SY)(A;;FA;;;BA)(A;;FA;;;OW)", 4
        security, descriptor = ctypes.WinDLL("advapi32"), ctypes.c_void_p()
        parse = security.ConvertStringSecurityDescriptorToSecurityDescriptorW
        if parse(access, 1, ctypes.byref(descriptor), None):
            security.SetFileSecurityW(os.path.realpath(path), dacl, descriptor)
            ctypes.WinDLL("kernel32").LocalFree(descriptor)
    else:
        os.chmod(path, _OWNER_ONLY)
