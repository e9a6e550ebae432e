#include <algorithm>

#include "fabrics/spec.hpp"
#include "input/formats/formats.hpp"
#include "input/keys.hpp"
#include "input/value.hpp"

namespace fabricsim {
namespace {

/// Refuses the keys of `section`, and of the maps below it, that lead to no parameter.
void allow_only_parameters(const Section& section, const std::string& prefix,
                           const std::vector<Parameter>& parameters) {
  std::vector<std::string_view> children;
  for (const Parameter& parameter : parameters) {
    if (!parameter.key.starts_with(prefix)) continue;
    const std::string_view rest = std::string_view(parameter.key).substr(prefix.size());
    const std::string_view child = rest.substr(0, rest.find('.'));
    if (children.empty() || children.back() != child) children.push_back(child);
  }
  if (children.empty()) return;
  section.allow(children);
  for (const std::string_view child : children) {
    allow_only_parameters(section[child], prefix + std::string(child) + ".", parameters);
  }
}

double read_parameter(const Section& given, Parameter::Kind kind) {
  if (kind == Parameter::Kind::time) return given.duration().seconds();
  if (kind == Parameter::Kind::size) return takes::size().read(given).count();
  if (kind == Parameter::Kind::rate) return given.bandwidth().bytes_per_s();
  const double value = kind == Parameter::Kind::share ? given.share() : given.real();
  if (value <= 0) given.fail("must be above zero");
  return value;
}

/// Where the scenario gives a parameter of `links`, if it does.
Section stated_link_cost(const Section& root, std::string_view key) {
  const std::string_view field = key.substr(key.rfind('.') + 1);
  const bool scale_up = key.starts_with("links.scale_up.");
  const Section stated = root["node"][scale_up ? "scale_up" : "nics"][field];
  return stated || scale_up ? stated : root["fabric"]["link"][field];
}

void read_costs(const Section& file, const Section& root, Profile& profile) {
  Costs& costs = profile.costs;
  const std::vector<Parameter> parameters = parameters_of(costs);
  for (const std::string section : {"links", "protocols", "algorithms"}) {
    allow_only_parameters(file[section], section + ".", parameters);
  }
  for (const Parameter& parameter : parameters) {
    Section given = file;
    for (const std::string& part : split_key(parameter.key)) given = given[part];
    if (!given) continue;
    const double value = read_parameter(given, parameter.kind);
    if (scenario_overrides(root, parameter.key)) continue;
    parameter.set(value);
    if (!parameter.key.starts_with("links.")) continue;
    if (const Section stated = stated_link_cost(root, parameter.key);
        stated && stated.layer() == Layer::variant) {
      profile.warnings.push_back(
          {"ignored-setting", "the profile's " + parameter.key +
                                  " replaces this variant's; sweep the latency to change it"});
    }
  }
}

const Keys<Library>& library_keys() {
  const auto rating =
      takes::share().only_if([](double share) { return share > 0; }, "must be above zero");
  static const Keys<Library> keys{
      {"tuning", &Library::tuning, takes::one_of<Tuning>(tuning_names),
       "NCCL's table of constants"},
      {"tuner", &Library::tuner, takes::one_of<TunerPlugin>(tuner_names),
       "NCCL's own, or a map of AWS's that overrides it"},
      {"before_2_23", &Library::before_2_23, takes::flag(), "Choose as NCCL did before PAT"},
      {"arm_cpu", &Library::arm_cpu, takes::flag(), "Whether the hosts' CPUs are Arm's"},
      {"amd_cpu", &Library::amd_cpu, takes::flag(), "Whether the hosts' CPUs are AMD's"},
      {"ll128_on_network", &Library::ll128_on_network, takes::flag(), "Allow LL128 between nodes"},
      {"nvls", &Library::nvls, takes::flag(), "Allow reducing in the scale-up switch"},
      {"tree_rating", &Library::tree_rating, rating, "The rate found for trees, over rings'"},
      {"plugin_latency", &Library::plugin_latency, takes::time(), "Of a hop, as NCCL is told"},
  };
  return keys;
}

/// Only runs of collectives count. A source that gives no sizes is taken to have had them all.
void read_source(const Section& source, std::vector<MeasuredRuns>& measured) {
  const auto name = std::ranges::find(collective_names, source["measures"].text(""));
  if (name == collective_names.end()) return;
  MeasuredRuns runs{static_cast<Collective>(name - collective_names.begin()),
                    source["nodes"].count(1, Section::any_count, 1),
                    source["gpus_per_node"].count(1, Section::any_count, 1)};
  if (source["smallest"]) runs.smallest = takes::size().read(source["smallest"]);
  if (source["largest"]) runs.largest = takes::size().read(source["largest"]);
  measured.push_back(runs);
}

}  // namespace

Profile read_profile(const Section& root, FabricSpec& fabric) {
  Profile profile = default_profile(fabric);
  if (!root["profile"]) return profile;

  const Section file = root["profile"].document();
  if (file["version"].count(1, Section::any_count, profile_version) != profile_version) {
    file["version"].fail("this release reads profiles of version 1; run calibrate again");
  }
  // The scenario's reader has already merged `node`, `fabric` and `model`.
  file.allow({"version", "name", "links", "protocols", "algorithms", "library", "measured_tiers",
              "gpu_efficiency", "warnings", "undetermined", "residuals", "sources", "node",
              "fabric", "model"});
  const auto is_filled = [&](const char* key) { return !file[key].keys().empty(); };
  constexpr std::array parts{"links", "protocols", "algorithms", "library",
                             "node",  "fabric",    "model"};
  if (std::ranges::none_of(parts, is_filled) && !file["measured_tiers"] &&
      !file["gpu_efficiency"]) {
    root["profile"].reject(
        "{} holds no costs; write it with `fabricsim calibrate --out`, or remove this key");
  }
  // What a profile of release 0.1.0, which gives only the cost, means by an inline send.
  if (file["algorithms"]["alltoall"]["per_inline_send"]) profile.costs.largest_inline_send = 192_B;
  read_costs(file, root, profile);
  profile.library = library_keys().read(file["library"], profile.library);
  if (file["gpu_efficiency"]) profile.gpu_efficiency = takes::ratio().read(file["gpu_efficiency"]);
  profile.has_library = static_cast<bool>(file["library"]);
  profile.measured_tiers = takes::list(takes::text()).read(file["measured_tiers"]);
  for (const Section& source : file["sources"].items()) read_source(source, profile.measured);
  for (const Section& warning : file["warnings"].items()) {
    warning.allow({"code", "message"});
    profile.warnings.push_back(
        {warning["code"].text(), "in the profile's fit, " + warning["message"].text()});
  }
  apply_link_costs(profile, fabric);
  return profile;
}

bool scenario_overrides(const Section& root, std::string_view key) {
  if (!key.starts_with("links.")) return false;
  const Section stated = stated_link_cost(root, key);
  return stated && stated.layer() >= (key.ends_with("efficiency") ? Layer::file : Layer::sweep);
}

}  // namespace fabricsim
