import os
import socket
import subprocess
import sys

import torch
from checks import quiet_arguments, weights_of
from encoders import tiny_model
from safetensors.torch import load_file
from samples import BY_ARCHITECTURE

from absa_hf import AbsaTrainer


def train(name, encoder, folder, batch_size, **more):
    values = {"max_steps": 2, "optim": "sgd", "learning_rate": 0.05, "per_device_train_batch_size": batch_size}
    args, records = quiet_arguments(f"{folder}/{name}", **values | more), BY_ARCHITECTURE[name]
    trainer = AbsaTrainer(
        tiny_model(name, encoder), args, train_dataset=records, learning_rates={}, join_sentences=False
    )
    trainer.train()
    assert [record["text"] for record in trainer.predict(records[:7]).predictions] == [
        record["text"] for record in records[:7]
    ]
    assert trainer.evaluate(records[:7])["eval_loss"] > 0
    trainer.save_model()


def test_two_processes_equal_one(encoder, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = "-m torch.distributed.run --nproc_per_node 2 --master_addr 127.0.0.1 --local_addr 127.0.0.1"
    launch += f" --master_port {port}"
    environment = os.environ | {
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "OMP_NUM_THREADS": "1",
    }
    run = subprocess.run(
        [sys.executable, *launch.split(), __file__, encoder, tmp_path / "two"],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr[-4000:]
    for name in BY_ARCHITECTURE:
        train(name, encoder, tmp_path / "one", 8)
        single, two = (load_file(tmp_path / count / name / "model.safetensors") for count in ("one", "two"))
        torch.testing.assert_close(two, single, atol=1e-5, rtol=0)
        assert any(
            not torch.allclose(single[key], start, atol=1e-3)
            for key, start in weights_of(tiny_model(name, encoder)).items()
        )


if __name__ == "__main__":
    for architecture in BY_ARCHITECTURE:
        train(architecture, *sys.argv[1:], 4, ddp_backend="gloo")
    # One of gloo's threads may free its last tensor while the interpreter shuts down, which can abort or hang a process
    # whose work has succeeded. `destroy_process_group` does not prevent that, so the workers skip the shutdown.
    torch.distributed.barrier()
    os._exit(0)
