"""Streams generated rows into nothing, under the name that follows --name."""

import sys

from pyflink.table import EnvironmentSettings, TableEnvironment

tables = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
tables.get_config().set("pipeline.name", sys.argv[sys.argv.index("--name") + 1])
tables.execute_sql("CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '5')")
tables.execute_sql("CREATE TABLE nothing (n INT) WITH ('connector' = 'blackhole')")
tables.execute_sql("INSERT INTO nothing SELECT n FROM numbers")
