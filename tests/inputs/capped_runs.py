"""Run commands under a cap on memory and CPU time. Reads {name: arguments}; prints a line of JSON for each."""

import json
import resource
import sys
import time

from click.testing import CliRunner

from fairreport.cli import main

if __name__ == "__main__":
    # Allocators reserve far more than they touch, so the tests also check the peak that was really used.
    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    for name, arguments in json.load(sys.stdin).items():
        start = time.process_time()
        resource.setrlimit(resource.RLIMIT_CPU, (int(start) + 60, resource.RLIM_INFINITY))
        result = CliRunner().invoke(main, arguments)
        with open("/proc/self/status") as status:  # noqa: PTH123
            peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) >> 10
        print(json.dumps([name, result.exit_code, result.output, time.process_time() - start, peak]), flush=True)
