#include "study/results/token_prices.hpp"

#include <cmath>
#include <map>

#include <fmt/core.h>

#include "core/format.hpp"
#include "fabrics/build.hpp"

namespace fabricsim {

Warnings gpu_price_warnings(const TrainingSpec& step, const Prices& prices) {
  if (prices.gpu_usd || !step.gpu) return {};
  const auto kind_of = [](const GpuSpec& gpu) {
    return fmt::format("{} TFLOP/s and {}", grouped(gpu.flops / 1e12), to_text(gpu.memory));
  };
  const auto h100 =
      std::ranges::find_if(gpu_presets(), [](const auto& of) { return of.first == "h100"; });
  if (kind_of(*step.gpu) == kind_of(h100->second)) return {};
  return {
      {default_gpu_price, "the bill and the price of tokens take an H100's price for a GPU of " +
                              kind_of(*step.gpu) + "; set fabric.prices.gpu_usd, and gpu_w"}};
}

Inventory cluster_inventory(const Scenario& scenario, const FabricShape& shape) {
  return cluster_inventory(scenario.fabric, scenario.storage, shape);
}

Inventory cluster_inventory(const FabricSpec& spec, const StorageSpec& storage,
                            const FabricShape& shape) {
  Inventory inventory = take_inventory(spec);
  if (storage.nodes.empty()) return inventory;
  inventory.gpus -= static_cast<std::uint32_t>(storage.nodes.size()) * shape.gpus_per_node;
  price(inventory, spec.prices);
  inventory.bill.assumptions += " Of storage, only the NICs and the network are priced.";
  return inventory;
}

Warnings cluster_warnings(const Fabric& fabric, const FabricSpec& spec,
                          const StorageSpec& storage) {
  Warnings warnings = fabric.warnings();
  if (storage.nodes.empty()) return warnings;
  std::erase_if(warnings, [](const Warning& of) { return of.code == "building-power"; });
  add_warnings(warnings, building_warnings(cluster_inventory(spec, storage, fabric.shape()), spec));
  return warnings;
}

void price_tokens(Result& result, const Job& job, const Scenario& scenario,
                  const FabricShape& shape) {
  RunTiming& timing = result.timing.value();
  if (!timing.training && timing.jobs.empty()) return;
  const Bill bill = cluster_inventory(scenario, shape).bill;
  std::map<std::uint32_t, double> ranks_on_node;  // Jobs that share a node pay by their ranks
  for (const GpuId gpu : job.placement) ++ranks_on_node[shape.node_of(gpu)];
  const auto price_of = [&](const Job& payer, double tokens_per_s,
                            const std::optional<Reliability>& life) -> std::optional<double> {
    if (const auto* const step = std::get_if<StepPlan>(&payer.plan))
      add_warnings(result.warnings, gpu_price_warnings(step->spec, scenario.fabric.prices));
    const double gpus_held = sum_of(payer.placement, [&](GpuId gpu) {
      return shape.gpus_per_node / ranks_on_node[shape.node_of(gpu)];
    });
    const double kept = tokens_per_s * (life ? life->goodput.value_or(1) : 1);
    const double usd = 1e6 * gpus_held * bill.usd_per_gpu_second() / kept;
    return std::isfinite(usd) ? std::optional(usd) : std::nullopt;
  };
  if (timing.training) {
    timing.usd_per_million_tokens =
        price_of(job, timing.training->tokens_per_s, timing.reliability);
  }
  for (std::size_t index = 0; index < timing.jobs.size(); ++index) {
    JobTime& each = timing.jobs[index];
    if (!each.tokens_per_s) continue;
    each.usd_per_million_tokens =
        price_of(*job.parts[index].job, *each.tokens_per_s, each.reliability);
  }
}

}  // namespace fabricsim
