#include "workloads/nccl/costs.hpp"

#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace fabricsim {
namespace {

template <class T>
std::array<std::pair<std::string, T*>, 2> by_key(const std::string& key, ByPath<T>& values) {
  return {{{key + ".scale_up", &values.scale_up}, {key + ".network", &values.network}}};
}

double bare_value(Duration time) { return time.seconds(); }
double bare_value(Bandwidth rate) { return rate.bytes_per_s(); }
double bare_value(Bytes size) { return size.count(); }
double bare_value(double number) { return number; }

}  // namespace

double Parameter::value() const {
  return std::visit([](const auto* field) { return bare_value(*field); }, target);
}

void Parameter::set(double value) const {
  std::visit([&]<class T>(T* field) { *field = T(value); }, target);
}

std::string Parameter::text() const {
  if (kind == Kind::time)
    return fmt::format("{:.4g}us", std::round(Duration(value()) / 1_ns) / 1000);
  if (kind == Kind::size) return fmt::format("{:.0f}B", value());
  if (kind == Kind::rate) return fmt::format("{:.4g}GB/s", Bandwidth(value()) / 1_GBps);
  return fmt::format("{:.4g}", value());
}

std::vector<Parameter> parameters_of(Costs& costs) {
  using enum Parameter::Kind;
  std::vector<Parameter> list;
  const auto add = [&](const std::string& key, Parameter::Kind kind, auto& field) {
    list.push_back({key, kind, &field});
  };
  const auto add_by_path = [&](const std::string& key, Parameter::Kind kind, auto& fields) {
    for (const auto& [path, field] : by_key(key, fields)) add(path, kind, *field);
  };
  for (const auto& [key, link] : by_key("links", costs.links)) {
    add(key + ".latency", time, link->latency);
    add(key + ".efficiency", share, link->efficiency);
    add(key + ".per_message", time, link->per_message);
  }
  for (std::size_t index = 0; index < protocol_names.size(); ++index) {
    const std::string protocol = "protocols." + std::string(protocol_names[index]);
    add(protocol + ".launch", time, costs.protocols[index].launch);
    for (const auto& [key, hop] : by_key(protocol, costs.protocols[index].hop)) {
      add(key + ".latency", time, hop->latency);
      add(key + ".efficiency", share, hop->efficiency);
      add(key + ".channel_rate", rate, hop->channel_rate);
    }
  }
  add("algorithms.ring.channels_per_nic", count, costs.channels_per_nic);
  add("algorithms.ring.per_post", time, costs.per_post);
  add("algorithms.ring.simple_posts", count, costs.simple_posts);
  add_by_path("algorithms.tree.efficiency", share, costs.tree_efficiency);
  add("algorithms.nvls.launch", time, costs.nvls_launch);
  add_by_path("algorithms.nvls.efficiency", share, costs.nvls_efficiency);
  add("algorithms.pat.per_rank", time, costs.pat_per_rank);
  add("algorithms.pat.efficiency", share, costs.pat_efficiency);
  add_by_path("algorithms.alltoall.efficiency", share, costs.alltoall_efficiency);
  add_by_path("algorithms.alltoall.per_peer", time, costs.per_peer);
  add("algorithms.alltoall.per_inline_send", time, costs.per_inline_send);
  add("algorithms.alltoall.largest_inline_send", size, costs.largest_inline_send);
  add_by_path("algorithms.sendrecv.efficiency", share, costs.sendrecv_efficiency);
  add("algorithms.sendrecv.latency", time, costs.send_latency);
  add("algorithms.sendrecv.channels_per_nic", count, costs.sendrecv_channels_per_nic);
  add("algorithms.sendrecv.channel_rate", rate, costs.sendrecv_channel_rate);
  return list;
}

}  // namespace fabricsim
