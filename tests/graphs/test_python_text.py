import gc
import time
from concurrent.futures import ThreadPoolExecutor

from graphs.python_text import parse_python


def test_threads_can_parse_at_once_while_garbage_is_collected():
    def let_others_run(phase, info):
        time.sleep(1e-6)

    def parse(depth):
        return parse_python("x = " + "[" * depth + "1, " * 400 + "]" * depth)

    gc.callbacks.append(let_others_run)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(parse, [*range(1, 40)] * 3))
    finally:
        gc.callbacks.remove(let_others_run)
