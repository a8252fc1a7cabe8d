"""Work that would stall the event loop, done in helper processes under a budget.

A thread is not enough: parsers hold the GIL for seconds, a bad file can crash one, and nothing can
stop a thread or bound its memory.
"""
