#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/names.hpp"
#include "core/parse.hpp"
#include "input/formats/formats.hpp"
#include "input/sections/workload_kinds.hpp"

namespace fabricsim {
namespace {

constexpr std::uint32_t most_layers = 100'000;
constexpr std::uint32_t most_width = 1U << 24;
constexpr std::uint32_t most_model_experts = 1U << 16;

/// "405e9", or as model cards have it: "125M", "405B", "1.8T".
double parse_parameters(std::string_view text) {
  constexpr std::string_view suffixes = "mMbBtT";
  const std::size_t suffix = text.empty() ? std::string_view::npos : suffixes.find(text.back());
  if (suffix == std::string_view::npos) return parse_real(text);
  const std::size_t thousands = 2 + suffix / 2;
  return parse_real(text.substr(0, text.size() - 1)) * std::pow(1e3, thousands);
}

/// The user's keys over those of a preset, if there is one.
struct ShapeKeys {
  Section own;
  std::optional<Section> preset;

  Section operator[](std::string_view key) const {
    if (own.is_scalar() && preset) return (*preset)[key];
    return own[key] || !preset || !(*preset)[key] ? own[key] : (*preset)[key];
  }
};

/// A preset's parameter counts follow its layers and width when only those are changed.
double parameters_at(const ShapeKeys& keys, std::string_view key, const ModelShape& shape) {
  const double count = keys[key].parsed(parse_parameters);
  if (keys.preset && !(keys.own.is_map() && keys.own[key])) {
    const double width = shape.hidden / (*keys.preset)["hidden"].real();
    return count * (shape.layers / (*keys.preset)["layers"].real() * width * width);
  }
  // Each layer has at least a weight for each hidden value.
  if (count >= static_cast<double>(shape.layers) * shape.hidden && count <= 1e18) return count;
  keys[key].fail(
      fmt::format("found {}, which cannot be {} layers of width {}; write the whole count, such as "
                  "405B or 405e9",
                  in_quotes(keys[key].text()), grouped(shape.layers), grouped(shape.hidden)));
}

const Takes<Builtin>& model_preset() {
  static const Takes<Builtin> preset = takes::preset(BuiltinKind::model);
  return preset;
}

Form model_name_form() {
  return Form::either({model_preset().form, takes::text({"config.json"}).form});
}

const Keys<ModelShape>& dense_keys() {
  static const Keys<ModelShape> keys{
      {"preset", model_name_form(), "Start from this model; keys beside it override"},
      {"layers", &ModelShape::layers, takes::count(1, most_layers).required(),
       "Transformer layers"},
      {"hidden", &ModelShape::hidden, takes::count(1, most_width).required(), "Values per token"},
      {"heads", &ModelShape::heads, takes::count(1, most_width), "Attention heads"},
      {"kv_hidden", &ModelShape::kv_hidden, takes::count(1, most_width),
       "Width of a token's keys, and of its values"},
      {"query_hidden", &ModelShape::query_hidden, takes::count(1, most_width),
       "Heads times the size of one's query"},
      {"query_rank", &ModelShape::query_rank, takes::count(1, most_width),
       "In latent attention, the width that queries are expanded from"},
      {"kv_rank", &ModelShape::kv_rank, takes::count(1, most_width),
       "In latent attention, the width that keys and values are expanded from"},
      {"ffn_hidden", &ModelShape::ffn_hidden, takes::count(1, most_width),
       "Inner width of the MLP in a layer without experts"},
      {"gated_mlp", &ModelShape::gated_mlp, takes::flag(),
       "Three matrices, as in SwiGLU, and not two"},
      {"vocabulary", &ModelShape::vocabulary, takes::count(1, most_width), "Distinct tokens"},
      {"tied_embeddings", &ModelShape::tied_embeddings, takes::flag(),
       "The logits use the input's embedding"},
      {"parameters", takes::number(parse_parameters, {"405B"}).form, "All of them"},
      {"sequence", &ModelShape::sequence, takes::count(1, most_sequence_tokens),
       "Tokens in a sequence"},
  };
  return keys;
}

const Keys<ExpertShape>& expert_keys() {
  static const Keys<ExpertShape> keys{
      {"experts", &ExpertShape::experts, takes::count(2, most_model_experts),
       "Routed experts in a layer"},
      {"top_k", &ExpertShape::top_k, takes::count(1, most_model_experts).required(),
       "Experts that each token goes to"},
      {"expert_hidden", &ExpertShape::hidden, takes::count(1, most_width),
       "Inner width of one expert"},
      {"shared_experts", &ExpertShape::shared, takes::count(0, most_model_experts),
       "Further experts, which every token goes through"},
      {"dense_layers", takes::count(0, most_layers).form, "Layers with no experts"},
      {"node_limit", &ExpertShape::node_limit, takes::count(0, most_model_experts),
       "The most nodes that a token goes to"},
      {"dispatch_bytes", &ExpertShape::dispatch_bytes, value_width(),
       "Bytes per value on the way out"},
      {"combine_bytes", &ExpertShape::combine_bytes, value_width(),
       "Bytes per value on the way back"},
      {"active_parameters", takes::number(parse_parameters, {"37B"}).form,
       "Those that a token uses"},
  };
  return keys;
}

const Form& shape_form() {
  static const Form form = dense_keys().form().with(expert_keys().form().parts);
  return form;
}

ExpertShape read_experts(const ShapeKeys& keys, const ModelShape& shape) {
  ExpertShape moe;
  expert_keys().read_into(moe, keys);
  if (moe.top_k >= moe.experts) {
    keys.own.fail(fmt::format("top_k ({}) must be less than experts ({})", moe.top_k, moe.experts));
  }
  const std::uint32_t dense_layers = keys["dense_layers"].count(0, most_layers, 0);
  if (dense_layers >= shape.layers) {
    keys.own.fail(
        fmt::format("dense_layers ({}) must be less than layers ({})", dense_layers, shape.layers));
  }
  moe.layers = shape.layers - dense_layers;
  return moe;
}

/// A preset's inner widths follow its `hidden` when only that is changed.
void scale_width(const ShapeKeys& keys, std::string_view key, const ModelShape& shape,
                 std::uint32_t& width) {
  if (!keys.preset || (keys.own.is_map() && keys.own[key])) return;
  width = static_cast<std::uint32_t>(
      std::ceil(1.0 * width * shape.hidden / (*keys.preset)["hidden"].real()));
}

/// The width at which `mlps` blocks hold that many parameters.
std::uint32_t width_for(double parameters, double mlps, const ModelShape& shape) {
  const double width = parameters / (mlps * shape.mlp_matrices() * shape.hidden);
  return static_cast<std::uint32_t>(std::clamp<double>(std::round(width), 1, most_width));
}

void add_experts(const ShapeKeys& keys, ModelShape& shape) {
  ExpertShape& moe = shape.moe.emplace(read_experts(keys, shape));
  if (keys["expert_hidden"]) scale_width(keys, "expert_hidden", shape, moe.hidden);
  if (keys["expert_hidden"] && !keys["parameters"] && !keys["active_parameters"]) {
    shape.parameters = count_parameters(shape, false);
    shape.active_parameters = count_parameters(shape, true);
    return;
  }
  if (!keys["parameters"] || !keys["active_parameters"]) {
    keys.own.fail(
        "a model with experts needs parameters and active_parameters, such as 671B and 37B, or "
        "expert_hidden and neither");
  }
  shape.parameters = parameters_at(keys, "parameters", shape);
  shape.active_parameters = parameters_at(keys, "active_parameters", shape);
  const double least = shape.parameters * moe.top_k / moe.experts;
  if (shape.active_parameters < least || shape.active_parameters > shape.parameters) {
    keys.own.fail(fmt::format("with {} of {} experts, active_parameters must be from {} to {}",
                              moe.top_k, moe.experts, grouped(least), grouped(shape.parameters)));
  }
  if (!keys["expert_hidden"])
    moe.hidden = width_for(shape.expert_parameters(), 1.0 * moe.layers * moe.experts, shape);
}

void count_dense(const ShapeKeys& keys, ModelShape& shape) {
  for (const std::string_view key : expert_keys().names()) {
    keys[key].forbid("applies only to a model with experts; give experts, or remove it");
  }
  if (!keys["parameters"]) {
    // Attention has 4 square matrices, and a feed-forward block four times as wide has 8.
    shape.parameters = keys["ffn_hidden"] ? count_parameters(shape, false)
                                          : 12.0 * shape.layers * shape.hidden * shape.hidden;
  } else {
    shape.parameters = parameters_at(keys, "parameters", shape);
    if (!keys["ffn_hidden"]) {
      shape.ffn_hidden = 0;
      const double uncounted =
          keys["vocabulary"] ? 0 : shape.embeddings() * shape.embedding_parameters();
      shape.ffn_hidden = width_for(shape.parameters - count_parameters(shape, false) + uncounted,
                                   shape.layers, shape);
    }
  }
  shape.active_parameters = shape.parameters;
}

ModelShape read_model_shape(const Section& model) {
  if (!model) model.fail("missing; name a preset such as llama3-405b, or give {layers, hidden}");
  if (!model.is_scalar()) model.allow(shape_form().key_names());
  ModelShape shape;
  ShapeKeys keys{model};
  const Section name = model.is_scalar() ? model : model["preset"];
  if (name && same_name(std::filesystem::path(name.text()).extension().string(), ".json")) {
    shape.name = name.text();
    keys.preset = hugging_face_shape(name);
  } else if (name) {
    const Builtin preset = model_preset().read(name);
    shape.name = preset.name;
    keys.preset = parse_section(preset.text, std::string(preset.path))["model"];
  }
  dense_keys().read_into(shape, keys);
  if (!keys["kv_hidden"]) shape.kv_hidden = shape.hidden;
  if (!keys["query_hidden"]) shape.query_hidden = shape.hidden;
  if (!keys["kv_rank"])
    keys["query_rank"].forbid("applies only to latent attention; give kv_rank, or remove it");
  if (shape.value_hidden() <= 0)
    keys.own.fail("latent attention's kv_hidden is the mean of query_hidden and the values' width");
  if (keys["ffn_hidden"]) {
    scale_width(keys, "ffn_hidden", shape, shape.ffn_hidden);
  } else {
    shape.ffn_hidden = width_for(8.0 * shape.hidden * shape.hidden, 1, shape);
  }
  (keys["experts"] ? add_experts : count_dense)(keys, shape);
  return shape;
}

}  // namespace

Takes<ModelShape> model_shape() {
  return {Form::either({model_name_form(), shape_form()}), read_model_shape};
}

Takes<double> value_width() {
  return takes::real().only_if([](double bytes) { return bytes > 0 && bytes <= 16; },
                               "found {}; give the bytes of one value, such as 2 for BF16");
}

}  // namespace fabricsim
