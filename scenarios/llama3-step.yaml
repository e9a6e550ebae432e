# Where does a step of Llama 3 405B go, and which traffic meets the 7:1 core?
#
# Meta reports about 6.7 s for this layout (arXiv 2407.21783, table 4); `interleave` is our guess.
# With dp outermost only its rings leave a pod, and compute hides most of their time. With pp
# outermost the pipeline's messages cross the core instead. Each run takes some seconds.
#
#   fabricsim run llama3-step --set 'workload.training.order=[tp, pp, dp]'    one run, in detail
name: Llama 3 405B on 16,384 GPUs of Meta's cluster

profile: dgx-h100
fabric: {preset: meta-llama3, routing: spray}

workload:
  training:
    model: llama3-405b
    tp: 8
    pp: 16
    dp: 128
    interleave: 8  # one layer in each chunk, and the embeddings alone at the ends
    sharding: zero2
    sequence: 8192
    global_batch: 2048

reliability: {node_mtbf: 40000h, job_length: 168h, checkpoint: 1min, restart: 10min}

sweep:
  workload.training.order: [[tp, pp, dp], [tp, dp, pp]]
