"""Starting `hashgraph ui`, and sending it GraphQL requests."""

import json
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress

LOCATION = "hashgraph_dagster.definitions"


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def post_graphql(address, query, **variables):
    body = json.dumps({"query": query, "variables": variables}).encode()
    request = urllib.request.Request(f"{address}/graphql", body, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)["data"]


def wait_until(condition, timeout_seconds=180, interval_seconds=0.25):
    deadline = time.monotonic() + timeout_seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if result := condition():
                return result
        time.sleep(interval_seconds)
    raise TimeoutError


@contextmanager
def serve_ui(*command, **options):
    """Yields the address once the assets are loaded."""
    port = find_free_port()
    address = f"http://127.0.0.1:{port}"
    process = subprocess.Popen([*command, "--port", str(port)], **options)
    try:
        wait_until(lambda: post_graphql(address, "{ assetNodes { id } }")["assetNodes"])
        yield address
    finally:
        process.terminate()
        process.wait(60)
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", port)) != 0, "the server outlived its command"


def launch_run(address, asset_names, days=()):
    """Materialize `asset_names` as the UI does, from the first to the last of `days`. Return the run's id."""
    selector = {
        "repositoryLocationName": LOCATION,
        "repositoryName": "__repository__",
        "jobName": "__ASSET_JOB",
        "assetSelection": [{"path": [name]} for name in asset_names],
    }
    ends = zip(("start", "end"), (days[0], days[-1]), strict=True) if days else ()
    tags = [{"key": f"dagster/asset_partition_range_{end}", "value": day} for end, day in ends]
    launch = """mutation($p: ExecutionParams!) { launchRun(executionParams: $p) {
        ... on LaunchRunSuccess { run { id } } ... on Error { message } } }"""
    result = post_graphql(address, launch, p={"selector": selector, "executionMetadata": {"tags": tags}})["launchRun"]
    assert "run" in result, result
    return result["run"]["id"]


def stop_sensor(address, instance):
    wait_until(lambda: post_graphql(address, "{ assetNodes { id } }")["assetNodes"])
    [state] = wait_until(lambda: [each for each in instance.all_instigator_state() if each.instigator_name == "inbox"])
    stop = "mutation($id: String!) { stopSensor(id: $id) { __typename } }"
    result = post_graphql(address, stop, id=f"{state.instigator_origin_id}::{state.selector_id}")
    assert result["stopSensor"]["__typename"] == "StopSensorMutationResult"
