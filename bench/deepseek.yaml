# A step whose expert groups straddle racks, which bench/speed times.
name: DeepSeek-V3 on 114 NVL72 racks
node:
  preset: gb200-nvl72
  scale_up: {efficiency: 80%}
  nics: {bandwidth: 800Gbps}
fabric:
  type: rail-optimized
  gpus: 8208
  radix: 64
  link: {bandwidth: 800Gbps}
  routing: spray
model: {sync: barrier}
workload:
  training:
    model: deepseek-v3
    pp: 8
    ep: 64
    dp: 1024
    interleave: 2
    global_batch: 16384
    gpu_flops: 1100TFLOP/s
