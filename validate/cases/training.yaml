# Training steps, timed by kernels with nothing fitted.
cases:
  - name: Megatron-LM on A100s, with and without sequence parallelism
    kind: published
    source: Korthikanti et al., arXiv 2205.05198, table 5, as copied in calculon-ai/calculon at caa4b11
    bounds: {worst: 9%}
    scenario: |
      node: {preset: dgx-a100}
      fabric: {type: rail-optimized, gpus: 64, routing: spray}
      workload:
        training: {model: gpt3-175b, tp: 8, pp: 8, dp: 1, interleave: 3, global_batch: 64,
                   precision: fp16, attention: standard, sharding: none, recompute: selective}
    points:
      - {label: "175B, selective", time: 13.75s}
      - label: "175B, full"
        set: [workload.training.recompute=full, workload.training.sequence_parallel=false]
        time: 18.13s
      - label: "22B, selective"
        set: ["workload.training.model={layers: 48, hidden: 6144, heads: 64}",
              workload.training.sequence=2048, workload.training.pp=1,
              workload.training.interleave=1, workload.training.global_batch=4,
              workload.training.microbatch=4]
        time: 1.1s
