#include "workloads/training/exchange_plans.hpp"

#include <string_view>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/lists.hpp"

namespace fabricsim {
namespace {

std::vector<std::uint32_t> group_indices(const StepExchange& exchange, WorkloadBuilder& builder) {
  return mapped(exchange.groups, [&](const auto& ranks) { return builder.group(ranks); });
}

}  // namespace

ExchangePlan plan_exchange(const StepExchange& exchange, WorkloadBuilder& builder) {
  ExchangePlan plan{group_indices(exchange, builder)};
  plan.plans = exchange.is_handover() ? builder.plan_transfer(plan.groups, exchange.request.size)
                                      : builder.plan(exchange.request, plan.groups);
  return plan;
}

void check_exchanges(const TrainingSpec& spec, const StepExchanges& step,
                     WorkloadBuilder& builder) {
  for (const StepExchange& exchange : step.all) {
    try {
      if (!exchange.is_handover())
        builder.check(exchange.request, group_indices(exchange, builder));
    } catch (const KeyError& error) {
      // The step made the request, so the blame goes to the field that it was made from.
      if (error.field() == "moe.node_limit") {
        throw KeyError("training.ep", "as the experts are placed, " + error.problem(),
                       error.hint() + ", or keep more of an ep group in each node");
      }
      const std::string_view dimension = name_of(exchange.dimension);
      throw KeyError(spec.algorithms[exchange.dimension].inherited
                         ? "algorithm"
                         : fmt::format("training.algorithms.{}", dimension),
                     fmt::format("for {}, {}", dimension, error.problem()), error.hint());
    }
  }
}

}  // namespace fabricsim
