"""Every method of every family, against the fastest thing that a user could call instead."""

from . import fits, joint, tasks, univariate


def cases():
    for module in (tasks, univariate, joint, fits):
        yield from module.cases()
