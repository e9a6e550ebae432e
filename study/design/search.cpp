#include "study/design/search.hpp"

#include <limits>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "core/format.hpp"
#include "study/analysis/grid.hpp"

namespace fabricsim {
namespace {

/// A space of at most this many designs gets a search of layouts on each.
constexpr std::size_t few_designs = 12;
/// Beyond the richest designs. The choice has usually settled well before.
constexpr std::size_t most_layout_searches = 4;
/// A space is large past this many GPUs times designs. Its search keeps to the limits below.
constexpr double few_gpus_in_all = 20'000;
/// Designs that cannot be chosen are run only to fill the front, until so many have not joined it.
constexpr std::ptrdiff_t most_front_misses = 2;
/// Each must promise this gain, and be within so many times the longest time that a choice may
/// have.
constexpr double least_front_gain = 0.02;
constexpr double front_reach = 1.25;
constexpr std::size_t most_large_layout_searches = 2;

double gpus_in_all(const DesignSpace& space) {
  return sum_of(space.designs, [](const Design& each) { return 1.0 * each.fabric.inventory.gpus; });
}

/// With only those keys of the workload that may change the work.
Point without_tuning(Point point) {
  const Section workload = point.root()["workload"];
  for (const auto& [start, section] :
       {std::pair("workload.", workload), std::pair("workload.training.", workload["training"])}) {
    for (const std::string& key : section.keys()) {
      if (role_of_key(start + key) != Factor::Role::problem) point = point.without(start + key);
    }
  }
  return point;
}

class DesignSearch {
 public:
  DesignSearch(const DesignSpace& space, const DesignOptions& options)
      : space_(space),
        options_(options),
        is_large_(!options.exhaustive && gpus_in_all(space) > few_gpus_in_all),
        evaluator_(reporting(options.running)),
        board_(space, options.goal, evaluator_),
        tester_(space, board_, evaluator_, options.stresses,
                work_limit_if(is_large_ && !options.stresses, options.limits.stress_test)) {
    borrows_layouts_ = !options.exhaustive && space.designs.size() > few_designs &&
                       std::ranges::any_of(space.designs[0].points, searches_layouts);
    for (std::size_t design = 0; design < space.designs.size(); ++design) {
      const auto [entry, fresh] = richest_.emplace(kin_of(design), design);
      if (wealth(design) > wealth(entry->second)) entry->second = design;
    }
  }

  DesignAnswer run() {
    check_goal();
    start();
    while (settle() && !is_shard() &&
           (search_more_layouts() || try_routings() || time_richest_rival() || bar_fragile())) {
    }
    if (evaluator_.stopped()) board_.keep_what_finished();
    DesignAnswer answer = standing_answer();
    if (answer.verdict.choice && !is_shard() && !evaluator_.stopped()) {
      stage_ = "stress tests";
      answer.finalists = finalists(answer.verdict);
      answer.stress_margin = stress_margin(answer.verdict);
      answer.stress_tests = tester_.test(answer.finalists);
    }
    answer.stopped = evaluator_.stopped();
    answer.store_error = evaluator_.store_error();
    answer.runs_done = evaluator_.runs();
    return answer;
  }

 private:
  StudyOptions reporting(StudyOptions running) {
    running.progress = nullptr;
    if (!options_.progress) return running;
    running.progress = [this](const Progress& batch) {
      options_.progress({stage_, batch, board_.simulated(), space_.candidates(), shown_choice_});
    };
    return running;
  }

  [[nodiscard]] bool is_shard() const { return options_.running.shard.count > 1; }
  [[nodiscard]] const DesignStanding& standing(std::size_t design) const {
    return board_.standings()[design];
  }
  [[nodiscard]] DesignVerdict verdict() const {
    return decide(board_.standings(), options_.goal, space_.tolerance);
  }

  /// The same for designs that surely do the same work, and can use each other's layouts. One of
  /// each kin is run, so that none wins on a bound by doing less.
  [[nodiscard]] std::string kin_of(std::size_t design) const {
    const Design& own = space_.designs[design];
    return std::to_string(own.fabric.inventory.gpus) + joined(own.points, "", [&](const Point& at) {
             return borrows_layouts_ ? at.without("node.nics").signature({"node", "workload"})
                                     : without_tuning(at).signature({"workload"});
           });
  }

  /// Greatest for the design that the network should hold back least.
  [[nodiscard]] std::tuple<Bandwidth, Bandwidth, bool, bool, double> wealth(
      std::size_t design) const {
    const Design& own = space_.designs[design];
    return {own.fabric.inventory.injection, own.fabric.bisection, own.routing == Routing::spray,
            own.fabric.inventory.type == "rail-optimized", -standing(design).cost_usd};
  }

  void check_goal() const {
    const DesignGoal& goal = options_.goal;
    const double least =
        std::ranges::min(board_.standings(), {}, &DesignStanding::cost_usd).cost_usd;
    if (goal.budget_usd && least > *goal.budget_usd) {
      throw InputError(fmt::format("--budget: the cheapest design costs ${}", grouped(least)));
    }
    for (const Design& design : space_.designs) {
      for (const Point& point : design.points) {
        if (!goal.cheapest_tokens || point.root()["workload"]["training"]) continue;
        throw InputError("--cheapest-tokens: only a training step makes tokens",
                         "use --within or --budget");
      }
    }
  }

  /// The richest designs go first: they find the layouts, and a stopped search then has an answer.
  void start() {
    stage_ = "the richest design";
    const auto richest = mapped(richest_, [](const auto& entry) { return entry.second; });
    std::vector<std::size_t> workloads(space_.workloads.size());
    std::iota(workloads.begin(), workloads.end(), 0);
    board_.run_in_full(richest, workloads);
    searched_.insert(richest.begin(), richest.end());
    const Shard& shard = options_.running.shard;
    std::size_t entered = 0;
    for (std::size_t design = 0; design < space_.designs.size(); ++design) {
      if (is_large_ && space_.designs[design].best_routed) continue;
      if (entered++ % shard.count == shard.index) enter(design, richest_.at(kin_of(design)));
    }
  }

  /// With the layouts of `lender`, where it has any to lend.
  void enter(std::size_t design, std::size_t lender) {
    for (std::size_t workload = 0; workload < space_.workloads.size(); ++workload) {
      const auto lent = borrows_layouts_ ? board_.best(lender, workload) : std::nullopt;
      board_.offer(design, workload, lent ? lent->layout : KeyValues());
    }
  }

  /// Runs designs until the bounds of the rest rule them out. Returns false if it was stopped.
  bool settle() {
    stage_ = "bounds";
    board_.bound();
    stage_ = "runs";
    while (!evaluator_.stopped()) {
      if (const auto choice = verdict().choice) shown_choice_ = standing(*choice);
      if (!(is_large_ ? advance_within_limits()
                      : advance(open_designs(space_.tolerance), no_work_limit)))
        return true;
    }
    return false;
  }

  [[nodiscard]] std::vector<std::size_t> open_designs(double least_gain) const {
    return contenders(board_.standings(), DesignStanding::State::bounded, options_.goal,
                      least_gain);
  }

  [[nodiscard]] bool may_be_chosen(std::size_t design, const DesignVerdict& now) const {
    return may_upset(standing(design), board_.standings(), now, options_.goal, space_.tolerance);
  }

  /// Those that may be chosen go first, so that the cheapest spares the others their long runs.
  bool advance_within_limits() {
    const DesignVerdict now = verdict();
    std::vector<std::size_t> open = open_designs(space_.tolerance);
    std::erase_if(open, [&](std::size_t design) {
      return !may_be_chosen(design, now) || board_.work_in_vain(design) >= options_.limits.last_try;
    });
    if (open.empty()) return fill_front(now);
    const double least = standing(open[0]).cost_usd;
    std::erase_if(open, [&](std::size_t design) { return standing(design).cost_usd > least; });
    const auto in_vain = [&](std::size_t design) { return board_.work_in_vain(design); };
    const bool is_first = std::ranges::min(mapped(open, in_vain)) == 0;
    std::erase_if(open, [&](std::size_t design) { return is_first && in_vain(design) > 0; });
    return advance(open, is_first ? options_.limits.first_try : options_.limits.last_try);
  }

  /// The one with the least bound goes first, since it is the nearest to the choice.
  bool fill_front(const DesignVerdict& now) {
    if (!now.choice) return false;
    const double reach = front_reach * (1 + options_.goal.within) * standing(*now.choice).time_s;
    std::vector<std::size_t> open = open_designs(std::max(least_front_gain, space_.tolerance));
    std::erase_if(open, [&](std::size_t design) {
      return standing(design).time_s > reach || board_.work_in_vain(design) > 0;
    });
    const auto has_missed = [&](std::size_t design) {
      return std::ranges::count(open, design) + std::ranges::count(now.front, design) == 0;
    };
    if (open.empty() || std::ranges::count_if(for_front_, has_missed) >= most_front_misses)
      return false;
    const std::size_t next = std::ranges::min(open, {}, [&](std::size_t design) {
      return std::pair(!for_front_.contains(design), standing(design).time_s);
    });
    for_front_.insert(next);
    return advance({next}, options_.limits.first_try);
  }

  /// Runs those of the designs that no other's run could rule out. Where bounds prove little they
  /// are few, so more join them to keep the workers busy. No batch depends on --jobs, and so no
  /// answer does. Returns whether there was any.
  bool advance(const std::vector<std::size_t>& cheapest_first, double most_work) {
    std::vector<std::size_t> batch;
    std::vector<std::size_t> others;
    double least_s = std::numeric_limits<double>::infinity();
    for (const std::size_t design : cheapest_first) {
      const bool leads = standing(design).time_s * (1 + space_.tolerance) < least_s;
      (leads ? batch : others).push_back(design);
      if (leads) least_s = standing(design).time_s;
    }
    const std::size_t wanted = board_.simulated() / 8;
    for (std::size_t at = 0; at < others.size() && batch.size() < wanted; ++at) {
      batch.push_back(others[at]);
    }
    board_.advance(batch, most_work);
    return !batch.empty();
  }

  [[nodiscard]] Duration time_of(std::size_t design, std::size_t workload) const {
    const std::optional<DesignRun> run = board_.best(design, workload);
    return run && run->result.timing ? run->result.timing->time
                                     : Duration(std::numeric_limits<double>::infinity());
  }

  /// A workload that is as fast as on the richest design has nothing to gain from another layout.
  [[nodiscard]] std::vector<std::size_t> lagging_workloads(
      std::optional<std::size_t> design) const {
    std::vector<std::size_t> lagging;
    if (!design || searched_.contains(*design)) return lagging;
    for (std::size_t workload = 0; workload < space_.workloads.size(); ++workload) {
      const Duration richest = time_of(richest_.at(kin_of(*design)), workload);
      if (searches_layouts(space_.designs[*design].points[workload]) &&
          time_of(*design, workload) > richest * (1 + space_.tolerance)) {
        lagging.push_back(workload);
      }
    }
    return lagging;
  }

  /// The one with the least bound. A layout that suits it better may also be quicker to simulate.
  [[nodiscard]] std::optional<std::size_t> cheaper_given_up(std::size_t choice) const {
    std::optional<std::size_t> best;
    for (std::size_t design = 0; design < space_.designs.size(); ++design) {
      if (board_.work_in_vain(design) > 0 &&
          standing(design).cost_usd < standing(choice).cost_usd &&
          (!best || standing(design).time_s < standing(*best).time_s)) {
        best = design;
      }
    }
    return best;
  }

  /// Searches the layouts of the next cheaper design, or else of the choice. A layout that gains
  /// there goes to the designs that it could make the choice. Returns whether it searched.
  bool search_more_layouts() {
    const DesignVerdict now = verdict();
    if (!borrows_layouts_ || !now.choice) return false;
    const std::size_t most = is_large_ ? most_large_layout_searches : most_layout_searches;
    if (searched_.size() >= richest_.size() + most) return false;
    const auto cheaper = now.next_cheaper ? now.next_cheaper : cheaper_given_up(*now.choice);
    const std::size_t lender =
        lagging_workloads(cheaper).empty() ? *now.choice : cheaper.value_or(*now.choice);
    const std::vector<std::size_t> lagging = lagging_workloads(lender);
    if (lagging.empty()) return false;
    std::map<std::size_t, Duration> before;
    for (const std::size_t workload : lagging) before[workload] = time_of(lender, workload);
    stage_ = "layouts";
    board_.run_in_full({&lender, 1}, lagging);
    if (evaluator_.stopped()) return false;
    searched_.insert(lender);
    for_front_.clear();

    const double dearest = standing(now.next_dearer.value_or(*now.choice)).cost_usd;
    for (const auto& [workload, time] : before) {
      if (time_of(lender, workload) * (1 + space_.tolerance) >= time) continue;
      const KeyValues layout = board_.best(lender, workload).value_or(DesignRun()).layout;
      for (std::size_t design = 0; design < space_.designs.size(); ++design) {
        if (standing(design).state != DesignStanding::State::waiting &&
            standing(design).cost_usd <= dearest && kin_of(design) == kin_of(lender)) {
          board_.offer(design, workload, layout);
        }
      }
    }
    return true;
  }

  [[nodiscard]] std::vector<std::size_t> wired_like(std::size_t design) const {
    const auto wiring = [&](std::size_t of) { return space_.designs[of].best_routed.value_or(of); };
    std::vector<std::size_t> others;
    for (std::size_t other = 0; other < space_.designs.size(); ++other) {
      if (other != design && wiring(other) == wiring(design)) others.push_back(other);
    }
    return others;
  }

  /// Times the choice's wiring under its other routings. Returns whether any was new.
  bool try_routings() {
    const std::optional<std::size_t> choice = verdict().choice;
    if (!choice || evaluator_.stopped()) return false;
    std::vector<std::size_t> open = wired_like(*choice);
    for (const std::size_t design : open) {
      if (standing(design).state == DesignStanding::State::waiting) enter(design, *choice);
    }
    stage_ = "routings";
    board_.bound();
    std::erase_if(open, [&](std::size_t design) {
      return standing(design).state != DesignStanding::State::bounded ||
             board_.work_in_vain(design) > 0;
    });
    board_.advance(open, work_limit_if(is_large_, options_.limits.first_try));
    return !open.empty();
  }

  /// The richest design that runs the same software, where `workload` keys are swept too.
  [[nodiscard]] std::size_t richest_rival(std::size_t choice) const {
    const auto software = [&](std::size_t design) {
      return joined(space_.designs[design].points, "",
                    [](const Point& at) { return at.signature({"workload"}); });
    };
    const std::string kin = kin_of(choice);
    const std::string own = software(choice);
    if (software(richest_.at(kin)) == own) return richest_.at(kin);
    std::size_t richest = choice;
    for (std::size_t design = 0; design < space_.designs.size(); ++design) {
      if (wealth(design) > wealth(richest) && software(design) == own && kin_of(design) == kin)
        richest = design;
    }
    return richest;
  }

  /// Returns whether it had to be run.
  bool time_richest_rival() {
    const std::optional<std::size_t> choice = verdict().choice;
    if (!choice || (options_.stresses && options_.stresses->empty())) return false;
    const std::size_t rival = richest_rival(*choice);
    if (standing(rival).state != DesignStanding::State::bounded) return false;
    board_.advance({&rival, 1}, no_work_limit);
    return true;
  }

  /// A thin design may well be the fastest when all goes well, so the richest is a finalist too.
  [[nodiscard]] std::vector<std::size_t> finalists(const DesignVerdict& now) const {
    std::vector<std::size_t> designs;
    const std::size_t choice = now.choice.value_or(0);
    for (const std::size_t design : {choice, now.pace.value_or(choice), richest_rival(choice)}) {
      if (standing(design).state != DesignStanding::State::timed) continue;
      if (std::ranges::count(designs, design) == 0) designs.push_back(design);
    }
    return designs;
  }

  /// A goal without a margin of its own may lose the usual one, beyond what it lags by anyway.
  [[nodiscard]] double stress_margin(const DesignVerdict& now) const {
    const DesignGoal& goal = options_.goal;
    if (!goal.budget_usd && !goal.cheapest_tokens) return std::max(goal.within, space_.tolerance);
    const auto times = mapped(finalists(now), [&](auto each) { return standing(each).time_s; });
    const double least = std::ranges::min(times);
    return (least > 0 ? times[0] / least : 1) * (1 + usual_margin) - 1;
  }

  /// Returns whether the choice had to hold in the stress tests, and did not.
  bool bar_fragile() {
    const DesignVerdict now = verdict();
    if (!options_.robust || !now.choice || evaluator_.stopped()) return false;
    stage_ = "stress tests";
    if (tester_.holds(finalists(now), stress_margin(now))) return false;
    board_.mark_fragile(*now.choice);
    return true;
  }

  [[nodiscard]] Remark remark_on(const std::vector<std::size_t>& designs) const {
    if (designs.empty()) return {};
    const Result cause = board_.failure(designs[0]);
    return {cause.invalid ? "invalid" : std::string(name_of(cause.status)), cause.message,
            designs[0], designs.size()};
  }

  [[nodiscard]] DesignAnswer standing_answer() const {
    DesignAnswer answer{.goal = options_.goal,
                        .standings = board_.standings(),
                        .verdict = verdict(),
                        .simulated = board_.simulated(),
                        .robust = options_.robust,
                        .layout_searches = borrows_layouts_ ? searched_.size() : 0,
                        .is_shard = is_shard()};
    std::vector<std::size_t> ruled_out;
    for (std::size_t design = 0; design < space_.designs.size(); ++design) {
      const DesignStanding::State state = standing(design).state;
      if (state == DesignStanding::State::ruled_out) ruled_out.push_back(design);
      if (state == DesignStanding::State::waiting && is_large_ &&
          space_.designs[design].best_routed) {
        ++answer.untried_routings;
      }
      if (state != DesignStanding::State::timed) continue;
      for (std::size_t workload = 0; workload < space_.workloads.size(); ++workload) {
        answer.runs[design].push_back(board_.best(design, workload).value_or(DesignRun()));
      }
    }
    answer.ruled_out = remark_on(ruled_out);
    answer.unfinished = remark_on(contenders(answer.standings, DesignStanding::State::unfinished,
                                             options_.goal, space_.tolerance));
    if (answer.verdict.choice) {
      answer.other_routings = wired_like(*answer.verdict.choice);
      std::erase_if(answer.other_routings, [&](std::size_t design) {
        return !answer.runs.contains(design) && board_.work_in_vain(design) == 0;
      });
    }
    for (const std::size_t design : open_designs(space_.tolerance)) {
      if (board_.work_in_vain(design) > 0 && may_be_chosen(design, answer.verdict))
        answer.too_long.push_back(design);
    }
    return answer;
  }

  const DesignSpace& space_;
  const DesignOptions& options_;
  bool is_large_;
  Evaluator evaluator_;
  Scoreboard board_;
  StressTester tester_;
  bool borrows_layouts_ = false;
  std::map<std::string, std::size_t> richest_;  ///< By kin
  std::set<std::size_t> searched_;              ///< Those that were run in full
  std::set<std::size_t> for_front_;
  std::string_view stage_;
  std::optional<DesignStanding> shown_choice_;
};

}  // namespace

DesignAnswer search_designs(DesignSpace space, const DesignOptions& options) {
  DesignAnswer answer = DesignSearch(space, options).run();
  if (answer.runs.empty() && !answer.stopped && answer.unfinished.points == 0 &&
      answer.ruled_out.code == "invalid") {
    throw InputError(answer.ruled_out.message);
  }
  answer.space = std::move(space);
  answer.price_swings = price_swings(answer);
  return answer;
}

}  // namespace fabricsim
