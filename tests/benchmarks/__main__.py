"""Run the named benchmarks, or all of them."""

import argparse

from tests.benchmarks.accuracy import accuracy
from tests.benchmarks.cluster import cluster
from tests.benchmarks.fits import models, refits, subsets
from tests.benchmarks.speed import designs, effects, groups, imports, priors, tables
from tests.benchmarks.validity import validity

SPEED = (priors, effects, tables, imports, models, refits, designs, subsets, groups, cluster)
ALL = {run.__name__: run for run in (accuracy, validity, *SPEED)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(ALL))
    for name in parser.parse_args().names or ALL:
        ALL[name]()
