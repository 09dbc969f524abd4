"""A real local Spark, on loopback."""

import os
import shutil
import sys
from unittest import mock

import pytest


def start(folder):
    from pyspark.sql import SparkSession

    settings = {"driver.host": "127.0.0.1", "driver.bindAddress": "127.0.0.1", "ui.enabled": "false"}
    settings |= {"ui.showConsoleProgress": "false", "sql.shuffle.partitions": "4"}
    settings |= {"local.dir": str(folder), "sql.warehouse.dir": os.path.join(folder, "warehouse")}
    builder = SparkSession.builder.master("local[2,2]")  # a task that fails is tried once more
    with mock.patch.dict(os.environ, SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable):
        return builder.config(map={f"spark.{name}": value for name, value in settings.items()}).getOrCreate()


@pytest.fixture(scope="package")
def spark(tmp_path_factory):
    if shutil.which("java") is None and "JAVA_HOME" not in os.environ:
        if os.environ.get("REQUIRE_SPARK"):
            pytest.fail("REQUIRE_SPARK is set, but there is no Java.")
        pytest.skip("Spark needs Java 17 or later, and there is none.")
    session = start(tmp_path_factory.mktemp("spark"))
    yield session
    session.stop()
