"""Logging calls in a loop, while their level is off, on, and changing."""

import logging
import sys

from support import call, trace

log = logging.getLogger("model")


def relax(steps, logger):
    state = [1.0, 0.0]
    for step in range(steps):
        state[step % 2] += 0.5
        logger.debug("step %d: %s", step, state)
        logger.info("at %s", state)
        if step == 5:
            logger.setLevel(logging.INFO)
        if step == 7:
            logging.disable(logging.INFO)
    logging.disable(logging.NOTSET)
    logger.setLevel(logging.NOTSET)
    return state


def on_root(steps):
    for step in range(steps):
        logging.debug("step %d", step)
        logging.info("step %d", step)
    return len(logging.root.handlers)


def without_message():
    log.debug("off")
    log.debug()


logging.basicConfig(stream=sys.stdout, format="%(levelname)s %(message)s")
for _ in range(2):
    call(relax, 10, log)
    call(on_root, 3)
    trace(without_message)
logging.root.handlers.clear()
call(on_root, 2)
logging.basicConfig(stream=sys.stdout, format="%(name)s %(message)s", level=logging.DEBUG, force=True)
call(on_root, 2)
logging.root.setLevel(logging.ERROR)
call(relax, 2, log)
log.isEnabledFor = lambda level: True
call(relax, 2, log)
log.debug = print
call(relax, 2, log)
