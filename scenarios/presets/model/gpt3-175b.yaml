# Source: examples/gpt3/train_gpt3_175b_distributed.sh in NVIDIA/Megatron-LM.
name: GPT-3 175B, dense, 96 layers
model:
  layers: 96
  hidden: 12288
  heads: 96
  ffn_hidden: 49152
  parameters: 175B
  sequence: 2048
