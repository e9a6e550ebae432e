# Training steps, timed by kernels with no profile.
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

  - name: Megatron-DeepSpeed on 64 A100s, GPT of 3.6B
    kind: published
    source: VIA-Research/vTrain at f8dda84, data/ground_truth_multi.csv
    bounds: {median: 10%}
    scenario: |
      node: {preset: dgx-a100, nics: {bandwidth: 100Gbps}}
      fabric: {type: rail-optimized, gpus: 64, routing: spray, link: {bandwidth: 100Gbps}}
      workload:
        training: {model: {layers: 30, hidden: 3072, heads: 32}, sequence: 2048, global_batch: 512,
                   microbatch: 16, precision: fp16, attention: standard, sharding: none,
                   recompute: full, sequence_parallel: false, overlap: false}
    points:
      - {label: tp 2, set: [workload.training.tp=2], time: 3.94s}
      - {label: tp 4, set: [workload.training.tp=4], time: 4.49s}
      - {label: tp 8, set: [workload.training.tp=8], time: 5.02s}

  - name: PyTorch FSDP on A100s, MPT
    kind: published
    source: mosaicml/llm-foundry at 8c8dd48, scripts/train/benchmarking
    bounds: {median: 10%, worst: 20%}
    scenario: |
      node: {preset: dgx-a100, gpu: a100-40gb}
      fabric: {type: rail-optimized, routing: spray}
      workload:
        training: {sequence: 2048, sharding: zero3}
    points:
      - label: "1B on 16 GPUs"
        set: ["workload.training.model={layers: 24, hidden: 2048, heads: 16}", fabric.gpus=16,
              workload.training.global_batch=128, workload.training.microbatch=8,
              workload.training.recompute=none]
        time: 0.858s
      - label: "7B on 32 GPUs"
        set: ["workload.training.model={layers: 32, hidden: 4096, heads: 32}", fabric.gpus=32,
              workload.training.global_batch=576, workload.training.microbatch=18,
              workload.training.recompute=full]
        time: 9.9s
      - label: "13B on 64 GPUs"
        set: ["workload.training.model={layers: 40, hidden: 5120, heads: 40}", fabric.gpus=64,
              workload.training.global_batch=1024, workload.training.microbatch=16,
              workload.training.recompute=full]
        time: 16.58s
      - label: "30B on 128 GPUs"
        set: ["workload.training.model={layers: 48, hidden: 7168, heads: 56}", fabric.gpus=128,
              workload.training.global_batch=768, workload.training.microbatch=6,
              workload.training.recompute=full]
        time: 14.2s

  - name: NeMo on H100s, Llama 3.1
    kind: published
    source: NVIDIA/dgxc-benchmarking at 0efdb23, llama3.1
    bounds: {worst: 10%}
    scenario: |
      node: {preset: dgx-h100}
      fabric: {type: rail-optimized, gpus: 32, routing: spray}
      workload:
        training: {model: llama3-8b, cp: 2, dp: 4, global_batch: 128}
    points:
      - {label: "8B on 8 GPUs", time: 12.27s}
      - {label: "8B on 8 GPUs, FP8", set: [workload.training.precision=fp8], time: 9.33s}
      - label: "8 layers of 405B on 32 GPUs"
        set: ["workload.training.model={preset: llama3-405b, layers: 8}", workload.training.tp=8,
              workload.training.dp=2, workload.training.global_batch=64]
        time: 5.4s

  - name: DeepSpeed's ZeRO-3 on A100s, with host_time_per_shard
    kind: published
    source: Narayanan et al., arXiv 2104.04473, table 2, at second hand
    used_in_fit: true
    bounds: {worst: 25%}
    scenario: |
      node: {preset: dgx-a100}
      fabric: {type: rail-optimized, routing: spray}
      workload:
        training: {model: gpt3-175b, global_batch: 1536, precision: fp16, attention: standard,
                   sharding: zero3, recompute: full, overlap: false, host_time_per_shard: 130us}
    points:
      - {label: 384 GPUs, set: [fabric.gpus=384, workload.training.microbatch=4], time: 81.6s}
      - {label: 768 GPUs, set: [fabric.gpus=768, workload.training.microbatch=2], time: 66.7s}
      - {label: "1,536 GPUs", set: [fabric.gpus=1536], time: 66.7s}
