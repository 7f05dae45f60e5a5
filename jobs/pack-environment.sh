#!/bin/sh
# Packs the installed lngspark and all that it needs, for executors that have only Python.
# Run it in lngspark's environment, on a machine like the executors: sh jobs/pack-environment.sh FILE
set -eu
archive=${1:?usage: pack-environment.sh FILE.tar}
packages=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
source=$(python -I -c 'import lngspark, pathlib; print(pathlib.Path(lngspark.__file__).parent.parent)')
# Spark brings its own PySpark. lngspark goes in separately, since it may be installed in place.
ls "$packages" | grep -Evx 'pyspark|py4j|lngspark' | tar -cf "$archive" -C "$packages" -T -
tar -rf "$archive" -C "$source" lngspark
