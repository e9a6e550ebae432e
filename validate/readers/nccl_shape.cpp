#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include <fmt/core.h>

#include "validate/readers/nccl_table.hpp"

namespace fabricsim {
namespace {

std::optional<JobShape> shape_from_ranks(const NcclTable& table, Collective collective,
                                         const Log& log) {
  if (table.ranks.empty()) return std::nullopt;
  const auto& [last_rank, last] = *table.ranks.rbegin();
  if (!table.agrees_with_busbw(collective, last_rank + 1)) return std::nullopt;
  if (table.ranks.size() == last_rank + 1) {
    if (table.ranks_elided) return std::nullopt;
    std::map<std::string, std::uint32_t> hosts;
    for (const auto& [rank, listed] : table.ranks) ++hosts[listed.host];
    const std::uint32_t first = hosts.begin()->second;
    if (std::ranges::any_of(hosts, [&](const auto& host) { return host.second != first; })) {
      log.fail(table.line, "the nodes hold unequal numbers of ranks; measure with as many on each");
    }
    return JobShape{static_cast<std::uint32_t>(hosts.size()), first};
  }
  // The middle of the list is missing, but its last rank has the last device of a node.
  if (last.device == 0 || last.device > last_rank || (last_rank + 1) % (last.device + 1) != 0) {
    return std::nullopt;
  }
  return JobShape{static_cast<std::uint32_t>((last_rank + 1) / (last.device + 1)),
                  static_cast<std::uint32_t>(last.device + 1)};
}

/// Without a list of ranks, busbw may still show that one process had them all.
std::optional<JobShape> shape_of_one_process(const NcclTable& table, Collective collective) {
  const std::uint64_t gpus = table.gpus_per_process;
  if (!table.agrees_with_busbw(collective, gpus) || table.agrees_with_busbw(collective, 2 * gpus)) {
    return std::nullopt;
  }
  return JobShape{1, static_cast<std::uint32_t>(gpus)};
}

/// rccl-tests counts its processes rightly, but writes "nodes": 1 however many they ran on.
JobShape shape_from_counts(const NcclTable& table, Collective collective, const Log& log) {
  const LogHints& hints = log.hints();
  const std::uint64_t ranks = table.processes * table.gpus_per_process;
  if (!table.agrees_with_busbw(collective, ranks)) {
    log.fail(table.line, fmt::format("busBw is not that of {} over the {} GPUs stated",
                                     name_of(collective), ranks));
  }
  std::uint64_t hosts = table.processes == 1     ? 1
                        : table.stated_nodes > 1 ? table.stated_nodes
                                                 : hints.nodes;
  Warnings warnings;
  if (hosts == 0) {
    const std::string doubt = "rccl-tests writes \"nodes\": 1 for any job";
    if (ranks > hints.scenario_gpus_per_node) {
      log.fail(table.line, fmt::format("{}, and this one has {} GPUs; pass --nodes", doubt, ranks));
    }
    hosts = 1;
    warnings.push_back(log.warning(
        "assumed-nodes", table.line,
        fmt::format("{}; its {} GPUs are taken to share a node, unless --nodes says otherwise",
                    doubt, ranks)));
  }
  if (table.processes % hosts != 0) {
    log.fail(table.line, fmt::format("its {} processes do not divide among {} nodes; check --nodes",
                                     table.processes, hosts));
  }
  return {static_cast<std::uint32_t>(hosts), static_cast<std::uint32_t>(ranks / hosts), warnings};
}

/// busbw shows only the number of ranks, and for some collectives not even that.
Warnings doubts_of_fullest(const NcclTable& table, Collective collective, std::uint32_t gpus,
                           const Log& log) {
  const std::uint32_t nodes = log.hints().nodes;
  const std::uint32_t full = log.hints().scenario_gpus_per_node;
  std::string doubt;
  if (table.agrees_with_busbw(collective, std::uint64_t{nodes} * (gpus / 2))) {
    doubt = "busbw would allow fewer GPUs too; pass --gpus-per-node";
  } else if (nodes > 1 && gpus < full && full <= most_gpus_in_a_host) {
    doubt = fmt::format(
        "the scenario's nodes have {}, and fewer, fuller nodes give the same busbw; give --nodes a "
        "count for each file, as in --nodes 1,2, or confirm with --gpus-per-node",
        full);
  } else {
    return {};
  }
  return {log.warning("assumed-nodes", table.line,
                      fmt::format("read as {} x {} GPUs, but {}", nodes, gpus, doubt))};
}

/// Takes the fullest nodes that busbw allows, unless a flag gives their GPUs.
JobShape shape_from_hints(const NcclTable& table, Collective collective, const Log& log) {
  const LogHints& hints = log.hints();
  if (hints.nodes == 0) {
    log.fail(table.line,
             table.ranks.empty()
                 ? "the log has no list of ranks; pass --nodes"
                 : fmt::format("the list of ranks is cut short, or busbw is not that of {} over "
                               "the ranks listed; pass --nodes or --collective",
                               name_of(collective)));
  }
  const bool given = hints.gpus_per_node > 0;
  const std::uint32_t most = given ? hints.gpus_per_node : hints.scenario_gpus_per_node;
  for (std::uint32_t gpus = most; gpus >= (given ? most : 1); --gpus) {
    if (table.agrees_with_busbw(collective, std::uint64_t{hints.nodes} * gpus)) {
      return {hints.nodes, gpus,
              given ? Warnings() : doubts_of_fullest(table, collective, gpus, log)};
    }
  }
  log.fail(table.line,
           fmt::format("busbw is {:.4g} times algbw, which {} does not give on {} nodes "
                       "of {}{} GPUs; check --nodes, --gpus-per-node and --collective",
                       table.least_bus_factor, name_of(collective), hints.nodes,
                       given ? "" : "up to ", most));
}

}  // namespace

JobShape job_shape_of(const NcclTable& table, Collective collective, const Log& log) {
  if (table.processes > 0) return shape_from_counts(table, collective, log);
  std::optional<JobShape> shape = shape_from_ranks(table, collective, log);
  if (!shape) shape = shape_of_one_process(table, collective);
  return shape ? *shape : shape_from_hints(table, collective, log);
}

}  // namespace fabricsim
