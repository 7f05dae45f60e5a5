"""SeaweedFS as S3. The tests reach it by Arrow's client, and lngspark by Hadoop's."""

import json
import subprocess
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from pyarrow import fs

from tests.conftest import LAKE
from tests.execution.servers import LOOPBACK, free_port, wait_for

KEY = "for-tests"


@dataclass
class Store:
    client: fs.S3FileSystem
    settings: dict[str, str]
    root: str
    scratch: Path

    @property
    def options(self):
        """For `spark-submit`."""
        pairs = [f"spark.hadoop.{key}={value}" for key, value in self.settings.items()]
        pairs += [f"spark.{side}.extraClassPath={LAKE}/jars/*" for side in ("driver", "executor")]
        return [word for pair in pairs for word in ("--conf", pair)]

    def uri(self, name):
        return f"s3a://{self.root}/{name}"

    def names(self, folder):
        selector = fs.FileSelector(f"{self.root}/{folder}", allow_not_found=True, recursive=True)
        found = self.client.get_file_info(selector)
        return [own.path.removeprefix(f"{self.root}/{folder}/") for own in found if own.is_file]

    def put(self, path):
        for file in filter(Path.is_file, [path, *path.rglob("*")]):
            name = f"{self.root}/{file.relative_to(path.parent)}"
            with self.client.open_output_stream(name, compression=None) as stream:
                stream.write(file.read_bytes())
        return self.uri(path.name)

    def get(self, folder):
        copy = self.scratch / uuid.uuid4().hex
        for name in self.names(folder):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            with self.client.open_input_file(f"{self.root}/{folder}/{name}") as stream:
                (copy / name).write_bytes(stream.read())
        return copy


@pytest.fixture(scope="session")
def s3_server(lake, tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    user = {
        "name": KEY,
        "credentials": [{"accessKey": KEY, "secretKey": KEY}],
        "actions": ["Admin"],
    }
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    line = [
        lake / "bin/weed",
        "server",
        "-s3",
        f"-dir={folder}",
        f"-s3.config={folder}/users.json",
    ]
    line += [f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", "-master.telemetry=false"]
    line += ["-master.volumeSizeLimitMB=256", "-volume.max=32", "-s3.port.iceberg=0"]
    line += [f"-{name}={port}" for name, port in ports.items()]
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(line, cwd=folder, stdout=log, stderr=log)
    endpoint = f"http://{LOOPBACK}:{ports['s3.port']}"
    client = fs.S3FileSystem(
        access_key=KEY,
        secret_key=KEY,
        endpoint_override=endpoint,
        region="us-east-1",
        allow_bucket_creation=True,
    )

    def ready():
        assert server.poll() is None, (folder / "log").read_text()[-2000:]
        with suppress(OSError):
            client.create_dir("lake")
            return True

    settings = {
        "endpoint": endpoint,
        "endpoint.region": "us-east-1",
        "path.style.access": "true",
        "access.key": KEY,
        "secret.key": KEY,
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    }
    try:
        wait_for(ready)
        yield client, {f"fs.s3a.{key}": value for key, value in settings.items()}
    finally:
        server.kill()
        server.wait()


@pytest.fixture
def s3(s3_server, tmp_path):
    return Store(*s3_server, f"lake/{uuid.uuid4().hex}", tmp_path)


@pytest.fixture
def on_s3(cli, s3, spark_session):
    """`cli` on a Spark that reaches the store. The outcome's folder is a copy of the output."""
    for key, value in s3.settings.items():
        spark_session.hadoop_configuration.set(key, value)

    def run(*arguments, output):
        outcome = cli(*arguments, "--master", "local[2]", "-o", s3.uri(output))
        outcome.folder = s3.get(output)
        return outcome

    return run
