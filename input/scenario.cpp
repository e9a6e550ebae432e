#include "input/scenario.hpp"

#include "input/formats/formats.hpp"
#include "input/sections/sections.hpp"

namespace fabricsim {
namespace {

const Keys<Scenario>& scenario_keys() {
  static const Keys<Scenario> keys{
      {"profile", takes::text().form, "A file that `calibrate` wrote, or a built-in profile"},
      {"node", node_keys().form(), "One scale-up domain; without it, one GPU with one NIC"},
      {"fabric", fabric_form(), "The network between nodes"},
      {"failures", failure_list().form, "Parts that are down or slow"},
      {"workload", &Scenario::workload, workload_section(), "What the GPUs do"},
      {"model", &Scenario::model, takes::section(model_keys()), "The timing model"},
      {"reliability", &Scenario::reliability, reliability_section(),
       "Node failures over a job's life"},
  };
  return keys;
}

}  // namespace

Form scenario_form() { return scenario_keys().form(); }

Scenario read_scenario(const Section& root) {
  if (!root["fabric"]) root["fabric"].fail("missing; give one, such as {type: fat-tree, gpus: 64}");
  if (!root["workload"]) {
    root["workload"].fail("missing; give one, such as {collective: allreduce, size: 1GiB}");
  }
  return root.locating([&] {
    Scenario scenario{.fabric = read_fabric(root)};
    scenario.profile = read_profile(root, scenario.fabric);
    scenario_keys().read_into(scenario, root);
    std::optional<GpuSpec> gpu;
    if (root["node"]["gpu"]) gpu = gpu_section().read(root["node"]["gpu"]);
    if (auto* const step = std::get_if<TrainingSpec>(&scenario.workload.kind)) {
      step->gpu = gpu;
      step->gpu_efficiency = scenario.profile.gpu_efficiency;
    }
    return scenario;
  });
}

}  // namespace fabricsim
