# Sources: config_671B.json in deepseek-ai/DeepSeek-V3, and deepseek-ai/DeepEP for the token sizes.
name: DeepSeek-V3, 671B with 37B active, 256 experts
model:
  layers: 61
  hidden: 7168
  heads: 128
  kv_hidden: 20480  # 128 heads, with keys of 192 and values of 128
  query_hidden: 24576
  query_rank: 1536
  kv_rank: 512
  ffn_hidden: 18432
  gated_mlp: true
  vocabulary: 129280
  parameters: 671B
  active_parameters: 37B
  sequence: 4096
  experts: 256
  top_k: 8
  expert_hidden: 2048
  shared_experts: 1
  dense_layers: 3
  node_limit: 4
  dispatch_bytes: 1.03125  # FP8 and its scales: 7,392 bytes a token
  combine_bytes: 2
