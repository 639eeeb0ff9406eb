"""Run the named benchmarks, or all of them."""

import argparse

from tests.benchmarks.accuracy import accuracy
from tests.benchmarks.cluster import cluster
from tests.benchmarks.speed import groups, imports, models, priors, tables

ALL = {run.__name__: run for run in (accuracy, priors, tables, imports, models, groups, cluster)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(ALL))
    for name in parser.parse_args().names or ALL:
        ALL[name]()
