#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/random.hpp"
#include "fabrics/build.hpp"
#include "sim/analysis/least_time.hpp"
#include "study/results/result_json.hpp"
#include "study/run/least_time.hpp"
#include "tests/study/training_support.hpp"
#include "workloads/training/layout_space.hpp"
#include "workloads/training/plan.hpp"

namespace fabricsim::steps {
namespace {

constexpr const char* open_step = R"(
node: {preset: dgx-h100, gpus: 4, nics: {count: 4}, gpu: {preset: h100, memory: 6GiB}}
fabric: {type: rail-optimized, gpus: 8, radix: 8}
workload:
  training:
    model: {layers: 4, hidden: 4096, heads: 4, vocabulary: 8192}
    sequence: 2048
    global_batch: 4
    layout: best
)";

Settings with(Settings settings, const Settings& more) {
  settings.insert(settings.end(), more.begin(), more.end());
  return settings;
}

Result result_for(const Settings& settings, const std::string& yaml = open_step) {
  return run_point(scenario_of(settings, yaml));
}

Settings random_cluster(Random& random) {
  return {either(random, "fabric.type=rail-optimized", "fabric.type=fat-tree"),
          either(random, "fabric.oversubscription=1", "fabric.oversubscription=3"),
          either(random, "node.nics.bandwidth=400Gbps", "node.nics.bandwidth=50Gbps"),
          either(random, "model.costs=ideal", "model.costs=library"),
          either(random, "host_time=0", "host_time=100us"),
          either(random, "overlap=[dp]", "overlap=[tp]"),
          either(random, "failures=[]", "failures=[{link: node1/nic0, bandwidth: 30%}]")};
}

/// Every setting of the keys but `cp`, written out with no help from the search.
std::vector<Settings> all_layouts() {
  std::vector<Settings> all;
  for (const auto [tp, pp, dp] : {std::array{1, 2, 4},
                                  {1, 4, 2},
                                  {2, 1, 4},
                                  {2, 2, 2},
                                  {2, 4, 1},
                                  {4, 1, 2},
                                  {4, 2, 1},
                                  {1, 3, 2},
                                  {2, 3, 1},
                                  {4, 1, 1}}) {
    for (const char* passes : {"microbatch=1", "microbatch=2", "interleave=2"}) {
      for (const char* sharding : {"none", "fsdp", "zero2", "zero3"}) {
        for (const char* recompute : {"none", "full"}) {
          for (const char* order :
               {"[tp, pp, dp]", "[dp, tp, pp]", "[pp, dp, tp]", "[tp, dp, pp]"}) {
            all.push_back({"layout=null", fmt::format("tp={}", tp), fmt::format("pp={}", pp),
                           fmt::format("dp={}", dp), passes, fmt::format("sharding={}", sharding),
                           fmt::format("recompute={}", recompute), fmt::format("order={}", order)});
          }
        }
      }
    }
  }
  return all;
}

TEST_CASE("the layout search is as good as running every layout, and runs few") {
  Random random(20, GENERATE(range(0, 2)));
  const Settings cluster = with(random_cluster(random), {"cp=1"});
  CAPTURE(cluster);
  std::vector<Duration> times;
  for (const Settings& layout : all_layouts()) {
    try {
      times.push_back(result_for(with(cluster, layout)).timing.value().time);
    } catch (const KeyError&) {  // It does not divide the batch, or fit in memory
    }
  }
  REQUIRE(times.size() > 200);
  const Result found = result_for(cluster);
  REQUIRE(found.layouts);
  CHECK(found.timing->time <= *std::min_element(times.begin(), times.end()) * (1 + 1e-9));
  CHECK(found.layouts->simulated <= times.size() / 4);
  CHECK_FALSE(found.timing->approximate);

  CHECK(result_json(found)["layouts"]["best"][0]["settings"]["order"].is_array());
  const Result stored = result_from_json(result_json(found));
  for (const RankedLayout& ranked : stored.layouts.value().best) {
    Settings chosen = with(cluster, {"layout=null"});
    for (const auto& [key, value] : ranked.settings)
      chosen.push_back(fmt::format("{}={}", key, value));
    CHECK(result_for(chosen).timing.value().time == near(ranked.time));
    CHECK(ranked.time >= found.timing->time);
  }
}

TEST_CASE("no layout is quicker than its bounds") {
  Random random(201, GENERATE(range(0, 16)));
  const auto one_of = [&](const Settings& all) {
    return all[random.below(static_cast<std::uint32_t>(all.size()))];
  };
  const Settings settings =
      with(random_cluster(random),
           {"fabric.gpus=16", "global_batch=16", "check_memory=false",
            one_of({"fabric.routing=ecmp", "fabric.routing=spray", "fabric.routing=adaptive",
                    "workload.placement=random"}),
            one_of({"model={layers: 6, hidden: 2048, heads: 8}",
                    "model={layers: 7, hidden: 2048, heads: 8, expert_hidden: 1024, experts: 8, "
                    "top_k: 2}"}),
            one_of({"schedule=1f1b", "schedule=1f1b", "schedule=zero-bubble", "schedule=dualpipe"}),
            one_of({"gpu_flops=null", "gpu_flops=400TFLOP/s"}),
            one_of({"overlap=[dp]", "overlap=[dp, tp, cp, ep]", "overlap=false"}),
            one_of({"model.sync=rank", "model.sync=receipt", "workload.algorithm=auto"})});
  CAPTURE(settings);
  Scenario scenario = scenario_of(settings, open_step);
  const auto fabric = build_fabric(scenario.fabric);
  scenario.model.costs = costs_of(scenario.workload, scenario.model, scenario.profile);
  const Cluster cluster{*fabric, scenario.model, scenario.profile};
  const PlacementSpec& placement = scenario.workload.placement;
  LayoutSpace space(std::get<TrainingSpec>(scenario.workload.kind), placement, cluster);
  int checked = 0;
  for (int count = 0; count < 1000; ++count) {
    const std::optional<TrainingSpec> layout = space.next_below(Duration(1e9));
    if (!layout || random.below(count / 8 + 1) > 0) continue;
    const Job job = plan_kind(*layout, placement, cluster).at(0);
    const Job outline = plan_outline(*layout, placement, cluster);
    const Duration time =
        simulate({*fabric, job.workload, job.placement, scenario.model}).time * (1 + 1e-9);
    CAPTURE(count);
    CHECK(space.last_bound() <= time);
    CHECK(least_time({*fabric, outline.workload, outline.placement, scenario.model}) <= time);
    CHECK(least_time({*fabric, job.workload, job.placement, scenario.model}) <= time);
    ++checked;
  }
  CHECK(checked > 10);
}

TEST_CASE("the layout search keeps the keys that are given, and tp inside the node") {
  const Settings job = {"node={preset: dgx-h100}",
                        "fabric={type: rail-optimized, gpus: 64}",
                        "model=llama3-70b",
                        "sequence=null",
                        "global_batch=64",
                        "pp=2",
                        "cp=1",
                        "interleave=1",
                        "recompute=selective"};
  const Result found = result_for(job);
  REQUIRE(found.timing);
  CHECK(load(*found.timing, "pp").size == 2);
  CHECK(load(*found.timing, "tp").size > 1);
  CHECK(tier_bytes(*found.timing, "tp", "host") == 0_B);
  CHECK(found.timing->training->memory->total() <= 80_GiB);
  for (const RankedLayout& ranked : found.layouts.value().best)
    CHECK(std::ranges::count(ranked.settings, RankedLayout::Setting("recompute", "selective")) ==
          1);
  CHECK(least_time(scenario_of(job, open_step)) <= found.timing->time);
}

TEST_CASE("the layout search tries giving the embeddings chunks of their own") {
  const Settings job = {"node={preset: dgx-h100}",
                        "fabric={type: rail-optimized, gpus: 16}",
                        "model=llama3-8b",
                        "sequence=null",
                        "global_batch=16",
                        "tp=1",
                        "cp=1",
                        "pp=2"};
  CHECK(result_for(job).timing.value().time <=
        result_for(with(job, {"layout=null", "interleave=17"})).timing.value().time);
}

TEST_CASE("a layout search that finds nothing says why") {
  CHECK_THROWS_WITH(result_for({"model=llama3-405b"}), mentions("fits in memory"));
  CHECK_THROWS_WITH(result_for({"tp=3"}), mentions("does not divide the 4 attention heads"));
  CHECK_THROWS_WITH(result_for({"node={gpus: 4}"}), mentions("names no GPU"));
  CHECK_THROWS_WITH(result_for({"layout=fastest"}), mentions("best"));
}

TEST_CASE("a large best leaves out only candidates that are proved slower") {
  const Settings settings = {"node={preset: dgx-h100}", "fabric={type: rail-optimized, gpus: 2048}",
                             "workload={collective: allreduce, algorithm: best, size: 1GiB}",
                             "model.costs=library"};
  const Result found = result_for(settings);
  REQUIRE_FALSE(found.ruled_out.empty());
  for (const RuledOut& candidate : found.ruled_out)
    CHECK(candidate.least_time > found.timing->time);
  const RuledOut& slower = found.ruled_out.front();
  CHECK(result_for(with(settings, {"workload.algorithm=" + slower.algorithm})).timing->time >=
        slower.least_time * 0.995);
}

}  // namespace
}  // namespace fabricsim::steps
