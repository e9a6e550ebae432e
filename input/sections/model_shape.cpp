#include <cmath>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/parse.hpp"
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

const Keys<ModelShape>& dense_keys() {
  static const Keys<ModelShape> keys{
      {"preset", model_preset().form, "Start from this model; keys beside it override"},
      {"layers", &ModelShape::layers, takes::count(1, most_layers).required(),
       "Transformer layers"},
      {"hidden", &ModelShape::hidden, takes::count(1, most_width).required(), "Values per token"},
      {"heads", &ModelShape::heads, takes::count(1, most_width), "Attention heads"},
      {"kv_hidden", &ModelShape::kv_hidden, takes::count(1, most_width),
       "Width of a token's keys, and of its values"},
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

void add_experts(const ShapeKeys& keys, ModelShape& shape) {
  if (!keys["experts"]) {
    for (const std::string_view key : expert_keys().names()) {
      keys[key].forbid("applies only to a model with experts; give experts, or remove it");
    }
    return;
  }
  shape.moe = read_experts(keys, shape);
  if (!keys["parameters"] || !keys["active_parameters"]) {
    keys.own.fail(
        "a model with experts needs parameters and active_parameters, such as 671B and 37B");
  }
  shape.active_parameters = parameters_at(keys, "active_parameters", shape);
  const double least = shape.parameters * shape.moe->top_k / shape.moe->experts;
  if (shape.active_parameters < least || shape.active_parameters > shape.parameters) {
    keys.own.fail(fmt::format("with {} of {} experts, active_parameters must be from {} to {}",
                              shape.moe->top_k, shape.moe->experts, grouped(least),
                              grouped(shape.parameters)));
  }
}

ModelShape read_model_shape(const Section& model) {
  if (!model) model.fail("missing; name a preset such as llama3-405b, or give {layers, hidden}");
  if (!model.is_scalar()) model.allow(shape_form().key_names());
  ModelShape shape;
  ShapeKeys keys{model};
  if (const Section name = model.is_scalar() ? model : model["preset"]) {
    const Builtin preset = model_preset().read(name);
    shape.name = preset.name;
    keys.preset = parse_section(preset.text, std::string(preset.path))["model"];
  }
  dense_keys().read_into(shape, keys);
  if (!keys["kv_hidden"]) shape.kv_hidden = shape.hidden;
  // Attention has 4 square matrices, and a feed-forward block four times as wide has 8.
  shape.parameters = keys["parameters"] ? parameters_at(keys, "parameters", shape)
                                        : 12.0 * shape.layers * shape.hidden * shape.hidden;
  shape.active_parameters = shape.parameters;
  add_experts(keys, shape);
  return shape;
}

}  // namespace

Takes<ModelShape> model_shape() {
  return {Form::either({model_preset().form, shape_form()}), read_model_shape};
}

Takes<double> value_width() {
  return takes::real().only_if([](double bytes) { return bytes > 0 && bytes <= 16; },
                               "found {}; give the bytes of one value, such as 2 for BF16");
}

}  // namespace fabricsim
