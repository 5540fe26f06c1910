"""Refit the `cohort` detector on real posts that are transplanted between hashtags and corpora.

    python benchmarks/fit_cohort.py CORPUS[:ROUNDS]... [--exclude CSV] [--out PATH]

Each CORPUS is anything that `hashgraph run` reads, and ROUNDS is how many changed copies of it are made. To test on a
corpus that the detector has not seen, fit without it. `--exclude` lists stretches that must not be taken for ordinary:
it has the columns `corpus` (the file's stem), `hashtag`, `first_day`, `last_day` and `label`, and all rows count whose
label is neither `news` nor `ordinary`.
"""

import argparse
from pathlib import Path

import polars as pl
from cohort_cases import collect_cases
from cohort_classifiers import fit_classifiers, save_classifiers

from hashgraph_dagster.analysis.cohort.classifiers import WEIGHTS_PATH
from hashgraph_dagster.evaluation.corpus import load_input_posts
from hashgraph_dagster.evaluation.injection import Corpus


def exclude_stretches(cases, path):
    labels = pl.read_csv(path, try_parse_dates=True).filter(~pl.col("label").is_in(["news", "ordinary"]))
    days = pl.col("first_day", "last_day").cast(pl.Int32)
    stretches = labels.select("corpus", "hashtag", days).rows_by_key(["corpus", "hashtag"])
    return [
        case
        for case in cases
        if not any(
            first <= case.last_day and last >= case.first_day
            for first, last in stretches.get((case.corpus, case.hashtag), ())
        )
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--exclude", type=Path)
    parser.add_argument("--out", type=Path, default=WEIGHTS_PATH)
    arguments = parser.parse_args()
    corpora, rounds = {}, {}
    for argument in arguments.corpora:
        path, _, count = argument.partition(":")
        name = Path(path).stem
        corpora[name], rounds[name] = Corpus(load_input_posts(str(Path(path).resolve()))), int(count or 2)
    cases = [case for name in corpora for case in collect_cases(name, corpora, rounds[name])]
    if arguments.exclude:
        cases = exclude_stretches(cases, arguments.exclude)
    print(f"{len(cases):,} windows, {sum(case.hijacked for case in cases):,} of them with transplanted posts")
    save_classifiers(fit_classifiers(cases), arguments.out)


if __name__ == "__main__":
    main()
