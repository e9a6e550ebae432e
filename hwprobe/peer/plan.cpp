#include "hwprobe/peer/plan.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "hwprobe/json.hpp"
#include "hwprobe/sampling.hpp"
#include "hwprobe/topology/index_list.hpp"

namespace fabricsim {
namespace {

Transfer read_planned_transfer(const JsonField& field) {
  field.allow_only({"kind", "src", "dst", "sizes_bytes"});
  auto transfer = field.as<Transfer>();
  std::set<int> gpus(transfer.peers.begin(), transfer.peers.end());
  gpus.insert(transfer.gpu);
  if (gpus.size() != transfer.peers.size() + 1) {
    field["dst"].refuse("GPUs that differ from src and from each other");
  }
  const std::set<Bytes> sizes(transfer.sizes.begin(), transfer.sizes.end());
  if (sizes.empty() || sizes.size() > most_sizes) {
    field["sizes_bytes"].refuse(fmt::format("1 to {} sizes", most_sizes));
  }
  transfer.sizes.assign(sizes.begin(), sizes.end());
  return transfer;
}

}  // namespace

std::vector<Transfer> all_transfers(const std::vector<int>& gpus, const std::vector<Bytes>& sizes) {
  std::vector<Transfer> transfers;
  for (const int gpu : gpus) {
    std::vector<int> peers = gpus;
    std::erase(peers, gpu);
    for (const int peer : peers) {
      transfers.push_back({TransferKind::one_way, gpu, {peer}, sizes});
      if (gpu < peer) transfers.push_back({TransferKind::both_ways, gpu, {peer}, sizes});
    }
    transfers.push_back({TransferKind::host_to_device, gpu, {}, sizes});
    transfers.push_back({TransferKind::device_to_host, gpu, {}, sizes});
    if (peers.size() > 1) transfers.push_back({TransferKind::fan_out, gpu, peers, sizes});
  }
  std::ranges::stable_sort(transfers, {}, &Transfer::kind);
  return transfers;
}

std::string plan_text(const std::vector<Transfer>& transfers) {
  std::string lines;
  for (const Transfer& transfer : transfers) {
    lines += (lines.empty() ? "  " : ",\n  ") + probe_json_text(json_of(transfer), -1);
  }
  return fmt::format("{{\"version\": {}, \"transfers\": [\n{}\n]}}\n", probe_format_version, lines);
}

std::vector<Transfer> read_plan(std::string_view text, const std::string& source) {
  const Json document = parse_versioned_json(text, source);
  const JsonField root(document, source);
  root.allow_only({"version", "transfers"});
  std::vector<Transfer> transfers;
  for (const JsonField& item : root["transfers"].items())
    transfers.push_back(read_planned_transfer(item));
  if (transfers.empty()) root["transfers"].refuse("at least one transfer");
  return transfers;
}

std::string route_text(const Transfer& transfer) {
  if (transfer.kind == TransferKind::host_to_device) return fmt::format("host -> {}", transfer.gpu);
  if (transfer.kind == TransferKind::device_to_host) return fmt::format("{} -> host", transfer.gpu);
  return fmt::format("{} {} {}", transfer.gpu,
                     transfer.kind == TransferKind::both_ways ? "<->" : "->",
                     index_list_text(transfer.peers));
}

}  // namespace fabricsim
