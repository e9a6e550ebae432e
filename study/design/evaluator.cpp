#include "study/design/evaluator.hpp"

#include <nlohmann/json.hpp>

#include "core/memory.hpp"
#include "fabrics/build.hpp"
#include "input/input_files.hpp"
#include "study/results/token_prices.hpp"
#include "study/run/least_time.hpp"
#include "study/run/store.hpp"
#include "study/run/workers.hpp"

namespace fabricsim {
namespace {

/// A job pays for at least the GPUs of its ranks, and keeps at most all of its tokens.
double least_token_price(const Scenario& scenario, const TrainingSpec& step, Duration time) {
  const std::unique_ptr<Fabric> fabric = build_fabric(scenario.fabric);
  const std::size_t ranks = check_jobs(scenario.workload, *fabric, scenario.model.seed).size();
  const Bill bill = cluster_inventory(scenario, fabric->shape()).bill;
  return 1e6 * static_cast<double>(ranks) * bill.usd_per_gpu_second() * time.seconds() /
         step.tokens();
}

Json bound_json(const Point& point) {
  const Scenario scenario = read_scenario(point.root());
  const Duration time = point.root().locating([&] { return least_time(scenario); });
  const auto* const step = std::get_if<TrainingSpec>(&scenario.workload.kind);
  const bool priced = step != nullptr && !searches_layouts(point);
  return {{"time_s", time.seconds()},
          {"usd_per_million_tokens", priced ? least_token_price(scenario, *step, time) : 0}};
}

/// Nothing if the record is damaged.
std::optional<PointBound> bound_from(const Json& json) {
  for (const char* key : {"time_s", "usd_per_million_tokens"}) {
    if (!json.contains(key) || !json[key].is_number() || json[key].get<double>() < 0) return {};
  }
  return {{Duration(json["time_s"].get<double>()), json["usd_per_million_tokens"].get<double>()}};
}

}  // namespace

Evaluator::Evaluator(StudyOptions options) : options_(std::move(options)) { options_.shard = {}; }

bool Evaluator::stopped() const {
  return !store_error_.empty() || (options_.stop && options_.stop());
}

std::vector<std::optional<PointBound>> Evaluator::bound(const std::vector<Point>& points) {
  std::vector<std::optional<PointBound>> bounds(points.size());
  if (points.empty() || stopped()) return bounds;
  std::optional<Store> store;
  if (!options_.folder.empty()) store.emplace(options_.folder, Study::of(points), options_.engine);
  std::vector<std::size_t> to_do;
  for (std::size_t index = 0; index < points.size(); ++index) {
    if (store) bounds[index] = bound_from(store->stored_bound(index));
    if (!bounds[index]) to_do.push_back(index);
  }
  const std::size_t reused = points.size() - to_do.size();
  Progress progress{.total = points.size(), .reused = reused, .finished = reused};

  const auto collect = [&](const TaskEnd& end) {
    ++progress.finished;
    if (end.error) {  // Unless the input is at fault, the run may still succeed
      const bool invalid = end.error->code() == ErrorCode::bad_input;
      bounds[end.task] = PointBound{.invalid = invalid ? end.error->what() : ""};
      return true;
    }
    const Json json = Json::parse(end.text);
    bounds[end.task] = bound_from(json).value_or(PointBound());
    try {
      if (store) store->save_bound(end.task, json);
    } catch (const Error& error) {
      store_error_ = error.what();
    }
    return store_error_.empty();
  };
  const WorkerPool pool{
      .workers = options_.jobs == 0 ? available_cores() : options_.jobs,
      .memory = available_memory(),
      .work = [&](std::size_t index,
                  const TaskLink& /*link*/) { return json_text(bound_json(points[index]), -1); },
      .ended = collect,
      .tick =
          [&](double /*under_way*/) {
            if (options_.progress) options_.progress(progress);
          },
      .stop = options_.stop};
  pool.run(to_do);
  return bounds;
}

std::vector<PointRun> Evaluator::run(const std::vector<Point>& points, double most_work,
                                     std::optional<Engine> engine) {
  StudyOptions options = options_;
  options.most_work = most_work;
  options.engine = engine.value_or(options.engine);
  const std::vector<std::string> keys = mapped(points, [&](const Point& point) {
    return digest_of(std::string(options.engine.name) + point.yaml());
  });
  std::map<std::string, std::size_t> fresh;
  std::vector<Point> to_do;
  for (std::size_t index = 0; index < points.size(); ++index) {
    const auto known = known_.find(keys[index]);
    const bool is_open = known == known_.end() ||
                         (known->second.first.least_time && known->second.second < most_work);
    if (is_open && fresh.emplace(keys[index], to_do.size()).second) to_do.push_back(points[index]);
  }
  if (!to_do.empty() && !stopped()) {
    const StudyRun done = run_study(Study::of(std::move(to_do)), options);
    for (const auto& [key, index] : fresh) {
      const auto result = std::ranges::lower_bound(done.results, index, {}, &Result::index);
      if (result == done.results.end() || result->index != index) continue;
      known_[key] = {{*result}, most_work};
      if (done.given_up.contains(index)) known_[key].first.least_time = done.given_up.at(index);
    }
    store_error_ = done.store_error;
    runs_.finished += done.progress.finished;
    runs_.reused += done.progress.reused;
  }
  return mapped(keys, [&](const std::string& key) {
    const auto known = known_.find(key);
    return known == known_.end() ? PointRun() : known->second.first;
  });
}

bool searches_layouts(const Point& point) {
  return static_cast<bool>(point.root()["workload"]["training"]["layout"]);
}

}  // namespace fabricsim
