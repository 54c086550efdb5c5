"""Calls the probe from Python, in each state of the interpreter lock."""
import ctypes
import resource
import sys
import threading

releasing, holding = ctypes.CDLL(sys.argv[1]), ctypes.PyDLL(sys.argv[1])


def résoudre(library):
    library.MPI_Show()  # first
    library.MPI_Show()  # second


def spin():
    while True:
        pass


def main():
    if sys.argv[2] == "threads":
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    if sys.argv[2] == "contended":
        threading.Thread(target=spin, daemon=True).start()
    for _ in range(2):
        résoudre(holding if sys.argv[2] == "holding" else releasing)  # in main


def with_the_lock_taken_away():
    """Another thread keeps the interpreter lock until this one has been through the probe."""
    native = ctypes.CDLL(sys.argv[3]), ctypes.PyDLL(sys.argv[3])

    def hog():
        native[0].await_caller()
        native[1].hold_until_shown()

    threading.Thread(target=hog).start()
    native[0].show_once_held()  # hogged


def count_sleeps():
    """Prints how often this thread slept in 2,000 calls."""
    before = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
    for _ in range(2000):
        releasing.MPI_Number()
    print(resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw - before)


def beside_an_idle_thread():
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    count_sleeps()


def after_a_thread_has_ended():
    done = threading.Event()
    other = threading.Thread(target=done.wait)
    other.start()
    releasing.MPI_Number()
    done.set()
    other.join()
    count_sleeps()


def from_short_lived_code():
    """Each function is freed before the next is made, which so tends to take its address."""
    for number in range(20):
        names = {"show": releasing.MPI_Show}
        exec(f"def made_{number:02}():\n    show()\nmade_{number:02}()", names)
        names.clear()


SPECIAL = {"hogged": with_the_lock_taken_away, "ended": after_a_thread_has_ended,
           "idle": beside_an_idle_thread, "short-lived": from_short_lived_code}
SPECIAL.get(sys.argv[2], main)()  # in module
