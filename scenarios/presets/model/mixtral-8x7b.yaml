# Source: the defaults of MixtralConfig in huggingface/transformers.
name: Mixtral 8x7B, 47B with 13B active, 8 experts
model:
  layers: 32
  hidden: 4096
  heads: 32
  kv_hidden: 1024
  gated_mlp: true
  vocabulary: 32000
  sequence: 4096
  experts: 8
  top_k: 2
  expert_hidden: 14336
