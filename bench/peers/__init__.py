"""The programs that the benchmarks measure sparring against, one to a file.

A peer that learns has a generator `train`. It first yields once it is set up and compiled, and then
after each short stretch of training. What it yields is its result so far. All run on one thread,
which is their best for CPU time.
"""
