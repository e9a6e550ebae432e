
#include <nlohmann/json.hpp>

#include "core/table.hpp"
#include "input/builtin.hpp"
#include "report/text/outputs.hpp"

namespace fabricsim {
namespace {

struct PresetKind {
  BuiltinKind kind;
  std::string_view name;
  std::string_view heading;
};

constexpr std::array<PresetKind, 5> preset_kinds = {{
    {BuiltinKind::node, "node", "node: {preset: NAME}"},
    {BuiltinKind::fabric, "fabric", "fabric: {preset: NAME}"},
    {BuiltinKind::model, "model", "training: {model: NAME}"},
    {BuiltinKind::profile, "profile", "profile: NAME"},
    {BuiltinKind::example, "example", "fabricsim run NAME"},
}};

std::string summary_of(const Builtin& builtin) {
  return parse_section(builtin.text, std::string(builtin.path))["name"].text("");
}

Json preset_json(const PresetKind& kind, const Builtin& builtin) {
  return {{"name", builtin.name},
          {"kind", kind.name},
          {"summary", summary_of(builtin)},
          {"yaml", builtin.text}};
}

}  // namespace

std::string preset_list(bool as_json) {
  Json json = {{"version", 1}, {"presets", Json::array()}};
  std::string text;
  for (const PresetKind& kind : preset_kinds) {
    const std::vector<Builtin> all = builtins(kind.kind);
    Table table({{std::string(kind.heading)}, {std::string(kind.name) + "s"}});
    for (const Builtin& builtin : all) {
      table.add_row({std::string(builtin.name), summary_of(builtin)});
      json["presets"].push_back(preset_json(kind, builtin));
    }
    if (!all.empty()) text += table.text() + "\n";
  }
  return (as_json ? json_text(json) : text + "`fabricsim presets NAME` prints one.") + '\n';
}

std::string preset_text(const std::string& wanted, bool as_json) {
  if (const auto text = wanted.starts_with("data/") ? builtin_text(wanted) : std::nullopt) {
    const Json file = {{"name", wanted}, {"kind", "data"}, {"text", *text}};
    const Json json = {{"version", 1}, {"presets", Json::array({file})}};
    return as_json ? json_text(json) + "\n" : std::string(*text);
  }
  std::vector<std::string_view> names;
  for (const PresetKind& kind : preset_kinds) {
    std::string_view name = wanted;
    if (name.starts_with(std::string(kind.name) + "/")) name.remove_prefix(kind.name.size() + 1);
    if (const auto found = find_builtin(kind.kind, name)) {
      const Json json = {{"version", 1}, {"presets", {preset_json(kind, *found)}}};
      return as_json ? json_text(json) + "\n" : std::string(found->text);
    }
    for (const Builtin& builtin : builtins(kind.kind)) names.push_back(builtin.name);
  }
  const auto nearest = nearest_name(wanted, names);
  throw InputError(
      in_quotes(wanted) + " is not a preset or an example",
      nearest ? "did you mean " + std::string(*nearest) + "?" : "`fabricsim presets` lists them");
}

}  // namespace fabricsim
