"""Takes a share of its core, in one of EVERY tenths of a second. Usage: busy_neighbour.py SHARE EVERY"""
import os
import sys
import time

PERIOD = 0.02


def main(share: float, every: int) -> None:
    parent = os.getppid()
    while os.getppid() == parent:  # so that it cannot outlive a killed benchmark
        start = time.monotonic()
        if int(10 * start) % every == 0:
            enough = time.process_time() + share * PERIOD
            while time.process_time() < enough:
                pass
        time.sleep(max(start + PERIOD - time.monotonic(), 0))


main(float(sys.argv[1]), int(sys.argv[2]))
