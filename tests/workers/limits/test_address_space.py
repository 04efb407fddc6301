import subprocess
import sys

import pytest

# By default, glibc reserves 64 MB for each of these threads.
SCRIPT = """
import re, resource, sys, threading
from rowcall.cli import main

resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))
sys.argv = ["rowcall", "--help"]
try:
    main()
except SystemExit:
    pass

def reserved():
    return int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024

threading.stack_size(2**20)
together = threading.Barrier(20)
threads = [threading.Thread(target=lambda: (bytes(5000), together.wait())) for _ in range(20)]
before = reserved()
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(reserved() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts reserved address space")
def test_threads_do_not_use_up_a_cap_on_the_address_space():
    megabytes = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split()[-1]
    assert int(megabytes) < 300
