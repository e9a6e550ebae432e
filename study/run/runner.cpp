#include "study/run/runner.hpp"

#include <chrono>
#include <new>

#include <nlohmann/json.hpp>

#include "core/memory.hpp"
#include "core/parse.hpp"
#include "input/input_files.hpp"
#include "sim/work_limit.hpp"
#include "study/check.hpp"
#include "study/results/result_json.hpp"
#include "study/run/store.hpp"
#include "study/run/workers.hpp"

namespace fabricsim {
namespace {

class Runner {
 public:
  Runner(const Study& study, const StudyOptions& options) : study_(study), options_(options) {
    if (!options.folder.empty()) store_.emplace(options.folder, study, options.engine);
  }

  StudyRun run() {
    std::vector<std::size_t> to_do;
    for (const std::size_t index : options_.shard.points(study_)) {
      if (auto stored = store_ ? store_->reusable(index) : std::nullopt) {
        run_.results.push_back(*std::move(stored));
      } else {
        to_do.push_back(index);
      }
    }
    const std::size_t reused = run_.results.size();
    run_.progress = {.total = reused + to_do.size(), .reused = reused, .finished = reused};

    run_points(to_do, /*alone=*/to_do.size() == 1);
    // No result may depend on --jobs, so what ran short of memory gets the machine to itself.
    if (run_.store_error.empty()) run_points(crowded_out_, /*alone=*/true);
    std::ranges::sort(run_.results, {}, &Result::index);
    return std::move(run_);
  }

 private:
  void run_points(const std::vector<std::size_t>& points, bool alone) {
    if (points.empty()) return;
    alone_ = alone;
    const unsigned jobs = options_.jobs == 0 ? available_cores() : options_.jobs;
    const WorkerPool pool{
        .workers = alone ? 1 : jobs,
        .memory = available_memory(),
        .fresh_process = alone,
        .work = [this](std::size_t index, const TaskLink& link) { return work(index, link); },
        .ended = [this](const TaskEnd& end) { return collect(end); },
        .tick =
            [this](double under_way) {
              run_.progress.under_way = under_way;
              if (options_.progress) options_.progress(run_.progress);
            },
        .stop = options_.stop};
    pool.run(points);
  }

  /// In a worker: runs and stores one point, and returns what collect() needs.
  [[nodiscard]] std::string work(std::size_t index, const TaskLink& link) const {
    WorkLimit limit(options_.most_work);
    const Result result = simulated(index, link, limit);
    Json reply = {{"result", result_json(result)}, {"store_error", store(result)}};
    if (limit.has_refused() && !result.timing) reply["least_time_s"] = limit.least_time().seconds();
    return json_text(reply, -1);
  }

  [[nodiscard]] Result simulated(std::size_t index, const TaskLink& link, WorkLimit& limit) const {
    ProgressListener relay([&link, last = std::chrono::steady_clock::now()](double share) mutable {
      const auto now = std::chrono::steady_clock::now();
      if (now - last < std::chrono::milliseconds(100)) return;
      last = now;
      link.progress(share);
    });
    const RunOptions run_options{.engine = options_.engine,
                                 .observer = options_.progress ? &relay : nullptr,
                                 .reserve = link.reserve,
                                 .limit = &limit};
    Result result;
    Params respelled;
    try {
      const Point point = study_.point(index);
      const Scenario scenario = read_scenario(point.root());
      for (const auto& [key, name] : point.reading().respelled) {
        respelled.push_back({key, name, json_text(name)});
      }
      result = point.root().locating([&] { return options_.run(scenario, run_options); });
      // Other runs, beside it or before it in this process, may have left it short of memory.
      if (!alone_ && !result.is_final() && !limit.has_refused()) throw std::bad_alloc();
    } catch (const std::exception&) {
      const Error error = current_error();
      if (error.code() == ErrorCode::out_of_memory) throw;
      const std::string cause = error.code() == ErrorCode::fault ? "internal fault: " : "";
      result = {.status = status_of(error.code()),
                .message = cause + error.what(),
                .invalid = error.code() == ErrorCode::bad_input};
    }
    result.params = std::move(respelled);
    label_result(result, study_, index);
    return result;
  }

  /// Returns why it could not, if so.
  [[nodiscard]] std::string store(const Result& result) const {
    try {
      if (store_) store_->save(result);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  /// Returns whether to go on.
  bool collect(const TaskEnd& end) {
    const bool out_of_memory = end.error && end.error->code() == ErrorCode::out_of_memory;
    if (out_of_memory && !alone_) {
      crowded_out_.push_back(end.task);
      return true;
    }
    Result result{.status = Status::failed};
    std::string store_error;
    if (out_of_memory) {
      result.message = "the run ran out of memory; use fewer ranks or a larger machine";
    } else if (end.error) {
      result.message = "the run crashed: " + end.error->message();
    } else {
      const auto reply = Json::parse(end.text);
      result = result_from_json(reply.at("result"));
      store_error = reply.at("store_error");
      if (reply.contains("least_time_s"))
        run_.given_up[end.task] = Duration(reply.at("least_time_s").get<double>());
    }
    label_result(result, study_, end.task);
    if (end.error) store_error = store(result);
    if (run_.store_error.empty()) run_.store_error = store_error;
    run_.results.push_back(std::move(result));
    ++run_.progress.finished;
    return run_.store_error.empty();
  }

  const Study& study_;
  const StudyOptions& options_;
  std::optional<Store> store_;
  bool alone_ = false;
  std::vector<std::size_t> crowded_out_;
  StudyRun run_;
};

}  // namespace

Shard Shard::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  try {
    const Shard shard{parse_count(text.substr(0, slash)), parse_count(text.substr(slash + 1))};
    if (slash != std::string_view::npos && shard.index < shard.count) return shard;
  } catch (const InputError&) {
  }
  throw InputError("--shard: " + in_quotes(text) +
                   " is not I/N with I from 0 to N-1; four shards are 0/4, 1/4, 2/4 and 3/4");
}

std::vector<std::size_t> Shard::points(const Study& study) const {
  // Where there is enough to share out, a point stays with its baseline, for its speed-up.
  const std::size_t sweep_size = study.size() / std::max<std::size_t>(study.variants().size(), 1);
  const bool keep_variants = !study.baseline().empty() && sweep_size >= count;
  std::vector<std::size_t> mine;
  for (std::size_t point = 0; point < study.size(); ++point) {
    const std::size_t position = keep_variants ? point % sweep_size : point;
    // Each round starts one shard later, or one shard could get all of the largest size.
    if ((position + position / count) % count == index) mine.push_back(point);
  }
  return mine;
}

StudyRun run_study(const Study& study, const StudyOptions& options) {
  if (study.has_file()) require_a_valid_point(study);
  return Runner(study, options).run();
}

}  // namespace fabricsim
