# Source: its Hugging Face config.json, as copied in ai-dynamo/aiconfigurator at 095f58a5.
name: Qwen3, 235B with 22B active, 128 experts
model:
  layers: 94
  hidden: 4096
  heads: 64
  query_hidden: 8192
  kv_hidden: 512
  gated_mlp: true
  vocabulary: 151936
  sequence: 4096
  experts: 128
  top_k: 8
  expert_hidden: 1536
