"""SMPI's ring all-reduce on an exported platform, which shares none of our pacing, against ours."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAM = os.environ["FABRICSIM_PROGRAM"]
NODE = {"gpus": 2, "scale_up": {"bandwidth": "300GB/s"}}
CLOS = {"type": "fat-tree", "nodes": 8, "ports": [{"down": 4, "up": 1}, {"down": 2}]}
ALTERNATING = [0, 4, 1, 5, 2, 6, 3, 7]
# Each case: a scenario without its workload, the nodes in rank order, and the GPUs of each.
CASES = {
    "shared uplinks": ({"fabric": CLOS}, ALTERNATING, 1),
    "long links": ({"fabric": {**CLOS, "link": {"latency": "100us"}}}, ALTERNATING, 1),
    "split over planes": (
        {"fabric": {"type": "dual-plane", "nodes": 8, "radix": 4, "routing": "spray"}},
        ALTERNATING, 1),
    "two crossings of PCIe": (
        {"node": {"pcie": {"bandwidth": "32GB/s"}, "gpudirect": False}, "fabric": CLOS},
        [0, 1, 2, 3], 1),
    "a slow cable": (
        {"node": NODE, "fabric": {"type": "graph", "adapters": ["mlx5_1", "mlx5_0"],
                                  "from": str(HERE / "../../scenarios/data/ibnetdiscover.txt")}},
        [0, 1, 2, 3], 2),
}
SIZE = 8 << 20


class RingTest(unittest.TestCase):
    def test_times_agree(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            def run(*command: str) -> str:
                done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
                self.assertEqual(done.returncode, 0, done.stderr)
                return done.stdout

            run("smpicxx", str(HERE / "allreduce.cpp"), "-o", "allreduce")
            for name, (scenario, nodes, per_node) in CASES.items():
                workload = {"collective": "allreduce", "algorithm": "ring", "channels": 1,
                            "size": SIZE, "placement": nodes, "gpus_per_node": 1}
                Path(folder, "s.yaml").write_text(json.dumps({**scenario, "workload": workload}))
                run(PROGRAM, "inspect", "s.yaml", "--simgrid", "platform.xml",
                    "--hostfile", "hosts")
                self.assertEqual(Path(folder, "hosts").read_text().split(),
                                 [f"gpu{n * per_node}" for n in nodes])
                ours = json.loads(run(PROGRAM, "run", "s.yaml", "--format", "json"))["runs"][0]
                times = run("smpirun", "-platform", "platform.xml", "-hostfile", "hosts",
                            "-np", str(len(nodes)), "--cfg=smpi/allreduce:ompi_ring_segmented",
                            "./allreduce", str(SIZE))
                ratio = max(map(float, times.split())) / ours["time_s"]
                print(f"{name}: SMPI takes {ratio:.4f} of our time")
                with self.subTest(name):
                    self.assertAlmostEqual(ratio, 1, delta=0.01)


if __name__ == "__main__":
    unittest.main()
