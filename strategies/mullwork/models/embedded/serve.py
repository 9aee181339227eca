"""A script: llama.cpp's own server on loopback, for as long as stdin stays open.

It has a process to itself because xllamacpp holds the GIL while it loads a model,
which would freeze every run, cancellation and deadline for seconds.
"""

import json
import os
import signal
import sys


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    reply = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    settings = json.loads(sys.stdin.readline())
    # Threads that spin while they wait make a busy machine about ten times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.api_keys = [settings["key"]]
    params.hostnames = ["127.0.0.1"]
    params.n_ctx = settings["window"]
    params.n_parallel = settings["slots"]
    params.kv_unified = True
    params.cache_ram_mib = 512
    params.ui = params.warmup = False
    params.verbosity = 1
    # Warm enough for retries to differ, and trimmed so that a small model's long tail stays out.
    params.sampling.temp, params.sampling.top_p, params.sampling.min_p = 0.5, 0.9, 0.1
    server = xllamacpp.Server(params)
    print(server.listening_address, file=reply, flush=True)
    sys.stdin.read()
    os._exit(0)  # an orderly stop would wait for requests that nobody wants


if __name__ == "__main__":
    main()
