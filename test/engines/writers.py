"""Writes the rows on stdin as partitioned Parquet tables under a folder, with pyarrow, DuckDB and Spark."""

import json
import sys
from datetime import date, datetime

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

PARSERS = {"string": str, "int": int, "date": date.fromisoformat, "timestamp": datetime.fromisoformat}

root = sys.argv[1]
spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.ui.enabled", "false")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .getOrCreate()
)

for table in json.load(sys.stdin):
    columns = [column.split(":") for column in ["id:string", *table["keys"]]]
    names = [name for name, _ in columns]
    keys = names[1:]
    rows = [
        [None if value is None else PARSERS[kind](value) for value, (_, kind) in zip(row, columns)]
        for row in table["rows"]
    ]
    arrow = pa.Table.from_pylist([dict(zip(names, row)) for row in rows])
    pq.write_to_dataset(arrow, f"{root}/pyarrow_{table['name']}", partition_cols=keys)
    duckdb.sql(f"COPY arrow TO '{root}/duckdb_{table['name']}' (FORMAT parquet, PARTITION_BY ({', '.join(keys)}))")
    frame = spark.createDataFrame(rows, ", ".join(" ".join(column) for column in columns))
    frame.write.partitionBy(keys).parquet(f"{root}/spark_{table['name']}")

spark.stop()
