"""The fork server. It stays single-threaded, which is what makes forking safe."""

import ctypes
import gc
import os
import pickle
import resource
import signal
import socket
import sys
import traceback
from contextlib import suppress
from typing import NoReturn

from logic_actors.limits import Limits
from logic_actors.solver.protocol import FORK, PID
from logic_actors.solver.worker.backend.engine import Engine
from logic_actors.solver.worker.serve import serve
from logic_actors.solver.worker.watchdog import Watchdog

PR_SET_PDEATHSIG = 1


def main() -> None:
    limits: Limits = pickle.loads(bytes.fromhex(sys.argv[1]))
    control = socket.socket(fileno=sys.stdin.fileno())
    sys.set_int_max_str_digits(0)
    # Z3 crashes if the collector frees its objects from another thread, so solvers collect between requests.
    gc.disable()
    # Made before the fork, the context's 16 MB are shared by all solvers until they write to them.
    engine = Engine(Watchdog())
    engine.warm_up()
    gc.collect()
    gc.freeze()
    children: set[int] = set()
    try:
        while True:
            data, descriptors, _, _ = socket.recv_fds(control, PID.size, 1)
            if not data:
                return
            (pid,) = PID.unpack(data)
            if pid == FORK:
                with socket.socket(fileno=descriptors[0]) as connection, suppress(OSError):
                    parent = os.getpid()
                    if (pid := os.fork()) == 0:
                        control.close()
                        run_solver(connection, engine, limits, parent)
                    children.add(pid)
            elif pid in children:
                os.kill(pid, signal.SIGKILL)
            reap(children)
    finally:
        for pid in children:
            os.kill(pid, signal.SIGKILL)
        for pid in children:
            os.waitpid(pid, 0)
        os._exit(0)


def reap(children: set[int]) -> None:
    while children and (pid := os.waitpid(-1, os.WNOHANG)[0]):
        children.discard(pid)


def run_solver(connection: socket.socket, engine: Engine, limits: Limits, parent: int) -> NoReturn:
    try:
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() == parent:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            with suppress(ValueError, OSError):  # Some systems do not enforce it, or already set a lower one.
                resource.setrlimit(resource.RLIMIT_AS, (limits.solver_bytes, limits.solver_bytes))
            connection.sendall(PID.pack(os.getpid()))
            serve(connection, engine, limits)
    except (ConnectionError, MemoryError):
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
