"""deploy/kubernetes on a real API server and etcd.

There is no kubelet, so the tests play its part: they run each admitted pod's command, in the
environment that it would be given.
"""

import base64
import json
import os
import re
import secrets
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.fakes import RADAR
from tests.live import free_port, logged_server, until
from tests.service.callers import begin, json_reply, post_head

pytestmark = pytest.mark.system

CHECKOUT = Path(__file__).parents[2]
MANIFESTS = CHECKOUT / "deploy/kubernetes"
KEY = "made-up-api-key"


@pytest.fixture(scope="module")
def kubectl(program, tmp_path_factory):
    home, token, port = tmp_path_factory.mktemp("cluster"), secrets.token_hex(), free_port()
    clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (home / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    subprocess.run([program("openssl"), "genrsa", "-out", home / "signing.key"], check=True)
    etcd = f"""--data-dir=etcd --listen-client-urls={clients} --advertise-client-urls={clients}
        --listen-peer-urls={peers} --initial-advertise-peer-urls={peers}
        --initial-cluster=default={peers}"""
    api = f"""--etcd-servers={clients} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
        --secure-port={port} --endpoint-reconciler-type=none --cert-dir=. --token-auth-file=tokens
        --service-account-key-file=signing.key --service-account-signing-key-file=signing.key
        --service-account-issuer=https://localhost --service-cluster-ip-range=127.1.0.0/24"""
    flags = f"""--server=https://127.0.0.1:{port} --certificate-authority=apiserver.crt
        --token={token} --kubeconfig={os.devnull} --cache-dir=cache --namespace=snowdepth"""

    def kubectl(*arguments, given=None, check=True):
        command = [program("kubectl"), *flags.split(), *arguments]
        done = subprocess.run(command, cwd=home, input=given, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done

    with ExitStack() as stack:
        for name, options in (("etcd", etcd), ("kube-apiserver", api)):
            process = subprocess.Popen([program(name), *options.split()], cwd=home)
            stack.enter_context(process)
            stack.callback(process.kill)
        until(lambda: kubectl("get", "--raw=/readyz", check=False).stdout == "ok", 180)
        # A pod that is not `restricted` draws a warning as its Deployment or CronJob is applied.
        assert not kubectl("apply", "--kustomize", MANIFESTS, "--validate=strict").stderr
        kubectl("create", "serviceaccount", "default")  # as the controller manager would
        yield kubectl


def get(kubectl, name):
    return json.loads(kubectl("get", name, "--output=json").stdout)


def admit(kubectl, owner, name, **options):
    template = owner["spec"]["template"]
    pod = {"apiVersion": "v1", "kind": "Pod", **template}
    pod["metadata"] = {"name": name, "labels": template["metadata"]["labels"]}
    return kubectl("create", "--filename=-", "--output=json", given=json.dumps(pod), **options)


def environment(kubectl, container, scratch):
    """The image's variables, then the Services', then the pod's, with its volumes in `scratch`."""
    stages = (CHECKOUT / "Dockerfile").read_text().replace("\\\n", " ").split("\nFROM ")
    stage = "train" if "train" in container["image"] else "serve"
    built = "".join(each for each in stages if re.match(rf".* AS (base|{stage})\n", each))
    env = dict(each.split("=") for each in " ".join(re.findall("\nENV (.*)", built)).split())

    service = get(kubectl, "service/snowdepth")["spec"]
    host, port = service["clusterIP"], service["ports"][0]["port"]
    env["SNOWDEPTH_PORT"] = env[f"SNOWDEPTH_PORT_{port}_TCP"] = f"tcp://{host}:{port}"
    env |= {"SNOWDEPTH_SERVICE_HOST": host, "SNOWDEPTH_SERVICE_PORT": str(port)}

    def secret(name):
        data = get(kubectl, f"secret/{name}")["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    for source in container["envFrom"]:
        if reference := source.get("configMapRef"):
            env |= get(kubectl, f"configmap/{reference['name']}")["data"]
        else:
            env |= secret(source["secretRef"]["name"])
    for variable in container.get("env", []):
        reference = variable["valueFrom"]["secretKeyRef"]
        env[variable["name"]] = secret(reference["name"])[reference["key"]]

    mounts = tuple(each["mountPath"] for each in container["volumeMounts"])
    assert env["NUMBA_CACHE_DIR"].startswith(mounts) and env["XDG_CACHE_HOME"].startswith(mounts)
    del env["NUMBA_CACHE_DIR"]  # a checkout has its compiled kernels beside its sources
    env = {name: f"{scratch}{v}" if v.startswith(mounts) else v for name, v in env.items()}
    return env | {"PATH": str(Path(sys.executable).parent)}


def test_restricted_is_enforced(kubectl):
    deployment = get(kubectl, "deployment/snowdepth")
    del deployment["spec"]["template"]["spec"]["containers"][0]["securityContext"]
    assert "violates PodSecurity" in admit(kubectl, deployment, "lax", check=False).stderr


def test_the_service_and_the_budget_select_the_replicas_and_not_the_job(kubectl):
    replica = get(kubectl, "deployment/snowdepth")["spec"]["template"]["metadata"]["labels"]
    job = get(kubectl, "cronjob/train")["spec"]["jobTemplate"]["spec"]["template"]["metadata"]
    budget = get(kubectl, "pdb/snowdepth")["spec"]["selector"]["matchLabels"]
    for selector in (budget, get(kubectl, "service/snowdepth")["spec"]["selector"]):
        assert selector.items() <= replica.items()
        assert not selector.items() <= job["labels"].items()
    assert get(kubectl, "hpa/snowdepth")["spec"]["scaleTargetRef"]["name"] == "snowdepth"


def test_the_job_publishes_and_a_replica_serves_and_drains(
    kubectl, bucket, s3, real_data, tmp_path
):
    real_data("snow_depth_data.csv")
    # All that the test chooses: the bucket, the keys, and a free port on loopback.
    settings = s3.env | {"SNOWDEPTH_MODELS_DIR": bucket}
    for name, values in {"bucket": settings, "keys": {"SNOWDEPTH_API_KEYS": KEY}}.items():
        patch = json.dumps({"stringData": values})
        kubectl("patch", "secret", f"snowdepth-{name}", "--patch-file=/dev/stdin", given=patch)
    kubectl("apply", "--kustomize", MANIFESTS)  # which must keep them

    kubectl("create", "job", "train-1", "--from=cronjob/train")
    pod = json.loads(admit(kubectl, get(kubectl, "job/train-1"), "trainer").stdout)
    (container,) = pod["spec"]["containers"]
    command = [*container["command"], *container["args"], "--family", "linear,forest"]
    env = os.environ | environment(kubectl, container, tmp_path / "trainer")
    subprocess.run(command, env=env, cwd=tmp_path, check=True)

    pod = json.loads(admit(kubectl, get(kubectl, "deployment/snowdepth"), "replica").stdout)
    (container,) = pod["spec"]["containers"]
    env = environment(kubectl, container, tmp_path / "replica")
    assert (env["SNOWDEPTH_HOST"], int(env["PORT"])) == (
        "0.0.0.0",
        container["ports"][0]["containerPort"],
    )
    env |= {"SNOWDEPTH_HOST": "127.0.0.1", "PORT": str(free_port())}
    drain = int(container["command"][-1]) + container["lifecycle"]["preStop"]["sleep"]["seconds"]
    assert drain < pod["spec"]["terminationGracePeriodSeconds"]
    with logged_server(container["command"], env=env) as server:
        assert server.port == int(env["PORT"])
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            path = container[probe]["httpGet"]["path"]
            assert server.client.get(path, headers={"host": "pod:8000"}).status_code == 200
        assert server.client.post("/predict", json=RADAR).status_code == 401
        row = json.dumps(RADAR).encode()
        head = post_head(len(row), f"Authorization: Bearer {KEY}\r\n".encode())
        with begin(server, head + row[:9]) as uploading:
            server.process.send_signal(signal.SIGTERM)
            server.wait_for_log("draining")
            uploading.sendall(row[9:])
            assert json_reply(uploading)[1]["model"] == "radar-forest"
        assert server.process.wait(60) == 0
