#include "tests/sim/scene.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/lists.hpp"
#include "fabrics/build.hpp"
#include "sim/shortcuts/fast_run.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {
namespace {

class WrittenSchedule final : public Schedule {
 public:
  WrittenSchedule(std::uint32_t ranks, std::vector<Send> sends)
      : ranks_(ranks), sends_(std::move(sends)) {}

  [[nodiscard]] std::uint32_t rank_count() const override { return ranks_; }
  [[nodiscard]] std::uint32_t lane_count() const override { return 1; }
  [[nodiscard]] std::vector<Stage> stages() const override {
    return std::vector<Stage>(std::ranges::max(sends_, {}, &Send::step).step + 1);
  }
  void sends(std::uint32_t /*lane*/, std::uint32_t step, Rank sender,
             std::vector<Message>& messages) const override {
    for (const Send& send : of(step, sender)) {
      messages.push_back({.to = send.to, .size = send.size, .reduces = send.reduces});
    }
  }
  [[nodiscard]] bool has_dependencies() const override {
    return std::ranges::any_of(sends_, [](const Send& send) { return !send.after.empty(); });
  }
  void prerequisites(MessageId id, std::vector<MessageId>& earlier) const override {
    earlier = of(id.step, id.sender)[id.index].after;
  }

 private:
  [[nodiscard]] std::vector<Send> of(std::uint32_t step, Rank sender) const {
    std::vector<Send> found;
    for (const Send& send : sends_) {
      if (send.step == step && send.from == sender) found.push_back(send);
    }
    return found;
  }

  std::uint32_t ranks_;
  std::vector<Send> sends_;
};

template <class Value>
Value one_of(Random& random, std::initializer_list<Value> values) {
  return values.begin()[random.below(static_cast<std::uint32_t>(values.size()))];
}

}  // namespace

Scene::Scene(const FabricSpec& spec)
    : fabric(build_fabric(spec)), placement(fabric->shape().gpus()) {
  std::iota(placement.begin(), placement.end(), 0);
  workload.groups.push_back(first_ranks(placement.size()));
}

Op& Scene::add_compute(Duration time, const std::vector<Rank>& members) {
  if (!members.empty()) workload.groups.emplace_back(members.begin(), members.end());
  const auto group = static_cast<std::uint32_t>(members.empty() ? 0 : workload.groups.size() - 1);
  return workload.ops.emplace_back(Op{.group = group, .compute = time});
}

Op& Scene::add(const Request& request, const std::vector<Rank>& members) {
  const FabricShape& shape = fabric->shape();
  const auto ranks = static_cast<std::uint32_t>(members.empty() ? shape.gpus() : members.size());
  const bool in_nodes =
      shape.gpus_per_node > 1 && (ranks < 2 || members.empty() || members[1] == members[0] + 1);
  Layout layout =
      in_nodes ? node_layout(ranks, std::min(ranks, shape.gpus_per_node)) : flat_layout(ranks);
  if (members.empty() && !shape.torus_dims.empty()) layout = torus_layout(shape.torus_dims);
  workload.patterns.push_back({make_schedule(request, layout)});
  Op& op = add_compute(Duration(), members);
  op.pattern = static_cast<std::uint32_t>(workload.patterns.size() - 1);
  return op;
}

Op& Scene::add(const std::vector<Send>& sends) {
  workload.patterns.push_back({std::make_shared<WrittenSchedule>(placement.size(), sends)});
  Op& op = add_compute(Duration());
  op.pattern = static_cast<std::uint32_t>(workload.patterns.size() - 1);
  return op;
}

void Scene::shuffle_nodes(Random& random) {
  const std::uint32_t per_node = fabric->shape().gpus_per_node;
  std::vector<std::uint32_t> nodes(fabric->shape().nodes);
  std::iota(nodes.begin(), nodes.end(), 0);
  random.shuffle(nodes);
  for (Rank rank = 0; rank < placement.size(); ++rank) {
    placement[rank] = nodes[rank / per_node] * per_node + rank % per_node;
  }
}

Simulation Scene::simulation() const { return {*fabric, workload, placement, model, observer}; }

Outcome Scene::run(Engine engine) const { return simulate(simulation(), engine); }

Outcome Scene::run_hastily(double first_grid) const {
  return run_fast(
      simulation(), 1,
      {.rate_updates = 0, .repeated_messages = 0, .traced_messages = 0, .first_grid = first_grid});
}

Request allreduce(const std::string& algorithm, Bytes size) {
  return {.algorithm = algorithm, .size = size};
}

Request alltoall(Bytes size) {
  return {.collective = Collective::alltoall, .algorithm = "direct", .size = size};
}

FabricSpec random_fabric(Random& random) {
  const auto type = one_of(random, {&fat_tree_type, &rail_optimized_type, &rail_only_type,
                                    &dual_plane_type, &torus_type});
  FabricSpec spec;
  if (type == &torus_type) {
    spec = specs::torus({2 + random.below(4), 2 + random.below(3)});
    if (random.below(3) == 0) spec.as<TorusSpec>().dims.push_back(2);
  } else {
    spec = specs::cluster(type, 4 + random.below(9), one_of(random, {1U, 2U, 4U}), 8);
    spec.node.scale_up_link = {one_of(random, {80_GBps, 450_GBps}),
                               one_of(random, {200_ns, 500_ns})};
    spec.routing = one_of(random, {Routing::ecmp, Routing::ecmp, Routing::spray});
    spec.as<ClosSpec>().oversubscription = {one_of(random, {1.0, 1.0, 3.0})};
    if (spec.as<ClosSpec>().oversubscription[0] > 1 && type == &rail_only_type) spec.nodes = 12;
    spec.as<ClosSpec>().pxn =
        type == &rail_optimized_type && spec.node.gpus > 1 && random.below(2) == 0;
  }
  spec.link = {one_of(random, {100_Gbps, 400_Gbps}), one_of(random, {100_ns, 500_ns, 3_us})};
  return spec;
}

Bytes random_size(Random& random) { return Bytes(std::exp2(10 + 18 * random.unit())); }

Request random_request(Random& random, std::uint32_t gpus) {
  const Bytes size = random_size(random);
  const std::uint32_t kind = random.below(7);
  if (kind == 0) return alltoall(size);
  if (kind == 1) {
    return {.collective = Collective::moe,
            .algorithm = one_of(random, {"direct", "forwarded"}),
            .moe = {.experts = 2 * gpus,
                    .top_k = 2,
                    .tokens = 64,
                    .hidden = 4096,
                    .skew = random.unit()},
            .seed = random.bits()};
  }
  return allreduce(
      one_of(random, {"ring", "ring", "swing", "swing-latency", "trivance", "trivance-latency"}),
      size);
}

void slow_and_repair(FabricSpec& spec, Random& random, Duration horizon) {
  const bool torus = !build_fabric(spec)->shape().torus_dims.empty();
  for (std::uint32_t count = 1 + random.below(3); count > 0; --count) {
    const std::string place = std::to_string(random.below(4));
    Failure failure = torus ? specs::link_down("gpu" + place + "/+x")
                            : specs::link_down("node" + place + "/nic0");
    if (!torus && random.below(4) == 0) failure = specs::switch_down("leaf0");
    failure.bandwidth = 0.001 * std::pow(500, random.unit());
    failure.at = random.below(2) * random.unit() * horizon / 2;
    failure.until = failure.at + random.unit() * horizon / 2;
    spec.failures.push_back(failure);
  }
}

void check_same(const Outcome& actual, const Outcome& expected) {
  constexpr double promised = 1e-4;
  CHECK(actual.time == near(expected.time, promised));
  CHECK(actual.lower_bound == near(expected.lower_bound, promised));
  const auto largest_gap = [](const std::vector<Bytes>& a, const std::vector<Bytes>& b) {
    double gap = 0;
    for (std::size_t item = 0; item < a.size(); ++item) {
      gap = std::max(gap, std::abs((a[item] - b[item]) / std::max(b[item], 1_B)));
    }
    return gap;
  };
  for (const Outcome* either : {&actual, &expected}) {
    const auto bytes_in = [&](const Outcome& outcome) {
      return mapped(either->links,
                    [&](const LinkTraffic& used) { return outcome.traffic_on(used.link).bytes; });
    };
    CHECK(largest_gap(bytes_in(actual), bytes_in(expected)) < promised);
  }
  CHECK(largest_gap(actual.accounts[0].tier_bytes, expected.accounts[0].tier_bytes) < promised);
  CHECK(largest_gap(actual.accounts[0].sent, expected.accounts[0].sent) < promised);
  CHECK(largest_gap(actual.accounts[0].received, expected.accounts[0].received) < promised);
}

}  // namespace fabricsim
