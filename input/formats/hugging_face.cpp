#include <array>

#include <fmt/core.h>

#include "input/formats/formats.hpp"

namespace fabricsim {
namespace {

/// Each has attention over the whole sequence in every layer, and a gated MLP.
constexpr std::array<std::string_view, 10> known_types = {
    "llama",     "mistral",     "mixtral",     "qwen2", "qwen3",
    "qwen3_moe", "deepseek_v2", "deepseek_v3", "olmo2", "phi3"};

}  // namespace

Section hugging_face_shape(const Section& file) {
  constexpr std::uint32_t most = 1U << 24;
  const Section config = file.document();
  static_cast<void>(config["model_type"].choice_index(known_types));
  const auto needed = [&](std::string_view key) -> std::uint64_t {
    return config[key].count(1, most);
  };
  const auto given = [&](std::string_view key, std::uint64_t usual = 0) -> std::uint64_t {
    return config[key] ? config[key].count(0, most) : usual;
  };
  std::string text = "gated_mlp: true\n";
  if (const Section tied = config["tie_word_embeddings"]; tied && tied.boolean())
    text += "tied_embeddings: true\n";
  const auto add = [&](std::string_view key, std::uint64_t value) {
    if (value > 0) text += fmt::format("{}: {}\n", key, value);
  };
  const std::uint64_t heads = needed("num_attention_heads");
  add("layers", needed("num_hidden_layers"));
  add("hidden", needed("hidden_size"));
  add("heads", heads);
  add("ffn_hidden", needed("intermediate_size"));
  add("vocabulary", needed("vocab_size"));
  if (config["kv_lora_rank"]) {
    const std::uint64_t query = needed("qk_nope_head_dim") + needed("qk_rope_head_dim");
    add("query_hidden", heads * query);
    add("kv_hidden", heads * (query + needed("v_head_dim")) / 2);
    add("query_rank", given("q_lora_rank"));
    add("kv_rank", needed("kv_lora_rank"));
  } else {
    const std::uint64_t head = given("head_dim", needed("hidden_size") / heads);
    add("query_hidden", heads * head);
    add("kv_hidden", given("num_key_value_heads", heads) * head);
  }
  if (const std::uint64_t experts =
          given("n_routed_experts", given("num_experts", given("num_local_experts")))) {
    add("experts", experts);
    add("top_k", needed("num_experts_per_tok"));
    add("expert_hidden", given("moe_intermediate_size", needed("intermediate_size")));
    add("shared_experts", given("n_shared_experts"));
    add("dense_layers", given("first_k_dense_replace"));
  }
  return parse_section(text, file.text());
}

}  // namespace fabricsim
