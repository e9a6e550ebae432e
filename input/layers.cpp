#include <set>

#include "input/input_files.hpp"
#include "input/takes.hpp"

namespace fabricsim {
namespace {

/// The preset file that the section `key` of `root` names, or an empty one.
ValuePtr preset_file(const ValuePtr& root, std::string_view key,
                     const std::shared_ptr<Reading>& reading) {
  static const Takes<Builtin> nodes = takes::preset(BuiltinKind::node);
  static const Takes<Builtin> fabrics = takes::preset(BuiltinKind::fabric);
  const Section section = Section(root, reading)[key];
  if (section.is_scalar()) {
    section.fail("found " + in_quotes(section.text()) +
                 ", but need a section; a preset is written {preset: NAME}");
  }
  const Section name = section["preset"];
  if (!name) return freeze({Value::Kind::map, root->origin});
  return reading->files->preset((key == "node" ? nodes : fabrics).read(name));
}

/// What the presets that `root` names give for the section `key`. A preset may name another.
ValuePtr preset_section(const ValuePtr& root, std::string_view key,
                        const std::shared_ptr<Reading>& reading) {
  const ValuePtr file = preset_file(root, key, reading);
  const ValuePtr own = file->find(key);
  if (!own) return nullptr;
  // A choice made inside a preset must not pass for the user's own.
  const auto inner = std::make_shared<Reading>(Reading{reading->files});
  return merged(preset_section(file, key, inner), own);
}

/// The node of the scenario's own node preset, or else the one that its fabric preset brings.
ValuePtr preset_node(const ValuePtr& root, bool node_replaced,
                     const std::shared_ptr<Reading>& reading) {
  if (ValuePtr own = preset_section(root, "node", reading); own || node_replaced) return own;
  const ValuePtr fabric = preset_file(root, "fabric", reading);
  const auto inner = std::make_shared<Reading>(Reading{reading->files});
  return merged(preset_section(fabric, "node", inner), fabric->find("node"));
}

/// Whether the override decides what lies beneath the file, and so must be applied first.
bool picks_lower_layers(const Override& change) {
  return change.path.size() == 1 || (change.path.size() == 2 && change.path[1] == "preset");
}

ValuePtr without_preset(const ValuePtr& section) {
  if (!is_map(section) || !section->find("preset")) return section;
  Value copy = *section;
  copy.erase("preset");
  return freeze(std::move(copy));
}

/// `fabric.nodes` and `fabric.gpus` are one setting, so the later layer's stands alone.
ValuePtr with_one_size(const ValuePtr& root) {
  const ValuePtr fabric = root->find("fabric");
  const ValuePtr nodes = fabric ? fabric->find("nodes") : nullptr;
  const ValuePtr gpus = fabric ? fabric->find("gpus") : nullptr;
  if (!nodes || !gpus || nodes->origin.layer == gpus->origin.layer) return root;
  if (nodes->kind == Value::Kind::null || gpus->kind == Value::Kind::null) return root;
  Value copy = *fabric;
  copy.erase(nodes->origin.layer < gpus->origin.layer ? "nodes" : "gpus");
  return Override{{"fabric"}, freeze(std::move(copy))}.applied_to(root);
}

/// Nothing but its own preset lies beneath a section that an override replaced whole.
ValuePtr with_lower_layers(const ValuePtr& file,
                           const std::set<std::string_view>& replaced_sections,
                           const std::shared_ptr<Reading>& reading) {
  const Section profile_name = Section(file, reading)["profile"];
  const ValuePtr profile =
      profile_name ? reading->files->document(*profile_name.file(), Layer::profile) : nullptr;

  Value root = *file;
  for (const std::string_view key : {"node", "fabric", "model"}) {
    const ValuePtr own = file->find(key);
    const bool replaced = replaced_sections.contains(key);
    ValuePtr lower;
    if (key == "node") lower = preset_node(file, replaced, reading);
    if (key == "fabric") lower = preset_section(file, key, reading);
    // A profile tunes the node that a scenario has; it does not bring one.
    if (profile && !replaced && (key != "node" || lower || own)) {
      lower = merged(lower, profile->find(key));
    }
    if (const ValuePtr all = merged(lower, own)) {
      root.set(key, key == "model" ? all : without_preset(all));
    }
  }
  return freeze(std::move(root));
}

}  // namespace

ValuePtr resolve_layers(ValuePtr file, const std::vector<const Override*>& overrides,
                        const std::shared_ptr<Reading>& reading) {
  std::vector<const Override*> later;
  std::set<std::string_view> replaced;
  for (const Override* change : overrides) {
    std::erase_if(later, [change](const Override* earlier) { return change->hides(*earlier); });
    if (change->path.size() == 1) replaced.insert(change->path[0]);
    if (picks_lower_layers(*change)) {
      file = change->applied_to(file);
    } else {
      later.push_back(change);
    }
  }
  ValuePtr root = with_lower_layers(file, replaced, reading);
  for (const Override* change : later) root = change->applied_to(root);
  return with_one_size(root);
}

}  // namespace fabricsim
