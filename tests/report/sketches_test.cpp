#include <cstdint>
#include <string>
#include <vector>

#include "study/analysis/study_sketches.hpp"
#include "study/run/run_point.hpp"
#include "study/run/store.hpp"
#include "tests/support/catch.hpp"

namespace fabricsim {

TEST_CASE("a sketch of steps that several sizes share is each one's own, to scale") {
  const Study study = Study::parse(R"(
node: {gpus: 2, scale_up: {bandwidth: 450GB/s}}
fabric: {type: fat-tree, nodes: 8, radix: 8, routing: ecmp}
workload: {collective: allreduce}
sweep:
  workload.algorithm: [ring, tree, hierarchical, halving-doubling, best]
  workload.size: [1KiB, 3KiB, 1MiB, 64MiB]
  model.seed: [1, 2]
)");
  std::vector<Result> results;
  for (std::size_t index = 0; index < study.size(); ++index) {
    results.push_back(run_point(read_scenario(study.point(index).root())));
    label_result(results.back(), study, index);
  }
  const auto shared = sketch_steps(study, Grid(results, &study));
  CHECK(shared.sketches.size() < results.size());
  for (const Result& result : results) {
    CAPTURE(point_label("", result.params));
    const StepSketch& drawn = shared.sketches.at(shared.index_of[result.index].value_or(SIZE_MAX));
    const StepSketch own = StepSketcher()
                               .sketch(read_scenario(study.point(result.index).root()),
                                       result.subject.value_or(Subject()))
                               .value_or(StepSketch());
    REQUIRE(drawn.steps.size() == own.steps.size());
    for (std::size_t step = 0; step < own.steps.size(); ++step) {
      CHECK(drawn.steps[step].load.first_step == own.steps[step].load.first_step);
      CHECK(drawn.steps[step].load.busiest_link == own.steps[step].load.busiest_link);
      CHECK(drawn.steps[step].load.busiest_bytes * (own.size / drawn.size) ==
            near(own.steps[step].load.busiest_bytes));
    }
  }
}

TEST_CASE("a folded fabric shows a failed part wherever it lies") {
  const Study study = Study::parse(R"(
fabric: {type: fat-tree, gpus: 2048, radix: 64}
workload: {collective: allreduce, size: 1KiB}
failures: [{switch: spine17}, {switch: leaf40, at: 1ms}]
)");
  const FabricSketch sketch = sketch_fabric(read_scenario(study.point(0).root()).fabric, true);
  std::vector<std::string> dead;
  std::vector<std::string> impaired;
  for (const FabricSketch::Box& box : sketch.boxes) {
    if (box.row == 0 || box.harm == Harm::none) continue;
    (box.harm == Harm::dead ? dead : impaired).push_back(box.name);
  }
  CHECK(dead == std::vector<std::string>{"spine17"});
  CHECK(impaired == std::vector<std::string>{"leaf40"});
  // Each of 64 leaves has a link to each of 32 spines, and the two switches share one.
  CHECK(sketch.harmed_links.at("leaf_spine").dead == 64);
  CHECK(sketch.harmed_links.at("leaf_spine").impaired == 31);
}

}  // namespace fabricsim
