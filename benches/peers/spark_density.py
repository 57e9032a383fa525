"""The density of 50 million cached rows at 1,024 points, against MLlib's `KernelDensity`.

MLlib's time is in proportion to the rows, so it runs on a tenth of them, and is multiplied by ten.
It is called in the JVM, so that its rows never pass through Python.
"""

import time
from typing import Any

import cairnstat.spark
import numpy as np
from pyspark.sql import functions as F

ROWS, PEER_ROWS = 50_000_000, 5_000_000


def main() -> None:
    spark: Any = cairnstat.spark.session()
    spark.sparkContext.setLogLevel("ERROR")
    full, part = (
        spark.range(rows).select(F.randn(1).alias("x")).cache() for rows in (ROWS, PEER_ROWS)
    )
    assert full.count() == ROWS and part.count() == PEER_ROWS
    found = cairnstat.spark.density(part, "x", points=1024)

    def ours() -> Any:
        return cairnstat.spark.density(full, "x", points=1024)

    points = spark.sparkContext._gateway.new_array(spark._jvm.double, 1024)
    points[:] = found.x.tolist()
    sample = getattr(part._jdf, "as")(spark._jvm.org.apache.spark.sql.Encoders.DOUBLE()).javaRDD()
    peer = spark._jvm.org.apache.spark.mllib.stat.KernelDensity().setBandwidth(found.bandwidth)

    seconds = []
    for call in (ours, ours, lambda: peer.setSample(sample).estimate(points)):
        start, answer = time.perf_counter(), call()
        seconds.append(time.perf_counter() - start)
    gap = np.abs(np.array(list(answer)) - found.density).max()
    best, theirs = min(seconds[:2]), seconds[2] * ROWS / PEER_ROWS
    print(f"ours {best:.1f} s; MLlib {seconds[2]:.1f} s on {PEER_ROWS} rows, so {theirs:.0f} s")
    print(f"ratio {theirs / best:.0f}; on the same rows the densities differ by {gap:.0e}")


if __name__ == "__main__":
    main()
