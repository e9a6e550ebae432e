# Which fabric should 1,024 GPUs have, to train a dense model and one with experts?
#
# This one is for `fabricsim design which-fabric`. The fabric has only a size, so its type,
# switches, links and routing are searched, and each model gets its own layout.
name: Which fabric for a dense model and one with experts?

node: {preset: dgx-h100}
fabric: {gpus: 1024}

workloads:
  - name: dense
    weight: 2
    workload:
      training: {model: llama3-70b, global_batch: 1024, layout: best}
  - name: experts
    weight: 1
    workload:
      training: {model: mixtral-8x7b, global_batch: 2048, sequence: 4096, layout: best}
